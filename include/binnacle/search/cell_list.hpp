#pragma once

#include "binnacle/search/detail/fill_cells.hpp"

namespace binnacle {
namespace detail {
struct CellListAccess;
}

/// Finds the particles near a particle or a point, in your own kernels. cell_list() fills it, and a
/// kernel takes it by value. It has its own copy of the positions, so it sees no later move. Copies
/// of a CellList share storage, which only grows; so take a new copy after each cell_list().
///
/// Both searches call `f(j, d, r2)` once for each particle that they find, in an order that is the
/// same on every back end. `j` is the particle's row. `d` is a `Kokkos::Array<double, D>` that
/// leads to its nearest image, and `r2` is the square of `d`.
template <int D, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space, class Index = int>
class CellList {
  static_assert(D == 2 || D == 3, "binnacle::CellList: has 2 or 3 dimensions");
  static_assert(detail::is_index<Index>, "binnacle::CellList: the index type must be an integer");
  using Place = detail::PlaceFor<Index>;

 public:
  /// The number of particles.
  BINNACLE_INLINE std::int64_t size() const { return cells_.size; }
  BINNACLE_INLINE double radius() const { return radius_; }

  /// Finds every other particle within the radius of particle `i`, which is below size().
  template <class F>
  BINNACLE_HOT void for_each_neighbor(std::int64_t i, F&& f) const {
    if (detail::debug_checks && (i < 0 || i >= size()))
      Kokkos::abort("binnacle: for_each_neighbor takes a row of the cell list's positions");
    const Place place = detail::known_global(places_)[i];
    const detail::Point<D> point = cells_.point_at(place);
    if (detail::is_finite_point<D>(point)) search(point, radius_, place, f);
  }

  /// Finds every particle within `r` of any point. It aborts unless `r` is from 0 to the radius.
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

/// Sorts `positions` into `cells`, so that kernels can find the particles within `radius` of each
/// other. A periodic axis of `box` must be more than twice as long as the radius. On an open axis,
/// the box only says where most particles are. A point that is not finite is never found, and finds
/// nothing. Computed positions are evaluated more than once.
///
/// `cells` takes up to 60 bytes per particle, and the workspace is that of bin(). The call does not
/// fence.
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
