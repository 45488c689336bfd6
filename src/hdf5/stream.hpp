// The calls by which the command line takes a file piece by piece, so that several processes can
// share it. This header is not installed, and needs neither HDF5's headers nor Kokkos's.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "binnacle/hdf5/detail/host.hpp"
#include "hdf5/base/rows.hpp"
#include "hdf5/read/points.hpp"

namespace binnacle::hdf5::detail {

/// Starts HDF5 so that nothing ever shuts it down, which crashes after a write has failed. It must
/// come before MPI is started, or a parallel HDF5 has MPI_Finalize shut it down.
void start_hdf5_without_shutdown();

/// Throws an Error if `output` is a file that the input is made of.
void require_not_a_source(const std::string& output, bool replace, const File& input);

/// Fills `to` with positions, and returns the extent of the finite ones. The set is any that
/// `domain` asks about.
Extent read_positions(const File& file, const Set& set, std::int64_t first_row, Table<double> to);

/// `file.domain(set)`, with the extents that it needs, of sets selected or not, from `measure`.
Domain domain(const File& file, const Set& set, const std::function<Extent(const Set&)>& measure);

/// `write_cells` without its datasets, which `write_cell_rows` then fills range by range.
void begin_cells(Writer& writer, const Set& set, const CellGrid& grid, std::int64_t num_cells);
void write_cell_rows(Writer& writer, const Set& set, const std::string& name,
                     const CellValues& values, std::int64_t first_cell);

/// `write_rows` for a caller that reorders the rows itself, and vouches for its permutation. A
/// piece is one frame of a dataset whose bytes mean the same in every process.
class RowPieces {
 public:
  /// `writer` is null in a process that only reads.
  RowPieces(const File& file, const Set& set, Writer* writer);
  RowPieces(const RowPieces&) = delete;
  RowPieces& operator=(const RowPieces&) = delete;
  ~RowPieces();

  std::size_t size() const;
  std::size_t row_bytes(std::size_t piece) const;
  std::size_t widest_row() const;

  void read(std::size_t piece, Rows rows, std::byte* to) const;
  /// Pieces are written in order, and so are their rows.
  void write(std::size_t piece, Rows rows, const std::byte* from);

  /// Writes a range of the permutation, and of the datasets that are in no piece because they hold
  /// pointers or references. Each call reads those whole.
  void write_rest(Indices permutation, std::int64_t first_row);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace binnacle::hdf5::detail
