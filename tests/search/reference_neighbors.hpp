// Neighbors by brute force, and the point sets that the tests search.
#pragma once

#include <cmath>

#include "binnacle/space/box.hpp"
#include "support/data.hpp"

namespace test {

template <int D>
using Place = Kokkos::Array<double, D>;
using Lists = std::vector<std::vector<Size>>;

template <int D>
struct Cloud {
  binnacle::Box<D> box;
  double radius;
  std::vector<Place<D>> points = {};

  Size size() const { return static_cast<Size>(points.size()); }

  /// Adds n points, uniformly within `reach` of `center` along each axis. With a `grain`, every
  /// coordinate is a multiple of it.
  Cloud& add(Random& random, Size n, const Place<D>& center, const Place<D>& reach,
             double grain = 0) {
    for (Size i = 0; i < n; ++i) {
      Place<D>& point = points.emplace_back();
      for (int axis = 0; axis < D; ++axis) {
        const double x =
            center[axis] + reach[axis] * (static_cast<double>(random() >> 11) * 0x1p-52 - 1);
        point[axis] = grain > 0 ? std::round(x / grain) * grain : x;
      }
    }
    return *this;
  }

  /// From `from` to the nearest image of particle j.
  Place<D> separation(const Place<D>& from, Size j) const {
    Place<D> d;
    for (int axis = 0; axis < D; ++axis) {
      const double extent = box.upper[axis] - box.lower[axis];
      d[axis] = points[j][axis] - from[axis];
      if (box.periodic[axis]) d[axis] -= extent * std::round(d[axis] / extent);
    }
    return d;
  }

  static double square(const Place<D>& d) {
    double sum = 0;
    for (int axis = 0; axis < D; ++axis) sum += d[axis] * d[axis];
    return sum;
  }

  /// Ascending. A NaN fails the comparison, and an infinity gives a NaN or is too far.
  std::vector<Size> within(const Place<D>& from, double r, Size except = -1) const {
    std::vector<Size> found;
    for (Size j = 0; j < size(); ++j) {
      if (j != except && square(separation(from, j)) <= r * r) found.push_back(j);
    }
    return found;
  }

  Lists neighbors() const {
    return tabulate(size(), [&](Size i) { return within(points[i], radius, i); });
  }
};

template <int D>
Place<D> everywhere(double x) {
  Place<D> point;
  for (int axis = 0; axis < D; ++axis) point[axis] = x;
  return point;
}

/// A cube, whose axis a is periodic if bit a of `periodic` is set.
template <int D>
binnacle::Box<D> cube(double lower, double upper, int periodic) {
  binnacle::Box<D> box{everywhere<D>(lower), everywhere<D>(upper)};
  for (int axis = 0; axis < D; ++axis) box.periodic[axis] = (periodic >> axis & 1) != 0;
  return box;
}

inline Lists each_sorted(Lists lists) {
  for (auto& row : lists) std::sort(row.begin(), row.end());
  return lists;
}

/// Keeps a pair only in the row of its lower number.
inline Lists upper_half(Lists lists) {
  Size i = 0;
  for (auto& row : lists) {
    row.erase(std::remove_if(row.begin(), row.end(), [&](Size j) { return j < i; }), row.end());
    ++i;
  }
  return lists;
}

/// The number of the first row that differs, or -1.
inline Size first_unequal(const Lists& a, const Lists& b) {
  const auto [in_a, in_b] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
  return in_a == a.end() && in_b == b.end() ? -1 : in_a - a.begin();
}

}  // namespace test
