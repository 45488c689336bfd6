#pragma once

#include "binnacle/core/call.hpp"
#include "binnacle/core/key_codec.hpp"
#include "binnacle/core/span.hpp"

namespace binnacle {

enum class Algorithm {
  automatic,         ///< radix passes for narrow keys, sampled splits for wide ones
  onesweep,          ///< radix passes with look-back; reduce_then_scan where that is unproven
  reduce_then_scan,  ///< radix passes in which no team waits for another
};

struct SortOptions {
  bool descending = false;
  /// The sort looks at bits [begin_bit, end_bit) of KeyCodec's form. -1 is the key's width.
  int begin_bit = 0;
  int end_bit = -1;
  /// A hint that most keys are in order already.
  bool nearly_sorted = false;
  /// A hint: it changes the time, never the result.
  Algorithm algorithm = Algorithm::automatic;
};

namespace detail {

template <class Exec, class Keys>
constexpr bool are_sortable_keys() {
  return is_writable_view<Exec, Keys>() && is_key<ValueOf<Keys>>;
}

template <class Exec, class Keys>
constexpr bool are_readable_keys() {
  return is_input<Exec, Keys> && is_key<ValueOf<Keys>>;
}

/// Checks the options' window of bits, and returns the order that they ask for.
template <class Key, class Exec>
KeyOrder<StoredKey<Key>> order_of(const Call<Exec>& call, const SortOptions& options) {
  const int end_bit = options.end_bit == -1 ? bits_of<Key> : options.end_bit;
  call.require(0 <= options.begin_bit && options.begin_bit <= end_bit && end_bit <= bits_of<Key>,
               "begin_bit ", options.begin_bit, " and end_bit ", options.end_bit,
               " are no window in a key of ", bits_of<Key>, " bits");
  return KeyOrder<StoredKey<Key>>::template of<Key>(options.begin_bit, end_bit, options.descending);
}

}  // namespace detail
}  // namespace binnacle
