// Tests for NaN and infinity that hold under -ffast-math too. binnacle is compiled with its users'
// flags, and that one lets a compiler assume that no float is either. So these look at the bits.
#pragma once

#include <cstdint>
#include <type_traits>

#include "binnacle/core/numbers.hpp"

namespace binnacle::detail {

template <class T>
inline constexpr bool is_real = std::is_same_v<T, float> || std::is_same_v<T, double>;

template <class Real>
using FloatBits = std::make_signed_t<UnsignedOfSize<sizeof(Real)>>;

template <class Real>
inline constexpr auto infinity_bits = static_cast<FloatBits<Real>>(sizeof(Real) == 4
                                                                       ? 0x7f800000
                                                                       : 0x7ff0000000000000);

template <class Real>
BINNACLE_INLINE FloatBits<Real> float_bits(const Real& x) {
  return opaque(bit_cast<FloatBits<Real>>(x));
}

/// The bits without the sign. They ascend with the magnitude, and those of a NaN are the highest.
template <class Real>
BINNACLE_INLINE FloatBits<Real> magnitude_bits(const Real& x) {
  return float_bits(x) & largest<FloatBits<Real>>;
}

template <class Real>
BINNACLE_INLINE bool is_finite(const Real& x) {
  return magnitude_bits(x) < infinity_bits<Real>;
}

template <class Real>
BINNACLE_INLINE bool is_nan(const Real& x) {
  return magnitude_bits(x) > infinity_bits<Real>;
}

/// Takes the bits of a double, and returns that double's value as a `Real`.
template <class Real>
BINNACLE_INLINE Real from_double_bits(std::int64_t bits) {
  return static_cast<Real>(bit_cast<double>(opaque(bits)));
}

template <class Real>
BINNACLE_INLINE Real infinity(bool negative = false) {
  return from_double_bits<Real>(infinity_bits<double> | (negative ? lowest<std::int64_t> : 0));
}

template <class Real>
BINNACLE_INLINE Real quiet_nan() {
  return from_double_bits<Real>(infinity_bits<double> | std::int64_t{1} << 51);
}

}  // namespace binnacle::detail
