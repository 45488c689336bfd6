// The B-splines of the four schemes. A spline of `Width` samples is given by the particle's place
// `f`, from 0 to 1, within the range of places that have the same first sample.
//
// Every product that may round is a rounded_product, so the shares have the same bits everywhere.
#pragma once

#include "binnacle/core/numbers.hpp"
#include "binnacle/mesh/options.hpp"

namespace binnacle::detail {

inline constexpr int widest_spline = 4;
inline int width_of(Scheme scheme) { return static_cast<int>(scheme) + 1; }

/// Calls `body.with_width<Width>(arguments...)` for a width that is known only at run time.
template <class Body, class... Arguments>
BINNACLE_INLINE void with_width(int width, const Body& body, Arguments&&... arguments) {
  if (width == 1) return body.template with_width<1>(arguments...);
  if (width == 2) return body.template with_width<2>(arguments...);
  if (width == 3) return body.template with_width<3>(arguments...);
  body.template with_width<4>(arguments...);
}

template <int Width>
BINNACLE_HOT void spline_shares([[maybe_unused]] double f, double (&shares)[Width]) {
  [[maybe_unused]] const double g = 1 - f;
  if constexpr (Width == 1) {
    shares[0] = 1;
  } else if constexpr (Width == 2) {
    shares[0] = g;
    shares[1] = f;
  } else if constexpr (Width == 3) {
    shares[0] = rounded_product(g, g) / 2;
    shares[1] = rounded_product(f, g) + 0.5;
    shares[2] = rounded_product(f, f) / 2;
  } else {
    const double f_squared = rounded_product(f, f);
    const double g_squared = rounded_product(g, g);
    shares[0] = rounded_product(g_squared, rounded_product(g, 1.0 / 6));
    shares[1] = 2.0 / 3 - rounded_product(f_squared, 1 - f / 2);
    shares[2] = 2.0 / 3 - rounded_product(g_squared, 1 - g / 2);
    shares[3] = rounded_product(f_squared, rounded_product(f, 1.0 / 6));
  }
}

/// The derivatives of the shares by `f`.
template <int Width>
BINNACLE_HOT void spline_slopes([[maybe_unused]] double f, double (&slopes)[Width]) {
  [[maybe_unused]] const double g = 1 - f;
  if constexpr (Width == 1) {
    slopes[0] = 0;
  } else if constexpr (Width == 2) {
    slopes[0] = -1;
    slopes[1] = 1;
  } else if constexpr (Width == 3) {
    slopes[0] = -g;
    slopes[1] = g - f;
    slopes[2] = f;
  } else {
    slopes[0] = -rounded_product(g, g) / 2;
    slopes[1] = rounded_product(f, rounded_product(f, 1.5) - 2);
    slopes[2] = -rounded_product(g, rounded_product(g, 1.5) - 2);
    slopes[3] = rounded_product(f, f) / 2;
  }
}

template <int Width>
BINNACLE_INLINE double spline_share(double f, int step) {
  double shares[Width];
  spline_shares(f, shares);
  return pick(shares, step);
}

}  // namespace binnacle::detail
