// Float sums that do not depend on order, made of two exact reductions.
//
// The first finds the exponent e of each group's largest magnitude, which is kept as the group's
// scale. The second rounds every value to a multiple of 2^(e - 59), the group's step. That is an
// error of at most 2^-60 of the largest magnitude. The numbers of steps are added as integers, in
// two 64-bit words called limbs. One limb adds up their low 30 bits, and the other the rest. The
// total is rounded once. A complex number counts as two components.
#pragma once

#include <cmath>
#include <complex>

#include "binnacle/group/detail/components.hpp"

namespace binnacle::detail {

/// The limbs have room for this many values per group.
inline constexpr Count most_reproducible_values = Count{1} << 33;

/// A `T` is `count` numbers of type `Real`, one after the other.
template <class T>
struct RealParts {
  using Real = T;
  static constexpr int count = 1;
};
template <class T>
struct RealParts<Kokkos::complex<T>> {
  using Real = T;
  static constexpr int count = 2;
};
template <class T>
struct RealParts<std::complex<T>> : RealParts<Kokkos::complex<T>> {};

template <class T, int Width>
BINNACLE_INLINE auto real_parts(const Block<T, Width>& block) {
  if constexpr (RealParts<T>::count == 1) {
    return block;
  } else {
    return detail::bit_cast<Block<typename RealParts<T>::Real, Width * RealParts<T>::count>>(block);
  }
}

/// Real number `part` of a row, where a complex component counts as two.
template <class T>
BINNACLE_INLINE auto& real_part(const Table<T>& table, Count row, int part) {
  constexpr int count = RealParts<T>::count;
  return reinterpret_cast<typename RealParts<T>::Real*>(&table(row, part / count))[part % count];
}

struct FixedPoint {
  static constexpr int limb_bits = 30;
  static constexpr unsigned largest_finite_scale = 2046 + 64;

  /// The scale of `x`: its exponent field plus 64. A subnormal gets the field that it would have if
  /// that could fall below 1. The 64 keeps the scale positive then.
  BINNACLE_INLINE static unsigned scale_of(double x) {
    const auto bits = static_cast<std::uint64_t>(magnitude_bits(x));
    const auto field = static_cast<unsigned>(bits >> 52);
    return field != 0 ? field + 64 : bit_width(bits) + 12;
  }
  BINNACLE_INLINE static bool is_finite(unsigned scale) { return scale <= largest_finite_scale; }

  /// The exponent of one step, which is a power of two.
  BINNACLE_INLINE static int step_of(unsigned scale) {
    return static_cast<int>(scale) - 64 - 1023 - 59;
  }

  BINNACLE_INLINE static double power_of_two(int exponent) {
    return bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
  }

  /// A finite `x` as a number of steps, not yet rounded.
  BINNACLE_INLINE static double in_steps(double x, unsigned scale) {
    // The factor can exceed the largest double. The excess is then added to the product's exponent
    // field. A second factor would not do, because -ffast-math may multiply the two factors first.
    const int up = -step_of(scale);
    const int factor = min(up, 1023);
    const auto scaled = bit_cast<std::uint64_t>(x * power_of_two(factor)) +
                        (static_cast<std::uint64_t>(up - factor) << 52);
    return bit_cast<double>(scaled);
  }

  /// Rounds `x` to steps, and splits those into the two limbs. In a group with an infinity or a
  /// NaN, `high` counts the values that are +inf instead, and `low` those that are -inf. A NaN
  /// counts as both.
  BINNACLE_INLINE static void split(double x, unsigned scale, std::int64_t& high,
                                    std::int64_t& low) {
    std::int64_t steps = 0;
    if (BINNACLE_LIKELY(is_finite(scale) && -step_of(scale) <= 1023)) {
      steps = nearest_integer(x * power_of_two(-step_of(scale)));
    } else if (is_finite(scale)) {
      steps = nearest_integer(in_steps(x, scale));
    } else if (!detail::is_finite(x)) {
      const std::int64_t up = is_nan(x) || float_bits(x) >= 0 ? 1 : 0;
      steps = up << limb_bits | (is_nan(x) || float_bits(x) < 0 ? 1 : 0);
    }
    high = steps >> limb_bits;
    low = steps & low_bits<std::int64_t>(limb_bits);
  }

