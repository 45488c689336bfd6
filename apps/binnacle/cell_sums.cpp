#include "cell_sums.hpp"

#include <cmath>

#include "binnacle/group/segmented_reduce.hpp"

namespace cli {
namespace {

struct Invert {
  Numbers permutation;
  Numbers inverse;
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    inverse(permutation(i)) = static_cast<std::uint64_t>(i);
  }
};

struct PlaceRow {
  Table block;
  const std::uint64_t* places;
  Table values;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    for (std::size_t column = 0; column < block.extent(1); ++column) {
      values(places[row], column) = block(row, column);
    }
  }
};

struct WeightedValue {
  const double* values;
  std::int64_t stride;
  const double* weights;

  KOKKOS_FUNCTION double operator()(std::int64_t row) const {
    return weights == nullptr ? values[row * stride] : weights[row] * values[row * stride];
  }
};

struct SetColumn {
  Table table;
  std::size_t column;
  Column values;
  KOKKOS_FUNCTION void operator()(std::int64_t row) const { table(row, column) = values(row); }
};

struct CountRows {
  Table counts;
  Offsets offsets;
  KOKKOS_FUNCTION void operator()(std::int64_t cell) const {
    counts(cell, 0) = static_cast<double>(offsets(cell + 1) - offsets(cell));
  }
};

struct DivideRow {
  Table table;
  Table by_row;  ///< empty to divide by `constant`
  double constant;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    const double divisor = by_row.size() > 0 ? by_row(row, 0) : constant;
    for (std::size_t column = 0; column < table.extent(1); ++column) table(row, column) /= divisor;
  }
};

struct WrapRow {
  Table positions;
  binnacle::Box<3> box;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    for (int axis = 0; axis < static_cast<int>(positions.extent(1)); ++axis) {
      positions(row, axis) = hdf5::detail::wrap(box, axis, positions(row, axis));
    }
  }
};

/// Puts a row's squared distance from its cell's mean in its first column.
struct SquareDeviation {
  Table values;
  Table means;
  Offsets offsets;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    std::size_t cell = 0;
    for (std::size_t span = means.extent(0); span > 1; span -= span / 2) {
      if (offsets(cell + span / 2) <= row) cell += span / 2;
    }
    double square = 0;
    for (std::size_t column = 0; column < values.extent(1); ++column) {
      const double deviation = values(row, column) - means(cell, column);
      square += deviation * deviation;
    }
    values(row, 0) = square;
  }
};

struct TakeRoot {
  Table table;
  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    table(row, 0) = std::sqrt(table(row, 0));
  }
};

std::int64_t rows_of(const Table& table) { return static_cast<std::int64_t>(table.extent(0)); }

}  // namespace

CellSums::CellSums(const Exec& exec, const Order& order)
    : workspace_(exec),
      box_(hdf5::detail::box_of<3>(order.box)),
      offsets_(order.offsets),
      num_cells_(static_cast<std::int64_t>(order.keys.size())),
      places_(allocate<Numbers>("places", order.permutation.size())) {
  for_each(exec, "invert", static_cast<std::int64_t>(places_.size()),
           Invert{order.permutation, places_});
  Kokkos::deep_copy(rows_in_cells_, Kokkos::subview(offsets_, num_cells_));
  exec.fence();
}

void CellSums::arrange(const Table& block, std::int64_t first_row, const Table& values) const {
  for_each(workspace_.exec(), "arrange", rows_of(block),
           PlaceRow{block, places_.data() + first_row, values});
}

Table CellSums::sum(const Table& values, std::size_t columns, const Table& weights) {
  auto result = allocate<Table>("sums", num_cells_, columns);
  const auto sums = allocate<Column>("sum", num_cells_);
  binnacle::GroupOptions options;
  options.reproducible = true;
  for (std::size_t column = 0; column < columns && num_cells_ > 0; ++column) {
    const WeightedValue value{values.data() + column, static_cast<std::int64_t>(values.extent(1)),
                              weights.data()};
    binnacle::segmented_reduce(workspace_, offsets_, binnacle::computed(rows_in_cells_, value),
                               sums, binnacle::Sum{}, options);
    for_each(workspace_.exec(), "set_column", num_cells_, SetColumn{result, column, sums});
  }
  workspace_.exec().fence();
  return result;
}

Table CellSums::counts() const {
  auto result = allocate<Table>("counts", num_cells_, 1);
  for_each(workspace_.exec(), "count_rows", num_cells_, CountRows{result, offsets_});
  return result;
}

void CellSums::divide(const Table& table, const Table& by) const {
  for_each(workspace_.exec(), "divide", num_cells_, DivideRow{table, by, 0});
}

void CellSums::divide(const Table& table, double by) const {
  for_each(workspace_.exec(), "divide", num_cells_, DivideRow{table, {}, by});
}

void CellSums::wrap(const Table& positions) const {
  for_each(workspace_.exec(), "wrap", rows_of(positions), WrapRow{positions, box_});
}

Table CellSums::dispersion(const Table& values, const Table& means, const Table& weights,
                           const Table& total_weights) {
  for_each(workspace_.exec(), "deviation", rows_in_cells_,
           SquareDeviation{values, means, offsets_});
  Table result = sum(values, 1, weights);
  divide(result, total_weights);
  for_each(workspace_.exec(), "root", num_cells_, TakeRoot{result});
  return result;
}

}  // namespace cli
