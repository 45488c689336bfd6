// How moves see fields. A View is cut into columns of one word per row, and a launch moves a batch
// of columns, so the kernels know nothing of the fields' types, ranks and layouts.
#pragma once

#include <algorithm>
#include <vector>

#include "binnacle/core/span.hpp"

namespace binnacle::detail {

/// A permutation of any integer type. If `data` is null, it is the identity.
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

  template <class Word>
  static AnyIndices of_array(const Word* array) {
    return {reinterpret_cast<const char*>(array), sizeof(Word), sizeof(Word)};
  }

  BINNACLE_INLINE Count operator()(Count i) const {
    if (data == nullptr) return i;
    const char* const at = known_global(data) + i * stride;
    if (bytes == 4) return *reinterpret_cast<const std::uint32_t*>(at);
    if (bytes == 8) return *reinterpret_cast<const Count*>(at);
    return bytes == 2 ? *reinterpret_cast<const std::uint16_t*>(at)
                      : static_cast<std::uint8_t>(*at);
  }

  /// Replaces each position by its index. For the usual type, the reads overlap.
  template <int Items>
  BINNACLE_INLINE void replace(Count (&positions)[Items]) const {
    if (bytes == 4) {
      BINNACLE_UNROLL
      for (Count& i : positions)
        i = *reinterpret_cast<const std::uint32_t*>(known_global(data) + i * stride);
    } else {
      BINNACLE_UNROLL
      for (Count& i : positions) i = (*this)(i);
    }
  }

  /// Gives `count` indices from `begin` on. The usual types get loops that a CPU can vectorize.
  BINNACLE_INLINE void list(Count begin, int count, Count* indices) const {
    if (data == nullptr) {
      for (int k = 0; k < count; ++k) indices[k] = begin + k;
    } else if (bytes == 4 && stride == 4) {
      const auto* const array = reinterpret_cast<const std::uint32_t*>(data) + begin;
      for (int k = 0; k < count; ++k) indices[k] = array[k];
    } else {
      const AnyIndices own = *this;
      for (int k = 0; k < count; ++k) indices[k] = own(begin + k);
    }
  }
};

/// One word of every row of a field: where it is read, and where it is written. The strides are in
/// bytes. The word has 1, 2, 4 or 8 `bytes`.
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

/// Columns that move together. Their words of one row, side by side, are a record. The widest
/// columns come first, so that every word is aligned in the record.
struct Batch {
  static constexpr int most_columns = 32;
  static constexpr int most_bytes = 64;
  Column columns[most_columns];
  /// The number of columns of at least 8, 4, 2 and 1 bytes.
  int ends[4];
  int bytes;

  BINNACLE_INLINE int size() const { return ends[3]; }

  void add(const Column& column) {
    columns[size()] = column;
    bytes += column.bytes;
    for (int kind = 0; kind < 4; ++kind) ends[kind] += column.bytes >= 8 >> kind;
  }

  /// A record is 2^this words of 8 bytes.
  BINNACLE_INLINE int record_bits() const { return bit_width(ceil_div(bytes, 8) - 1); }

  /// The number of groups that for_groups() makes.
  BINNACLE_INLINE int groups(int abreast) const {
    int count = ceil_div(ends[0], abreast);
    for (int kind = 1; kind < 4; ++kind) count += ceil_div(ends[kind] - ends[kind - 1], abreast);
    return count;
  }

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
  RowCount rows;
};

/// The bytes that a record of so many bytes takes in an array of them.
BINNACLE_INLINE int record_pitch(int bytes) {
  return bytes < 8 ? bytes : 1 << bit_width(bytes - 1);
}

/// Groups columns into batches of at most `bytes` bytes per row. A wider column is a batch by
/// itself.
inline std::vector<Batch> batches(std::vector<Column> columns, int bytes) {
  std::stable_sort(columns.begin(), columns.end(),
                   [](const Column& a, const Column& b) { return a.bytes > b.bytes; });
  std::vector<Batch> result;
  for (const Column& column : columns) {
    if (result.empty() || result.back().size() == Batch::most_columns ||
        result.back().bytes + column.bytes > bytes) {
      result.push_back({});
    }
    result.back().add(column);
  }
  return result;
}

}  // namespace binnacle::detail
