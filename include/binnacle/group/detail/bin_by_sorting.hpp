// Binning for ids in any order: a stable radix sort, and then a search for each bin's offset.
// Few rows with ids of two digits take the shorter way of bin_by_buckets.hpp.
#pragma once

#include <optional>

#include "binnacle/group/detail/bin_by_buckets.hpp"
#include "binnacle/sort/detail/sorter.hpp"
#include "binnacle/team/detail/steps.hpp"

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

  BINNACLE_INLINE Count threads() const {
    return ceil_div<Count>(stray + 1, Count{lanes} * run) * lanes;
  }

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

/// The steps of a sort, and then the search as one more.
template <class Sort, class Find>
struct SortAndFind {
  using Shape = typename Sort::Shape;
  using Scratch = typename Sort::Scratch;
  Sort sort;
  Find find;

  template <class Team>
  BINNACLE_INLINE void operator()(int step, const Team& team, Scratch& scratch) const {
    if (step < sort.steps()) return sort(step, team, scratch);
    const Count stride = Count{team.league_size()} * Shape::threads;
    const Count end = find.threads();
    for (Count i = team.league_rank() * Shape::threads + team.team_rank(); i < end; i += stride)
      find(i);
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
    if constexpr (!Tuning::for_host) {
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
    buffers_.keys.start = short_ ? Short::start_for(order_) : long_->buffer_for_pending_keys();
    if (buffers_.keys.start == Buffer::spare) std::swap(buffers_.keys.result, buffers_.keys.spare);
    buffers_.values.start = Buffer::input;
  }

  template <class Exec, class Source, class Offsets>
  void run(const Call<Exec>& call, const Source& source, const IndexSpan& permutation,
           const Offsets& offsets) const {
    AnyBuffers buffers = buffers_;
    buffers.values.result = permutation;
    if constexpr (!Tuning::for_host) {
      if (by_buckets_) return by_buckets_->run(call, *short_, buffers, n_, stray_, source, offsets);
      if (short_) short_->run(call, buffers, order_, {n_}, source);
    }
    if (long_) long_->template run<true>(call, buffers, source);
    const auto find = find_offsets(call.exec(), offsets);
    call.for_each("offsets", find.threads(), find);
  }

  /// The same in as few launches as can be, for a call whose gate is mostly shut.
  template <class Exec, class Source, class Offsets>
  void stand_by(const Call<Exec>& call, const StepCounters& counters, const Source& source,
                const IndexSpan& permutation, const Offsets& offsets) const {
    if (!short_) return run(call, source, permutation, offsets);
    AnyBuffers buffers = buffers_;
    buffers.values.result = permutation;
    const auto find = find_offsets(call.exec(), offsets);
    const Count searching = ceil_div<Count>(find.threads(), Tuning::Stream::threads);
    short_->with_steps(buffers, order_, n_, source, searching, [&](Count league, const auto& sort) {
      using Steps = SortAndFind<std::decay_t<decltype(sort)>, FindOffsets<Key, Offsets>>;
      run_steps(call, "sort", league, Steps{sort, find}, sort.steps() + 1, counters);
    });
  }

 private:
  template <class Exec, class Offsets>
  FindOffsets<Key, Offsets> find_offsets(const Exec& exec, const Offsets& offsets) const {
    const int run = stray_ > max<Count>(n_ / 4, 256 * Tuning::wave(exec)) ? 16 : 1;
    return {buffers_.keys.result, n_, stray_, run, offsets};
  }

  Count n_;
  Count stray_;
  KeyOrder<Key> order_;
  AnyBuffers buffers_;
  std::optional<Short> short_;
  std::optional<std::conditional_t<Tuning::for_host, NoScratch, ByBuckets>> by_buckets_;
  std::optional<Sorter<Tuning, AnyBuffers>> long_;
};

}  // namespace binnacle::detail
