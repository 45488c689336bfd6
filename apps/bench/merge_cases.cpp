#include <cmath>

#include "binnacle/sort/merge_sort.hpp"
#include "binnacle/sort/segmented_sort.hpp"
#include "sort_race.hpp"

namespace bench {
namespace {

template <class Key>
std::vector<Row> merge_case(Size n) {
  const SortRace<Key, Key> race(tabulate<Key>(n, RandomBits{31}),
                                [](Workspace& workspace, auto keys, auto values) {
                                  binnacle::merge_sort_by_key(workspace, keys, values, OwnLess{});
                                });
  return {race.row({race.merge_peer()})};
}

/// Segment lengths are log-uniform from 1 to 10^5.
Array<int> mixed_offsets(Size n) {
  std::vector<int> ends{0};
  for (models::Random random(4, 0); ends.back() < n;) {
    const auto length = static_cast<Size>(std::pow(1e5, random.uniform()));
    ends.push_back(static_cast<int>(std::min(n, ends.back() + length)));
  }
  auto offsets = array<int>(static_cast<Size>(ends.size()));
  Kokkos::deep_copy(offsets, Kokkos::View<int*, Kokkos::HostSpace>(ends.data(), ends.size()));
  return offsets;
}

std::vector<Row> segmented_case(Size n) {
  const Array<int> offsets = mixed_offsets(n);
  const SortRace<std::uint32_t> race(tabulate<std::uint32_t>(n, RandomBits{32}),
                                     [&](Workspace& workspace, auto keys, auto values) {
                                       binnacle::segmented_sort_by_key(workspace, offsets, keys,
                                                                       values);
                                     });
  return {race.row({race.peer(vendor + " segmented sort",
                              [&](auto& pairs) { pairs.segmented_sort(offsets); })})};
}

}  // namespace

void add_merge_cases(std::vector<Case>& cases) {
  constexpr Size n = 12'345'678;
  cases.push_back({"merge.int", n, merge_case<int>});
  cases.push_back({"merge.float", n, merge_case<float>});
  cases.push_back({"merge.double", n, merge_case<double>});
  cases.push_back({"segmented.mixed", full_size, segmented_case});
}

}  // namespace bench
