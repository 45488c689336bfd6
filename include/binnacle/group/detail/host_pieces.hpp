// How a CPU sees fields. A piece is the neighbouring bytes of one row of one field, such as all
// three coordinates of a position, and is copied as a whole.
#pragma once

#include "binnacle/group/detail/any_adapted.hpp"

namespace binnacle::detail {

/// Lists of rows are this much longer than they say, so that a loop may look ahead in them.
inline constexpr int rows_ahead = 16;

/// Copies `column.bytes` bytes of each row, and returns true, if that is `Bytes` or if `Bytes` is
/// 0. With a size that is a constant, a row is a few loads and stores.
template <int Bytes>
BINNACLE_INLINE bool copy_rows(const Column column, const Count* from, HostRows to, int count) {
  if (Bytes != 0 && column.bytes != Bytes) return false;
  const auto source = [&](int k) { return column.from + from[k] * column.from_stride; };
  const auto copy_to = [&](char* target, int k) {
    memcpy(target, source(k), Bytes != 0 ? Bytes : column.bytes);
  };
  int k = 0;
  if (to.list == nullptr && count > 0) {
    char* target = column.to + to.first * column.to_stride;
    // Where the rows are close together, one request per line fetches those of the next block.
    constexpr int per_line = Bytes == 0 ? 2 : min(64 / max(Bytes, 1), 8);
    if (static_cast<std::uint64_t>(from[count - 1] - from[0]) < 8 * host_block) {
      for (; k + per_line <= count; k += per_line) {
        prefetch(source(k) + host_block * column.from_stride);
        prefetch(target + host_block * column.to_stride);
        for (int i = 0; i < per_line; ++i, target += column.to_stride) copy_to(target, k + i);
      }
    }
    for (; k < count; ++k, target += column.to_stride) {
      prefetch(source(k + rows_ahead));
      copy_to(target, k);
    }
  }
  for (; k < count; ++k) copy_to(column.to + to.list[k] * column.to_stride, k);
  return true;
}

template <int... Bytes>
BINNACLE_APART bool copy_rows_of(const Column& column, const Count* from, HostRows to, int count) {
  return (copy_rows<Bytes>(column, from, to, count) || ...);
}

BINNACLE_INLINE void copy_rows(const Column& column, const Count* from, HostRows to, int count) {
  copy_rows_of<8, 24, 4, 12, 16, 32, 1, 2, 0>(column, from, to, count);
}

/// An array that holds copies of a piece, `stride` bytes apart.
struct PieceCopy {
  char* data;
  Count stride;
};

struct Piece {
  static constexpr int most_bytes = 32;
  /// Its `bytes` are those of the whole piece. An adapted field uses nothing else of it.
  Column column;
  /// Where it lies in a record.
  int offset;
  AnyAdapted adapted;
  int first_word;
  Count last_row;

  /// Copies rows of the field to the first rows of `copy`. They may be known to be consecutive.
  BINNACLE_INLINE void read(const Count* from, PieceCopy copy, int count,
                            bool consecutive = false) const {
    if (adapted.object != nullptr)
      return move_adapted(HostMove::out, copy, {consecutive ? nullptr : from, from[0]}, nullptr,
                          count);
    copy_rows({column.from, copy.data, column.from_stride, copy.stride, column.bytes}, from, {},
              count);
  }

  /// Copies rows of `copy` to rows of the field.
  BINNACLE_INLINE void write(PieceCopy copy, const Count* from, HostRows to, int count) const {
    if (adapted.object != nullptr) return move_adapted(HostMove::in, copy, to, from, count);
    copy_rows({copy.data, column.to, copy.stride, column.to_stride, column.bytes}, from, to, count);
  }

  /// Starts bringing rows of the field into the cache.
  BINNACLE_INLINE void prefetch_rows(const Count* rows, int count) const {
    if (adapted.object != nullptr) return move_adapted(HostMove::fetch, {}, {rows}, nullptr, count);
    for (int k = 0; k < count; ++k) {
      const char* const row = column.from + rows[k] * column.from_stride;
      prefetch(row);
      prefetch(row + column.bytes - 1);
    }
  }

  /// Whether consecutive rows are one run of bytes.
  BINNACLE_INLINE bool is_dense() const { return column.to_stride == column.bytes; }

 private:
  BINNACLE_INLINE void move_adapted(HostMove::Kind kind, PieceCopy copy, HostRows rows,
                                    const Count* copy_rows, int count) const {
    const WordRange range{first_word, column.bytes / adapted.word_bytes, copy.data, copy.stride,
                          adapted.word_bytes};
    adapted.move_on_host(adapted.object, {kind, range, rows, copy_rows, count, last_row});
  }
};

/// The pieces of one batch.
struct Pieces {
  /// An adapted field can have a word for each byte.
  Piece all[Batch::most_bytes];
  int size = 0;
  int bytes = 0;

  explicit Pieces(const Batch& batch) {
    for (int c = 0; c < batch.size(); ++c) {
      const Column& column = batch.columns[c];
      if (size > 0 && continues(all[size - 1].column, column)) {
        all[size - 1].column.bytes += column.bytes;
      } else {
        all[size++] = {column, bytes, {}, 0, 0};
      }
      bytes += column.bytes;
    }
  }

  /// For a move of the first `rows` rows.
  Pieces(const AdaptedBatch& batch, const std::vector<AnyAdapted>& fields, Count rows) {
    for (std::size_t f = 0; f < fields.size(); ++f) {
      const WordRange& range = batch.ranges[f];
      for (int done = 0, words = 0; done < range.count; done += words) {
        words = done + 3 <= range.count ? 3 : 1;
        const Column column{{}, {}, 0, 0, words * fields[f].word_bytes};
        all[size++] = {column, bytes, fields[f], range.first + done, rows - 1};
        bytes += column.bytes;
      }
    }
  }

 private:
  static bool continues(const Column& piece, const Column& next) {
    const auto follows = [&](const char* first, const char* second) {
      return reinterpret_cast<std::uintptr_t>(first) + piece.bytes ==
             reinterpret_cast<std::uintptr_t>(second);
    };
    return piece.bytes + next.bytes <= Piece::most_bytes && follows(piece.from, next.from) &&
           follows(piece.to, next.to) && piece.from_stride == next.from_stride &&
           piece.to_stride == next.to_stride;
  }
};

}  // namespace binnacle::detail
