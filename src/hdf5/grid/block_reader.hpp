// Reads a block of a set's rows into the two host tables that a deposit takes.
#pragma once

#include <cstdint>
#include <vector>

#include "hdf5/base/rows.hpp"
#include "hdf5/grid/plan.hpp"
#include "hdf5/sets/choices.hpp"

namespace binnacle::hdf5::detail {

/// Sets are named by their place in the plan, and tables are row-major.
class BlockReader {
 public:
  /// The coordinate of every particle along an axis of one cell. The deposit's box runs from 0 to 1
  /// there, so each cloud sits on the middle of the cell.
  static constexpr double projected = 0.5;

  BlockReader(const File& file, const GridPlan& plan) : file_(file), plan_(plan) {}

  /// Chooses the rows that are alive and within the crop, and returns their number. It gives `to`
  /// the x, y and z of each in the crop's frame.
  std::int64_t choose(std::size_t set, Rows rows, const Crop& crop, double* to);

  /// Chooses all rows, and reads no positions.
  void choose_all(std::size_t set, Rows rows);

  /// Gives `to` the amounts of the chosen rows.
  void read_amounts(double* to);

 private:
  /// All the block's rows of a field or role.
  const double* read(const Selector& what, std::vector<double>& room) const;

  const File& file_;
  const GridPlan& plan_;
  std::size_t set_ = 0;
  Rows rows_;
  std::vector<std::int32_t> chosen_;  ///< counted from the block's first row
  std::vector<double> values_;
  std::vector<double> factors_;  ///< the weights, or whether the particles are alive
};

}  // namespace binnacle::hdf5::detail
