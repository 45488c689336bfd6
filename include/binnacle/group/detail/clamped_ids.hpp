// Dense ids as the keys of a sort.
#pragma once

#include "binnacle/core/key_codec.hpp"
#include "binnacle/sort/detail/buffers.hpp"

namespace binnacle::detail {

inline constexpr Count most_sorted_groups = largest<std::uint32_t>;

/// Ids as keys, with all the stray ones at `stray`, just above the last group.
template <class Ids, class Key = std::uint32_t>
struct ClampedIds {
  using value_type = Key;
  Ids ids;
  Count stray;
  BINNACLE_INLINE Key operator()(Count i) const {
    return static_cast<Key>(min<std::uint64_t>(static_cast<std::uint64_t>(ids(i)), stray));
  }
};

template <class Key = std::uint32_t, class Ids>
auto clamped_keys(const Ids& ids, Count stray) {
  return PendingKeys<ClampedIds<decltype(reader_of(ids)), Key>, !is_computed<Ids>>{
      {reader_of(ids), stray}};
}

/// The order of keys from 0 to `highest`.
template <class Key = std::uint32_t>
KeyOrder<Key> order_of_ids(Count highest) {
  return KeyOrder<Key>::template of<Key>(0, min(bit_width(highest), bits_of<Key>), false);
}

}  // namespace binnacle::detail
