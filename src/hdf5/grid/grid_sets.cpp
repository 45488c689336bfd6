// The steps of a grid. The plan says which amounts to deposit. A first pass over the file finds
// their sizes, and each further pass deposits one band of those sizes. See bands.hpp.
#include <algorithm>
#include <cmath>

#include "hdf5/grid/bands.hpp"
#include "hdf5/grid/block_reader.hpp"
#include "hdf5/grid/exact_grid.hpp"
#include "hdf5/grid/gridding.hpp"

namespace binnacle::hdf5 {
namespace detail {
namespace {

double num_cells(const GridPlan& plan) {
  return static_cast<double>(plan.cells[0]) * plan.cells[1] * plan.cells[2];
}

/// If the grid `may_be_flat`, only one layer of its cells has to fit.
void require_room(const File& file, const GridPlan& plan, bool may_be_flat) {
  // Each amount has a whole-number sum and a total. Later, one quantity takes the sums' place.
  const double bytes = 24 * static_cast<double>(plan.amounts.size()) * num_cells(plan);
  const auto cells = [&](int axis) { return std::to_string(plan.cells[axis]); };
  const std::string grid =
      "a grid of " + cells(0) + " by " + cells(1) + " by " + cells(2) + " cells";
  Input::of(file)->ranks().together([&] {
    require_memory(may_be_flat ? bytes / plan.cells[2] : bytes,
                   may_be_flat ? "each layer of " + grid : grid);
  });
}

GridPlan feasible_plan(const File& file, const GriddingOptions& options) {
  GridPlan plan(file, options);
  // A single number stands for the axes that have an extent, and only the particles tell those.
  require_room(file, plan, options.cells.size() == 1 && plan.long_axes().size() == 3);
  return plan;
}

class Gridder {
 public:
  Gridder(const Exec& exec, const File& file, Gridding& grid)
      : call_("hdf5::grid_sets", exec),
        file_(file),
        ranks_(Input::of(file)->ranks()),
        grid_(grid),
        plan_(grid.plan),
        reader_(file, plan_),
        bands_(plan_.amounts.size()) {}

  void run() {
    report("box");
    find_frame();
    require_room(file_, plan_, /*may_be_flat=*/false);
    std::optional<ExactGrid> exact;
    ranks_.together([&] {
      allocate_block();
      const auto [x, y, z] = plan_.cells;
      grid_.totals = allocate_totals(z, y, x);
      exact.emplace(call_.exec(), deposit_grid(), grid_.options.scheme, plan_.amounts.size());
    });

    for_each_block_of_sets(
        "scan", [&](std::size_t set, Rows rows) { reader_.show_amounts(set, rows, bands_); });
    bands_.draw(ranks_);

    std::int64_t particles = 0;
    for (const Set& set : plan_.sets) particles += set.count;
    for (std::size_t pass = 0; pass < bands_.passes(); ++pass) {
      exact->start(bands_.scales(pass, particles));
      grid_.deposited = 0;
      for_each_block_of_sets("read",
                             [&](std::size_t set, Rows rows) { deposit(*exact, pass, set, rows); });
      report("reduce");
      exact->add_to(grid_.totals.data(), ranks_);
    }
    ranks_.add_up(&grid_.deposited, 1);
    grid_.left_out = particles - grid_.deposited;
  }

 private:
  void report(const char* phase, double share = 0) const {
    if (grid_.options.progress) grid_.options.progress(phase, share);
  }

  /// Finds the crop and the grid's domain, and gives a flat axis one cell.
  void find_frame() {
    const Set& first = plan_.sets.front();
    const Domain box = file_.domain(first);
    for (const Set& set : plan_.sets) {
      const Domain own = file_.domain(set);
      if (own.lower == box.lower && own.upper == box.upper && own.periodic == box.periodic)
        continue;
      throw Error(first.path + " and " + set.path +
                  " have different boxes: choose with ReadOptions::sets, or give ReadOptions::box "
                  "and ReadOptions::periodic");
    }
    crop_ = crop_of(first, box, grid_.options.region, "GriddingOptions::region");
    for (int axis = 0; axis < static_cast<int>(first.axes.size()); ++axis) {
      const std::string letter(1, first.axes[axis]);
      const int place = first.axes[axis] - 'x';
      grid_.domain.lower[place] = crop_.frame().lower[axis];
      grid_.domain.upper[place] = crop_.frame().upper[axis];
      grid_.domain.periodic[place] = crop_.frame().periodic[axis];
      const double extent = grid_.domain.upper[place] - grid_.domain.lower[place];
      if (!std::isfinite(extent)) {
        throw Error("the box is wider than the largest double along " + letter +
                    ": give GriddingOptions::region");
      }
      if (extent > 0 || plan_.cells[place] == 1) continue;
      if (grid_.options.cells.size() > 1 && first.count > 0)
        throw Error("there is no extent along " + letter +
                    ", so GriddingOptions::cells needs 1 there");
      plan_.cells[place] = 1;
    }
  }

