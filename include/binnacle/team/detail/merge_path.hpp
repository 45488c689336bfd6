// Stable merging of two sorted runs, given as functions from a position to a key.
#pragma once

#include "binnacle/core/span.hpp"

namespace binnacle::detail {

/// Two runs, [a, a_end) and [b, b_end). On a tie, the first run's key goes first.
template <class Index>
struct Runs {
  Index a;
  Index a_end;
  Index b;
  Index b_end;

  /// What is left of the runs once their first `merged` keys in merged order have been taken. This
  /// takes a binary search, known as the merge path, and lets a thread start anywhere in a merge.
  template <class KeyAt, class Less>
  BINNACLE_INLINE Runs after(Index merged, const KeyAt& key_at, const Less& less) const {
    const Index from_a =
        first_where(max<Index>(0, merged - (b_end - b)), min<Index>(merged, a_end - a),
                    [&](Index i) { return less(key_at(b + merged - 1 - i), key_at(a + i)); });
    return {a + from_a, a_end, b + merged - from_a, b_end};
  }
};

/// Takes keys off two runs in merged order. It holds the head of each, so a key costs one read,
/// and it reads nothing outside the runs.
template <class Key, class Index, class KeyAt, class Less>
class Merger {
 public:
  BINNACLE_INLINE Merger(const Runs<Index>& runs, const KeyAt& key_at, const Less& less)
      : runs_(runs),
        key_at_(key_at),
        less_(less),
        head_a_(key_at(runs.a < runs.a_end ? runs.a : runs.b)),
        head_b_(key_at(runs.b < runs.b_end ? runs.b : runs.a)) {}

  /// Returns the next key's position, and the key in `key`. There must be one.
  BINNACLE_INLINE Index take(Slot<Key>& key) {
    const bool from_b =
        (runs_.b < runs_.b_end) & ((runs_.a >= runs_.a_end) | less_(head_b_.value, head_a_.value));
    const Index position = from_b ? runs_.b : runs_.a;
    key = from_b ? head_b_ : head_a_;
    const Slot<Key> next(
        key_at_(min<Index>(position + 1, (from_b ? runs_.b_end : runs_.a_end) - 1)));
    head_a_ = from_b ? head_a_ : next;
    head_b_ = from_b ? next : head_b_;
    runs_.a += from_b ? 0 : 1;
    runs_.b += from_b ? 1 : 0;
    return position;
  }

 private:
  Runs<Index> runs_;
  const KeyAt& key_at_;
  const Less& less_;
  Slot<Key> head_a_;
  Slot<Key> head_b_;
};

/// A Merger of runs that are not both empty.
template <class Key, class Index, class KeyAt, class Less>
BINNACLE_INLINE Merger<Key, Index, KeyAt, Less> merger(const Runs<Index>& runs, const KeyAt& key_at,
                                                       const Less& less) {
  return {runs, key_at, less};
}

/// Of `size` keys that are sorted in runs of `width`, the pair of runs that holds `position`.
template <class Index>
BINNACLE_INLINE Runs<Index> runs_around(Index position, Index width, Index size) {
  const Index begin = position - position % (2 * width);
  const Index middle = min(begin + width, size);
  return {begin, middle, middle, min(middle + width, size)};
}

}  // namespace binnacle::detail
