// The vendor's primitives: CUB on CUDA (peers_cub.cpp). Elsewhere the standard library stands in
// (peers_std.cpp), so that every case still runs and is checked.
//
// A peer gets its temporaries on its first run, which is the warm-up.
#pragma once

#include "harness.hpp"

namespace bench {

/// "CUB" or "std".
extern const std::string vendor;

/// A comparator that no library can know to be the usual order.
struct OwnLess {
  template <class T>
  KOKKOS_FUNCTION bool operator()(const T& a, const T& b) const {
    return a < b;
  }
};

template <class Key, class Value>
struct Pairs {
  Array<Key> keys;
  Array<Value> values;

  static Pairs of_size(Size n) { return {array<Key>(n), array<Value>(n)}; }
  void assign(const Pairs& from) const {
    Kokkos::deep_copy(keys, from.keys);
    Kokkos::deep_copy(values, from.values);
  }
};

/// Pairs in double buffers. A sort takes them from `data`, and may swap it with `spare`.
template <class Key, class Value>
struct PeerPairs {
  Pairs<Key, Value> data;
  Pairs<Key, Value> spare;
  Array<char> temporary;

  explicit PeerPairs(Size n) : data(data.of_size(n)), spare(data.of_size(n)) {}

  void radix_sort(int end_bit);
  void merge_sort();
  void segmented_sort(const Array<int>& offsets);
};

/// An exclusive sum by Kokkos, which is the vendor's on a CPU.
template <class Space>
void kokkos_scan(const Array<int>& counts, const Array<int>& sums) {
  Kokkos::parallel_scan(
      "bench::scan", Kokkos::RangePolicy<Space>(0, counts.size()),
      KOKKOS_LAMBDA(int i, int& sum, bool last) {
        if (last) sums(i) = sum;
        sum += counts(i);
      });
}

/// The vendor's exclusive sum.
struct PeerScan {
  Array<char> temporary;
  void run(const Array<int>& counts, const Array<int>& sums);

  /// The same on a space that may have fewer threads.
  template <class Space>
  void run_on(const Array<int>& counts, const Array<int>& sums) {
    if (std::is_same_v<Space, Exec>) return run(counts, sums);
    kokkos_scan<Space>(counts, sums);
  }
};

/// Sums the values of each run of equal `key >> shift`.
template <class Key>
struct PeerRunSums {
  Pairs<Key, double> sums;
  Array<int> count = array<int>(1);
  Array<char> temporary;

  explicit PeerRunSums(Size most_runs) : sums(sums.of_size(most_runs)) {}

  void run(const Pairs<Key, double>& sorted, int shift);
};

/// The sums of `peer`, as an array with an entry for every key below `groups`.
template <class Key>
Array<double> dense_sums(const PeerRunSums<Key>& peer, Size groups) {
  Array<double> dense("dense", groups);
  const auto sums = peer.sums;
  const auto count = peer.count;
  Kokkos::parallel_for(
      "bench::dense", Range(0, sums.keys.size()), KOKKOS_LAMBDA(Size i) {
        if (i < count(0)) dense(sums.keys(i)) = sums.values(i);
      });
  return dense;
}

}  // namespace bench
