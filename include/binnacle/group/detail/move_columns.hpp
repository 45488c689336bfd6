// The kernels that move a batch of columns on a GPU: directly, or by way of records.
#pragma once

#include "binnacle/group/detail/columns.hpp"
#include "binnacle/group/detail/tuning.hpp"

namespace binnacle::detail {

/// The row of an item that takes no part in a move.
inline constexpr Count no_row = -1;

/// A thread's words of a few columns of one width. All their reads start before any is waited for.
template <class Shape, class Word>
struct HeldWords {
  static constexpr int abreast = 8;
  const Column* columns;
  int count;
  Word words[abreast][Shape::items] = {};

  /// Calls `body(column, c, item, word)` for each word of the items that have a row.
  template <class Body>
  BINNACLE_INLINE void for_words(const Count (&rows)[Shape::items], const Body& body) {
    BINNACLE_UNROLL
    for (int c = 0; c < abreast; ++c) {
      if (c >= count) break;
      const Column column = columns[c];
      BINNACLE_UNROLL
      for (int item = 0; item < Shape::items; ++item) {
        if (rows[item] != no_row) body(column, c, rows[item], words[c][item]);
      }
    }
  }

  BINNACLE_INLINE void read(const Count (&rows)[Shape::items]) {
    for_words(rows, [](const Column& column, int, Count row, Word& word) {
      word = column.read<Word>(row);
    });
  }
  BINNACLE_INLINE void write(const Count (&rows)[Shape::items]) {
    for_words(rows,
              [](const Column& column, int, Count row, Word& word) { column.write(row, word); });
  }

  /// The same for an array of records that are `pitch` bytes apart. `first` is the place of the
  /// first column's word in the first record.
  BINNACLE_INLINE void read(const Count (&rows)[Shape::items], const char* first, int pitch) {
    for_words(rows, [&](const Column&, int c, Count row, Word& word) {
      word = reinterpret_cast<const Word*>(first + row * pitch)[c];
    });
  }
  BINNACLE_INLINE void write(const Count (&rows)[Shape::items], char* first, int pitch) {
    for_words(rows, [&](const Column&, int c, Count row, Word& word) {
      reinterpret_cast<Word*>(first + row * pitch)[c] = word;
    });
  }
};

/// Calls `body(held, offset)` with a HeldWords for each group of a batch's columns, and the offset
/// of that group in a record.
template <class Shape, class Body>
BINNACLE_INLINE void for_held_words(const Batch& batch, const Body& body) {
  batch.for_groups<HeldWords<Shape, char>::abreast>(
      [&](auto word, int first, int count, int offset) {
        HeldWords<Shape, decltype(word)> held{batch.columns + first, count};
        body(held, offset);
      });
}

/// Sets `rows[item]` to `row_at(position)` for a thread's positions below `count` of a tile.
template <class Shape, class RowAt>
BINNACLE_INLINE void find_rows(int thread, int count, Count (&rows)[Shape::items],
                               const RowAt& row_at) {
  BINNACLE_UNROLL
  for (Count& row : rows) row = no_row;
  for_striped<Shape>(thread, count, [&](int item, int at) { rows[item] = row_at(at); });
}

/// The league for some rows, in shares of up to `share` that are shorter if the device would
/// otherwise idle. It stays small where the rows may be far fewer than their bound.
template <class Tuning, class Shape, class Exec>
Count league_for(const Exec& exec, const RowCount& rows, Count share = Shape::tile) {
  const Count filling = min(ceil_div<Count>(rows.most, Shape::tile), 2 * Tuning::wave(exec));
  return rows.actual != nullptr ? filling : max(filling, ceil_div(rows.most, share));
}

/// Moves each column straight to its destination.
///
/// A thread usually takes all the columns of a row. If many rows come from far away, the lines that
/// they share with other rows would leave the cache before those are moved. Then `*by_column` is
/// set, and the league goes through the columns one by one.
template <class Tuning>
struct MoveDirectly {
  using Shape = typename GroupTuning<Tuning>::Gather;
  using Scratch = NoScratch;
  Batch batch;
  RowMap map;
  const bool* by_column;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& /*scratch*/) const {
    const int teams_per_column = team.league_size() / batch.size();
    if (by_column != nullptr && teams_per_column > 0 && *by_column)
      return move_one_column(team, teams_per_column);
    for_tiles_of_share<Shape>(team, map.rows(), [&](Count begin, int count) {
      Count from[Shape::items];
      Count to[Shape::items];
      find_rows<Shape>(team.team_rank(), count, from, [&](int at) { return map.from(begin + at); });
      find_rows<Shape>(team.team_rank(), count, to, [&](int at) { return map.to(begin + at); });
      for_held_words<Shape>(batch, [&](auto& held, int /*offset*/) {
        held.read(from);
        held.write(to);
      });
    });
  }

