// A permute in place on a GPU, for a permutation that moves few rows far.
//
// A team reads the new rows of its tile into registers, and then writes them. That is safe for the
// rows that come from the same tile. A row that comes from another tile may have been overwritten
// by then, so an earlier launch parks each of those as a record. Rows that stay are not touched.
#pragma once

#include "binnacle/group/detail/move_columns.hpp"

namespace binnacle::detail {

/// Whether row i comes from another tile, and from a row that the move writes.
template <class Tuning>
struct CrossesTiles {
  static constexpr Count tile = GroupTuning<Tuning>::Tile::tile;
  AnyIndices from;
  Count rows;

  BINNACLE_INLINE bool operator()(Count i, Count source) const {
    return source < rows && static_cast<std::uint64_t>(source - i / tile * tile) >= tile;
  }
  BINNACLE_INLINE bool operator()(Count i) const { return (*this)(i, from(i)); }
};

template <class Tuning, bool Park>
struct MoveInTiles {
  using Shape = typename GroupTuning<Tuning>::Tile;
  using Scratch = NoScratch;
  Batch batch;
  CrossesTiles<Tuning> crosses;
  /// Room for a record per row, of which only those of the crossing rows are used.
  char* parked;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& /*scratch*/) const {
    const int thread = team.team_rank();
    const int pitch = record_pitch(batch.bytes);
    for_tiles_of_share<Shape>(team, crosses.rows, [&](Count begin, int count) {
      Count from[Shape::items];
      Count record[Shape::items];
      Count to[Shape::items];
      find_rows<Shape>(thread, count, from, [&](int at) { return crosses.from(begin + at); });
      BINNACLE_UNROLL
      for (int item = 0; item < Shape::items; ++item) {
        const Count i = begin + item * Shape::threads + thread;
        const bool moves = from[item] != no_row && from[item] != i;
        const bool parks = moves && crosses(i, from[item]);
        record[item] = parks ? i : no_row;
        to[item] = moves ? i : no_row;
        if (!moves || parks != Park) from[item] = no_row;
      }
      for_held_words<Shape>(batch, [&](auto& held, int offset) {
        held.read(from);
        if constexpr (Park) {
          held.write(record, known_global(parked) + offset, pitch);
        } else {
          held.template read</*Padded=*/false>(record, known_global(parked) + offset, pitch);
          barrier<Shape>(team);
          held.write(to);
        }
      });
    });
  }
};

}  // namespace binnacle::detail
