// What a set that is spread over ranks needs of binnacle::mpi. Only mpi_ranks.cpp needs MPI to be
// compiled or linked, so a program that opens no File on a communicator does without it.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "binnacle/sort/options.hpp"
#include "hdf5/base/rows.hpp"

namespace binnacle::hdf5::detail {

using Exec = Kokkos::DefaultExecutionSpace;
using Keys = Kokkos::View<const std::uint64_t*>;

/// A cell is split if its rows lie on several ranks. It belongs to the lowest of them, its owner.
/// Only a rank's first and last cells can be split:
///
///     sorted rows   | a a b b | b b b b | b c d d |      b is split, and rank 0 owns it
///                     rank 0    rank 1    rank 2
struct SplitCells {
  Rows first;  ///< this rank's rows of a cell that a lower rank owns; none if there is no such cell
  Rows last;   ///< its rows of a split cell that it owns itself; none likewise
  int owner_of_first = 0;
};

/// One column of a row-major table, times a factor for each row unless `weights` is null.
struct WeightedColumn {
  const double* values;
  std::int64_t stride;
  const double* weights;

  KOKKOS_FUNCTION double operator()(std::int64_t row) const {
    return weights == nullptr ? values[row * stride] : weights[row] * values[row * stride];
  }
};

/// Every call is collective.
class Exchanger {
 public:
  virtual ~Exchanger() = default;

  /// Sorts the keys of all ranks' shares, and returns this rank's share of the result.
  virtual Keys sort(const Exec& exec, const Keys& keys, const SortOptions& window) = 0;

  /// Moves a share of rows in place to where their keys went. They are in the memory of `exec`.
  virtual void forward(const Exec& exec, void* rows, std::size_t row_bytes) const = 0;

  /// The reproducible sums over the split cells, by owner.
  virtual std::vector<double> sum_split_cells(const Exec& exec, const SplitCells& split,
                                              const WeightedColumn& column) const = 0;
};

}  // namespace binnacle::hdf5::detail
