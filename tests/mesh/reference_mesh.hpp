// Deposits and interpolations from the definition of a B-spline, on a box of unit cells from 0.
#pragma once

#include <cmath>

#include "binnacle/mesh/options.hpp"
#include "binnacle/space/grid.hpp"
#include "support/data.hpp"

namespace test {

using binnacle::Centering;
using binnacle::DepositOptions;
using binnacle::Grid;
using binnacle::Scheme;

inline constexpr Scheme schemes[] = {Scheme::nearest_cell, Scheme::cloud_in_cell,
                                     Scheme::triangular_cloud, Scheme::piecewise_cubic};

/// The centered B-spline of an order at distance d, by the recurrence of Cox and de Boor.
inline double b_spline(int order, double d) {
  if (order == 0) return -0.5 <= d && d < 0.5 ? 1 : 0;
  const double half = (order + 1) / 2.0;
  return ((half + d) * b_spline(order - 1, d + 0.5) + (half - d) * b_spline(order - 1, d - 0.5)) /
         order;
}

inline double b_spline_slope(int order, double d) {
  return order == 0 ? 0 : b_spline(order - 1, d + 0.5) - b_spline(order - 1, d - 0.5);
}

/// Bit `axis` of `periodic` makes that axis periodic.
template <int D>
Grid<D> unit_grid(const Kokkos::Array<int, D>& cells, unsigned periodic,
                  const binnacle::GridOptions& options = {}) {
  binnacle::Box<D> box;
  for (int axis = 0; axis < D; ++axis) {
    box.upper[axis] = cells[axis];
    box.periodic[axis] = (periodic >> axis & 1) != 0;
  }
  return {box, cells, options};
}

/// Points that are multiples of 1/8 of a cell, and so lie on every kind of edge. They reach
/// `beyond` eighths past the box on both sides.
template <int D>
std::vector<double> eighths(Random& random, Size n, const Grid<D>& grid, int beyond = 4) {
  return tabulate(n * D, [&](Size i) {
    return static_cast<double>(
               static_cast<int>(random() % (8 * grid.cells()[i % D] + 2 * beyond + 1)) - beyond) /
           8;
  });
}

/// Whether a double holds a scheme's shares of points on eighths. With small whole weights, every
/// sum is then exact in any order.
inline bool is_exact_on_eighths(Scheme scheme) { return scheme != Scheme::piecewise_cubic; }

/// Samples are numbered with x slowest, and the components of one are neighbors.
template <int D>
struct ReferenceMesh {
  Grid<D> grid;
  DepositOptions options;

  bool wraps(int axis) const { return grid.box().periodic[axis] && options.ghosts == 0; }
  bool on_nodes(int axis) const { return options.centering[axis] == Centering::node; }
  int samples(int axis) const {
    return grid.cells()[axis] + 2 * options.ghosts +
           (on_nodes(axis) && !grid.box().periodic[axis] ? 1 : 0);
  }
  Size size() const {
    Size total = 1;
    for (int axis = 0; axis < D; ++axis) total *= samples(axis);
    return total;
  }
  double place(int axis, int sample) const {
    return sample - options.ghosts + (on_nodes(axis) ? 0 : 0.5);
  }

  /// Each sample that a point touches, with its share or with that share's slope along an axis.
  std::vector<std::pair<Size, double>> shares(const double* point, int sloped = -1) const {
    const int order = static_cast<int>(options.scheme);
    std::vector<std::pair<Size, double>> found{{0, 1}};
    for (int axis = 0; axis < D; ++axis) {
      const double end = grid.cells()[axis] + options.ghosts;
      double x = point[axis];
      if (!std::isfinite(x)) return {};
      if (!wraps(axis) && grid.options().clamp) x = std::clamp<double>(x, -options.ghosts, end);
      if (!wraps(axis) && (x < -options.ghosts || x > end)) return {};
      if (axis == sloped && x != point[axis]) return {};
      // The upper edge belongs to the last cell, which shows where a spline or its slope jumps.
      if (!wraps(axis) && x == end && on_nodes(axis) && order == 1 && axis == sloped) x -= 0.25;
      std::vector<std::pair<Size, double>> next;
      const int count = samples(axis);
      const int near = static_cast<int>(std::floor(x)) + options.ghosts;
      for (int sample = near - 2; sample <= near + 2; ++sample) {
        const double d = x - place(axis, sample);
        const double share = axis == sloped ? b_spline_slope(order, d) : b_spline(order, d);
        const int index =
            wraps(axis) ? (sample % count + count) % count : std::clamp(sample, 0, count - 1);
        for (const auto& [id, product] : found) {
          if (share != 0) next.emplace_back(id * count + index, product * share);
        }
      }
      found.swap(next);
    }
    return found;
  }

  std::vector<double> deposit(const std::vector<double>& points, const std::vector<double>& weights,
                              int components = 1) const {
    std::vector<double> field(size() * components);
    for (std::size_t i = 0; i < points.size() / D; ++i) {
      for (const auto& [sample, share] : shares(&points[i * D])) {
        for (int c = 0; c < components; ++c)
          field[sample * components + c] += share * weights[i * components + c];
      }
    }
    return field;
  }

  std::vector<double> interpolate(const std::vector<double>& points,
                                  const std::vector<double>& field, int components = 1,
                                  int sloped = -1) const {
    std::vector<double> values(points.size() / D * components);
    for (std::size_t i = 0; i < points.size() / D; ++i) {
      for (const auto& [sample, share] : shares(&points[i * D], sloped)) {
        for (int c = 0; c < components; ++c)
          values[i * components + c] += share * field[sample * components + c];
      }
    }
    return values;
  }
};

/// The largest difference, which is infinite for a NaN or for other sizes.
template <class T>
double distance(const std::vector<T>& found, const std::vector<double>& expected) {
  double most = found.size() == expected.size() ? 0 : HUGE_VAL;
  for (std::size_t i = 0; i < std::min(found.size(), expected.size()); ++i) {
    const double difference = std::abs(found[i] - expected[i]);
    most = std::isnan(difference) ? HUGE_VAL : std::max(most, difference);
  }
  return most;
}

inline std::vector<double> random_reals(Random& random, Size n, double low, double high) {
  return tabulate(n, [&](Size) { return std::uniform_real_distribution(low, high)(random); });
}

/// Numbers on the device as a table of rows.
struct DeviceRows {
  Array<double> memory;
  Kokkos::View<double**, Kokkos::LayoutRight, Memory> view;
  DeviceRows(const std::vector<double>& numbers, int columns)
      : memory(to_device(numbers)), view(memory.data(), numbers.size() / columns, columns) {}
};

}  // namespace test
