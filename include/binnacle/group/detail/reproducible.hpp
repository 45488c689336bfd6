// Float sums that do not depend on order, made of two exact reductions.
//
// The first finds the exponent e of each group's largest magnitude. The second rounds every value
// to a multiple of 2^(e - 59), an error of at most 2^-60 of that magnitude, and adds the multiples
// as integers, in two limbs. The total is rounded once.
#pragma once

#include <cmath>

#include "binnacle/group/detail/components.hpp"

namespace binnacle::detail {

/// The limbs have room for this many values a group.
inline constexpr Count most_reproducible_values = Count{1} << 33;

struct FixedPoint {
  static constexpr int limb_bits = 30;
  static constexpr unsigned not_finite = 2047;

  /// A double's exponent field. A subnormal counts as 2^52 times itself, 52 lower; the 64 that is
  /// added keeps that positive.
  BINNACLE_INLINE static unsigned scale_of(double x) {
    const auto bits = bit_cast<std::uint64_t>(x) & largest<std::int64_t>;
    const auto field = static_cast<unsigned>(bits >> 52);
    return field != 0 ? field + 64 : bit_width(bits) + 12;
  }
  BINNACLE_INLINE static bool is_finite(unsigned scale) { return scale < not_finite + 64; }

  /// The power of two of one step.
  BINNACLE_INLINE static int step_of(unsigned scale) {
    return static_cast<int>(scale) - 64 - 1023 - 59;
  }

  BINNACLE_INLINE static double power_of_two(int exponent) {
    return bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
  }

  /// In a group that is not finite, the limbs count the values that pull up and down; NaN does
  /// both.
  BINNACLE_INLINE static void split(double x, unsigned scale, std::int64_t& high,
                                    std::int64_t& low) {
    if (!is_finite(scale)) {
      high = !(x <= largest<double>);
      low = !(x >= lowest<double>);
      return;
    }
    // In two factors, since one could overflow.
    const int up = -step_of(scale);
    const std::int64_t steps = ::llrint(x * power_of_two(up / 2) * power_of_two(up - up / 2));
    high = steps >> limb_bits;
    low = steps & low_bits<std::int64_t>(limb_bits);
  }

  /// The value of the limbs, whose steps are 2^`coarser` times those of the scale.
  template <class Real>
  BINNACLE_INLINE static Real total(unsigned scale, std::int64_t high, std::int64_t low,
                                    int coarser = 0) {
    if (!is_finite(scale)) {
      const auto nan = bit_cast<double>(std::uint64_t{0x7ff8} << 48);
      return static_cast<Real>(low == 0 ? infinity<double> : high == 0 ? -infinity<double> : nan);
    }
    const std::int64_t limb_mask = low_bits<std::int64_t>(limb_bits);
    high += low >> limb_bits;
    low &= limb_mask;
    const bool negative = high < 0;
    if (negative) {
      high = -high - (low != 0);
      low = -low & limb_mask;
    }
    // Keep as many bits as the result has, and round to nearest, ties to even.
    const int width = high != 0 ? bit_width(high) + limb_bits : bit_width(low);
    constexpr int digits = std::is_same_v<Real, float> ? 24 : 53;
    constexpr int least_step = std::is_same_v<Real, float> ? -149 : -1074;
    const int step = step_of(scale) + coarser;
    const int dropped = min(width + 1, max(0, max(width - digits, least_step - step)));
    const auto shifted = [&](int bits) {
      return bits >= limb_bits ? (bits - limb_bits < 63 ? high >> (bits - limb_bits) : 0)
                               : high << (limb_bits - bits) | low >> bits;
    };
    std::int64_t kept = shifted(dropped);
    if (dropped > 0 && (shifted(dropped - 1) & 1) != 0) {
      const bool more = (low & low_bits<std::uint64_t>(dropped - 1)) != 0 ||
                        (high & low_bits<std::uint64_t>(max(0, dropped - 1 - limb_bits))) != 0;
      kept += more || (kept & 1) != 0;
    }
    return static_cast<Real>(::ldexp(static_cast<double>(negative ? -kept : kept), step + dropped));
  }
};

template <class Values>
struct Scales {
  using Scalar = unsigned;
  static constexpr int width = Values::width;
  Values values;

