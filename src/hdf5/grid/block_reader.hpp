// Reads a block of a set's rows into the two host tables that a deposit takes.
#pragma once

#include <cstdint>
#include <vector>

#include "hdf5/base/rows.hpp"
#include "hdf5/grid/bands.hpp"
#include "hdf5/grid/plan.hpp"
#include "hdf5/sets/choices.hpp"

namespace binnacle::hdf5::detail {

/// Sets are named by their place in the plan, and tables are row-major.
class BlockReader {
 public:
  BlockReader(const File& file, const GridPlan& plan) : file_(file), plan_(plan) {}

  /// The columns of the positions: one per long axis of the plan, and at least two. A column that
  /// is left over holds 0.5, the middle of a cell from 0 to 1.
  int columns() const { return plan_.long_axes().size() > 2 ? 3 : 2; }

  /// Chooses the rows that are alive and within the crop, and returns their number. It gives `to`
  /// their positions in the crop's frame.
  std::int64_t choose(std::size_t set, Rows rows, const Crop& crop, double* to);

  /// Gives `to` the amounts of the chosen rows.
  void read_amounts(double* to);

  /// Shows the amounts of all the rows to the bands. It reads no positions.
  void show_amounts(std::size_t set, Rows rows, Bands& bands);

 private:
  /// All the block's rows of a field or role.
  const double* read(const Selector& what, std::vector<double>& room) const;

  template <class Values>
  void fill_column(double* column, std::size_t columns, const Values& values) const;
  template <class Test>
  void keep_if(const Test& passes);
  template <class Visit>
  void for_each_amount(const Visit& visit);

  const File& file_;
  const GridPlan& plan_;
  std::size_t set_ = 0;
  Rows rows_;
  std::int64_t num_chosen_ = 0;
  /// Counted from the block's first row. It is not used while all rows are chosen.
  std::vector<std::int32_t> chosen_;
  std::vector<double> values_;
  std::vector<double> factors_;  ///< the weights, or whether the particles are alive
};

}  // namespace binnacle::hdf5::detail
