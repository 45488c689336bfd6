// Seeded meshes with every option, and fields in every layout.
#pragma once

#include "mesh/reference_mesh.hpp"

namespace test {

/// A field with an axis per dimension and one for the components. Bit 0 of `layout` makes x the
/// fastest axis, bit 1 the components the slowest, and bit 2 leaves gaps.
template <int D>
class StridedField {
 public:
  using Data =
      std::conditional_t<D == 1, double**, std::conditional_t<D == 2, double***, double****>>;
  using View = Kokkos::View<Data, Kokkos::LayoutStride, Memory>;
  static constexpr double gap = -77;

  StridedField(const ReferenceMesh<D>& mesh, const std::vector<double>& content, unsigned layout) {
    const auto components = static_cast<int>(content.size() / mesh.size());
    std::vector<int> axes = iota(D);
    if ((layout & 1) == 0) std::reverse(axes.begin(), axes.end());
    axes.insert((layout & 2) == 0 ? axes.begin() : axes.end(), D);
    Kokkos::LayoutStride strides;
    std::size_t span = 1;
    for (const int axis : axes) {
      strides.dimension[axis] = axis == D ? components : mesh.samples(axis);
      strides.stride[axis] = span;
      span = span * strides.dimension[axis] + (layout >> 2 & 1);
    }
    offsets_ = tabulate(static_cast<Size>(content.size()), [&](Size element) {
      std::size_t offset = 0;
      for (int axis = D; axis >= 0; element /= static_cast<Size>(strides.dimension[axis--]))
        offset += element % strides.dimension[axis] * strides.stride[axis];
      return offset;
    });
    std::vector<double> spread(span, gap);
    for (std::size_t i = 0; i < content.size(); ++i) spread[offsets_[i]] = content[i];
    memory_ = to_device(spread);
    view = View(memory_.data(), strides);
  }

  /// The elements in the reference's order. Requires that the gaps are as they were.
  std::vector<double> content() const {
    std::vector<double> spread = to_host(memory_);
    std::vector<double> found = gathered(spread, offsets_);
    for (const std::size_t offset : offsets_) spread[offset] = gap;
    REQUIRE(spread == std::vector<double>(spread.size(), gap));
    return found;
  }

  View view;

 private:
  Array<double> memory_;
  std::vector<std::size_t> offsets_;
};

template <int D>
struct MeshCase {
  ReferenceMesh<D> mesh;
  int components;
  unsigned layout;
  std::vector<double> points;

  /// Consecutive numbers go through the schemes. An axis has one cell, two, or up to `most_cells`.
  MeshCase(Random& random, int number, Size n, int most_cells)
      : components(std::array<int, 4>{1, 1, 3, 6}[random() % 4]), layout(random() % 8) {
    Kokkos::Array<int, D> cells;
    for (int axis = 0; axis < D; ++axis) {
      cells[axis] = 1 + static_cast<int>(random() % (random() % 4 == 0 ? 2 : most_cells));
      mesh.options.centering[axis] = static_cast<Centering>(random() % 2);
    }
    const bool clamp = random() % 4 == 0;
    mesh.grid = unit_grid<D>(cells, random() % 8, {binnacle::Numbering::x_slowest, clamp});
    mesh.options.scheme = schemes[number % 4];
    mesh.options.ghosts = std::max(0, static_cast<int>(random() % 5) - 2);
    mesh.options.accumulate = random() % 2 == 0;
    points = eighths(random, n, mesh.grid, 8 * mesh.options.ghosts + 3);
    // Half of the points lie between the eighths.
    for (Size i = 0; i < n / 2 * D; ++i)
      points[i] += std::uniform_real_distribution(0.001, 0.124)(random);
    auto* const rows = reinterpret_cast<std::array<double, D>*>(points.data());
    if (number / 4 % 2 == 1) std::sort(rows, rows + n);
    for (const double strange : {double{NAN}, -HUGE_VAL, -1000.25, 1000.25}) {
      if (n > 0) points[random() % points.size()] = strange;
    }
  }

  Size n() const { return static_cast<Size>(points.size()) / D; }

  MeshCase on_eighths() const {
    MeshCase moved = *this;
    for (double& x : moved.points) x = std::floor(8 * x) / 8;
    return moved;
  }
};

/// What a call leaves that computes `result`.
inline std::vector<double> onto(std::vector<double> result, const std::vector<double>& before,
                                const DepositOptions& options) {
  for (std::size_t i = 0; options.accumulate && i < result.size(); ++i) result[i] += before[i];
  return result;
}

}  // namespace test
