// Neighbor lists, and a loop over neighbors, against a search through 27 cells written by hand.
#include "binnacle/group/bin.hpp"
#include "binnacle/search/cell_list.hpp"
#include "binnacle/search/neighbor_list.hpp"
#include "by_hand.hpp"

namespace bench {
namespace {

using Vectors = Kokkos::View<double* [3], Exec::memory_space>;
using Vector = Kokkos::Array<double, 3>;
using Warp = binnacle::detail::NativeWarp<Exec>;

/// Random points at the density of a Lennard-Jones liquid, in an open cube, in the order of cells
/// that are at least as wide as the radius.
struct Liquid {
  double radius;
  binnacle::Grid<3> grid;
  Vectors x;

  Liquid(Size n, double given_radius) : radius(given_radius) {
    const double side = std::cbrt(static_cast<double>(n) / 0.8442);
    const int cells = static_cast<int>(side / radius);
    grid = {{{0, 0, 0}, {side, side, side}}, {cells, cells, cells}};
    x = particles_for(n, cube_for(n, static_cast<double>(n) / std::pow(cells, 3)), 0.0).x;
    scale(x, side);
  }

  static void scale(const Vectors& x, double factor) {
    Kokkos::parallel_for(
        "bench::scale", Range(0, x.extent(0)), KOKKOS_LAMBDA(Size i) {
          for (int d = 0; d < 3; ++d) x(i, d) *= factor;
        });
  }
};

/// The peers' search. It relies on the particles being in cell order, and on the box being open.
struct NineRuns {
  Vectors x;
  Array<int> starts;
  int side;
  double scale;
  double most;

