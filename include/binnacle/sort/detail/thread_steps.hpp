// Steps of a sort that one thread takes straight in memory.
#pragma once

#include "binnacle/partition/detail/buffers.hpp"
#include "binnacle/team/detail/merge_path.hpp"

namespace binnacle::detail {

template <class AnyMove>
BINNACLE_INLINE void copy_range(const AnyMove move, Count begin, Count end) {
  for (Count i = begin; i < end; ++i) move.key_to(i) = move.key(i);
  for (Count i = begin; i < end; ++i) {
    for (int word = 0; word < move.words(); ++word) move.value_to(i, word) = move.value(i, word);
  }
}

template <class KeySpan, class ValueSpan, class Less>
BINNACLE_INLINE void insertion_sort(const KeySpan keys, const ValueSpan values, Count begin,
                                    Count end, const Less& less) {
  for (Count i = begin + 1; i < end; ++i) {
    const auto key = keys(i);
    Count to = i;
    for (; to > begin && less(key, keys(to - 1)); --to) {
      keys(to) = keys(to - 1);
      for (int word = 0; word < ValueSpan::words; ++word) {
        const auto later = values(to, word);
        values(to, word) = values(to - 1, word);
        values(to - 1, word) = later;
      }
    }
    keys(to) = key;
  }
}

/// Makes part of a merge pass. The pass covers the `size` elements from `begin` on, which are
/// sorted in runs of `width`. This writes `count` elements of its output, from position `first`
/// within those. They must all come from one pair of runs.
template <class AnyMove, class Less>
BINNACLE_INLINE void merge_stretch(const AnyMove& move, Count begin, Count size, Count width,
                                   Count first, Count count, const Less& less) {
  using Key = typename AnyMove::Key;
  const auto key_at = [&](Count i) -> const Key& { return move.key(begin + i); };
  const Runs<Count> runs = runs_around(first, width, size);
  auto merging = merger<Key>(runs.after(first - runs.a, key_at, less), key_at, less);
  for (Count i = first; i < first + count; ++i) {
    Slot<Key> key;
    const Count from = merging.take(key);
    put(move, begin + from, begin + i, key.value);
  }
}

/// The number of merge passes that sort `size` elements, which start in sorted runs of `width`.
BINNACLE_INLINE int merge_passes(Count size, Count width) {
  return size <= width ? 0 : bit_width(ceil_div(size, width) - 1);
}

}  // namespace binnacle::detail
