// Moves the values of a tile whose keys were sorted in scratch.
#pragma once

#include "binnacle/partition/detail/buffers.hpp"
#include "binnacle/team/tile.hpp"

namespace binnacle::detail {

/// Values go through scratch one word at a time. The constructor starts the reads of the first
/// word, so that the caller's work before follow() hides the wait.
template <class Shape, class AnyMove>
class TileValues {
  using Word = typename AnyMove::Word;

 public:
  BINNACLE_INLINE TileValues(const AnyMove& move, Count begin, int count, int thread)
      : move_(move), begin_(begin), count_(count), thread_(thread) {
    if (move.words() > 0) load(0);
  }

  /// Collective. Writes the values in the order of `tile`. `stage` is scratch for one word per
  /// item, and may overlap the tile. The move may be in place. Ends in a barrier.
  template <class Team, class Tile>
  BINNACLE_INLINE void follow(const Team& team, const Tile& tile, Word* stage) {
    int origins[Shape::items] = {};
    for_striped<Shape>(thread_, count_, [&](int item, int at) { origins[item] = tile.origin(at); });
    barrier<Shape>(team);
    BINNACLE_NO_UNROLL
    for (int word = 0; word < move_.words(); ++word) {
      if (word > 0) load(word);
      for_striped<Shape>(thread_, count_, [&](int item, int at) { stage[at] = words_[item]; });
      barrier<Shape>(team);
      for_striped<Shape>(thread_, count_, [&](int item, int at) {
        move_.value_to(begin_ + at, word) = stage[origins[item]];
      });
      barrier<Shape>(team);
    }
  }

 private:
  BINNACLE_INLINE void load(int word) {
    for_striped<Shape>(thread_, count_,
                       [&](int item, int at) { words_[item] = move_.value(begin_ + at, word); });
  }

  const AnyMove& move_;
  Count begin_;
  int count_;
  int thread_;
  Word words_[Shape::items] = {};
};

}  // namespace binnacle::detail
