// Chooses a sort's algorithm, and holds its tables. There are three, and all are stable:
//
//   split_sort.hpp         short inputs, or wide keys: partitions between sampled keys, and then
//                          sorts each bucket
//   onesweep.hpp           narrow keys, where teams may wait for each other: a radix sort with one
//                          kernel per pass
//   reduce_then_scan.hpp   narrow keys elsewhere: a radix sort with one partition per pass
//
// Each takes its tables from an Arena when it is constructed, and launches its kernels in run().
// They all get the data as Buffers, which partition/detail/buffers.hpp explains, and the order as a
// KeyOrder. What the two radix sorts share is in radix_plan.hpp.
#pragma once

#include <utility>

#include "binnacle/sort/detail/onesweep.hpp"
#include "binnacle/sort/detail/reduce_then_scan.hpp"
#include "binnacle/sort/detail/split_sort.hpp"
#include "binnacle/sort/detail/tuning.hpp"
#include "binnacle/sort/options.hpp"

namespace binnacle::detail {

template <class Tuning, class AnyBuffers>
class Sorter {
  using Key = typename AnyBuffers::Key;
  enum class Method { none, split, onesweep, reduce_then_scan };

 public:
  /// Its tables share their bytes with whatever is taken from the arena next.
  template <class Exec>
  Sorter(const Exec& exec, Arena& arena, Count n, const KeyOrder<Key>& order, Algorithm algorithm)
      : n_(n), order_(order), method_(choose(algorithm)) {
    arena.overlay([&](Arena& shared) {
      if (method_ == Method::split) split_ = {exec, shared, n};
      if (method_ == Method::reduce_then_scan) reduce_then_scan_ = {exec, shared, n};
      if constexpr (Tuning::teams_may_wait) {
        if (method_ == Method::onesweep) onesweep_ = {shared, n};
      }
      return 0;
    });
  }

  /// The buffer in which pending keys should start, so that the last pass ends in the result.
  /// Keys are pending if they have yet to be computed; see partition/detail/key_sources.hpp.
  Buffer buffer_for_pending_keys() const {
    const bool radix = method_ == Method::onesweep || method_ == Method::reduce_then_scan;
    return radix && passes() % 2 == 1 ? Buffer::spare : Buffer::result;
  }

  /// Sorts into the result buffers. With `FewLaunches`, onesweep runs all its passes in one launch.
  /// That suits a call whose gate is usually shut, since a launch takes time even then.
  /// core/call.hpp explains gates.
  template <bool FewLaunches = false, class Exec, class Source = StoredKeys>
  void run(const Call<Exec>& call, const AnyBuffers& buffers, const Source& source = {}) const {
    // With nothing to sort by, the data only has to reach the result, so the plan only copies.
    if (method_ == Method::none) {
      store_keys(call, source, buffers.keys, n_);
      copy_back<Tuning>(call, RadixPlan<AnyBuffers>(buffers, order_, 1, nullptr), n_);
    }
    if (method_ == Method::split) split_.run(call, buffers, order_, source);
    if (method_ == Method::reduce_then_scan) reduce_then_scan_.run(call, buffers, order_, source);
    if constexpr (Tuning::teams_may_wait) {
      if (method_ == Method::onesweep)
        onesweep_.template run<FewLaunches>(call, buffers, order_, source);
    }
  }

 private:
  int passes() const { return ceil_div(order_.bits(), PartitionTuning<Tuning>::digit_bits); }

  Method choose(Algorithm algorithm) const {
    if (n_ == 0 || order_.bits() == 0) return Method::none;
    if (algorithm == Algorithm::automatic && (n_ <= SortTuning<Tuning>::bucket_limit ||
                                              passes() > SortTuning<Tuning>::most_radix_passes)) {
      return Method::split;
    }
    return Tuning::teams_may_wait && n_ <= longest_onesweep &&
                   algorithm != Algorithm::reduce_then_scan
               ? Method::onesweep
               : Method::reduce_then_scan;
  }

  Count n_;
  KeyOrder<Key> order_;
  Method method_;
  SplitSort<Tuning, AnyBuffers> split_;
  ReduceThenScan<Tuning, AnyBuffers> reduce_then_scan_;
  std::conditional_t<Tuning::teams_may_wait, Onesweep<Tuning, AnyBuffers>, NoScratch> onesweep_;
};

/// Carves the spare buffers and the Sorter for a sort whose result is `keys` and `values`, and
/// returns the Buffers and the Sorter. The sort is in place unless the caller sets another start.
template <class Tuning, class Exec, class KeySpan, class ValueSpan>
auto carve_sorter(Call<Exec>& call, Count n, const KeySpan& keys, const ValueSpan& values,
                  const KeyOrder<typename KeySpan::value_type>& order, Algorithm algorithm) {
  return call.carve([&](Arena& arena) {
    const auto buffers = in_place(arena, n, keys, values);
    return std::pair(buffers, Sorter<Tuning, Buffers<KeySpan, ValueSpan>>(call.exec(), arena, n,
                                                                          order, algorithm));
  });
}

}  // namespace binnacle::detail
