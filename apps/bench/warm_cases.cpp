// The step of a running simulation: bin, and then permute from-to or in place.
#include "binnacle/group/bin.hpp"
#include "binnacle/group/permute.hpp"
#include "by_hand.hpp"

namespace bench {
namespace {

enum class Work { bin, from_to, in_place };

template <class Space>
std::vector<Timing> time_by_hand(BinsByHand<Space>& hand, const CellOfRow& ids, Work work,
                                 const StepParticles& own, const StepParticles& spare,
                                 const Action& restore) {
  if (work == Work::bin)
    return hand.time(
        ids, "", [] {}, restore);
  std::vector<Timing> timings;
  for (const bool fused : {true, false}) {
    if (!fused && vendor != "CUB") continue;  // a CPU would read each line three times
    const auto move = [&] {
      if (fused) gather_fused<Space>(hand.order(), own, spare);
      if (!fused) gather_columns<Space>(hand.order(), own, spare);
      if (work == Work::in_place) copy_rows<Space>(own, spare, own.size());
    };
    const std::string name = std::string(fused ? ", a fused gather" : ", a gather a column") +
                             (work == Work::in_place ? ", copied back" : "");
    for (const Timing& timing : hand.time(ids, name, move, restore)) timings.push_back(timing);
  }
  return timings;
}

template <class Space>
Row warm_race(Size n, Drift drift, Work work) {
  const auto grid = cube_for(n, 32);
  const StepParticles start = particles_for(n, grid, drift);
  const StepParticles own(n);
  const StepParticles spare(n);
  const auto restore = [&] { copy_rows<Space>(own, start, n); };

  binnacle::Workspace<Space> workspace;
  binnacle::Bins<Exec::memory_space> bins;
  binnacle::Fields<Space> fields;
  fields.add(own.x, spare.x).add(own.v, spare.v).add(own.mass, spare.mass).add(own.id, spare.id);
  const auto step = [&] {
    binnacle::bin(workspace, binnacle::cell_ids(own.x, grid), grid.num_cells(), bins);
    if (work == Work::from_to) binnacle::permute(workspace, bins.permutation, fields);
    if (work == Work::in_place)
      binnacle::permute(workspace, bins.permutation, own.x, own.v, own.mass, own.id);
  };
  const double ms = time_ms(step, restore);
  require_stable(CellOfRow{start.x, grid}, bins.permutation);
  if (work != Work::bin) {
    const StepParticles& moved = work == Work::from_to ? spare : own;
    require_whole_rows(moved, start, n);
    require_same(tabulate<int>(n, moved.id), bins.permutation);
  }

  BinsByHand<Space> hand(n, grid.num_cells());
  Row row = against(n, ms, time_by_hand(hand, {own.x, grid}, work, own, spare, restore));
  require_same(bins.offsets, hand.offsets);
  row.input = name_of(drift);
  return row;
}

/// Races at n and at n / `step`.
template <class Space>
std::vector<Row> warm_races(Size n, Size step, const std::vector<Drift>& drifts, Work work) {
  std::vector<Row> rows;
  for (const Size size : two_sizes(n, step)) {
    for (const Drift drift : drifts) rows.push_back(warm_race<Space>(size, drift, work));
  }
  return rows;
}

}  // namespace

void add_warm_cases(std::vector<Case>& cases) {
  const auto add = [&](const std::string& name, const std::vector<Drift>& drifts, Work work) {
    const auto run = [=](Size n) { return warm_races<Exec>(n, 10, drifts, work); };
    cases.push_back({name + ".small", 1'000'000, run});
    cases.push_back({name + ".large", 100'000'000, run});
  };
  add("warm.bin", {small_drift, large_drift}, Work::bin);
  add("warm.step", {small_drift, large_drift}, Work::from_to);
  add("warm.inplace", {small_drift, large_drift}, Work::in_place);
  add("cold.step", {std::nullopt}, Work::from_to);

#ifdef BINNACLE_BENCH_HOST
  const auto add_host = [&](const std::string& name, Drift drift, Work work) {
    cases.push_back({name, 10'000'000, [=](Size n) {
                       return on_one_thread_and_all([&](auto space) {
                         return warm_races<decltype(space)>(n, 100, {drift}, work);
                       });
                     }});
  };
  add_host("host.warm.bin", small_drift, Work::bin);
  add_host("host.warm.step", small_drift, Work::from_to);
  add_host("host.warm.inplace", small_drift, Work::in_place);
  add_host("host.cold.step", std::nullopt, Work::from_to);
#endif
}

}  // namespace bench