  BINNACLE_INLINE int blocks() const { return values.blocks(); }
  BINNACLE_INLINE Block<Scalar, width> load(Count i, Count group, int block) const {
    const auto given = values.load(i, group, block);
    Block<Scalar, width> scales;
    BINNACLE_UNROLL
    for (int c = 0; c < width; ++c) scales.parts[c] = FixedPoint::scale_of(given.parts[c]);
    return scales;
  }
};

template <class Values>
struct Limbs {
  using Scalar = std::int64_t;
  static constexpr int width = 2 * Values::width;
  Values values;
  const unsigned* scales;

  BINNACLE_INLINE int blocks() const { return values.blocks(); }
  BINNACLE_INLINE Block<Scalar, width> load(Count i, Count group, int block) const {
    const auto given = values.load(i, group, block);
    const unsigned* const own =
        known_global(scales) + (max<Count>(group, 0) * blocks() + block) * Values::width;
    Block<Scalar, width> limbs;
    BINNACLE_UNROLL
    for (int c = 0; c < Values::width; ++c) {
      FixedPoint::split(given.parts[c], own[c], limbs.parts[2 * c], limbs.parts[2 * c + 1]);
    }
    return limbs;
  }
};

template <class Values>
BINNACLE_INLINE void read_ahead(const Scales<Values>& scales, Count i) {
  read_ahead(scales.values, i);
}

template <class Values>
BINNACLE_INLINE void read_ahead(const Limbs<Values>& limbs, Count i) {
  read_ahead(limbs.values, i);
}

template <class Real>
struct RoundTotals {
  Table<unsigned> scales;
  Table<std::int64_t> limbs;
  Table<Real> results;
  bool accumulate;

  BINNACLE_INLINE void operator()(Count group) const {
    for (int c = 0; c < results.components; ++c) {
      const Real total =
          FixedPoint::total<Real>(scales(group, c), limbs(group, 2 * c), limbs(group, 2 * c + 1));
      results(group, c) = accumulate ? results(group, c) + total : total;
    }
  }
};

template <class T, class Op>
inline constexpr bool is_float_sum = std::is_same_v<Op, Sum> &&
                                     (std::is_same_v<T, float> || std::is_same_v<T, double>);

/// Whether a call takes the reproducible path. Other built-in reductions are exact as they are.
template <class T, class Op, class Exec>
bool wants_fixed_point(const Call<Exec>& call, bool reproducible, Count n) {
  if (!reproducible || !is_float_sum<T, Op>) return false;
  call.require(n <= most_reproducible_values, "a reproducible sum takes at most ",
               most_reproducible_values, " values, not ", n);
  return true;
}

class ReproducibleSum {
 public:
  /// The bytes of a component of the widest values that a reducer is given.
  static constexpr std::size_t bytes = 2 * sizeof(std::int64_t);

  ReproducibleSum() = default;
  ReproducibleSum(Arena& arena, Count groups, int components)
      : scales_(
            Table<unsigned>::packed(arena.take<unsigned>(groups * components), groups, components)),
        limbs_(Table<std::int64_t>::packed(arena.take<std::int64_t>(2 * groups * components),
                                           groups, 2 * components)) {}

  template <class Exec, class Reducer, class Values, class Real>
  void run(const Call<Exec>& call, const Reducer& reducer, const Values& values,
           const Table<Real>& results, bool accumulate) const {
    reduce_with(call, reducer, Scales<Values>{values}, scales_, Max{}, false);
    reduce_with(call, reducer, Limbs<Values>{values, scales_.data}, limbs_, Sum{}, false);
    call.for_each("round", results.rows, RoundTotals<Real>{scales_, limbs_, results, accumulate});
  }

 private:
  Table<unsigned> scales_{};
  Table<std::int64_t> limbs_{};
};

/// Runs a reducer, through `exact` if that is not null.
template <class Exec, class Reducer, class Values, class T, class Op>
void reduce_with(const Call<Exec>& call, const Reducer& reducer,
                 [[maybe_unused]] const ReproducibleSum* exact, const Values& values,
                 const Table<T>& results, const Op& op, bool accumulate) {
  if constexpr (is_float_sum<T, Op>) {
    if (exact != nullptr) return exact->run(call, reducer, values, results, accumulate);
  }
  reduce_with(call, reducer, values, results, op, accumulate);
}

}  // namespace binnacle::detail
