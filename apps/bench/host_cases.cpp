// The cases for CPUs. A GPU build has none.
#include "harness.hpp"

#ifndef BINNACLE_BENCH_HOST
void bench::add_host_cases(std::vector<Case>& /*cases*/) {}
#else
#include <hwy/contrib/sort/vqsort.h>

#include <parallel/algorithm>

#include "binnacle/sort/sort.hpp"
#include "inputs.hpp"
#include "kokkos_peers.hpp"
#include "shared_cases.hpp"

namespace bench {
namespace {

constexpr Size host_size = Size{1} << 24;
using Pair = hwy::K64V64;

/// The peers sort 16-byte pairs. Equal keys are too rare for an unstable one to differ.
template <class Space, class Peer>
std::vector<Row> sort_race(Size n, const std::string& name, const Peer& peer) {
  using Data = Pairs<std::uint64_t, std::uint32_t>;
  const Data input{tabulate<std::uint64_t>(n, RandomBits{63}),
                   tabulate<std::uint32_t>(n, Identity{})};
  const Data ours = Data::of_size(n);
  binnacle::Workspace<Space> workspace;
  const double ms = time_ms([&] { binnacle::sort_by_key(workspace, ours.keys, ours.values); },
                            [&] { ours.assign(input); });

  std::vector<Pair> pairs(n);
  const double peer_ms = time_ms([&] { peer(pairs); },
                                 [&] {
                                   for (Size i = 0; i < n; ++i) {
                                     pairs[i].key = input.keys(i);
                                     pairs[i].value = input.values(i);
                                   }
                                 });
  require_same(ours.keys, tabulate<std::uint64_t>(n, [&](Size i) { return pairs[i].key; }));
  require_same(ours.values, tabulate<std::uint32_t>(n, [&](Size i) { return pairs[i].value; }));
  return {{n, ms, {name, peer_ms}}};
}

std::vector<Row> bin_case(Size n) {
  constexpr int bits = 18;
  const auto ids = tabulate<std::uint32_t>(n, RandomBits{bits});
  const BinRace ours(ids, Size{1} << bits);
  return {against(n, ours.ms, {time_bin_sort(ids, ours.offsets)})};
}

std::vector<Row> group_case(Size n) {
  std::vector<Row> rows;
  for (const int bits : {8, 21}) {
    rows.push_back(group_race(n, bits));
    rows.back().peer.peer += " (2^" + std::to_string(bits) + " groups)";
  }
  return {worst_of(rows)};
}

}  // namespace

void add_host_cases(std::vector<Case>& cases) {
#ifdef KOKKOS_ENABLE_SERIAL
  cases.push_back({"host.sort.one", host_size, [](Size n) {
                     const hwy::Sorter sorter;
                     return sort_race<Kokkos::Serial>(
                         n, "Highway vqsort", [&](std::vector<Pair>& pairs) {
                           sorter(pairs.data(), pairs.size(), hwy::SortAscending());
                         });
                   }});
#endif
  cases.push_back(
      {"host.sort.all", host_size, [](Size n) {
         return sort_race<Exec>(n, "__gnu_parallel::stable_sort", [](std::vector<Pair>& pairs) {
           __gnu_parallel::stable_sort(pairs.begin(), pairs.end(),
                                       [](const Pair& a, const Pair& b) { return a.key < b.key; });
         });
       }});
  cases.push_back({"host.bin", host_size, bin_case});
  cases.push_back({"host.group", host_size, group_case});
}

}  // namespace bench
#endif