  /// The value of the limbs, whose steps are 2^`coarser` times those of the scale.
  template <class Real>
  BINNACLE_INLINE static Real total(unsigned scale, std::int64_t high, std::int64_t low,
                                    int coarser = 0) {
    if (!is_finite(scale))
      return low != 0 && high != 0 ? quiet_nan<Real>() : infinity<Real>(low != 0);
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
  static constexpr int width = Values::width * RealParts<typename Values::Scalar>::count;
  Values values;

  BINNACLE_INLINE int blocks() const { return values.blocks(); }
  BINNACLE_INLINE Block<Scalar, width> load(Count i, Count group, int block) const {
    return converted(*this, values.load(i, group, block), look_up(*this, group, block));
  }
};

template <class Values>
BINNACLE_INLINE const Values& source_of(const Scales<Values>& scales) {
  return scales.values;
}

template <class Values>
BINNACLE_INLINE BlockOf<Scales<Values>> converted(const Scales<Values>& /*scales*/,
                                                  const BlockOf<Values>& values,
                                                  NoScratch /*nothing*/) {
  const auto given = real_parts(values);
  BlockOf<Scales<Values>> scales;
  BINNACLE_UNROLL
  for (int c = 0; c < Scales<Values>::width; ++c)
    scales.parts[c] = FixedPoint::scale_of(given.parts[c]);
  return scales;
}

template <class Values>
inline constexpr bool are_rows<Scales<Values>> = are_rows<Values>;

/// The scales of all real parts of every group.
struct StoredScales {
  const unsigned* scales;
  int parts;
  BINNACLE_INLINE unsigned operator()(Count group, int part) const {
    return known_global(scales)[group * parts + part];
  }
};

/// The scales of some real parts of every group, in a team's scratch.
struct StagedScales {
  const std::uint16_t* scales;
  int first;
  int parts;
  BINNACLE_INLINE unsigned operator()(Count group, int part) const {
    return scales[static_cast<int>(group) * parts + min(max(part - first, 0), parts - 1)];
  }
};

template <class Values, class ScaleTable = StoredScales>
struct Limbs {
  using Scalar = std::int64_t;
  static constexpr int parts = Scales<Values>::width;
  static constexpr int width = 2 * parts;
  Values values;
  ScaleTable scales;

  BINNACLE_INLINE int blocks() const { return values.blocks(); }
  BINNACLE_INLINE Block<Scalar, width> load(Count i, Count group, int block) const {
    return converted(*this, values.load(i, group, block), look_up(*this, group, block));
  }
};

template <class Values, class ScaleTable>
BINNACLE_INLINE const Values& source_of(const Limbs<Values, ScaleTable>& limbs) {
  return limbs.values;
}

template <class Values, class ScaleTable, class Group>
BINNACLE_INLINE BlockOf<Scales<Values>> look_up(const Limbs<Values, ScaleTable>& limbs, Group group,
                                                int block) {
  constexpr int parts = Limbs<Values>::parts;
  BlockOf<Scales<Values>> scales;
  BINNACLE_UNROLL
  for (int c = 0; c < parts; ++c)
    scales.parts[c] = limbs.scales(max<Group>(group, 0), block * parts + c);
  return scales;
}

template <class Values, class ScaleTable>
BINNACLE_INLINE BlockOf<Limbs<Values>> converted(const Limbs<Values, ScaleTable>& /*limbs*/,
                                                 const BlockOf<Values>& values,
                                                 const BlockOf<Scales<Values>>& scales) {
  const auto given = real_parts(values);
  BlockOf<Limbs<Values>> limbs;
  BINNACLE_UNROLL
  for (int c = 0; c < Limbs<Values>::parts; ++c)
    FixedPoint::split(given.parts[c], scales.parts[c], limbs.parts[2 * c], limbs.parts[2 * c + 1]);
  return limbs;
}

/// Scattered reads of the scales cost far less in scratch than in the cache.
template <class Values, int Bytes>
struct TeamValues<Limbs<Values>, Bytes, true> {
  static constexpr int capacity = Bytes / 16 * 15 / sizeof(std::int64_t);
  static constexpr int unit = 2;
  struct Scratch {
    std::uint16_t scales[capacity / 2];
  };

