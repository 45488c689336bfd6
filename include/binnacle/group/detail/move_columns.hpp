// The kernels of permute. A field is cut into columns of one word a row, and a launch moves a batch
// of columns, so the kernels know nothing of the fields' types, ranks and layouts.
#pragma once

#include "binnacle/core/span.hpp"
#include "binnacle/group/detail/probe.hpp"

namespace binnacle::detail {

/// A permutation of any integer type, or with no data the identity.
struct AnyIndices {
  const char* data = nullptr;
  Count stride = 0;
  int bytes = 0;

  template <class View>
  static AnyIndices of(const View& view) {
    constexpr int size = sizeof(typename View::value_type);
    return {reinterpret_cast<const char*>(view.data()), static_cast<Count>(view.stride(0)) * size,
            size};
  }

  BINNACLE_INLINE Count operator()(Count i) const {
    if (data == nullptr) return i;
    const char* const at = known_global(data) + i * stride;
    if (bytes == 4) return *reinterpret_cast<const std::uint32_t*>(at);
    if (bytes == 8) return *reinterpret_cast<const Count*>(at);
    return bytes == 2 ? *reinterpret_cast<const std::uint16_t*>(at)
                      : static_cast<std::uint8_t>(*at);
  }
};

/// Strides are in bytes, and a word has 1, 2, 4 or 8.
struct Column {
  const char* from;
  char* to;
  Count from_stride;
  Count to_stride;
  int bytes;

  template <class Word>
  BINNACLE_INLINE Word read(Count row) const {
    return *reinterpret_cast<const Word*>(known_global(from) + row * from_stride);
  }
  template <class Word>
  BINNACLE_INLINE void write(Count row, Word word) const {
    *reinterpret_cast<Word*>(known_global(to) + row * to_stride) = word;
  }
};

/// Columns that make one record, widest first, so that each is aligned in it.
struct Batch {
  static constexpr int most_columns = 32;
  static constexpr int most_bytes = 64;
  Column columns[most_columns];
  /// The number of columns of at least 8, 4, 2 and 1 bytes.
  int ends[4];
  int bytes;

  int size() const { return ends[3]; }

  void add(const Column& column) {
    columns[size()] = column;
    bytes += column.bytes;
    for (int kind = 0; kind < 4; ++kind) ends[kind] += column.bytes >= 8 >> kind;
  }

  /// A record is 2^this words of 8 bytes.
  BINNACLE_INLINE int record_bits() const { return bit_width(ceil_div(bytes, 8) - 1); }

  /// Calls `body(Word{}, first, count, offset)` for groups of up to `Abreast` columns of one width,
  /// so that it can start all their reads before it waits for one. `offset` is in the record.
  template <int Abreast, class Body>
  BINNACLE_INLINE void for_groups(const Body& body) const {
    int column = 0;
    int offset = 0;
    const auto of_width = [&](auto word, int end) {
      BINNACLE_NO_UNROLL
      while (column < end) {
        const int count = min(Abreast, end - column);
        body(word, column, count, offset);
        column += count;
        offset += count * static_cast<int>(sizeof(word));
      }
    };
    of_width(std::uint64_t{}, ends[0]);
    of_width(std::uint32_t{}, ends[1]);
    of_width(std::uint16_t{}, ends[2]);
    of_width(std::uint8_t{}, ends[3]);
  }