  /// It has the plan's long axes first, which leaves the cells in their order. Points beyond an
  /// open edge of a given box count in the edge cell, as they do in `bin_set`.
  Grid<3> deposit_grid() const {
    Box<3> box{{{0, 0, 0}}, {{1, 1, 1}}};
    Kokkos::Array<int, 3> cells{{1, 1, 1}};
    int place = 0;
    for (const int axis : plan_.long_axes()) {
      box.lower[place] = grid_.domain.lower[axis];
      box.upper[place] = grid_.domain.upper[axis];
      box.periodic[place] = grid_.domain.periodic[axis];
      cells[place++] = plan_.cells[axis];
    }
    return {box, cells, {Numbering::x_fastest, /*clamp=*/true}};
  }

  decltype(Gridding::totals) allocate_totals(int z, int y, int x) const {
    decltype(Gridding::totals) totals(
        Kokkos::view_alloc(Kokkos::WithoutInitializing, call_.label("totals")),
        plan_.amounts.size(), z, y, x);
    prefer_huge_pages(totals.data(), totals.size() * sizeof(double));
    std::fill_n(totals.data(), totals.size(), 0.0);
    return totals;
  }

  /// A lone thread is fastest with a block that stays in its cache. Many threads need more work at
  /// a time, and so does a large grid, for which the deposit first brings the particles together.
  void allocate_block() {
    const auto amounts = static_cast<std::int64_t>(plan_.amounts.size());
    const double least = call_.exec().concurrency() > 1 ? 8 * block_rows : block_rows / 4;
    const double rows = std::clamp<double>(num_cells(plan_) / 16, least, 32 * block_rows);
    std::int64_t longest = 0;
    for (const Set& set : plan_.sets) longest = std::max(longest, ranks_.share(set.count).size());
    // With very many amounts, fewer rows take as much memory.
    block_rows_ = std::min(static_cast<std::int64_t>(rows) / (amounts / 16 + 1), longest) + 1;
    positions_ = allocate<RealTable>(call_, "positions", block_rows_, reader_.columns());
    amounts_ = allocate<RealTable>(call_, "amounts", block_rows_, amounts);
    host_positions_ = Kokkos::create_mirror_view(positions_);
    host_amounts_ = Kokkos::create_mirror_view(amounts_);
  }

  /// Collective. Calls `work(set, rows)` for the blocks of this rank's share of every set.
  template <class Work>
  void for_each_block_of_sets(const char* phase, const Work& work) {
    ranks_.together([&] {
      for (std::size_t set = 0; set < plan_.sets.size(); ++set) {
        const Rows share = ranks_.share(plan_.sets[set].count);
        const auto do_block = [&](Rows rows) {
          report(phase,
                 static_cast<double>(rows.begin - share.begin) / static_cast<double>(share.size()));
          work(set, rows);
        };
        for_each_block(share, do_block, block_rows_);
      }
    });
  }

  void deposit(ExactGrid& exact, std::size_t pass, std::size_t set, Rows rows) {
    const Rows chosen{0, reader_.choose(set, rows, crop_, host_positions_.data())};
    if (chosen.size() == 0) return;
    reader_.read_amounts(host_amounts_.data());
    bands_.keep_pass(pass, host_amounts_.data(), chosen.size());
    grid_.deposited += chosen.size();
    report("deposit");
    Kokkos::deep_copy(call_.exec(), rows_in(positions_, chosen), rows_in(host_positions_, chosen));
    Kokkos::deep_copy(call_.exec(), rows_in(amounts_, chosen), rows_in(host_amounts_, chosen));
    exact.add(rows_in(positions_, chosen), rows_in(amounts_, chosen));
  }

  using HostTable = decltype(Kokkos::create_mirror_view(RealTable()));

  Call<Exec> call_;
  const File& file_;
  const Ranks& ranks_;
  Gridding& grid_;
  GridPlan& plan_;
  BlockReader reader_;
  Bands bands_;
  Crop crop_;
  std::int64_t block_rows_ = 0;
  RealTable positions_;
  RealTable amounts_;
  HostTable host_positions_;
  HostTable host_amounts_;
};

}  // namespace
}  // namespace detail

std::vector<std::string> check_grid_sets(const File& file, const GriddingOptions& options) {
  return detail::feasible_plan(file, options).names();
}

GriddedSets grid_sets(const Kokkos::DefaultExecutionSpace& exec, const File& file,
                      const GriddingOptions& options) {
  detail::Gridding grid{detail::feasible_plan(file, options), options};
  detail::Gridder(exec, file, grid).run();
  return detail::Gridding::result(std::move(grid));
}

}  // namespace binnacle::hdf5
