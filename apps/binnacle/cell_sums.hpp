// Sums over the cells of a set. They are reproducible: the order of the rows changes no bit.
#pragma once

#include "binnacle/core/workspace.hpp"
#include "order.hpp"

namespace cli {

class CellSums {
 public:
  CellSums(const Exec& exec, const Order& order);

  /// Puts a block of the file's rows, from `first_row` on, at their places in `values`. The calls
  /// below take particles in that order, in which each cell's are consecutive.
  void arrange(const Table& block, std::int64_t first_row, const Table& values) const;

  /// For each cell and each of the first `columns` columns, the sum of `values`. `weights`, unless
  /// empty, has a factor for each particle.
  Table sum(const Table& values, std::size_t columns, const Table& weights = {});

  /// The particles in each cell, as one column.
  Table counts() const;

  /// Divides each row by that of the one column `by`.
  void divide(const Table& table, const Table& by) const;
  void divide(const Table& table, double by) const;

  /// Moves positions into the box along its periodic axes.
  void wrap(const Table& positions) const;

  /// The root of the weighted mean of |value - mean|^2. It overwrites `values`.
  Table dispersion(const Table& values, const Table& means, const Table& weights,
                   const Table& total_weights);

 private:
  binnacle::Workspace<Exec> workspace_;
  binnacle::Box<3> box_;
  Offsets offsets_;
  std::int64_t num_cells_;
  std::int64_t rows_in_cells_ = 0;
  Numbers places_;  ///< the inverse of the permutation
};

}  // namespace cli
