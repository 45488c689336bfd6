// Passes over row-major positions.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace binnacle::hdf5::detail {

/// The bounds of some points, on their leading axes. Without points they run backwards.
struct Extent {
  std::array<double, 3> lower = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  std::array<double, 3> upper = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  void hold(std::size_t axis, double low, double high) {
    lower[axis] = std::min(lower[axis], low);
    upper[axis] = std::max(upper[axis], high);
  }
  void join(const Extent& other) {
    for (std::size_t axis = 0; axis < 3; ++axis) hold(axis, other.lower[axis], other.upper[axis]);
  }
};

inline bool all_finite(const double* values, std::int64_t count) {
  // Only a full exponent carries into the sign. Unlike std::isfinite, this vectorises.
  constexpr std::uint64_t exponent_unit = std::uint64_t{1} << 52;
  std::uint64_t carries = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, values + i, sizeof bits);
    carries |= (bits & 0x7ff * exponent_unit) + exponent_unit;
  }
  return carries >> 63 == 0;
}

/// Of the finite ones among `count` points. `are_finite` saves a test of each.
inline Extent extent_of(const double* points, std::int64_t count, int dimension, bool are_finite) {
  Extent extent;
  for (const double* p = points; p != points + count * dimension; p += dimension) {
    if (!are_finite && !all_finite(p, dimension)) continue;
    extent.hold(0, p[0], p[0]);
    extent.hold(1, p[1], p[1]);
    extent.hold(2, p[dimension - 1], p[dimension - 1]);
  }
  return extent;
}

}  // namespace binnacle::hdf5::detail
