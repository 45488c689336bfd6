// What a deposit adds into: the field itself, or integers that no order of additions can change.
//
// Either kind of totals has
//   Cell, cells, size      an array in memory, and the number of its elements
//   Total                  a partial sum in registers or scratch, which starts as Total{}
//   from(at)               the same totals, with the offsets counted from another element
//   in_units(component, x) a weight, scaled for term()
//   term(a, b)             a share of such a weight as a Total, if the weight is_plain()
//   special(x)             what takes the place of every term of any other weight
//   add<Shared>(at, sum)   adds to an element, by atomics if it is shared
#pragma once

#include "binnacle/group/detail/reproducible.hpp"

namespace binnacle::detail {

template <class T>
struct RealTotals {
  using Cell = T;
  using Total = double;
  T* cells;
  Count size;

  BINNACLE_INLINE RealTotals from(Count at) const { return {cells + at, size - at}; }
  BINNACLE_INLINE void read_ahead(Count at) const { prefetch(cells + at); }
  BINNACLE_INLINE static double in_units(int /*component*/, double x) { return x; }
  BINNACLE_INLINE static constexpr bool is_plain(double /*x*/) { return true; }
  BINNACLE_INLINE static double term(double a, double b) { return a * b; }
  BINNACLE_INLINE static double special(double x) { return x; }

  template <bool Shared>
  BINNACLE_INLINE void add(Count at, double sum) const {
    if constexpr (Shared) {
      Kokkos::atomic_add(known_global(cells) + at, static_cast<T>(sum));
    } else {
      cells[at] += static_cast<T>(sum);
    }
  }
};

/// A number of steps as the two limbs of FixedPoint. The top two bits of the low limb tell whether
/// a term was +inf or -inf, and a NaN sets both.
struct FixedSum {
  static constexpr std::uint64_t rises = std::uint64_t{1} << 62;
  static constexpr std::uint64_t falls = std::uint64_t{1} << 63;
  static constexpr std::uint64_t marks = rises | falls;
  std::int64_t high;
  std::uint64_t low;

  BINNACLE_INLINE void operator+=(const FixedSum& more) {
    Sum{}.join(high, more.high);
    low = (low + (more.low & ~marks)) | (more.low & marks);
  }

  /// Empties the low limb into the high one, as far as it can.
  BINNACLE_INLINE void carry() {
    Sum{}.join(high, static_cast<std::int64_t>((low & ~marks) >> FixedPoint::limb_bits));
    low &= marks | low_bits<std::uint64_t>(FixedPoint::limb_bits);
  }

  template <class Real>
  BINNACLE_INLINE Real value(unsigned scale) const {
    if ((low & marks) == marks) return quiet_nan<Real>();
    if ((low & marks) != 0) return infinity<Real>((low & falls) != 0);
    return FixedPoint::total<Real>(scale, high, static_cast<std::int64_t>(low));
  }
};

BINNACLE_INLINE bool is_zero(double sum) { return magnitude_bits(sum) == 0; }
BINNACLE_INLINE bool is_zero(const FixedSum& sum) { return sum.high == 0 && sum.low == 0; }

template <bool InScratch>
BINNACLE_INLINE void add_atomically(double& total, double more) {
  atomic_join<InScratch>(Sum{}, total, more);
}

template <bool InScratch>
BINNACLE_INLINE void add_atomically(FixedSum& total, const FixedSum& more) {
  atomic_join<InScratch>(Sum{}, total.high, more.high);
  atomic_join<InScratch>(Sum{}, total.low, more.low & ~FixedSum::marks);
  if ((more.low & FixedSum::marks) != 0)
    Kokkos::atomic_fetch_or(&total.low, more.low & FixedSum::marks);
}

/// Every term is rounded to a multiple of one step per component, which that component's scale
/// gives. The cells stand for the elements from `first` on, and terms for other elements are
/// dropped. That lets a field be deposited in slices.
struct ExactTotals {
  using Cell = FixedSum;
  using Total = FixedSum;
  FixedSum* cells;
  Count size;
  Count first;
  /// The FixedPoint scale of each component.
  const unsigned* scales;

  BINNACLE_INLINE ExactTotals from(Count at) const { return {cells, size, first - at, scales}; }
  BINNACLE_INLINE bool holds(Count at) const { return first <= at && at < first + size; }
  BINNACLE_INLINE void read_ahead(Count at) const {
    if (holds(at)) prefetch(cells + (at - first));
  }

  BINNACLE_INLINE double in_units(int component, double x) const {
    return is_finite(x) ? FixedPoint::in_steps(x, known_global(scales)[component]) : x;
  }
  BINNACLE_INLINE static bool is_plain(double x) { return is_finite(x); }

  BINNACLE_HOT static FixedSum term(double a, double b) {
    const std::int64_t steps = nearest_integer(a * b);
    return {steps >> FixedPoint::limb_bits, steps & low_bits<std::uint64_t>(FixedPoint::limb_bits)};
  }

  BINNACLE_INLINE static FixedSum special(double x) {
    return {0, is_nan(x) ? FixedSum::marks : float_bits(x) < 0 ? FixedSum::falls : FixedSum::rises};
  }

  template <bool Shared>
  BINNACLE_HOT void add(Count at, const FixedSum& sum) const {
    if (!holds(at)) return;
    if constexpr (Shared) {
      add_atomically<false>(known_global(cells)[at - first], sum);
    } else {
      cells[at - first] += sum;
    }
  }
};

/// The largest finite terms of a few components from `first` on, as FixedPoint scales.
struct LargestTerms {
  static constexpr int count = 4;
  int first;
  unsigned scales[count];

  BINNACLE_INLINE static unsigned scale_of(double x) {
    return is_finite(x) ? FixedPoint::scale_of(x) : 0;
  }

  BINNACLE_INLINE void see(int component, double x) {
    BINNACLE_UNROLL
    for (int k = 0; k < count; ++k)
      scales[k] = component == first + k ? max(scales[k], scale_of(x)) : scales[k];
  }
};

}  // namespace binnacle::detail