  template <class Shape>
  BINNACLE_INLINE static Limbs<Values, StagedScales> stage(const Limbs<Values>& limbs,
                                                           Scratch& scratch, int thread, int groups,
                                                           int first, int end) {
    const int parts = (end - first) / 2;
    for (int i = thread; i < groups * parts; i += Shape::threads)
      scratch.scales[i] =
          static_cast<std::uint16_t>(limbs.scales(i / parts, first / 2 + i % parts));
    return {limbs.values, {scratch.scales, first / 2, parts}};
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

template <class T>
struct RoundTotals {
  using Real = typename RealParts<T>::Real;
  Table<unsigned> scales;
  Table<std::int64_t> limbs;
  Table<T> results;
  bool accumulate;

  /// Takes one real part of one group.
  BINNACLE_INLINE void operator()(Count i) const {
    const Real total =
        FixedPoint::total<Real>(scales.data[i], limbs.data[2 * i], limbs.data[2 * i + 1]);
    Real& result =
        real_part(results, i / scales.components, static_cast<int>(i % scales.components));
    result = accumulate ? result + total : total;
  }
};

template <class T, class Op>
inline constexpr bool is_float_sum = std::is_same_v<Op, Sum> &&
                                     (is_real<typename RealParts<T>::Real>);

/// A type whose equal values have equal bytes holds no float. The exception is a half float, which
/// GPUs define as a class around a 16-bit integer.
template <class T>
inline constexpr bool holds_only_integers =
    std::has_unique_object_representations_v<T> && !(std::is_class_v<T> && sizeof(T) == 2);

/// Whether no order of joins can change the result. Min and Max never round, and neither does an
/// associative operator on integers.
template <class T, class Op>
inline constexpr bool is_exact =
    std::is_same_v<Op, Min> || std::is_same_v<Op, Max> || holds_only_integers<T>;

/// Whether a call takes the fixed-point path. Throws if `reproducible` cannot be kept.
template <class T, class Op, class Exec>
bool wants_fixed_point(const Call<Exec>& call, bool reproducible, Count n) {
  if (!reproducible || is_exact<T, Op>) return false;
  call.require(is_float_sum<T, Op>,
               "`reproducible` cannot be kept with this operator and type; it takes Sum of float, "
               "double and their complex numbers, Min, Max, or a type of integers with no padding");
  call.require(n <= most_reproducible_values, "a reproducible sum takes at most ",
               most_reproducible_values, " values, not ", n);
  return true;
}

/// The temporaries of a reproducible sum into results of type `T`.
template <class T>
class ReproducibleSum {
  static constexpr int parts = RealParts<T>::count;

 public:
  /// The bytes per component of the widest values that a reducer is given, in this sum or without.
  static constexpr std::size_t bytes = max(sizeof(T), 2 * sizeof(std::int64_t) * parts);

  ReproducibleSum() = default;
  ReproducibleSum(Arena& arena, Count groups, int components)
      : scales_(take<unsigned>(arena, groups, parts * components)),
        limbs_(take<std::int64_t>(arena, groups, 2 * parts * components)) {}

  template <class Exec, class Reducer, class Values>
  void run(const Call<Exec>& call, const Reducer& reducer, const Values& values,
           const Table<T>& results, bool accumulate) const {
    reduce_with(call, reducer, Scales<Values>{values}, scales_, Max{}, false);
    reduce_with(call, reducer, Limbs<Values>{values, {scales_.data, scales_.components}}, limbs_,
                Sum{}, false);
    call.for_each("round", scales_.rows * scales_.components,
                  RoundTotals<T>{scales_, limbs_, results, accumulate});
  }

 private:
  template <class Word>
  static Table<Word> take(Arena& arena, Count rows, int columns) {
    return Table<Word>::packed(arena.take<Word>(rows * columns), rows, columns);
  }

  Table<unsigned> scales_{};
  Table<std::int64_t> limbs_{};
};

/// Runs a reducer, through `exact` if that is not null.
template <class Exec, class Reducer, class Values, class T, class Op>
void reduce_with(const Call<Exec>& call, const Reducer& reducer,
                 [[maybe_unused]] const ReproducibleSum<T>* exact, const Values& values,
                 const Table<T>& results, const Op& op, bool accumulate) {
  if constexpr (is_float_sum<T, Op>) {
    if (exact != nullptr) return exact->run(call, reducer, values, results, accumulate);
  }
  reduce_with(call, reducer, values, results, op, accumulate);
}

}  // namespace binnacle::detail
