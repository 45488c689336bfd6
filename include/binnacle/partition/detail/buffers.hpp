// Where the keys and values of a sort or a partition are, and how they move between arrays.
//
// A pass moves every element once, from one array to another. Keys and values each have up to three
// arrays, called buffers, and need not start in the same one. With three passes, the data goes:
//
//   from a read-only input   input  -> result -> spare  -> result
//   in place                 result -> spare  -> result -> spare, and is then copied back
//
// A value is moved as one or more unsigned words, so its type does not matter.
#pragma once

#include "binnacle/core/span.hpp"
#include "binnacle/team/shape.hpp"

namespace binnacle::detail {

/// The input is never written. The data must end in the result. The spare is a temporary.
enum class Buffer : int { input, result, spare };

/// Where a pass that reads `buffer` may write.
BINNACLE_INLINE constexpr Buffer other_than(Buffer buffer) {
  return buffer == Buffer::spare ? Buffer::result : Buffer::spare;
}

/// Where data that began in `start` is after `done` of `passes` passes.
BINNACLE_INLINE constexpr Buffer buffer_after(Buffer start, int done, int passes) {
  if (done == 0) return start;
  if (start == Buffer::input) return (passes - done) % 2 == 0 ? Buffer::result : Buffer::spare;
  return done % 2 == 0 ? start : other_than(start);
}

/// One pass's reads and writes. If `values_from` has no array, each element's value is its
/// position. If `keys_to` has none, the keys are not written.
template <class KeySpan, class ValueSpan>
struct Move {
  using Key = typename KeySpan::value_type;
  using Word = typename ValueSpan::Word;
  KeySpan keys_from;
  KeySpan keys_to;
  ValueSpan values_from;
  ValueSpan values_to;

  BINNACLE_INLINE static constexpr int words() { return ValueSpan::words; }
  BINNACLE_INLINE bool writes_keys() const { return keys_to.data != nullptr; }
  BINNACLE_INLINE const Key& key(Count i) const { return keys_from(i); }
  BINNACLE_INLINE Word value(Count i, int word) const {
    if (words() == 1 && values_from.data == nullptr) return static_cast<Word>(i);
    return values_from(i, word);
  }
  BINNACLE_INLINE Key& key_to(Count i) const { return keys_to(i); }
  BINNACLE_INLINE Word& value_to(Count i, int word) const { return values_to(i, word); }

  /// Starts fetching `count` values from `begin`, shared among `threads` threads.
  BINNACLE_INLINE void prefetch_values(Count begin, int count, int thread, int threads) const {
    if constexpr (ValueSpan::words > 0) {
      constexpr int per_line = max<int>(1, 128 / (sizeof(Word) * ValueSpan::words));
      if (values_from.data == nullptr) return;
      BINNACLE_NO_UNROLL
      for (int i = thread * per_line; i < count; i += threads * per_line) {
        prefetch(&values_from(begin + i, 0));
      }
    }
  }
};

/// Writes `key` and the value of element `from` as element `to`.
template <class AnyMove>
BINNACLE_INLINE void put(const AnyMove& move, Count from, Count to,
                         const typename AnyMove::Key& key) {
  if (move.writes_keys()) move.key_to(to) = key;
  for (int word = 0; word < move.words(); ++word) move.value_to(to, word) = move.value(from, word);
}

/// The buffers of the keys, or those of the values, and the one in which the data starts.
template <class AnySpan>
struct BufferSet {
  AnySpan input;
  AnySpan result;
  AnySpan spare;
  Buffer start = Buffer::result;

  BINNACLE_INLINE AnySpan at(Buffer buffer) const {
    return buffer == Buffer::input ? input : buffer == Buffer::result ? result : spare;
  }
};

template <class KeySpanType, class ValueSpanType>
struct Buffers {
  using KeySpan = KeySpanType;
  using ValueSpan = ValueSpanType;
  using Key = typename KeySpan::value_type;
  using Word = typename ValueSpan::Word;
  using AnyMove = Move<KeySpan, ValueSpan>;
  /// The larger of a key and a word of a value: what a tile in scratch holds.
  static constexpr int bytes = static_cast<int>(max(sizeof(Key), sizeof(Word)));

  BufferSet<KeySpan> keys;
  BufferSet<ValueSpan> values;
  /// Whether the caller reads the sorted keys. If not, the last pass need not write them.
  bool keys_wanted = true;

  /// The move between two buffers, which may be the `last` of a sort. Here `Buffer::input` as
  /// `from` means that the data has not moved yet, so keys and values are each read from their
  /// `start`.
  BINNACLE_INLINE AnyMove move(Buffer from, Buffer to, bool last) const {
    const bool first = from == Buffer::input;
    return {keys.at(first ? keys.start : from), last && !keys_wanted ? KeySpan{} : keys.at(to),
            values.at(first ? values.start : from), values.at(to)};
  }

  /// The move of pass number `pass`, out of `passes` passes over all the data.
  BINNACLE_INLINE AnyMove move_of_pass(int pass, int passes) const {
    const bool drop = pass + 1 == passes && !keys_wanted;
    return {keys.at(buffer_after(keys.start, pass, passes)),
            drop ? KeySpan{} : keys.at(buffer_after(keys.start, pass + 1, passes)),
            values.at(buffer_after(values.start, pass, passes)),
            values.at(buffer_after(values.start, pass + 1, passes))};
  }
};

template <class AnySpan>
AnySpan take_keys(Arena& arena, Count n) {
  return {arena.take<typename AnySpan::value_type>(n), 1};
}

/// The buffers of an in-place sort, with the spare arrays taken from the arena.
template <class KeySpan, class ValueSpan>
Buffers<KeySpan, ValueSpan> in_place(Arena& arena, Count n, const KeySpan& keys,
                                     const ValueSpan& values) {
  const ValueSpan spare{arena.take<typename ValueSpan::Word>(n * ValueSpan::words), 1};
  return {{{}, keys, take_keys<KeySpan>(arena, n)}, {{}, values, spare}};
}

}  // namespace binnacle::detail