  /// Calls `body(begin, end)` for each run of up to three cells around particle i.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_runs(int i, const Body& body) const {
    int low[3];
    int high[3];
    for (int d = 0; d < 3; ++d) {
      const int cell = binnacle::detail::min(static_cast<int>(x(i, d) * scale), side - 1);
      low[d] = cell > 0 ? cell - 1 : 0;
      high[d] = cell + 1 < side ? cell + 1 : cell;
    }
    for (int p = low[0]; p <= high[0]; ++p) {
      for (int q = low[1]; q <= high[1]; ++q) {
        const int column = (p * side + q) * side;
        body(starts(column + low[2]), starts(column + high[2] + 1));
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION double square(const Vector& from, int j, Vector& d) const {
    for (int axis = 0; axis < 3; ++axis) d[axis] = x(j, axis) - from[axis];
    // A user's GPU compiler would fuse these, but this program is built with that turned off.
    if constexpr (Warp::lanes > 1) return ::fma(d[2], d[2], ::fma(d[1], d[1], d[0] * d[0]));
    return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
  }

  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_neighbor(int i, const F& f) const {
    const Vector own{{x(i, 0), x(i, 1), x(i, 2)}};
    for_runs(i, [&](int begin, int end) {
      for (int j = begin; j < end; ++j) {
        Vector d;
        const double r2 = square(own, j, d);
        if (r2 <= most && j != i) f(j, d, r2);
      }
    });
  }
};

template <class Space>
NineRuns bin_by_hand(binnacle::Workspace<Space>& workspace, const Liquid& liquid,
                     binnacle::Bins<Exec::memory_space>& bins) {
  binnacle::bin(workspace, binnacle::cell_ids(liquid.x, liquid.grid), liquid.grid.num_cells(),
                bins);
  const int side = liquid.grid.cells()[0];
  return {liquid.x, bins.offsets, side, side / liquid.grid.box().upper[0],
          liquid.radius * liquid.radius};
}

/// One pass of a list by hand, which counts into `offsets`, or fills `indices` from them.
template <bool Fills>
struct ListPass {
  NineRuns search;
  Array<int> offsets;
  Array<int> indices;

  /// A thread per particle.
  KOKKOS_FUNCTION void operator()(int i) const {
    const NineRuns& own = search;
    int* const row = indices.data() + (Fills ? offsets(i) : 0);
    int count = 0;
    own.for_each_neighbor(i, [&](int j, const Vector& /*d*/, double /*r2*/) {
      if (Fills) row[count] = j;
      ++count;
    });
    if (!Fills) offsets(i) = count;
  }

  /// A warp per particle, in teams of 256 threads that take 64 particles.
  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<Exec>::member_type& team) const {
    using binnacle::detail::count_ones;
    const Warp warp(team);
    const int lane = team.team_rank() % Warp::lanes;
    const int first = team.league_rank() * 64;
    const int last = binnacle::detail::min(static_cast<int>(search.x.extent(0)), first + 64);
    for (int i = first + team.team_rank() / Warp::lanes; i < last; i += 256 / Warp::lanes) {
      const Vector own{{search.x(i, 0), search.x(i, 1), search.x(i, 2)}};
      int at = Fills ? offsets(i) : 0;
      search.for_runs(i, [&](int begin, int end) {
        for (int j = begin + lane; j - lane < end; j += Warp::lanes) {
          Vector d;
          const bool in = j < end && search.square(own, j, d) <= search.most && j != i;
          const auto found = warp.ballot(in);
          if (Fills && in) indices(at + count_ones(found & ((Warp::Mask{1} << lane) - 1))) = j;
          at += count_ones(found);
        }
      });
      if (!Fills && lane == 0) offsets(i) = at;
    }
  }
};

/// Throws unless the two lists have the same rows, in any order within a row.
void require_same_rows(const binnacle::NeighborList<Exec::memory_space>& ours,
                       const Array<int>& offsets, const Array<int>& indices) {
  require_none(
      static_cast<Size>(offsets.size()) - 1, KOKKOS_LAMBDA(Size i, Size & count) {
        std::uint64_t difference = 0;
        for (Size k = ours.offsets(i); k < ours.offsets(i + 1); ++k)
          difference += binnacle::detail::scramble(ours.indices(k));
        for (Size k = offsets(i); k < offsets(i + 1); ++k)
          difference -= binnacle::detail::scramble(indices(k));
        count += difference != 0 || ours.offsets(i + 1) != offsets(i + 1) ? 1 : 0;
      });
}

template <class Space>
Row list_race(Size n, double radius) {
  const Liquid liquid(n, radius);
  binnacle::Workspace<Space> workspace;
  binnacle::NeighborList<Exec::memory_space> list;
  const double ms = time_ms(
      [&] { binnacle::neighbor_list(workspace, liquid.x, liquid.grid.box(), radius, list); });

  binnacle::Bins<Exec::memory_space> bins;
  const Array<int> counts("counts", n + 1);
  const auto offsets = array<int>(n + 1);
  const auto indices = array<int>(static_cast<Size>(list.indices.size()) + n);
  PeerScan scan;
  const auto time_with = [&](const auto& policy) {
    const double peer_ms = time_ms([&] {
      const NineRuns search = bin_by_hand(workspace, liquid, bins);
      Kokkos::parallel_for("bench::count", policy, ListPass<false>{search, counts, indices});
      scan.run_on<Space>(counts, offsets);
      Kokkos::parallel_for("bench::fill", policy, ListPass<true>{search, offsets, indices});
    });
    require_same_rows(list, offsets, indices);
    return peer_ms;
  };
  std::vector<Timing> peers{{"a thread a particle", time_with(Rows<Space>(0, n))}};
  if constexpr (Warp::lanes > 1) {
    const Kokkos::TeamPolicy<Space> teams(static_cast<int>((n + 63) / 64), 256, 1);
    peers.push_back({"a warp a particle", time_with(teams)});
  }
  return against(n, ms, peers);
}

/// The Lennard-Jones force on each particle.
template <class Search>
struct Forces {
  Search search;
  Vectors force;
  KOKKOS_FUNCTION void operator()(int i) const {
    double sum[3] = {};
    search.for_each_neighbor(i, [&](int /*j*/, const Vector& d, double r2) {
      const double inverse2 = 1 / r2;
      const double inverse6 = inverse2 * inverse2 * inverse2;
      const double factor = inverse2 * inverse6 * (24 - 48 * inverse6);
      for (int axis = 0; axis < 3; ++axis) sum[axis] += factor * d[axis];
    });
    for (int axis = 0; axis < 3; ++axis) force(i, axis) = sum[axis];
  }
};

void require_same_forces(const Vectors& ours, const Vectors& theirs) {
  require_none(
      static_cast<Size>(ours.extent(0)), KOKKOS_LAMBDA(Size i, Size & count) {
        double error = 0;
        double size = 1;
        for (int axis = 0; axis < 3; ++axis) {
          error += ::fabs(ours(i, axis) - theirs(i, axis));
          size += ::fabs(theirs(i, axis));
        }
        count += error <= 1e-8 * size ? 0 : 1;
      });
}

template <class Space>
Row loop_race(Size n, double radius) {
  using Cells = binnacle::CellList<3, Exec::memory_space>;
  const Liquid liquid(n, radius);
  binnacle::Workspace<Space> workspace;
  Cells cells;
  const Vectors ours("forces", n);
  const double ms = time_ms([&] {
    binnacle::cell_list(workspace, liquid.x, liquid.grid.box(), radius, cells);
    Kokkos::parallel_for("bench::forces", Rows<Space>(0, n), Forces<Cells>{cells, ours});
  });

  binnacle::Bins<Exec::memory_space> bins;
  const Vectors theirs("forces", n);
  const double peer_ms = time_ms([&] {
    const NineRuns search = bin_by_hand(workspace, liquid, bins);
    Kokkos::parallel_for("bench::forces", Rows<Space>(0, n), Forces<NineRuns>{search, theirs});
  });
  require_same_forces(ours, theirs);
  return {n, ms, {"a thread a particle", peer_ms}};
}

/// The radius of a liquid with its skin gives 78 neighbors.
constexpr double usual_radius = 2.8;

/// Both jobs, for each of the sizes, with 3.5, 20 and 320 neighbors.
template <class Space>
std::vector<Row> other_races(const std::vector<Size>& sizes) {
  std::vector<Row> rows;
  for (const Size n : sizes) {
    for (const double radius : {1.0, 1.8, 4.5}) {
      const std::string input = ", radius " + std::to_string(radius).substr(0, 3);
      rows.emplace_back(list_race<Space>(n, radius)).input = "list" + input;
      rows.emplace_back(loop_race<Space>(n, radius)).input = "loop" + input;
    }
  }
  return rows;
}

}  // namespace

void add_neighbor_cases(std::vector<Case>& cases) {
  const auto add = [&](const std::string& name, Row (*race)(Size, double)) {
    cases.push_back(
        {name, Size{1} << 22, [=](Size n) {
           return std::vector{race(two_sizes(n, 16)[0], usual_radius), race(n, usual_radius)};
         }});
  };
  add("neighbors.list", list_race<Exec>);
  add("neighbors.loop", loop_race<Exec>);
  cases.push_back({"neighbors.other", Size{1} << 21,
                   [](Size n) { return other_races<Exec>(two_sizes(n, 128)); }});

#ifdef BINNACLE_BENCH_HOST
  const auto add_host = [&](const std::string& name, Size size, auto races) {
    cases.push_back({name, size, [=](Size n) {
                       return on_one_thread_and_all([&](auto space) { return races(space, n); });
                     }});
  };
  add_host("host.neighbors", Size{1} << 18, [](auto space, Size n) {
    return std::vector{list_race<decltype(space)>(n, usual_radius)};
  });
  add_host("host.loop", Size{1} << 18, [](auto space, Size n) {
    return std::vector{loop_race<decltype(space)>(n, usual_radius)};
  });
  add_host("host.radii", Size{1} << 16,
           [](auto space, Size n) { return other_races<decltype(space)>({n}); });
#endif
}

}  // namespace bench
