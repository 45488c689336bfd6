// One host thread sorts one bucket, which usually fits its cache.
//
// Two counting passes order the keys by a prefix of their range with a few more bits than it takes
// to tell them apart. The runs of equal prefix that remain are short and finished by insertion,
// or else are sorted the same way, on a range that is narrower by the prefix.
#pragma once

#include "binnacle/sort/detail/thread_steps.hpp"

namespace binnacle::detail {

template <class AnyBuffers>
class HostBucketSort {
  using Key = typename AnyBuffers::Key;
  using Bits = typename KeyOrder<Key>::Bits;
  using AnyMove = typename AnyBuffers::AnyMove;
  static constexpr int most_digit_bits = 10;
  static constexpr int extra_bits = 4;
  static constexpr Count longest_insertion = 20;

 public:
  struct Scratch {
    Count next[2][1 << most_digit_bits];
  };

  BINNACLE_INLINE HostBucketSort(Scratch& scratch, const AnyBuffers& buffers,
                                 const KeyOrder<Key>& order)
      : scratch_(scratch), buffers_(buffers), order_(order) {
    buffers_.keys_wanted = true;  // the later steps read them
  }

  /// Sorts elements [begin, end), which are at `place`, into the result.
  KOKKOS_FUNCTION void run(Count begin, Count end, Place place) const {
    const KeyOrder<Key> order = order_;
    const AnyMove direct = buffers_.move(place, Place::result, false);
    Bits low = largest<Bits>;
    Bits high = 0;
    for (Count i = begin; end - begin > longest_insertion && i < end; ++i) {
      low = min(low, order(direct.key(i)));
      high = max(high, order(direct.key(i)));
    }
    if (low >= high) {
      copy_to_result(begin, end, place);
      if (low > high) insert(begin, end);
      return;
    }

    const int range_bits = bit_width(high - low);
    const int wanted_bits = min(range_bits, bit_width(end - begin) + extra_bits);
    // Data in the spare buffer is one pass from the result, and other data two.
    const int low_width = wanted_bits <= most_digit_bits && place == Place::spare
                              ? 0
                              : min(wanted_bits / 2, most_digit_bits);
    const int high_width = min(wanted_bits - low_width, most_digit_bits);
    const int shift = range_bits - low_width - high_width;
    const auto prefix = [=](Key key) { return static_cast<unsigned>((order(key) - low) >> shift); };
    const auto low_digit = [=](Key key) { return prefix(key) & low_bits<unsigned>(low_width); };
    const auto high_digit = [=](Key key) { return prefix(key) >> low_width; };

    Count* const low_next = scratch_.next[0];
    Count* const high_next = scratch_.next[1];
    for (int digit = 0; digit < 1 << low_width; ++digit) low_next[digit] = 0;
    for (int digit = 0; digit < 1 << high_width; ++digit) high_next[digit] = 0;
    for (Count i = begin; i < end; ++i) {
      if (low_width > 0) ++low_next[low_digit(direct.key(i))];
      ++high_next[high_digit(direct.key(i))];
    }
    if (low_width > 0) place = pass(begin, end, place, low_next, low_width, low_digit);
    place = pass(begin, end, place, high_next, high_width, high_digit);
    copy_to_result(begin, end, place);
    if (shift == 0) return;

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
        run(first, last, Place::result);
      }
      i = last;
    }
  }

 private:
  template <class DigitOf>
  BINNACLE_INLINE Place pass(Count begin, Count end, Place place, Count* next, int width,
                             const DigitOf digit_of) const {
    Count start = begin;
    for (int digit = 0; digit < 1 << width; ++digit) {
      const Count count = next[digit];
      next[digit] = start;
      start += count;
    }
    const AnyMove move = buffers_.move(place, other_than(place), false);
    for (Count i = begin; i < end; ++i) {
      const Key key = move.key(i);
      put(move, i, next[digit_of(key)]++, key);
    }
    return other_than(place);
  }

  BINNACLE_INLINE void copy_to_result(Count begin, Count end, Place place) const {
    if (place != Place::result) copy_range(buffers_.move(place, Place::result, false), begin, end);
  }

  BINNACLE_INLINE void insert(Count begin, Count end) const {
    insertion_sort(buffers_.keys.result, buffers_.values.result, begin, end, order_);
  }

  Scratch& scratch_;
  AnyBuffers buffers_;
  KeyOrder<Key> order_;
};

}  // namespace binnacle::detail
