// The kernels that move a batch of columns on a GPU by way of records. A record is all the words of
// one row side by side, so a random access to it wastes little of a memory transaction.
//
// One side of a map names rows, and the other names records. A number past the last record is a far
// row: a row of an in-place field that lies beyond those that are packed. No move both reads and
// writes a far row, so it is copied directly.
#pragma once

#include "binnacle/group/detail/move_columns.hpp"

namespace binnacle::detail {

struct Records {
  std::uint64_t* words;
  Count size;
};

/// Packs row `map.from(i)` into record `map.to(i)`, through scratch, so that neighbouring threads
/// write the words of one record.
template <class Tuning>
struct PackRecords {
  using Shape = typename GroupTuning<Tuning>::Records;
  static constexpr int most_words = Batch::most_bytes / 8;
  struct Scratch {
    /// One word of padding keeps neighbouring rows on different banks.
    std::uint64_t words[Shape::tile][most_words + 1];
    Count places[Shape::tile];
  };

  Batch batch;
  RowMap map;
  Records records;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    for_tiles_of_share<Shape>(team, map.rows(), [&](Count begin, int count) {
      for_striped<Shape>(thread, count,
                         [&](int, int at) { scratch.places[at] = map.to(begin + at); });
      Count in_field[Shape::items];
      Count in_tile[Shape::items];
      find_rows<Shape>(thread, count, in_field, [&](int at) { return map.from(begin + at); });
      find_rows<Shape>(thread, count, in_tile, [](int at) { return at; });
      for_held_words<Shape>(batch, [&](auto& held, int offset) {
        held.read(in_field);
        held.write(in_tile, reinterpret_cast<char*>(scratch.words) + offset,
                   sizeof(scratch.words[0]));
      });
      barrier<Shape>(team);
      write_records(scratch, thread, count);
      barrier<Shape>(team);
      BINNACLE_NO_UNROLL
      for (int at = thread; at < count; at += Shape::threads) {
        const Count far = scratch.places[at];
        if (far >= records.size) batch.copy_row(map.from(begin + at), far);
      }
    });
  }

 private:
  BINNACLE_INLINE void write_records(const Scratch& scratch, int thread, int count) const {
    const int bits = batch.record_bits();
    if constexpr (Shape::threads == 1) {
      // Copies of bytes, since the rows' words have other types.
      for (int at = 0; at < count; ++at) {
        if (scratch.places[at] < records.size)
          memcpy(records.words + (scratch.places[at] << bits), scratch.words[at], 8 << bits);
      }
    } else {
      using Words = detail::Shape<typename Shape::Warp, Shape::threads, Shape::items * most_words>;
      const int last_word = low_bits<int>(bits);
      std::uint64_t held[Words::items] = {};
      for_striped<Words>(thread, count << bits, [&](int item, int i) {
        held[item] = scratch.words[i >> bits][i & last_word];
      });
      for_striped<Words>(thread, count << bits, [&](int item, int i) {
        const Count place = scratch.places[i >> bits];
        if (place < records.size)
          known_global(records.words)[(place << bits) + (i & last_word)] = held[item];
      });
    }
  }
};

/// Unpacks record `map.from(i)` into row `map.to(i)`, for each i in the share of that `place`.
template <class Shape, class Place>
BINNACLE_INLINE void unpack_records(const Place& place, int thread, const Batch& batch,
                                    const RowMap& map, const Records& records) {
  const char* const first = reinterpret_cast<const char*>(known_global(records.words));
  for_tiles_of_share<Shape>(place, map.rows(), [&](Count begin, int count) {
    Count record[Shape::items];
    Count to[Shape::items];
    find_rows<Shape>(thread, count, record, [&](int at) { return map.from(begin + at); });
    find_rows<Shape>(thread, count, to, [&](int at) { return map.to(begin + at); });
    BINNACLE_UNROLL
    for (int item = 0; item < Shape::items; ++item) {
      if (record[item] < records.size) continue;
      batch.copy_row(record[item], to[item]);
      record[item] = to[item] = no_row;
    }
    for_held_words<Shape>(batch, [&](auto& held, int offset) {
      held.template read</*Padded=*/true>(record, first + offset, 8 << batch.record_bits());
      held.write(to);
    });
  });
}

/// Starts with the last share, because the records that were packed last may still be in the cache.
template <class Tuning>
struct UnpackRecords {
  using Shape = typename GroupTuning<Tuning>::Records;
  using Scratch = NoScratch;
  Batch batch;
  RowMap map;
  Records records;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& /*scratch*/) const {
    const LeaguePlace place{team.league_size() - 1 - team.league_rank(), team.league_size()};
    unpack_records<Shape>(place, team.team_rank(), batch, map, records);
  }
};

/// Unpacks if the rows were `packed`, and otherwise moves them directly. One launch serves both,
/// because a direct move has so many teams that it would be slow to start them behind a shut gate.
template <class Tuning>
struct UnpackOrMove {
  using Shape = typename MoveDirectly<Tuning>::Shape;
  using Scratch = NoScratch;
  MoveDirectly<Tuning> direct;
  Gate packed;
  RowMap from_records;
  Records records;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    if (!packed.open()) return direct(team, scratch);
    unpack_records<Shape>(team, team.team_rank(), direct.batch, from_records, records);
  }
};

}  // namespace binnacle::detail
