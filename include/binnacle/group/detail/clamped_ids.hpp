// Dense ids as the keys of a sort.
#pragma once

#include "binnacle/core/key_codec.hpp"
#include "binnacle/sort/detail/buffers.hpp"

namespace binnacle::detail {

inline constexpr Count most_sorted_groups = largest<std::uint32_t>;

/// Ids as 32-bit keys, with all the stray ones just above the last group.
template <class Ids>
struct ClampedIds {
  using value_type = std::uint32_t;
  Ids ids;
  Count groups;
  BINNACLE_INLINE std::uint32_t operator()(Count i) const {
    return static_cast<std::uint32_t>(
        min<std::uint64_t>(static_cast<std::uint64_t>(ids(i)), groups));
  }
};

template <class Ids>
auto clamped_keys(const Ids& ids, Count groups) {
  return PendingKeys<ClampedIds<decltype(reader_of(ids))>, !is_computed<Ids>>{
      {reader_of(ids), groups}};
}

/// The order of keys from 0 to `highest`.
inline KeyOrder<std::uint32_t> order_of_ids(Count highest) {
  return KeyOrder<std::uint32_t>::of<std::uint32_t>(0, bit_width(highest), false);
}

}  // namespace binnacle::detail
