#pragma once

#include "binnacle/search/detail/fill_cells.hpp"

namespace binnacle {
namespace detail {
struct CellListAccess;
}

/// The result of cell_list(), which finds the particles near a particle or a point in your own
/// kernels. It has its own copy of the positions, so it does not see them move.
///
/// A kernel captures it by value, and must do so anew after each cell_list(). Keep a CellList from
/// step to step, since its storage only grows. Copies share that storage.
///
/// Both searches call `f(j, d, r2)` once per particle that they find, in an order that is the same
/// on every back end:
///
/// - `j` is the number of the particle.
/// - `d` is a `Kokkos::Array<double, D>` that leads from the center of the search to the particle.
///   Along a periodic axis, it leads to the nearest image.
/// - `r2` is the square of the length of `d`.
///
/// @tparam D The number of dimensions, 2 or 3.
/// @tparam MemorySpace Where the storage is.
/// @tparam Index The type of `j`, an integer that can hold the number of particles.
template <int D, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space, class Index = int>
class CellList {
  static_assert(D == 2 || D == 3, "binnacle::CellList: has 2 or 3 dimensions");
  static_assert(detail::is_index<Index>, "binnacle::CellList: the index type must be an integer");
  using Place = detail::PlaceFor<Index>;

 public:
  /// The number of particles.
  BINNACLE_INLINE std::int64_t size() const { return cells_.size; }
  /// The radius that cell_list() was given.
  BINNACLE_INLINE double radius() const { return radius_; }

  /// Calls a function for every other particle that is at most radius() from a particle.
  ///
  /// @param i The number of that particle, which is below size(). Only a debug build checks that.
  /// @param f It is called as `f(j, d, r2)`.
  template <class F>
  BINNACLE_HOT void for_each_neighbor(std::int64_t i, F&& f) const {
    if (detail::debug_checks && (i < 0 || i >= size()))
      Kokkos::abort("binnacle: for_each_neighbor takes a row of the cell list's positions");
    const Place place = detail::known_global(places_)[i];
    const detail::Point<D> point = cells_.point_at(place);
    if (detail::is_finite_point<D>(point)) search(point, radius_, place, f);
  }

  /// Calls a function for every particle that is at most a given distance from a point. A particle
  /// at that very point is found too.
  ///
  /// @param point Any point. One that is not finite finds nothing.
  /// @param r The distance. The search aborts unless it is from 0 to radius().
  /// @param f It is called as `f(j, d, r2)`.
  template <class F>
  BINNACLE_HOT void for_each_within(const Kokkos::Array<double, D>& point, double r, F&& f) const {
    if (detail::is_nan(r) || r < 0 || r > radius_)
      Kokkos::abort("binnacle: for_each_within takes a distance from 0 to the cell list's radius");
    if (size() > 0 && detail::is_finite_point<D>(point))
      search(cells_.table.wrapped(point), r, -1, f);
  }

 private:
  friend struct detail::CellListAccess;

  template <class F>
  BINNACLE_HOT void search(const detail::Point<D>& point, double r, Place except, F& f) const {
    cells_.for_each_within(point, r, except,
                           [&](Place row, const detail::Point<D>& d, double r2)
                               BINNACLE_HOT_LAMBDA { f(static_cast<Index>(row), d, r2); });
  }

  /// The pointers below lead into this.
  Kokkos::View<char*, MemorySpace> storage_;
  detail::Cells<D, Place> cells_;
  Place* places_ = nullptr;
  double radius_ = 0;
};

namespace detail {

struct CellListAccess {
  template <class Tuning, class Exec, class Points, int D, class MemorySpace, class Index>
  static void fill(Call<Exec>& call, const Points& points, const Box<D>& box, double radius,
                   CellList<D, MemorySpace, Index>& list) {
    using Place = PlaceFor<Index>;
    const CellFiller<Tuning, Exec, Points, D, Place> filler(call, points, box, radius);
    call.template require_holds<Index>("CellList", points.n);
    // This makes room for any box and radius, so that a change of them allocates nothing.
    call.carve([](Arena& /*arena*/) { return 0; }, filler.bytes());

    auto filled = list;
    const auto take = [&](Arena& arena) {
      filled.cells_ = filler.take(arena);
      filled.places_ = arena.take<Place>(points.n);
    };
    Arena arena(call.prefix_of(filled.storage_, "cells", bytes_for(take)).data());
    take(arena);
    filled.radius_ = radius;
    filler.fill(filled.cells_, filled.places_);
    list = filled;
  }
};

}  // namespace detail

/// Sorts particles into a CellList, with which kernels can find those that are near each other.
///
/// With `int` indices, the list takes up to 60 B per particle, and the workspace is 12 B per
/// particle. The call does not fence, unless the list has to grow.
///
/// @param on The instance, or a Workspace.
/// @param positions The positions, in 2 or 3 dimensions. A particle whose position is not finite is
///   never found, and finds nothing. Computed positions are evaluated more than once, and must be
///   pure.
/// @param box A periodic axis must be more than twice as long as the radius. Its length is from
///   10^-150 to 10^150, and at most 2^36 times that of another periodic axis. On an open axis, the
///   box only says where most particles are.
/// @param radius The largest distance of a search, from 0 to 10^150.
/// @param cells Gets the result, and grows if it must.
template <class On, class Positions, int D, class MemorySpace, class Index>
void cell_list(On&& on, const Positions& positions, const Box<D>& box, double radius,
               CellList<D, MemorySpace, Index>& cells) {
  using namespace detail;
  using Exec = ExecOf<On>;
  static_assert(are_positions<Exec, Positions, D>(),
                "binnacle::cell_list: positions must be an (n, D) View, columns() or "
                "computed(n, f), of floats or doubles that the execution space can read");
  static_assert(Kokkos::SpaceAccessibility<Exec, MemorySpace>::accessible,
                "binnacle::cell_list: the execution space must be able to reach the cell list");
  Call<Exec> call("cell_list", on);
  CellListAccess::fill<TuningOf<On>>(call, points_of<D>(call.name(), positions), box, radius,
                                     cells);
}

}  // namespace binnacle
