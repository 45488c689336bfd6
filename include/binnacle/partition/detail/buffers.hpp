// Where a sort's keys and values are, and how they get from one place to the next.
#pragma once

#include "binnacle/core/span.hpp"
#include "binnacle/team/shape.hpp"

namespace binnacle::detail {

/// A read-only input, the array where the sorted data must end, and the other array of the pair.
enum class Place : int { input, result, spare };

BINNACLE_INLINE constexpr Place other_than(Place place) {
  return place == Place::spare ? Place::result : Place::spare;
}

/// Where data that began at `start` is after `done` of `hops` passes. Data from a read-only input
/// ends in the result; other data alternates, and may need a last copy.
BINNACLE_INLINE constexpr Place place_after(Place start, int done, int hops) {
  if (done == 0) return start;
  if (start == Place::input) return (hops - done) % 2 == 0 ? Place::result : Place::spare;
  return done % 2 == 0 ? start : other_than(start);
}

/// One pass's reads and writes. Values with no array are the elements' positions, and keys with no
/// destination are dropped.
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

template <class AnySpan>
struct Places {
  AnySpan input;
  AnySpan result;
  AnySpan spare;
  Place start = Place::result;

  BINNACLE_INLINE AnySpan at(Place place) const {
    return place == Place::input ? input : place == Place::result ? result : spare;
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

  Places<KeySpan> keys;
  Places<ValueSpan> values;
  bool keys_wanted = true;

  /// The move between two places, where `input` stands for the place at which the data starts.
  /// The sort's last move drops keys that are not wanted.
  BINNACLE_INLINE AnyMove move(Place from, Place to, bool last) const {
    const bool first = from == Place::input;
    return {keys.at(first ? keys.start : from), last && !keys_wanted ? KeySpan{} : keys.at(to),
            values.at(first ? values.start : from), values.at(to)};
  }

  /// Pass `hop` of `hops` passes over all the data.
  BINNACLE_INLINE AnyMove hop(int hop, int hops) const {
    const bool drop = hop + 1 == hops && !keys_wanted;
    return {keys.at(place_after(keys.start, hop, hops)),
            drop ? KeySpan{} : keys.at(place_after(keys.start, hop + 1, hops)),
            values.at(place_after(values.start, hop, hops)),
            values.at(place_after(values.start, hop + 1, hops))};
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

/// Keys that are in their starting buffer already.
struct StoredKeys {
  static constexpr bool repeatable = true;
};

/// Keys that the sort's first kernel computes and stores in their starting buffer. A `Repeatable`
/// function is ours, and may be evaluated again.
template <class F, bool Repeatable = false>
struct PendingKeys {
  static constexpr bool repeatable = Repeatable;
  F f;
};

/// What a kernel that may be the first calls to get key `i`.
template <class Source, class KeySpan>
BINNACLE_INLINE auto first_read([[maybe_unused]] const Source& source, const KeySpan& keys,
                                Count i) {
  if constexpr (std::is_same_v<Source, StoredKeys>) {
    return keys(i);
  } else {
    return static_cast<typename KeySpan::value_type>(source.f(i));
  }
}

/// Whether a source's function comes in two steps, `finish(fetch(i))`, so that several reads can be
/// under way while none is finished.
template <class Source, class = void>
inline constexpr bool has_two_steps = false;
template <class Source>
inline constexpr bool
    has_two_steps<Source, std::void_t<decltype(std::declval<Source>().f.fetch(0))>> = true;

/// Evaluates such a function for a thread's items of a striped tile. An item past `count` gets
/// `finish({})`.
template <class Shape, class F, class Key>
BINNACLE_INLINE void read_in_two_steps(const F& f, Count begin, int count, int thread,
                                       Key (&keys)[Shape::items]) {
  constexpr int abreast = 5;
  BINNACLE_UNROLL
  for (int first = 0; first < Shape::items; first += abreast) {
    decltype(f.fetch(0)) fetched[abreast] = {};
    BINNACLE_UNROLL
    for (int i = 0; i < abreast; ++i) {
      const int at = (first + i) * Shape::threads + thread;
      if (first + i < Shape::items && at < count) fetched[i] = f.fetch(begin + at);
    }
    BINNACLE_UNROLL
    for (int i = 0; i < abreast; ++i) {
      if (first + i < Shape::items) keys[first + i] = f.finish(fetched[i]);
    }
  }
}

/// Reads a thread's keys of a striped tile.
template <class Shape, class Source, class KeySpan, class Key>
BINNACLE_INLINE void read_tile(const Source& source, const KeySpan& span, Count begin, int count,
                               int thread, Key (&keys)[Shape::items]) {
  if constexpr (Shape::threads == 1) read_ahead(span, begin + host_read_ahead);
  if constexpr (has_two_steps<Source> && Shape::threads > 1) {
    read_in_two_steps<Shape>(source.f, begin, count, thread, keys);
  } else if (count == Shape::tile) {
    BINNACLE_UNROLL
    for (int item = 0; item < Shape::items; ++item) {
      keys[item] = first_read(source, span, begin + thread + item * Shape::threads);
    }
  } else {
    for_striped<Shape>(thread, count, [&](int item, int at) {
      keys[item] = first_read(source, span, begin + at);
    });
  }
}

/// The same, and stores the keys that were computed. The stores come after all the reads, so that
/// they don't hold the reads up.
template <class Shape, class Source, class KeySpan, class Key>
BINNACLE_INLINE void first_read_tile(const Source& source, const KeySpan& span, Count begin,
                                     int count, int thread, Key (&keys)[Shape::items]) {
  read_tile<Shape>(source, span, begin, count, thread, keys);
  if constexpr (!std::is_same_v<Source, StoredKeys>) {
    for_striped<Shape>(thread, count, [&](int item, int at) { span(begin + at) = keys[item]; });
  }
}

template <class Source, class KeySpan>
struct StoreKeys {
  Source source;
  KeySpan keys;
  BINNACLE_INLINE void operator()(Count i) const { keys(i) = first_read(source, keys, i); }
};

/// Computes pending keys in a kernel of their own.
template <class Exec, class Source, class KeySpan>
void store_keys([[maybe_unused]] const Call<Exec>& call, [[maybe_unused]] const Source& source,
                [[maybe_unused]] const Places<KeySpan>& keys, [[maybe_unused]] Count n) {
  if constexpr (!std::is_same_v<Source, StoredKeys>) {
    call.for_each("keys", n, StoreKeys<Source, KeySpan>{source, keys.at(keys.start)});
  }
}

}  // namespace binnacle::detail
