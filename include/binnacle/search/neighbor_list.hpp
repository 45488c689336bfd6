#pragma once

#include "binnacle/search/detail/fill_cells.hpp"
#include "binnacle/search/detail/list_neighbors.hpp"
#include "binnacle/team/detail/reduce_all.hpp"

namespace binnacle {
namespace detail {
struct NeighborListAccess;
}

struct NeighborOptions {
  /// List a pair only in the row of its lower number.
  bool half = false;
  /// Only the first so many particles get a row, and -1 stands for all. The others, such as ghosts,
  /// are still listed as neighbors.
  std::int64_t rows = -1;
};

/// The result of neighbor_list(). The neighbors of particle i are `indices(k)` for k in
/// [offsets(i), offsets(i + 1)). The two Views are prefixes of storage that only grows, and that
/// copies of a NeighborList share.
template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space, class Index = int>
class NeighborList {
  static_assert(detail::is_index<Index>,
                "binnacle::NeighborList: the index type must be an integer");

 public:
  Kokkos::View<std::int64_t*, MemorySpace> offsets;
  Kokkos::View<Index*, MemorySpace> indices;

 private:
  friend struct detail::NeighborListAccess;
  Kokkos::View<std::int64_t*, MemorySpace> offset_storage_;
  Kokkos::View<Index*, MemorySpace> index_storage_;
};

namespace detail {

struct NeighborListAccess {
  /// A copy of `list` with Views of these sizes.
  template <class Exec, class List>
  static List resized(const Call<Exec>& call, List list, Count rows, Count entries) {
    list.offsets = call.prefix_of(list.offset_storage_, "offsets", rows + 1);
    list.indices = call.prefix_of(list.index_storage_, "indices", entries);
    return list;
  }
};

template <class Tuning, class Exec, class Points, int D, class MemorySpace, class Entry>
void list_neighbors(Call<Exec>& call, const Points& points, const Box<D>& box, double radius,
                    NeighborList<MemorySpace, Entry>& list, const NeighborOptions& options) {
  using Index = PlaceFor<Entry>;
  using Search = RowSearch<D, Index>;
  const Count n = points.n;
  const Count rows = options.rows == -1 ? n : options.rows;
  call.require(rows >= 0 && rows <= n, "rows is ", rows, ", but must be -1, or from 0 to the ", n,
               " particles");
  call.template require_holds<Entry>("NeighborList", n);
  const CellFiller<Tuning, Exec, Points, D, Index> filler(call, points, box, radius);

  // The cells and the counts stay in the workspace. Above them lie first the temporaries of the
  // binning, and then as many notes as the limit allows.
  const auto take_cells = [&](Arena& arena) {
    return std::tuple{filler.take(arena), arena.take<Index>(n),
                      arena.take<Count>(stream_teams<Tuning>(call.exec(), n) + 1)};
  };
  int notes_per_place = Search::most_notes;
  const auto take_notes = [&](Arena& arena) {
    return arena.take<PlaceSet<Index>>(Search::notes_for(n, notes_per_place));
  };
  while (notes_per_place > 0 && bytes_for(take_notes) > call.room_above(take_cells))
    --notes_per_place;
  const auto [cells, counts, totals] =
      call.carve(take_cells, max(filler.bytes(), bytes_for(take_notes)));
  const typename Call<Exec>::Hold hold(call);

  filler.fill(cells, nullptr);
  const Search search{cells, radius, options.half, rows, call.carve(take_notes), notes_per_place};
  const Count teams = ceil_div<Count>(n, RowTeam<Tuning>::tile);
  call.teams("count", teams, CountRows<Tuning, D, Index>{search, counts});
  const Span<const Index> lengths{counts};
  const Count entries = reduce_all<Tuning, Sum>(call, lengths, rows, totals);

  const auto sized = NeighborListAccess::resized(call, list, rows, entries);
  scan_shares<Tuning>(call, lengths, rows, totals, sized.offsets.data());
  call.teams(
      "write", teams,
      WriteRows<Tuning, D, Index, Entry>{search, sized.offsets.data(), sized.indices.data()});
  list = sized;
}

}  // namespace detail

/// Lists for each particle the others within `radius` of it, in an order that is the same on every
/// back end. `positions`, `box` and `radius` are as for cell_list(). `options` can ask for a half
/// list, or for the first rows alone. The list grows to whatever size it needs, and the call fences
/// its instance once, to learn that size.
///
/// It takes up to 188 bytes of workspace per particle. Under a limit it needs 72, and is slower.
template <class On, class Positions, int D, class MemorySpace, class Index>
void neighbor_list(On&& on, const Positions& positions, const Box<D>& box, double radius,
                   NeighborList<MemorySpace, Index>& list, const NeighborOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  static_assert(D == 2 || D == 3, "binnacle::neighbor_list: the box has 2 or 3 dimensions");
  static_assert(are_positions<Exec, Positions, D>(),
                "binnacle::neighbor_list: positions must be an (n, D) View, columns() or "
                "computed(n, f), of floats or doubles that the execution space can read");
  static_assert(Kokkos::SpaceAccessibility<Exec, MemorySpace>::accessible,
                "binnacle::neighbor_list: the execution space must be able to reach the list");
  Call<Exec> call("neighbor_list", on);
  list_neighbors<TuningOf<On>>(call, points_of<D>(call.name(), positions), box, radius, list,
                               options);
}

}  // namespace binnacle
