// How a kernel reads keys that may not have been computed yet.
//
// The first kernel that reads the keys takes a `Source`, which is StoredKeys or PendingKeys. It
// computes pending keys as it goes, which saves a launch and a read of all keys.
#pragma once

#include "binnacle/partition/detail/buffers.hpp"

namespace binnacle::detail {

/// Keys that are in their starting buffer already.
struct StoredKeys {
  static constexpr bool repeatable = true;
};

/// Keys that the first kernel computes as `f(i)`, and stores in their starting buffer. A user's
/// function may be evaluated only once per key. One of binnacle's own can be `Repeatable`.
template <class F, bool Repeatable = false>
struct PendingKeys {
  static constexpr bool repeatable = Repeatable;
  F f;
};

/// Key `i` of a source. A pending key is computed, but not stored.
template <class Source, class KeySpan>
BINNACLE_INLINE auto first_read([[maybe_unused]] const Source& source, const KeySpan& keys,
                                Count i) {
  if constexpr (std::is_same_v<Source, StoredKeys>) {
    return keys(i);
  } else {
    return static_cast<typename KeySpan::value_type>(source.f(i));
  }
}

/// Whether a source's function can be evaluated in two steps, as `finish(fetch(i))`. A thread can
/// then start several reads from memory before it computes with the first.
template <class Source, class = void>
inline constexpr bool has_two_steps = false;
template <class Source>
inline constexpr bool
    has_two_steps<Source, std::void_t<decltype(std::declval<Source>().f.fetch(0))>> = true;

/// The number of those reads that a thread starts together.
inline constexpr int fetched_at_once = 5;

/// Evaluates such a function for a thread's items of a striped tile. An item past `count` gets
/// `finish({})`.
template <class Shape, class F, class Key>
BINNACLE_INLINE void read_in_two_steps(const F& f, Count begin, int count, int thread,
                                       Key (&keys)[Shape::items]) {
  constexpr int abreast = fetched_at_once;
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

/// Reads a thread's keys of a tile, which are striped as in for_striped().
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
                [[maybe_unused]] const BufferSet<KeySpan>& keys, [[maybe_unused]] Count n) {
  if constexpr (!std::is_same_v<Source, StoredKeys>) {
    call.for_each("keys", n, StoreKeys<Source, KeySpan>{source, keys.at(keys.start)});
  }
}

}  // namespace binnacle::detail
