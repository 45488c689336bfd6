// The kernels that move fields on a CPU. A thread takes a block of rows, lists where they come from
// and where they go, and then copies one piece of all of them at a time.
#pragma once

#include "binnacle/group/detail/host_pieces.hpp"
#include "binnacle/group/detail/tuning.hpp"

namespace binnacle::detail {

using RowList = Count[host_block + rows_ahead];

/// The rows that `indices` gives a block. They are put in `list` unless they are in order.
BINNACLE_INLINE HostRows rows_of_block(const AnyIndices& indices, Count begin, int count,
                                       RowList& list) {
  if (indices.data == nullptr) return {nullptr, begin};
  indices.list(begin, count, list);
  return {list};
}

/// Calls `body(begin, count, share_end)` for each block of this team's even share of n rows.
template <class Team, class Body>
BINNACLE_INLINE void for_blocks(const Team& team, Count n, const Body& body) {
  const Count end = share_begin(n, team.league_size(), team.league_rank() + 1);
  for (Count begin = share_begin(n, team.league_size(), team.league_rank()); begin < end;
       begin += host_block) {
    body(begin, static_cast<int>(min<Count>(host_block, end - begin)), end);
  }
}

/// Asks for the few rows of a list that come from afar, in all pieces at once. Met one by one among
/// the others, each would stall the thread.
BINNACLE_INLINE void prefetch_outliers(const Pieces& pieces, const Count* rows, int count) {
  constexpr int most = 32;
  constexpr std::uint64_t reach = 2 * host_block;
  const Count a = rows[0];
  const Count b = rows[count / 2];
  const Count median = max(min(a, b), min(max(a, b), rows[count - 1]));
  Count outliers[most];
  int found = 0;
  for (int k = 0; k < count && found < most; ++k) {
    if (static_cast<std::uint64_t>(rows[k] - median) + reach > 2 * reach)
      outliers[found++] = rows[k];
  }
  for (int p = 0; p < pieces.size; ++p) pieces.all[p].prefetch_rows(outliers, found);
}

/// Moves from-to fields straight to their destination.
struct GatherOnHost {
  using Shape = HostTuning::Stream;
  using Scratch = NoScratch;
  static constexpr bool even_shares = true;
  Pieces pieces;
  RowMap map;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& /*scratch*/) const {
    RowList from = {};
    RowList targets;
    for_blocks(team, map.rows(), [&](Count begin, int count, Count /*share_end*/) {
      map.from.list(begin, count, from);
      if (map.from.data != nullptr) prefetch_outliers(pieces, from, count);
      const HostRows to = rows_of_block(map.to, begin, count, targets);
      const bool is_scattered =
          to.list != nullptr &&
          static_cast<std::uint64_t>(to.list[count - 1] - to.list[0]) >= 8 * host_block;
      for (int p = 0; p < pieces.size; ++p) {
        const Column& column = pieces.all[p].column;
        // A store that misses the cache holds up the later ones, and a prefetch does not.
        for (int k = 0; is_scattered && k < count; ++k) {
          prefetch(column.to + to.list[k] * column.to_stride);
          prefetch(column.to + to.list[k] * column.to_stride + column.bytes - 1);
        }
        copy_rows(column, from, to, count);
      }
    });
  }
};

