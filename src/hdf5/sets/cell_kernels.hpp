// The small kernels of bin_set.cpp. Each is called once for each row of its first member.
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

struct WrapIntoBox {
  RealTable positions;
  Box<3> box;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    for (int axis = 0; axis < static_cast<int>(positions.extent(1)); ++axis) {
      positions(row, axis) = binnacle::detail::image_in(box, axis, positions(row, axis));
    }
  }
};

/// Puts a particle's squared distance from its cell's mean in its first column.
struct SquareDeviation {
  RealTable values;
  RealTable means;
  RowNumbers offsets;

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
  RealTable table;
  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    table(row, 0) = std::sqrt(table(row, 0));
  }
};

}  // namespace binnacle::hdf5::detail
