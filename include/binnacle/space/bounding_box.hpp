#pragma once

#include "binnacle/space/box.hpp"
#include "binnacle/space/positions.hpp"
#include "binnacle/team/detail/tuning.hpp"

namespace binnacle {
namespace detail {

/// The extent of some points. As an operator it widens one.
template <int D>
struct Extent {
  double lower[D];
  double upper[D];

  BINNACLE_INLINE void init(Extent& extent) const {
    for (int axis = 0; axis < D; ++axis) {
      Min{}.init(extent.lower[axis]);
      Max{}.init(extent.upper[axis]);
    }
  }
  BINNACLE_INLINE void join(Extent& extent, const Extent& more) const {
    for (int axis = 0; axis < D; ++axis) {
      Min{}.join(extent.lower[axis], more.lower[axis]);
      Max{}.join(extent.upper[axis], more.upper[axis]);
    }
  }
};

template <class Tuning, class Points, int D>
struct FindExtent {
  using Shape = typename Tuning::Stream;
  using Scratch = typename TeamScan<Shape, Extent<D>>::Scratch;
  Points points;
  Extent<D>* whole;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    auto own = identity<Extent<D>>(Extent<D>{});
    for_tiles_of_share<Shape>(team, points.n, [&](Count begin, int count) {
      for_striped<Shape>(team.team_rank(), count, [&](int, int at) {
        const Point<D> point = points(begin + at);
        const bool finite = is_finite_point<D>(point);
        for (int axis = 0; axis < D && finite; ++axis) {
          Min{}.join(own.lower[axis], point[axis]);
          Max{}.join(own.upper[axis], point[axis]);
        }
      });
    });
    own = TeamScan<Shape, Extent<D>>::run(team, scratch, own, own).total;
    for (int axis = 0; axis < D && team.team_rank() == 0; ++axis) {
      atomic_join(Min{}, whole->lower[axis], own.lower[axis]);
      atomic_join(Max{}, whole->upper[axis], own.upper[axis]);
    }
    barrier<Shape>(team);
  }
};

}  // namespace detail

/// The smallest open box around the finite points, or all zeros if there is none. Fences the
/// instance. A View whose second extent is not part of its type is taken to have 3 coordinates;
/// `bounding_box<2>` says otherwise.
template <int Dimension = 0, class On, class Positions>
auto bounding_box(On&& on, const Positions& positions) {
  using namespace detail;
  using Exec = ExecOf<On>;
  using Tuning = TuningOf<On>;
  constexpr int known = PositionTraits<Exec, Positions>::dimension;
  constexpr int D = Dimension != 0 ? Dimension : known != 0 ? known : 3;
  static_assert(are_positions<Exec, Positions, D>(),
                "binnacle::bounding_box: positions must be an (n, D) View, columns() or computed, "
                "of floats or doubles that the execution space can read");
  Call<Exec> call("bounding_box", on);
  const auto points = points_of<D>(call, positions);
  auto* whole = call.carve([](Arena& arena) { return arena.take<Extent<D>>(1); });
  call.for_each("clear", 1, Fill<Extent<D>>{whole, identity<Extent<D>>(Extent<D>{})});
  call.teams("extent", stream_teams<Tuning>(call.exec(), points.n),
             FindExtent<Tuning, std::decay_t<decltype(points)>, D>{points, whole});
  const Extent<D> extent = call.fetch(whole);
  Box<D> box;
  for (int axis = 0; axis < D && extent.lower[axis] <= extent.upper[axis]; ++axis) {
    box.lower[axis] = extent.lower[axis];
    box.upper[axis] = extent.upper[axis];
  }
  return box;
}

}  // namespace binnacle
