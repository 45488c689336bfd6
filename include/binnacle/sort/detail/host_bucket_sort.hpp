// One host thread sorts one bucket, which usually fits its cache.
//
// A key's prefix is the top bits of its distance from the low end of the bucket's range. It has a
// few more bits than the number of keys has, so most keys have a prefix of their own. Up to three
// counting passes order the keys by prefix. Keys that share one may still be out of order. A short
// run of those is finished by insertion, and a long one is sorted as a bucket of its own.
#pragma once

#include "binnacle/core/key_codec.hpp"
#include "binnacle/sort/detail/thread_steps.hpp"

namespace binnacle::detail {

template <class AnyBuffers>
class HostBucketSort {
  using Key = typename AnyBuffers::Key;
  using Bits = typename KeyOrder<Key>::Bits;
  using AnyMove = typename AnyBuffers::AnyMove;
  using Range = KeyRange<Bits>;
  /// With wider digits, the lines that a pass writes outgrow the first-level cache. That is worth
  /// it only if a single pass is then enough, which may have `lone_digit_bits`.
  static constexpr int digit_bits = 8;
  static constexpr int lone_digit_bits = 10;
  static constexpr int most_passes = 3;
  /// How many more bits a prefix should have than the number of keys.
  static constexpr int extra_bits = 4;
  static constexpr Count longest_insertion = 20;

 public:
  struct Scratch {
    Count next[most_passes][1 << lone_digit_bits];
  };

  BINNACLE_INLINE HostBucketSort(Scratch& scratch, const AnyBuffers& buffers,
                                 const KeyOrder<Key>& order)
      : scratch_(scratch), buffers_(buffers), order_(order) {
    buffers_.keys_wanted = true;  // the later steps read them
  }

  /// Sorts the elements [begin, end) of `buffer` into the result.
  KOKKOS_FUNCTION void run(Count begin, Count end, Buffer buffer,
                           Range range = Range::unknown()) const {
    const KeyOrder<Key> order = order_;
    const AnyMove onward = buffers_.move(buffer, other_than(buffer), false);
    const bool short_run = end - begin <= longest_insertion;
    if (!short_run && !range.known()) {
      for (Count i = begin; i < end; ++i)
        range.join(range, {order(onward.key(i)), order(onward.key(i))});
    }
    if (short_run || range.low == range.high) {
      copy_to_result(begin, end, buffer);
      if (short_run) insert(begin, end);
      return;
    }

    // Choose the prefix and its digits. A single pass is taken only from the spare buffer, from
    // which it ends in the result.
    const Bits low = range.low;
    const int range_bits = bit_width(range.high - low);
    const int wanted_bits = min(range_bits, bit_width(end - begin) + extra_bits);
    const int passes = wanted_bits <= lone_digit_bits && buffer == Buffer::spare ? 1
                       : wanted_bits <= 2 * digit_bits                           ? 2
                                                                                 : most_passes;
    const int width = passes == 1 ? wanted_bits : min(digit_bits, ceil_div(wanted_bits, passes));
    const int shift = max(0, range_bits - passes * width);
    const unsigned mask = low_bits<unsigned>(width);
    const auto prefix = [=](Key key) { return static_cast<unsigned>((order(key) - low) >> shift); };

    for (int pass = 0; pass < passes; ++pass) {
      for (unsigned digit = 0; digit <= mask; ++digit) scratch_.next[pass][digit] = 0;
    }
    for (Count i = begin; i < end; ++i) {
      if (i % 8 == 0) warm_up(onward, i);
      const unsigned digits = prefix(onward.key(i));
      ++scratch_.next[0][digits & mask];
      if (passes == 1) continue;
      ++scratch_.next[1][digits >> width & mask];
      if (passes > 2) ++scratch_.next[2][digits >> width >> width];
    }
    for (int pass = 0; pass < passes; ++pass) {
      const int digit_shift = shift + pass * width;
      buffer = scatter(begin, end, buffer, scratch_.next[pass], width,
                       [=](Key key) { return (order(key) - low) >> digit_shift & mask; });
    }
    copy_to_result(begin, end, buffer);
    if (shift == 0) return;

    // Finish each run of equal prefixes that is out of order.
    const auto keys = buffers_.keys.result;
    for (Count i = begin + 1; i < end; ++i) {
      if (!order(keys(i), keys(i - 1))) continue;
      Count first = i - 1;
      Count last = i + 1;
      const unsigned shared = prefix(keys(i));
      while (first > begin && prefix(keys(first - 1)) == shared) --first;
      while (last < end && prefix(keys(last)) == shared) ++last;
      if (last - first <= longest_insertion) {
        insert(first, last);
      } else {
        run(first, last, Buffer::result);
      }
      i = last;
    }
  }

 private:
  // The first pass writes at random. Its lines come into the cache sooner if they are asked for in
  // order beforehand.
  BINNACLE_INLINE static void warm_up(const AnyMove& move, Count i) {
    read_ahead(move.keys_from, i + host_read_ahead);
    prefetch(&move.key_to(i));
    if (move.words() == 0) return;
    prefetch(&move.value_to(i, 0));
    if (move.values_from.data != nullptr) prefetch(&move.values_from(i, 0));
  }

  template <class DigitOf>
  BINNACLE_INLINE Buffer scatter(Count begin, Count end, Buffer buffer, Count* next, int width,
                                 const DigitOf digit_of) const {
    Count start = begin;
    for (int digit = 0; digit < 1 << width; ++digit) {
      const Count count = next[digit];
      next[digit] = start;
      start += count;
    }
    const AnyMove move = buffers_.move(buffer, other_than(buffer), false);
    for (Count i = begin; i < end; ++i) {
      const Key key = move.key(i);
      put(move, i, next[digit_of(key)]++, key);
    }
    return other_than(buffer);
  }

  BINNACLE_INLINE void copy_to_result(Count begin, Count end, Buffer buffer) const {
    if (buffer != Buffer::result)
      copy_range(buffers_.move(buffer, Buffer::result, false), begin, end);
  }

  BINNACLE_INLINE void insert(Count begin, Count end) const {
    insertion_sort(buffers_.keys.result, buffers_.values.result, begin, end, order_);
  }

  Scratch& scratch_;
  AnyBuffers buffers_;
  KeyOrder<Key> order_;
};

}  // namespace binnacle::detail
