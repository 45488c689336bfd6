// regroup and compact.
#include "binnacle/group/bin.hpp"
#include "binnacle/group/compact.hpp"
#include "binnacle/group/permute.hpp"
#include "binnacle/group/regroup.hpp"
#include "by_hand.hpp"

namespace bench {
namespace {

struct IsOutsideItsBin {
  CellOfRow ids;
  Array<int> offsets;
  KOKKOS_FUNCTION void operator()(Size i, Size& count) const {
    const int id = ids(static_cast<int>(i));
    count += i < offsets(id) || i >= offsets(id + 1) ? 1 : 0;
  }
};

template <class Space>
struct RegroupRace {
  binnacle::Grid<3> grid;
  StepParticles start;
  StepParticles own{start.size()};
  Array<int> offsets = array<int>(grid.num_cells() + 1);
  binnacle::Workspace<Space> workspace = binnacle::Workspace<Space>();
  Action restore = [this] { copy_rows<Space>(own, start, own.size()); };
  double ms;

  RegroupRace(Size n, double per_bin, Drift drift)
      : grid(cube_for(n, per_bin)), start(particles_for(n, grid, drift)) {
    ms = time_ms(
        [&] {
          binnacle::regroup(workspace, binnacle::cell_ids(own.x, grid), offsets, own.x, own.v,
                            own.mass, own.id);
        },
        restore);
    require_whole_rows(own, start, n);
    require_none(n, IsOutsideItsBin{{own.x, grid}, offsets});
  }
};

template <class Space>
std::vector<Row> tiles_race(const std::vector<Size>& sizes) {
  std::vector<Row> rows;
  for (const Size n : sizes) {
    for (const int per_bin : {2048, 16384}) {
      const RegroupRace<Space> ours(n, per_bin, small_drift);
      const StepParticles spare(n);
      BinsByHand<Space> hand(n, ours.grid.num_cells());
      const auto gather = [&] { gather_fused<Space>(hand.order(), ours.own, spare); };
      rows.push_back(against(
          n, ours.ms,
          hand.time(CellOfRow{ours.own.x, ours.grid}, ", a fused gather", gather, ours.restore)));
      rows.back().input = std::to_string(per_bin) + " a bin";
      require_same(ours.offsets, hand.offsets);
    }
  }
  return rows;
}

std::vector<Row> cells_case(Size most) {
  std::vector<Row> rows;
  for (const Size n : two_sizes(most, 10)) {
    for (const Drift drift : {small_drift, large_drift, Drift()}) {
      RegroupRace<Exec> ours(n, 32, drift);
      binnacle::Bins<Exec::memory_space> bins;
      const StepParticles& own = ours.own;
      const double ms = time_ms(
          [&] {
            binnacle::bin(ours.workspace, binnacle::cell_ids(own.x, ours.grid),
                          ours.grid.num_cells(), bins);
            binnacle::permute(ours.workspace, bins.permutation, own.x, own.v, own.mass, own.id);
          },
          ours.restore);
      rows.push_back({n, ours.ms, {"binnacle's bin and permute in place", ms}, name_of(drift)});
      require_same(ours.offsets, bins.offsets);
    }
  }
  return rows;
}

struct IsKept {
  double fraction;
  KOKKOS_FUNCTION bool operator()(Size i) const { return RandomReal{14}(i) < fraction; }
};

struct GatherKept {
  Array<int> keep;
  Array<int> places;
  StepParticles from;
  StepParticles to;
  KOKKOS_FUNCTION void operator()(int i) const {
    if (keep(i) != 0) to.copy_row(places(i), from, i);
  }
};

template <class Space>
std::vector<Row> compact_race(Size n) {
  std::vector<Row> rows;
  for (const int percent : {50, 99}) {
    const StepParticles start = particles_for(n, cube_for(n, 32), std::nullopt);
    const StepParticles own(n);
    const StepParticles spare(n);
    const auto restore = [&] { copy_rows<Space>(own, start, n); };
    // The scan takes one more element, to give the total.
    const auto keep = tabulate<int>(n + 1, IsKept{percent / 100.0});
    const auto places = array<int>(n + 1);
    PeerScan scan;
    int kept = 0;
    const double peer_ms = time_ms(
        [&] {
          if (std::is_same_v<Space, Exec>) {
            scan.run(keep, places);
          } else {
            kokkos_scan<Space>(keep, places);
          }
          Kokkos::parallel_for("bench::gather", Rows<Space>(0, n),
                               GatherKept{keep, places, own, spare});
          Kokkos::deep_copy(kept, Kokkos::subview(places, n));
          copy_rows<Space>(own, spare, kept);
        },
        restore);

    binnacle::Workspace<Space> workspace;
    Size count = 0;
    const double ms = time_ms(
        [&] {
          count =
              binnacle::compact(workspace, binnacle::head(keep, n), own.x, own.v, own.mass, own.id);
        },
        restore);
    if (count != kept) throw std::runtime_error("compact kept another number of rows");
    require_whole_rows(own, start, kept);
    require_same_bytes(own.id.data(), spare.id.data(), kept * sizeof(Size));
    rows.push_back({n,
                    ms,
                    {"a scan, a fused gather, copied back", peer_ms},
                    std::to_string(percent) + "% kept"});
  }
  return rows;
}

}  // namespace

void add_regroup_cases(std::vector<Case>& cases) {
  cases.push_back(
      {"regroup.tiles", 100'000'000, [](Size n) { return tiles_race<Exec>(two_sizes(n, 10)); }});
  cases.push_back({"regroup.cells", 100'000'000, cells_case});
  cases.push_back({"compact.half", 10'000'000, compact_race<Exec>});
#ifdef BINNACLE_BENCH_HOST
  cases.push_back({"host.regroup", 10'000'000, [](Size n) {
                     return on_one_thread_and_all(
                         [&](auto space) { return tiles_race<decltype(space)>({n}); });
                   }});
  cases.push_back({"host.compact", 10'000'000, [](Size n) {
                     return on_one_thread_and_all(
                         [&](auto space) { return compact_race<decltype(space)>(n); });
                   }});
#endif
}

}  // namespace bench
