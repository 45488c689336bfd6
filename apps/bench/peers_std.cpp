#include <algorithm>
#include <vector>

#include "peers.hpp"

namespace bench {
namespace {

template <class T>
auto on_host(const Array<T>& values) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), values);
}

template <class Key, class Value>
void sort_segments(const Pairs<Key, Value>& data, const std::vector<Size>& offsets) {
  const auto keys = on_host(data.keys);
  const auto values = on_host(data.values);
  std::vector<std::pair<Key, Value>> pairs(keys.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] = {keys(i), values(i)};
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    std::stable_sort(pairs.begin() + offsets[s], pairs.begin() + offsets[s + 1],
                     [](auto& a, auto& b) { return a.first < b.first; });
  }
  for (std::size_t i = 0; i < pairs.size(); ++i) std::tie(keys(i), values(i)) = pairs[i];
  Kokkos::deep_copy(data.keys, keys);
  Kokkos::deep_copy(data.values, values);
}

}  // namespace

const std::string vendor = "std";

template <class Key, class Value>
void PeerPairs<Key, Value>::radix_sort(int /*end_bit*/) {
  merge_sort();
}

template <class Key, class Value>
void PeerPairs<Key, Value>::merge_sort() {
  sort_segments(data, {0, static_cast<Size>(data.keys.size())});
}

template <class Key, class Value>
void PeerPairs<Key, Value>::segmented_sort(const Array<int>& offsets) {
  const auto bounds = on_host(offsets);
  sort_segments(data, std::vector<Size>(bounds.data(), bounds.data() + bounds.size()));
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): CUB's uses the temporary.
void PeerScan::run(const Array<int>& counts, const Array<int>& sums) {
  kokkos_scan<Exec>(counts, sums);
}

template <class Key>
void PeerRunSums<Key>::run(const Pairs<Key, double>& sorted, int shift) {
  const auto keys = on_host(sorted.keys);
  const auto values = on_host(sorted.values);
  const auto run_keys = Kokkos::create_mirror_view(sums.keys);
  const auto run_sums = Kokkos::create_mirror_view(sums.values);
  int runs = 0;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (runs == 0 || run_keys(runs - 1) != keys(i) >> shift) {
      run_keys(runs) = keys(i) >> shift;
      run_sums(runs++) = 0;
    }
    run_sums(runs - 1) += values(i);
  }
  Kokkos::deep_copy(sums.keys, run_keys);
  Kokkos::deep_copy(sums.values, run_sums);
  Kokkos::deep_copy(count, runs);
}

}  // namespace bench

#include "peer_instances.hpp"
