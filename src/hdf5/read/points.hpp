// Passes over row-major positions while they are still in the cache from being read.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

namespace binnacle::hdf5::detail {

using Interval = std::pair<double, double>;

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

inline void drop_non_finite(std::vector<double>& points, int dimension) {
  std::vector<double> kept;
  for (const double* p = points.data(); p != points.data() + points.size(); p += dimension) {
    if (all_finite(p, dimension)) kept.insert(kept.end(), p, p + dimension);
  }
  points = std::move(kept);
}

/// Makes each axis's interval hold the points.
inline void widen(std::array<Interval, 3>& bounds, const std::vector<double>& points,
                  int dimension) {
  const auto hold = [](Interval& interval, double value) {
    interval = {std::min(interval.first, value), std::max(interval.second, value)};
  };
  auto [x, y, z] = bounds;
  for (const double* p = points.data(); p != points.data() + points.size(); p += dimension) {
    hold(x, p[0]);
    hold(y, p[1]);
    hold(z, p[dimension - 1]);
  }
  bounds = {x, y, z};
}

}  // namespace binnacle::hdf5::detail