 private:
  template <class Team>
  BINNACLE_INLINE void move_one_column(const Team& team, int teams) const {
    using Long = detail::Shape<typename Shape::Warp, Shape::threads, 8>;
    const int thread = team.team_rank();
    const int own = team.league_rank() / teams;
    const Count rows = map.rows();
    batch.for_groups<1>([&](auto word, int c, int /*count*/, int /*offset*/) {
      if (c != own) return;
      using ColumnWord = decltype(word);
      const Column column = batch.columns[c];
      for (Count tile = team.league_rank() % teams; tile * Long::tile < rows; tile += teams) {
        const Count begin = tile * Long::tile;
        const int count = static_cast<int>(min<Count>(Long::tile, rows - begin));
        Count from[Long::items];
        ColumnWord held[Long::items];
        BINNACLE_UNROLL
        for (int item = 0; item < Long::items; ++item)
          from[item] = begin + min(item * Long::threads + thread, count - 1);
        map.from.replace(from);
        BINNACLE_UNROLL
        for (int item = 0; item < Long::items; ++item)
          held[item] = column.read<ColumnWord>(from[item]);
        for_striped<Long>(thread, count,
                          [&](int item, int at) { column.write(map.to(begin + at), held[item]); });
      }
    });
  }
};

/// Packs rows into records, or unpacks records into rows. Row `row(i)` goes with record `place(i)`.
/// The rows are in order, so the random accesses are of whole records.
///
/// A place past the last record is a far row: a row of an in-place field that lies beyond those
/// that are packed. No move both reads and writes a far row, so it is copied directly.
template <class Tuning, bool Pack>
struct MoveRecords {
  using Shape = typename GroupTuning<Tuning>::Records;
  static constexpr int most_words = Batch::most_bytes / 8;
  struct Scratch {
    /// One word of padding keeps neighbouring rows on different banks.
    std::uint64_t words[Shape::tile][most_words + 1];
    Count places[Shape::tile];
  };

  Batch batch;
  AnyIndices row;
  AnyIndices place;
  RowCount rows;
  std::uint64_t* records;
  Count num_records;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    for_tiles_of_share<Shape>(team, rows(), [&](Count begin, int count) {
      for_striped<Shape>(thread, count,
                         [&](int, int at) { scratch.places[at] = place(begin + at); });
      if constexpr (Pack) move_rows(scratch, thread, begin, count);
      barrier<Shape>(team);
      move_records(scratch, thread, count);
      barrier<Shape>(team);
      if constexpr (!Pack) move_rows(scratch, thread, begin, count);
      BINNACLE_NO_UNROLL
      for (int at = thread; at < count; at += Shape::threads) {
        const Count far = scratch.places[at];
        if (far >= num_records)
          batch.copy_row(Pack ? row(begin + at) : far, Pack ? far : row(begin + at));
      }
    });
  }

 private:
  BINNACLE_INLINE void move_rows(Scratch& scratch, int thread, Count begin, int count) const {
    Count in_field[Shape::items];
    Count in_tile[Shape::items];
    find_rows<Shape>(thread, count, in_field, [&](int at) { return row(begin + at); });
    find_rows<Shape>(thread, count, in_tile, [](int at) { return at; });
    for_held_words<Shape>(batch, [&](auto& held, int offset) {
      char* const first = reinterpret_cast<char*>(scratch.words) + offset;
      if constexpr (Pack) {
        held.read(in_field);
        held.write(in_tile, first, sizeof(scratch.words[0]));
      } else {
        held.read(in_tile, first, sizeof(scratch.words[0]));
        held.write(in_field);
      }
    });
  }

  // Neighbouring threads take the words of one record.
  BINNACLE_INLINE void move_records(Scratch& scratch, int thread, int count) const {
    const int bits = batch.record_bits();
    if constexpr (Shape::threads == 1) {
      // Copies of bytes, since the rows' words have other types.
      for (int at = 0; at < count; ++at) {
        if (scratch.places[at] >= num_records) continue;
        std::uint64_t* const record = records + (scratch.places[at] << bits);
        memcpy(Pack ? record : scratch.words[at], Pack ? scratch.words[at] : record, 8 << bits);
      }
    } else {
      using Words = detail::Shape<typename Shape::Warp, Shape::threads, Shape::items * most_words>;
      const auto in_scratch = [&](int i) -> auto& {
        return scratch.words[i >> bits][i & low_bits<int>(bits)];
      };
      const auto in_memory = [&](int i) -> auto& {
        return known_global(
            records)[(scratch.places[i >> bits] << bits) + (i & low_bits<int>(bits))];
      };
      const auto has_record = [&](int i) { return scratch.places[i >> bits] < num_records; };
      std::uint64_t held[Words::items] = {};
      for_striped<Words>(thread, count << bits, [&](int item, int i) {
        if (Pack || has_record(i)) held[item] = Pack ? in_scratch(i) : in_memory(i);
      });
      for_striped<Words>(thread, count << bits, [&](int item, int i) {
        if (!Pack || has_record(i)) (Pack ? in_memory(i) : in_scratch(i)) = held[item];
      });
    }
  }
};

}  // namespace binnacle::detail
