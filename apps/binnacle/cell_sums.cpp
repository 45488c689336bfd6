#include "cell_sums.hpp"

#include <algorithm>
#include <cmath>

#include "binnacle/group/segmented_reduce.hpp"
#include "hdf5/base/wrap.hpp"

namespace cli {
namespace {

struct SetColumn {
  Table table;
  std::size_t column;
  Column values;
  KOKKOS_FUNCTION void operator()(std::int64_t row) const { table(row, column) = values(row); }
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

}  // namespace

CellSums::CellSums(const Ranks& ranks, const Order& order)
    : ranks_(ranks), order_(order), num_cells_(order.num_cells()) {
  Kokkos::deep_copy(rows_in_cells_, Kokkos::subview(order.offsets, num_cells_));
}

Table CellSums::sum(const Table& values, std::size_t columns, const Table& weights) {
  auto result = allocate<Table>("sums", num_cells_, columns);
  const auto sums = allocate<Column>("sum", num_cells_);
  binnacle::GroupOptions options;
  options.reproducible = true;
  for (std::size_t column = 0; column < columns; ++column) {
    const WeightedValue value{values.data() + (values.size() > 0 ? column : 0),
                              static_cast<std::int64_t>(values.extent(1)), weights.data()};
    binnacle::segmented_reduce(workspace_, order_.offsets,
                               binnacle::computed(rows_in_cells_, value), sums, binnacle::Sum{},
                               options);
    const std::vector<double> shared = ranks_.sum_shared(value, order_.first, order_.last);
    for (const auto& [part, cell] :
         {std::pair(order_.first, std::int64_t{0}), std::pair(order_.last, num_cells_ - 1)}) {
      if (part.rows.size() > 0)
        Kokkos::deep_copy(Kokkos::subview(sums, cell), shared[part.first_rank]);
    }
    for_each("set_column", num_cells_, SetColumn{result, column, sums});
  }
  Exec().fence();
  return result;
}

Table CellSums::counts() const {
  const auto counts = allocate<OnHost<Table>>("counts", num_cells_, 1);
  std::copy(order_.counts.begin(), order_.counts.end(), counts.data());
  return Kokkos::create_mirror_view_and_copy(Exec::memory_space(), counts);
}

void CellSums::divide(const Table& table, const Table& by) const {
  for_each("divide", num_cells_, DivideRow{table, by, 0});
}

void CellSums::divide(const Table& table, double by) const {
  for_each("divide", num_cells_, DivideRow{table, {}, by});
}

void CellSums::wrap(const Table& positions) const {
  for_each("wrap", rows_in_cells_, WrapRow{positions, hdf5::detail::box_of<3>(order_.box)});
}

Table CellSums::dispersion(const Table& values, const Table& means, const Table& weights,
                           const Table& total_weights) {
  for_each("deviation", rows_in_cells_, SquareDeviation{values, means, order_.offsets});
  Table result = sum(values, 1, weights);
  divide(result, total_weights);
  for_each("root", num_cells_, TakeRoot{result});
  return result;
}

}  // namespace cli
