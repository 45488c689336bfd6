#pragma once

#include <cstdint>

#include "binnacle/core/span.hpp"
#include "binnacle/team/shape.hpp"

namespace binnacle {

/// A tile of keys in scratch, each with the position that it came from. The team sorts reorder
/// both, and values of any type then follow by `origin`.
template <class Shape, class Key>
class TeamTile {
  static_assert(Shape::tile <= 65536, "binnacle::TeamTile: a tile has at most 2^16 items");
  static_assert(std::is_trivially_copyable_v<Key>,
                "binnacle::TeamTile: a key must be trivially copyable");

 public:
  BINNACLE_INLINE void set(int position, const Key& key, int origin) {
    keys_[position] = detail::Slot<Key>(key);
    origins_[position] = static_cast<std::uint16_t>(origin);
  }

  /// Collective. Fills positions [0, count) with `key_at(position)`, and ends in a barrier.
  template <class Team, class KeyAt>
  BINNACLE_INLINE void load(const Team& team, int count, const KeyAt& key_at) {
    detail::Slot<Key> keys[Shape::items];
    detail::for_striped<Shape>(team.team_rank(), count, [&](int item, int at) {
      keys[item] = detail::Slot<Key>(key_at(at));
    });
    detail::for_striped<Shape>(team.team_rank(), count,
                               [&](int item, int at) { set(at, keys[item].value, at); });
    detail::barrier<Shape>(team);
  }

  BINNACLE_INLINE const Key& key(int position) const { return keys_[position].value; }
  BINNACLE_INLINE int origin(int position) const { return origins_[position]; }

 private:
  detail::Slot<Key> keys_[Shape::tile];
  std::uint16_t origins_[Shape::tile];
};

}  // namespace binnacle
