// The small kernels of bin_set.cpp. Unless it says otherwise, each is called once per row of its
// first member.
#pragma once

#include <cmath>

#include "hdf5/sets/order.hpp"

namespace binnacle::hdf5::detail {

struct InvertPermutation {
  RowNumbers permutation;
  RowNumbers inverse;
  KOKKOS_FUNCTION void operator()(std::int64_t i) const { inverse(permutation(i)) = i; }
};

struct CountRows {
  RealTable counts;
  Kokkos::View<const std::int64_t*> offsets;
  KOKKOS_FUNCTION void operator()(std::int64_t cell) const {
    counts(cell, 0) = static_cast<double>(offsets(cell + 1) - offsets(cell));
  }
};

struct FindCenters {
  RealTable centers;
  Keys keys;
  binnacle::detail::CurveCells cells;
  KOKKOS_FUNCTION void operator()(std::int64_t cell) const {
    for (int axis = 0; axis < cells.dimension; ++axis) {
      centers(cell, axis) = cells.center_of(keys(cell), axis);
    }
  }
};

/// Divides each row by that of `divisors`, or by `constant` if that is empty.
struct DivideRow {
  RealTable quotients;
  BinnedSet::Table dividends;  ///< may be `quotients`
  BinnedSet::Table divisors;
  double constant = 0;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    const double divisor = divisors.size() > 0 ? divisors(row, 0) : constant;
    for (std::size_t column = 0; column < quotients.extent(1); ++column) {
      quotients(row, column) = dividends(row, column) / divisor;
    }
  }
};

struct WrapIntoFrame {
  RealTable positions;
  Crop crop;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    for (int axis = 0; axis < static_cast<int>(positions.extent(1)); ++axis) {
      positions(row, axis) =
          binnacle::detail::image_in(crop.frame(), axis, crop.place(axis, positions(row, axis)));
    }
  }
};

/// Puts each particle's squared distance from its cell's mean in its first column. It is called
/// once per run of rows.
struct SquareDeviations {
  /// A CPU searches for the cell once, and then follows the rows.
  static constexpr std::int64_t run = binnacle::detail::runs_on_host<Exec> ? 1024 : 1;
  RealTable values;
  RealTable means;
  RowNumbers offsets;

  KOKKOS_FUNCTION void operator()(std::int64_t number) const {
    using binnacle::detail::first_where;
    std::int64_t row = number * run;
    const auto end = binnacle::detail::min<std::int64_t>(row + run, values.extent(0));
    auto cell = first_where<std::int64_t>(0, means.extent(0),
                                          [&](std::int64_t c) { return offsets(c + 1) > row; });
    for (; row < end; ++row) {
      // No cell is empty.
      if (offsets(cell + 1) == row) ++cell;
      double square = 0;
      for (std::size_t column = 0; column < values.extent(1); ++column) {
        const double deviation = values(row, column) - means(cell, column);
        square += deviation * deviation;
      }
      values(row, 0) = square;
    }
  }
};

struct TakeRoot {
  RealTable table;
  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    table(row, 0) = std::sqrt(table(row, 0));
  }
};

}  // namespace binnacle::hdf5::detail
