// How a GPU thread holds words of a batch of columns, and the kernel that moves them directly.
#pragma once

#include "binnacle/group/detail/columns.hpp"
#include "binnacle/group/detail/tuning.hpp"

namespace binnacle::detail {

/// The row of an item that takes no part in a move.
inline constexpr Count no_row = -1;

/// A thread's words of a few columns of one width. All their reads start before any is waited for.
template <class Shape, class Word, int Abreast = 8>
struct HeldWords {
  static constexpr int abreast = Abreast;
  static constexpr int per_wide = min<int>(16 / sizeof(Word), abreast);
  struct alignas(per_wide * sizeof(Word)) Wide {
    Word words[per_wide];
  };
  const Column* columns;
  int count;
  Word words[Shape::items][abreast] = {};

  /// Calls `body(column, c, row, word)` for each word of the items that have a row.
  template <class Body>
  BINNACLE_INLINE void for_words(const Count (&rows)[Shape::items], const Body& body) {
    BINNACLE_UNROLL
    for (int c = 0; c < abreast; ++c) {
      if (c >= count) break;
      const Column column = columns[c];
      BINNACLE_UNROLL
      for (int item = 0; item < Shape::items; ++item) {
        if (rows[item] != no_row) body(column, c, rows[item], words[item][c]);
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
  /// first column's word in the first record. Bytes after the last column are read only if the
  /// records are `Padded`, which says that all their bytes have been written.
  template <bool Padded>
  BINNACLE_INLINE void read(const Count (&rows)[Shape::items], const char* first, int pitch) {
    // Each thread reads another line, so the number of reads decides, and wide ones are better.
    if ((reinterpret_cast<std::uintptr_t>(first) | pitch) % sizeof(Wide) != 0) {
      return for_words(rows, [&](const Column&, int c, Count row, Word& word) {
        word = reinterpret_cast<const Word*>(first + row * pitch)[c];
      });
    }
    for_words(rows, [&](const Column&, int c, Count row, Word& word) {
      if (!Padded && (c / per_wide + 1) * per_wide > count) {
        word = reinterpret_cast<const Word*>(first + row * pitch)[c];
        return;
      }
      if (c % per_wide != 0) return;
      const Wide wide = reinterpret_cast<const Wide*>(first + row * pitch)[c / per_wide];
      BINNACLE_UNROLL
      for (int i = 0; i < per_wide; ++i) (&word)[i] = wide.words[i];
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

/// The league for some rows, in shares of up to `share`. It fills the device a whole number of
/// times, so that no last few teams run alone. It stays small where the rows may be far fewer than
/// their bound.
template <class Tuning, class Shape, class Exec>
Count league_for(const Exec& exec, const RowCount& rows, Count share = Shape::tile) {
  const Count wave = Tuning::wave(exec);
  const Count waves = rows.actual != nullptr ? 0 : ceil_div(rows.most, share * wave);
  return min(ceil_div<Count>(rows.most, Shape::tile), max<Count>(waves, 2) * wave);
}

/// Asks a direct move to take only `columns` at a time, one or two, if the gate is open.
struct FewColumns {
  int columns = 0;
  Gate gate = {};
};

/// Moves each column straight to its destination.
///
/// A thread usually takes all the columns of a row. If many rows come from far away, the lines that
/// they share with other rows would leave the cache before those are moved. It is then better for
/// the league to go through all the rows for a few columns, and then for the next few.
template <class Tuning>
struct MoveDirectly {
  using Shape = typename GroupTuning<Tuning>::Gather;
  using Scratch = NoScratch;
  Batch batch;
  RowMap map;
  FewColumns few;
  /// Starts with the last row, which an earlier launch may have left in the cache.
  bool backwards;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& /*scratch*/) const {
    if (few.columns > 0 && team.league_size() >= batch.size() && few.gate.open())
      return few.columns == 1 ? move_few<1>(team) : move_few<2>(team);
    const Count rows = map.rows();
    for_tiles_of_share<Shape>(team, rows, [&](Count first, int count) {
      const Count begin = backwards ? rows - first - count : first;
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
  template <int Columns, class Team>
  BINNACLE_INLINE void move_few(const Team& team) const {
    using Long = detail::Shape<typename Shape::Warp, Shape::threads, 8 / Columns>;
    const int teams = team.league_size() / batch.groups(Columns);
    const LeaguePlace place{team.league_rank() % teams, teams};
    int groups_before = team.league_rank() / teams;
    batch.for_groups<Columns>([&](auto word, int first, int columns, int /*offset*/) {
      if (groups_before-- != 0) return;
      for_tiles_of_share<Long>(place, map.rows(), [&](Count begin, int count) {
        Count at[Long::items];
        BINNACLE_UNROLL
        for (int item = 0; item < Long::items; ++item)
          at[item] = begin + min(item * Long::threads + team.team_rank(), count - 1);
        map.from.replace(at);
        HeldWords<Long, decltype(word), Columns> held{batch.columns + first, columns};
        held.read(at);
        find_rows<Long>(team.team_rank(), count, at, [&](int i) { return map.to(begin + i); });
        held.write(at);
      });
    });
  }
};

}  // namespace binnacle::detail