  BINNACLE_INLINE void copy_row(Count from, Count to) const {
    for_groups<1>([&](auto word, int c, int /*count*/, int /*offset*/) {
      columns[c].write(to, columns[c].template read<decltype(word)>(from));
    });
  }
};

/// Row i of a move reads row `from(i)` and writes row `to(i)`.
struct RowMap {
  AnyIndices from;
  AnyIndices to;
  Count rows;
};

/// Moves each column straight to its destination.
template <class Tuning>
struct MoveDirectly {
  using Shape = typename Tuning::Gather;
  using Scratch = NoScratch;
  // A host thread does best on one column at a time.
  static constexpr int abreast = Tuning::direct ? 1 : 8;
  Batch batch;
  RowMap map;
  Gate gate;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& /*scratch*/) const {
    if (!gate.open()) return;
    const int thread = team.team_rank();
    for_tiles_of_share<Shape>(team, map.rows, [&](Count begin, int rows) {
      Count from[Shape::items] = {};
      Count to[Shape::items] = {};
      for_striped<Shape>(thread, rows, [&](int item, int at) {
        from[item] = map.from(begin + at);
        to[item] = map.to(begin + at);
      });
      batch.for_groups<abreast>([&](auto word, int first, int count, int /*offset*/) {
        using ColumnWord = decltype(word);
        ColumnWord held[abreast][Shape::items] = {};
        BINNACLE_UNROLL
        for (int c = 0; c < abreast; ++c) {
          if (c >= count) break;
          const Column column = batch.columns[first + c];
          for_striped<Shape>(thread, rows, [&](int item, int) {
            held[c][item] = column.read<ColumnWord>(from[item]);
          });
        }
        BINNACLE_UNROLL
        for (int c = 0; c < abreast; ++c) {
          if (c >= count) break;
          const Column column = batch.columns[first + c];
          for_striped<Shape>(thread, rows,
                             [&](int item, int) { column.write(to[item], held[c][item]); });
        }
      });
    });
  }
};

/// Packs rows into records, or unpacks records into rows. Rows are taken in order, and row i goes
/// with record `place(i)`, so the random accesses are of whole records.
///
/// A place past the last record is a far row: a row of an in-place field that lies beyond those
/// that are packed. No move both reads and writes a far row, so it is copied directly.
template <class Tuning, bool Pack>
struct MoveRecords {
  using Shape = typename Tuning::Records;
  static constexpr int most_words = Batch::most_bytes / 8;
  static constexpr int abreast = Tuning::direct ? 1 : 8;
  struct Scratch {
    /// One word of padding keeps neighbouring rows on different banks.
    std::uint64_t words[Shape::tile][most_words + 1];
    Count places[Shape::tile];
  };

  Batch batch;
  AnyIndices place;
  Count rows;
  std::uint64_t* records;
  Count num_records;
  Gate gate;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    if (!gate.open()) return;
    const int thread = team.team_rank();
    for_tiles_of_share<Shape>(team, rows, [&](Count begin, int count) {
      for_striped<Shape>(thread, count,
                         [&](int, int at) { scratch.places[at] = place(begin + at); });
      if constexpr (Pack) move_rows(scratch, thread, begin, count);
      barrier<Shape>(team);
      move_records(scratch, thread, count);
      barrier<Shape>(team);
      if constexpr (!Pack) move_rows(scratch, thread, begin, count);
      BINNACLE_NO_UNROLL
      for (int at = thread; at < count; at += Shape::threads) {
        const Count row = scratch.places[at];
        if (row >= num_records) batch.copy_row(Pack ? begin + at : row, Pack ? row : begin + at);
      }
    });
  }

 private:
  BINNACLE_INLINE void move_rows(Scratch& scratch, int thread, Count begin, int count) const {
    batch.for_groups<abreast>([&](auto word, int first, int columns, int offset) {
      using ColumnWord = decltype(word);
      ColumnWord held[abreast][Shape::items] = {};
      const auto for_cells = [&](const auto& body) {
        BINNACLE_UNROLL
        for (int c = 0; c < abreast; ++c) {
          if (c >= columns) break;
          const Column column = batch.columns[first + c];
          for_striped<Shape>(thread, count, [&](int item, int at) {
            char* const record = reinterpret_cast<char*>(scratch.words[at]);
            body(column, begin + at, reinterpret_cast<ColumnWord*>(record + offset)[c],
                 held[c][item]);
          });
        }
      };
      if constexpr (Pack) {
        for_cells([](const Column& column, Count row, ColumnWord&, ColumnWord& own) {
          own = column.read<ColumnWord>(row);
        });
        for_cells([](const Column&, Count, ColumnWord& cell, ColumnWord& own) { cell = own; });
      } else {
        for_cells([](const Column& column, Count row, ColumnWord& cell, ColumnWord&) {
          column.write(row, cell);
        });
      }
    });
  }

  // Neighbouring threads take the words of one record.
  BINNACLE_INLINE void move_records(Scratch& scratch, int thread, int count) const {
    const int bits = batch.record_bits();
    if constexpr (Shape::threads == 1) {
      // Copies of bytes, since the rows' words have other types.
      for (int at = 0; at < count; ++at)
        prefetch(records + (min(scratch.places[at], num_records) << bits));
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
