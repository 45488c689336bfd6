// The parts of a Writer's work that `extract` and `write_set` use too. All are collective.
#pragma once

#include <cstddef>
#include <functional>

#include "hdf5/write/output.hpp"

namespace binnacle::hdf5::detail {

/// Writes the cells that the ranks hold, in rank order. `output` is null on ranks that do not
/// write. `offsets` has one row more than `keys`, and counts rows through all ranks. Offsets
/// are stored only in a file that has the rows.
void write_index(const Ranks& ranks, Output* output, std::size_t set, const CellGrid& grid,
                 Indices keys, Indices offsets, bool with_offsets);

/// Writes those arrays of a set whose bytes mean the same in every process. Each rank reads its
/// share of one frame at a time, and `reorder(rows, row_bytes)` replaces that by its share of the
/// output. Arrays of pointers or references are left to `write_permuted`.
void write_exchanged(const Writer& writer, std::size_t set,
                     const std::function<void(std::byte*, std::size_t)>& reorder);

/// `write_rows`, for the arrays that have not been written. The leader moves them alone, for each
/// rank's part of the permutation in turn. A permutation that `is_trusted` is not checked.
void write_permuted(const Writer& writer, std::size_t set, Indices permutation,
                    std::int64_t first_row, bool is_trusted);

}  // namespace binnacle::hdf5::detail
