// Dense ids as the keys of a sort.
#pragma once

#include "binnacle/core/key_codec.hpp"
#include "binnacle/partition/detail/key_sources.hpp"

namespace binnacle::detail {

inline constexpr Count most_sorted_groups = largest<std::uint32_t>;

/// Ids as keys. An id outside the groups is stray, and gets the key `stray`, which is just above
/// the last group.
template <class Ids, class Key = std::uint32_t>
struct ClampedIds {
  using value_type = Key;
  Ids ids;
  Count stray;
  BINNACLE_INLINE Key operator()(Count i) const { return clamped(ids(i)); }

  // The two steps of read_tile(), for ids that have them.
  template <class Own = Ids, class = std::enable_if_t<offers_two_steps<Own>>>
  BINNACLE_INLINE auto fetch(Count i) const -> decltype(std::declval<Own>().f.fetch(i)) {
    return ids.f.fetch(i);
  }
  template <class Fetched>
  BINNACLE_INLINE Key finish(const Fetched& fetched) const {
    return clamped(ids.f.finish(fetched));
  }

 private:
  BINNACLE_INLINE Key clamped(typename Ids::value_type id) const {
    return static_cast<Key>(min<std::uint64_t>(static_cast<std::uint64_t>(id), stray));
  }
};

template <class Ids, class Key, bool Repeatable>
BINNACLE_INLINE void read_ahead(const PendingKeys<ClampedIds<Ids, Key>, Repeatable>& keys,
                                Count i) {
  read_ahead(keys.f.ids, i);
}

/// Whether a source of keys only reads them from a View of ids.
template <class Source>
inline constexpr bool reads_view = false;
template <class Ids, class Key, bool Repeatable>
inline constexpr bool reads_view<PendingKeys<ClampedIds<Ids, Key>, Repeatable>> = !is_computed<Ids>;

template <class Key = std::uint32_t, class Ids>
auto clamped_keys(const Ids& ids, Count stray) {
  return PendingKeys<ClampedIds<decltype(reader_of(ids)), Key>, is_repeatable<Ids>>{
      {reader_of(ids), stray}};
}

/// Narrow ids make narrow keys.
template <class Ids>
using KeyOfIds = UnsignedOfSize<min<std::size_t>(sizeof(ValueOf<Ids>), 4)>;

/// The key of the stray ids, which is usually `num_bins`. Ids of 8 or 16 bits may be unable to name
/// the later bins. Those are then empty, and the strays take the key of the first of them.
template <class Ids>
Count stray_key(Count num_bins) {
  using Id = ValueOf<Ids>;
  if (sizeof(Id) >= 4) return num_bins;
  return min(num_bins, static_cast<Count>(largest<KeyOfIds<Ids>> >> std::is_signed_v<Id>) + 1);
}

/// The order of keys from 0 to `highest`.
template <class Key = std::uint32_t>
KeyOrder<Key> order_of_ids(Count highest) {
  return KeyOrder<Key>::template of<Key>(0, min(bit_width(highest), bits_of<Key>), false);
}

}  // namespace binnacle::detail