/// Moves fields, which may be in place, in two launches. The first parks some rows as records. The
/// second writes every row, from its record if it was parked and else from the field.
///
/// - If the map is scattered, all the rows that it can name are parked, in order. The random
///   accesses are then of whole records. With `parks_all`, any map parks all those rows.
/// - Otherwise, a row is parked only if it could be overwritten before it is read. A thread writes
///   its share from first to last, so the rows from its current block to the end of its share are
///   safe. That holds only if the map writes the rows in order; any other parks all that it moves.
struct ParkOnHost {
  using Shape = HostTuning::Stream;
  using Scratch = NoScratch;
  static constexpr bool even_shares = true;
  Pieces pieces;
  RowMap map;
  const Flag* scattered;
  bool parks_all;
  char* records;
  /// The room in `records`, and the number of rows that are parked if all are.
  Count num_records;
  bool parks;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& /*scratch*/) const {
    const bool all = parks_all || is_scattered();
    if (!parks) return settle(team, all);
    Count slot = first_slot(team, all ? num_records : map.rows());
    RowList from = {};
    for_blocks(team, all ? num_records : map.rows(), [&](Count begin, int count, Count share_end) {
      (all ? AnyIndices{} : map.from).list(begin, count, from);
      if (!all) count = unsafe_for(begin, share_end).keep(from, count);
      for (int p = 0; count <= rows_ahead && p < pieces.size; ++p)
        pieces.all[p].prefetch_rows(from, count);
      for (int p = 0; p < pieces.size; ++p)
        pieces.all[p].read(from, in_records(pieces.all[p], slot), count, all);
      slot += count;
    });
  }

 private:
  // The rows in [0, begin) and in [share_end, rows).
  struct Unsafe {
    Count begin;
    Count share_end;
    Count rows;
    BINNACLE_INLINE bool has(Count row) const {
      return row < begin || (row >= share_end && row < rows);
    }
    /// Drops the other rows from a list, and returns how many are left.
    BINNACLE_INLINE int keep(Count* list, int count) const {
      int kept = 0;
      for (int k = 0; k < count; ++k) {
        if (has(list[k])) list[kept++] = list[k];
      }
      return kept;
    }
  };
  BINNACLE_INLINE Unsafe unsafe_for(Count begin, Count share_end) const {
    return {map.to.data == nullptr ? begin : largest<Count>, share_end, map.rows()};
  }

  // A thread's records are consecutive, from the start of its share on.
  template <class Team>
  BINNACLE_INLINE static Count first_slot(const Team& team, Count n) {
    return share_begin(n, team.league_size(), team.league_rank());
  }
  BINNACLE_INLINE bool is_scattered() const { return scattered != nullptr && *scattered != 0; }

  // Only a scattered map needs the pieces of a record side by side. Otherwise each has an array.
  BINNACLE_INLINE PieceCopy in_records(const Piece& piece, Count first = 0) const {
    const int bytes = piece.column.bytes;
    if (!is_scattered()) return {records + piece.offset * num_records + first * bytes, bytes};
    const int pitch = record_pitch(pieces.bytes);
    return {records + first * pitch + piece.offset, pitch};
  }

  BINNACLE_INLINE bool are_all_parked(const Count* rows, int count) const {
    Count signs = 0;
    for (int k = 0; k < count; ++k) signs |= num_records - 1 - rows[k];
    return signs >= 0;
  }

  // Writes a block of the map's rows from these records.
  BINNACLE_INLINE void write_records(const Count* slots, Count begin, int count) const {
    RowList targets;
    const HostRows to = rows_of_block(map.to, begin, count, targets);
    // The copies of a View look ahead by themselves.
    const PieceCopy whole = in_records(pieces.all[0]);
    for (int k = 0; is_scattered() && pieces.all[0].adapted.object != nullptr && k < count; ++k)
      prefetch(whole.data + slots[k] * whole.stride);
    for (int p = 0; p < pieces.size; ++p)
      pieces.all[p].write(in_records(pieces.all[p]), slots, to, count);
  }

  template <class Team>
  BINNACLE_INLINE void settle(const Team& team, bool all) const {
    Count slot = first_slot(team, map.rows());
    RowList from = {};
    RowList slots = {};
    RowList targets;
    RowList in_order;
    AnyIndices{}.list(0, host_block + rows_ahead, in_order);
    for_blocks(team, map.rows(), [&](Count begin, int count, Count share_end) {
      const Unsafe unsafe = all ? Unsafe{num_records, 0, 0} : unsafe_for(begin, share_end);
      map.from.list(begin, count, from);
      if (all && are_all_parked(from, count)) return write_records(from, begin, count);
      int parked = 0;
      Count moves = 0;
      for (int k = 0; k < count; ++k) {
        moves |= from[k] - (begin + k);
        if (!unsafe.has(from[k])) continue;
        slots[parked] = all ? from[k] : slot++;
        targets[parked++] = k;
        from[k] = begin;  // a row that is safe to read, and whose copy its record will replace
      }
      if (parked == count) {
        write_records(slots, begin, count);
      } else if (moves != 0) {
        prefetch_outliers(pieces, from, count);
        for (int p = 0; p < pieces.size; ++p) {
          const Piece& piece = pieces.all[p];
          alignas(64) char buffer[host_block * Piece::most_bytes];
          const int bytes = piece.column.bytes;
          const PieceCopy source = in_records(piece);
          piece.read(from, {buffer, bytes}, count);
          copy_rows({source.data, buffer, source.stride, bytes, bytes}, slots, {targets}, parked);
          if (piece.is_dense()) {
            memcpy(piece.column.to + begin * bytes, buffer,
                   static_cast<std::size_t>(count) * bytes);
          } else {
            piece.write({buffer, bytes}, in_order, {nullptr, begin}, count);
          }
        }
      }
    });
  }
};

}  // namespace binnacle::detail
