// Binning for ids in any order: a stable radix sort, and then a search for each bin's offset.
// Few rows with ids of two digits take the shorter way of bin_by_buckets.hpp.
#pragma once

#include <optional>

#include "binnacle/group/detail/bin_by_buckets.hpp"
#include "binnacle/sort/detail/sorter.hpp"

namespace binnacle::detail {

/// A thread searches the sorted keys for `run` bins that are `lanes` apart. A search reads less
/// than a pass over the keys, and no gap of empty bins slows it. Where bins outnumber keys the runs
/// are long, because each later bin of a run is found close to the one before.
template <class Key, class Offsets>
struct FindOffsets {
  static constexpr int lanes = 32;
  Span<Key> keys;
  Count n;
  Count stray;
  int run;
  Offsets offsets;

  BINNACLE_INLINE void operator()(Count i) const {
    Count bin = i / lanes * lanes * run + i % lanes;
    const auto reached = [&](Count at) { return keys(at) >= bin; };
    Count offset = 0;
    for (int k = 0; k < run && bin <= stray; ++k, bin += lanes) {
      offset = k == 0 ? first_where<Count>(0, n, reached) : first_near(offset, n, reached);
      offsets(bin) = static_cast<typename Offsets::value_type>(offset);
    }
  }
};

template <class Tuning, class Key, class IndexSpan>
class BinBySorting {
  using AnyBuffers = Buffers<Span<Key>, IndexSpan>;
  using Short = ShortRadixSort<Tuning, AnyBuffers>;

 public:
  using ByBuckets = BinByBuckets<Tuning, AnyBuffers>;

  /// `keys` has room for n keys, and is where the caller stores them if it does.
  template <class Exec>
  BinBySorting(const Exec& exec, Arena& arena, Count n, Count stray, Algorithm algorithm,
               const Span<Key>& keys)
      : n_(n),
        stray_(stray),
        order_(order_of_ids<Key>(max<Count>(stray, 1))),
        buffers_(in_place(arena, n, keys, IndexSpan{})) {
    if constexpr (!Tuning::direct) {
      if (algorithm == Algorithm::automatic) {
        // A long input takes this room too, so that the workspace stays warm for short ones.
        const Count most = min(n, GroupTuning<Tuning>::short_sort_limit);
        arena.overlay([&](Arena& shared) {
          const Short sort(exec, shared, most);
          const ByBuckets buckets(shared, most, sort.takes_small_tiles(most));
          if (n == most) short_.emplace(sort);
          if (ByBuckets::suit(n, stray)) by_buckets_.emplace(buckets);
          return 0;
        });
      }
    }
    if (!short_) long_.emplace(exec, arena, n, order_, algorithm);
    buffers_.keys.start = short_ ? Short::start_for(order_) : long_->place_for_pending_keys();
    if (buffers_.keys.start == Place::spare) std::swap(buffers_.keys.result, buffers_.keys.spare);
    buffers_.values.start = Place::input;
  }

  template <class Exec, class Source, class Offsets>
  void run(const Call<Exec>& call, const Source& source, const IndexSpan& permutation,
           const Offsets& offsets) const {
    AnyBuffers buffers = buffers_;
    buffers.values.result = permutation;
    if constexpr (!Tuning::direct) {
      if (by_buckets_) return by_buckets_->run(call, *short_, buffers, n_, stray_, source, offsets);
      if (short_) short_->run(call, buffers, order_, {n_}, source);
    }
    if (long_) long_->run(call, buffers, source);

    using Find = FindOffsets<Key, Offsets>;
    const int run = stray_ > max<Count>(n_ / 4, 256 * Tuning::wave(call.exec())) ? 16 : 1;
    call.for_each("offsets", ceil_div<Count>(stray_ + 1, Find::lanes * run) * Find::lanes,
                  Find{buffers.keys.result, n_, stray_, run, offsets});
  }

 private:
  Count n_;
  Count stray_;
  KeyOrder<Key> order_;
  AnyBuffers buffers_;
  std::optional<Short> short_;
  std::optional<std::conditional_t<Tuning::direct, NoScratch, ByBuckets>> by_buckets_;
  std::optional<Sorter<Tuning, AnyBuffers>> long_;
};

}  // namespace binnacle::detail
