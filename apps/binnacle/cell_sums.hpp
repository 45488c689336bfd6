// Sums over the cells of a set. They are reproducible: the order of the rows changes no bit.
#pragma once

#include "binnacle/core/workspace.hpp"
#include "order.hpp"

namespace cli {

class CellSums {
 public:
  /// The calls take particles as `order.shuffle` arranges them. Their results have a row for each
  /// cell that has particles on this rank, and cover all ranks' particles.
  CellSums(const Ranks& ranks, const Order& order);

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
  const Ranks& ranks_;
  const Order& order_;
  binnacle::Workspace<Exec> workspace_;
  std::int64_t num_cells_;
  std::int64_t rows_in_cells_ = 0;
};

}  // namespace cli
