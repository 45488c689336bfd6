// The integers of a reproducible sum over ranks. The two limbs of group/detail/reproducible.hpp
// have room for the sum of 2^33 values, which one rank may use up. So each rank's sum is spread
// over three limbs before the ranks' sums are added.
#pragma once

#include "binnacle/group/detail/reproducible.hpp"

namespace binnacle::detail {

struct WideLimbs {
  static constexpr int count = 3;
  static constexpr int bits = FixedPoint::limb_bits;
  std::int64_t top;
  std::int64_t middle;
  std::int64_t low;

  BINNACLE_INLINE static WideLimbs of(unsigned scale, std::int64_t high, std::int64_t low) {
    if (!FixedPoint::is_finite(scale)) return {0, high != 0, low != 0};
    return WideLimbs{0, high, low}.carried();
  }

  /// The same value, with the lower two limbs in [0, 2^bits).
  BINNACLE_INLINE WideLimbs carried() const {
    const std::int64_t mask = low_bits<std::int64_t>(bits);
    const std::int64_t high = middle + (low >> bits);
    return {top + (high >> bits), high & mask, low & mask};
  }

  template <class Real>
  BINNACLE_INLINE Real total(unsigned scale) const {
    if (!FixedPoint::is_finite(scale)) return FixedPoint::total<Real>(scale, middle, low);
    const WideLimbs sum = carried();
    constexpr std::int64_t limb = std::int64_t{1} << bits;
    if (-limb < sum.top && sum.top < limb)
      return FixedPoint::total<Real>(scale, sum.top * limb + sum.middle, sum.low);
    // The upper two limbs have 60 bits or more. So the rounding only needs to know whether the low
    // limb is 0.
    return FixedPoint::total<Real>(scale, sum.top, sum.middle | (sum.low != 0), bits);
  }
};

struct WidenLimbs {
  const unsigned* scales;
  const std::int64_t* limbs;
  WideLimbs* wide;
  BINNACLE_INLINE void operator()(Count i) const {
    wide[i] = WideLimbs::of(scales[i], limbs[2 * i], limbs[2 * i + 1]);
  }
};

template <class T>
struct RoundWideTotals {
  const unsigned* scales;
  const WideLimbs* wide;
  Table<T> results;
  BINNACLE_INLINE void operator()(Count i) const {
    const int parts = results.components * RealParts<T>::count;
    real_part(results, i / parts, static_cast<int>(i % parts)) =
        wide[i].total<typename RealParts<T>::Real>(scales[i]);
  }
};

}  // namespace binnacle::detail
