// How a single CPU thread moves the stayers of a route that few rows leave. They lie in long runs
// between the leavers, and where a field's rows are neighbors in memory, a run is one memmove.
#pragma once

#include <cstring>
#include <vector>

#include "binnacle/group/detail/columns.hpp"

namespace binnacle::detail {

/// The columns from some first one up to `end` have no gap between them, both where they are read
/// and where they are written. They are `dense` if they make up whole rows.
struct AdjacentColumns {
  std::size_t end;
  bool dense;
};

inline AdjacentColumns find_adjacent(const std::vector<Column>& columns, std::size_t first) {
  const Column& row = columns[first];
  Count bytes = row.bytes;
  std::size_t end = first + 1;
  for (; end < columns.size() && bytes < row.from_stride; bytes += columns[end++].bytes) {
    const Column& column = columns[end];
    if (column.from != row.from + bytes || column.to != row.to + bytes ||
        column.from_stride != row.from_stride || column.to_stride != row.to_stride) {
      break;
    }
  }
  return {end, bytes == row.from_stride && bytes == row.to_stride};
}

/// An array whose rows have no gaps between them.
struct DenseRows {
  const char* from;
  char* to;
  Count row_bytes;
};

/// Whether the run of consecutive rows that has entry `k` of a list has ended `i` steps further on.
struct IsPastRun {
  AnyIndices rows;
  Count k;
  Count step;
  BINNACLE_INLINE bool operator()(Count i) const {
    return rows(k + step * i) != rows(k) + step * i;
  }
};

/// Both sides of the map must ascend. The rows that are written must be consecutive if `forward`
/// is set, and otherwise those that are read. It runs on the calling thread.
inline void move_runs(const std::vector<DenseRows>& arrays, const RowMap& map, bool forward,
                      bool last_first) {
  if (arrays.empty() || map.rows.most == 0) return;
  const AnyIndices with_gaps = forward ? map.from : map.to;
  const Count first_consecutive = forward ? map.to(0) : map.from(0);
  const Count step = last_first ? -1 : 1;
  for (Count left = map.rows.most, k = last_first ? left - 1 : 0; left > 0;) {
    const Count run = first_near<Count>(1, left, IsPastRun{with_gaps, k, step});
    const Count lowest = last_first ? k - run + 1 : k;
    const Count from = forward ? with_gaps(lowest) : first_consecutive + lowest;
    const Count to = forward ? first_consecutive + lowest : with_gaps(lowest);
    for (const DenseRows& array : arrays) {
      std::memmove(array.to + to * array.row_bytes, array.from + from * array.row_bytes,
                   run * array.row_bytes);
    }
    k += step * run;
    left -= run;
  }
}

}  // namespace binnacle::detail
