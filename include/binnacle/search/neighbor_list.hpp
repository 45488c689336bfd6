#pragma once

#include "binnacle/search/detail/fill_cells.hpp"
#include "binnacle/search/detail/list_neighbors.hpp"
#include "binnacle/team/detail/reduce_all.hpp"

namespace binnacle {
namespace detail {
struct NeighborListAccess;
}

/// The options of neighbor_list().
struct NeighborOptions {
  /// Lists each pair only once, in the row of the particle with the lower number.
  bool half = false;
  /// Gives a row only to the first so many particles. The others, such as ghosts, are still listed
  /// as neighbors. The default, -1, gives a row to all.
  std::int64_t rows = -1;
};

/// The result of neighbor_list(): the neighbors of each particle.
///
/// The neighbors of particle i are `indices(k)` for k from `offsets(i)` up to `offsets(i + 1)`.
/// That range is the particle's *row*. Here particle 0 is near 2 and 3, and particle 1 is alone:
///
///     indices   3  2 |  | 0 | 0
///     offsets   0     2  2   3   4
///
/// Keep a NeighborList from step to step, since its storage only grows. Copies share that storage.
///
/// @tparam MemorySpace Where the two Views are.
/// @tparam Index An integer type that can hold the number of particles.
template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space, class Index = int>
class NeighborList {
  static_assert(detail::is_index<Index>,
                "binnacle::NeighborList: the index type must be an integer");

 public:
  /// Where each row begins in the indices, and then where the last row ends.
  Kokkos::View<std::int64_t*, MemorySpace> offsets;
  /// The numbers of the neighbors, row by row.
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
    return std::pair{arena.take<PlaceSet<Index>>(Search::notes_for(n, notes_per_place)),
                     arena.take<std::uint8_t>(notes_per_place > 0 ? n : 0)};
  };
  while (notes_per_place > 0 && bytes_for(take_notes) > call.room_above(take_cells))
    --notes_per_place;
  const auto [cells, counts, totals] =
      call.carve(take_cells, max(filler.bytes(), bytes_for(take_notes)));
  const typename Call<Exec>::Hold hold(call);

  filler.fill(cells, nullptr);
  const auto [notes, note_counts] = call.carve(take_notes);
  const Search search{cells, radius, options.half, rows, notes, note_counts, notes_per_place};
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

/// Lists for each particle the others that are at most a radius from it. The neighbors of a
/// particle are not sorted by number, but their order is the same on every back end.
///
/// With `int` indices, the workspace is up to 189 B per particle. Under a limit the call needs 72 B
/// per particle, and is slower. It fences to learn the size of the list, and again if the list has
/// to grow.
///
/// @param on The instance, or a Workspace.
/// @param positions As for cell_list().
/// @param box As for cell_list().
/// @param radius The largest distance between neighbors, from 0 to 10^150.
/// @param list Gets the result, and grows if it must.
/// @param options They can ask for each pair only once, or for the rows of the first particles
///   alone.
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
