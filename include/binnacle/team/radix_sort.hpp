#pragma once

#include "binnacle/team/rank.hpp"
#include "binnacle/team/tile.hpp"

namespace binnacle {

/// Sorts a tile of integer or floating-point keys in scratch, stably, by `Bits` bits per pass. See
/// shape.hpp for the rules of a call.
template <class Shape, class Key, int Bits = 8, Ranking How = Ranking::match>
class TeamRadixSort {
  using Rank = TeamRank<Shape, Bits, How>;

 public:
  /// Fill `tile`, sort, and read `tile`.
  union Scratch {
    TeamTile<Shape, Key> tile;
    typename Rank::Scratch rank;
  };

  /// Sorts positions [0, count) by bits [begin_bit, end_bit) of the encoded keys. Needs a barrier
  /// after the tile was filled, and ends in one.
  template <class Team>
  BINNACLE_INLINE static void sort(const Team& team, Scratch& scratch, int count,
                                   bool descending = false, int begin_bit = 0,
                                   int end_bit = KeyCodec<Key>::width) {
    const int thread = team.team_rank();
    for (int bit = begin_bit; bit < end_bit; bit += Bits) {
      Key keys[Shape::items] = {};
      int origins[Shape::items] = {};
      int ranks[Shape::items] = {};
      BINNACLE_UNROLL
      for (int item = 0; item < Shape::items; ++item) {
        const int at = Rank::position(thread, item);
        if (at >= count) continue;
        keys[item] = scratch.tile.key(at);
        origins[item] = scratch.tile.origin(at);
      }
      detail::barrier<Shape>(team);
      const BitWindow<Key> digit_of(bit, detail::min(Bits, end_bit - bit), descending);
      Rank::rank(team, scratch.rank, keys, count, digit_of, ranks);
      detail::barrier<Shape>(team);
      BINNACLE_UNROLL
      for (int item = 0; item < Shape::items; ++item) {
        scratch.tile.set(ranks[item], keys[item], origins[item]);
      }
      detail::barrier<Shape>(team);
    }
  }
};

}  // namespace binnacle
