// A reproducible deposit whose particles come block by block, and on several ranks.
//
// `deposit` with `reproducible` adds whole numbers of steps, and rounds each total when it returns.
// See mesh/detail/totals.hpp. Here the same kernels run, but the whole numbers are kept from one
// block to the next and added over the ranks. Only then are they rounded.
#pragma once

#include <vector>

#include "binnacle/hdf5/detail/boxes.hpp"
#include "binnacle/mesh/detail/depositor.hpp"
#include "hdf5/sets/order.hpp"

namespace binnacle::hdf5::detail {

class ExactGrid {
  using FixedSum = binnacle::detail::FixedSum;
  using Tuning = binnacle::detail::TuningOf<Exec>;

 public:
  ExactGrid(const Exec& exec, const Grid<3>& grid, Scheme scheme, int amounts)
      : workspace_(exec), grid_(grid), scheme_(scheme) {
    const Call<Exec> call("hdf5::grid_sets", exec);
    const auto& cells = grid.cells();
    sums_ = allocate<Kokkos::View<FixedSum*>>(
        call, "sums", std::int64_t{amounts} * cells[0] * cells[1] * cells[2]);
    scales_ = allocate<Kokkos::View<unsigned*>>(call, "scales", amounts);
  }

  /// Empties the grid. No amount may be larger than its FixedPoint scale until the next start.
  void start(const std::vector<unsigned>& scales) {
    using binnacle::detail::Fill;
    const Call<Exec> call("hdf5::grid_sets", workspace_);
    host_scales_ = scales;
    Kokkos::deep_copy(call.exec(), scales_, OnHost<unsigned>(host_scales_.data(), scales.size()));
    call.for_each("clear", size(), Fill<FixedSum>{sums_.data(), {}});
    wait_for(call);
  }

  /// Positions of two columns are for a grid whose last axis has one cell. The two tables are free
  /// to be filled again when this returns.
  void add(const RealTable& positions, const RealTable& amounts) {
    positions.extent(1) == 2 ? add_in<2>(positions, amounts) : add_in<3>(positions, amounts);
  }

  /// Collective. Rounds the sums of all ranks, and adds them to `totals`. That is a host array with
  /// all the cells of one amount after those of another.
  void add_to(double* totals, const Ranks& ranks) const {
    const Call<Exec> call("hdf5::grid_sets", workspace_.exec());
    const auto amounts = static_cast<std::int64_t>(scales_.size());
    const std::int64_t cells = size() / amounts;
    const std::int64_t most = std::min(cells, block_rows / amounts + 1);
    std::vector<FixedSum> sums;
    std::vector<std::int64_t> words;
    ranks.together([&] {
      sums.resize(most * amounts);
      words.resize(ranks.size() > 1 ? 3 * sums.size() : 0);
    });
    const auto add_part = [&](Rows part) {
      const Rows elements{part.begin * amounts, part.end * amounts};
      Kokkos::deep_copy(call.exec(), OnHost<FixedSum>(sums.data(), elements.size()),
                        rows_in(sums_, elements));
      wait_for(call);
      if (ranks.size() > 1) add_over_ranks(ranks, sums.data(), elements.size(), words.data());
      const auto round = [&](Rows some) {
        const FixedSum* sum = sums.data() + (some.begin - part.begin) * amounts;
        for (std::int64_t cell = some.begin; cell < some.end; ++cell) {
          for (std::int64_t amount = 0; amount < amounts; ++amount, ++sum) {
            if (!is_zero(*sum))
              totals[amount * cells + cell] += sum->value<double>(host_scales_[amount]);
          }
        }
      };
      for_each_block_at_once(part, round, 1024);
    };
    for_each_block({0, cells}, add_part, most);
  }

 private:
  template <class T>
  using OnHost = Kokkos::View<T*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

  std::int64_t size() const { return static_cast<std::int64_t>(sums_.size()); }

  template <int D>
  void add_in(const RealTable& positions, const RealTable& amounts) {
    using namespace binnacle::detail;
    Call<Exec> call("hdf5::grid_sets", workspace_);
    const auto box = with_axes_of<Box<D>>(grid_.box(), D);
    Kokkos::Array<int, D> cells{};
    for (int axis = 0; axis < D; ++axis) cells[axis] = grid_.cells()[axis];
    const Mesh<D> mesh(call.name(), {box, cells, grid_.options()}, {scheme_}, width_of(scheme_));
    // The amounts of a cell lie side by side, so that a particle touches few cache lines.
    auto layout = FieldLayout<D>::flat(mesh, Numbering::x_fastest, amounts.extent(1));
    layout.components = amounts.extent_int(1);
    layout.component_stride = 1;
    auto points = points_of<D>(call.name(), positions);
    Clouds<decltype(values_of<double>(amounts))> clouds{values_of<double>(amounts)};
    const Deposit<decltype(points), decltype(clouds), D> deposit{
        {points, 0, points.n}, clouds, mesh, layout};

    const double terms = deposit.terms() * static_cast<double>(points.n);
    terms_since_carry_ += terms;
    if (terms_since_carry_ > MeshTuning<Tuning>::terms_between_carries) {
      call.for_each("carry", size(), CarrySums{sums_.data()});
      terms_since_carry_ = terms;
    }
    add_terms<Tuning>(call, deposit, ExactTotals{sums_.data(), size(), 0, scales_.data()},
                      /*overwrite=*/false);
    wait_for(call);
  }

  /// Each sum travels as three words. Two are its limbs. The halves of the third count the ranks
  /// that have each of its marks.
  static void add_over_ranks(const Ranks& ranks, FixedSum* sums, std::int64_t count,
                             std::int64_t* words) {
    constexpr std::int64_t upper_half = std::int64_t{1} << 32;
    for (std::int64_t i = 0; i < count; ++i) {
      FixedSum sum = sums[i];
      sum.carry();
      words[3 * i] = sum.high;
      words[3 * i + 1] = static_cast<std::int64_t>(sum.low & ~FixedSum::marks);
      words[3 * i + 2] = ((sum.low & FixedSum::rises) != 0 ? 1 : 0) +
                         ((sum.low & FixedSum::falls) != 0 ? upper_half : 0);
    }
    ranks.add_up(words, 3 * count);
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t marks = words[3 * i + 2];
      sums[i] = {words[3 * i], static_cast<std::uint64_t>(words[3 * i + 1]) |
                                   (marks % upper_half != 0 ? FixedSum::rises : 0) |
                                   (marks >= upper_half ? FixedSum::falls : 0)};
    }
  }

  Workspace<Exec> workspace_;
  Grid<3> grid_;
  Scheme scheme_;
  Kokkos::View<FixedSum*> sums_;
  Kokkos::View<unsigned*> scales_;
  std::vector<unsigned> host_scales_;
  double terms_since_carry_ = 0;
};

}  // namespace binnacle::hdf5::detail
