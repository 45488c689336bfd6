#pragma once

#include <cmath>

#include "binnacle/group/options.hpp"
#include "support/data.hpp"

namespace test {

inline constexpr binnacle::Strategy strategies[] = {
    binnacle::Strategy::automatic, binnacle::Strategy::scratch, binnacle::Strategy::atomics,
    binnacle::Strategy::partition};

/// Folds `components` values an element into their groups, one element after another.
template <class T, class Id, class Fold>
std::vector<T> folded(const std::vector<Id>& ids, const std::vector<T>& values, Size groups,
                      T start, const Fold& fold, int components = 1) {
  std::vector<T> results(groups * components, start);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto id = static_cast<Size>(ids[i]);
    for (int c = 0; c < components && id >= 0 && id < groups; ++c) {
      results[id * components + c] = fold(results[id * components + c], values[i * components + c]);
    }
  }
  return results;
}

/// The documented sum: each value rounded to 2^-59 of the leading bit of the largest, added
/// exactly, and rounded once.
template <class Real>
Real exact_sum(const std::vector<Real>& values) {
  double special = 0;
  int top = -2000;
  for (const double x : values) {
    if (!std::isfinite(x)) special += x;
    if (std::isfinite(x) && x != 0) top = std::max(top, std::ilogb(x));
  }
  if (special != 0)
    return std::isnan(special) ? std::numeric_limits<Real>::quiet_NaN()
                               : static_cast<Real>(special);
  __extension__ __int128 steps = 0;
  for (const double x : values) steps += static_cast<Size>(std::nearbyint(std::ldexp(x, 59 - top)));
  return std::ldexp(static_cast<Real>(steps), top - 59);
}

/// Ids of every kind that a strategy treats apart, each with some stray ones.
inline std::vector<std::vector<int>> id_patterns(Random& random, Size n, Size groups) {
  std::vector<int> sorted = random_below(random, n, groups + 1, -1);
  std::sort(sorted.begin(), sorted.end());
  return {random_below(random, n, groups + 2, -2), sorted, tabulate(n, [&](Size) {
            return static_cast<int>(random() % (groups + 1) >> random() % 20);
          })};
}

/// An operator of the user's on a type with no atomics: the least value, and where it was.
struct Lowest {
  struct Found {
    double value;
    Size where;
  };
  KOKKOS_FUNCTION void init(Found& found) const { found = {1e300, -1}; }
  KOKKOS_FUNCTION void join(Found& found, const Found& other) const {
    if (other.value < found.value || (other.value == found.value && other.where < found.where))
      found = other;
  }

  static std::vector<Found> random_values(Random& random, Size n) {
    return tabulate(n, [&](Size i) { return Found{static_cast<double>(random() % 99), i}; });
  }
  template <class Id>
  static std::vector<Found> reference(const std::vector<Id>& ids, const std::vector<Found>& values,
                                      Size groups) {
    return folded(ids, values, groups, Found{1e300, -1},
                  [](Found a, Found b) { return b.value < a.value ? b : a; });
  }
};

}  // namespace test
