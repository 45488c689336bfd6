// The built-in operators, and how any operator is joined atomically.
#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>

#include "binnacle/core/detail/floats.hpp"

namespace binnacle {
namespace detail {

/// a < b, with -0 below +0. False if either is NaN.
template <class T>
BINNACLE_INLINE bool below(const T& a, const T& b) {
  if constexpr (is_real<T>) {
    // Most values fail this quick test. The others are compared by bits, which -ffast-math keeps.
    if (b < a) return false;
    const auto place = [](const T& x) {
      return float_bits(x) < 0 ? -1 - magnitude_bits(x) : magnitude_bits(x);
    };
    return place(a) < place(b) && !is_nan(a) && !is_nan(b);
  } else {
    return a < b;
  }
}

}  // namespace detail

/// The operator that adds values. Integers wrap around on overflow, and that includes signed ones.
///
/// An operator of your own needs const members `init` and `join` like these. Its `join` must be
/// associative and commutative.
struct Sum {
  /// Sets `total` to the identity, which is `T{}`.
  template <class T>
  BINNACLE_INLINE void init(T& total) const {
    total = T{};
  }
  /// Adds `x` to `total`.
  template <class T>
  BINNACLE_INLINE void join(T& total, const T& x) const {
    if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
      using Unsigned = std::make_unsigned_t<T>;
      total = static_cast<T>(static_cast<Unsigned>(total) + static_cast<Unsigned>(x));
    } else {
      total += x;
    }
  }
};

/// The operator that keeps the least of some numbers. It skips NaN, and puts -0 below +0.
struct Min {
  /// Sets `least` to the identity, which is +inf or the largest integer of its type.
  template <class T>
  BINNACLE_INLINE void init(T& least) const {
    static_assert(std::is_arithmetic_v<T>, "binnacle::Min: needs an arithmetic type");
    if constexpr (std::is_floating_point_v<T>) {
      least = detail::infinity<T>();
    } else {
      least = detail::largest<T>;
    }
  }
  /// Replaces `least` with `x` if `x` is less.
  template <class T>
  BINNACLE_INLINE void join(T& least, const T& x) const {
    if (detail::below(x, least)) least = x;
  }
};

/// The operator that keeps the greatest of some numbers. It skips NaN, and puts +0 above -0.
struct Max {
  /// Sets `greatest` to the identity, which is -inf or the lowest integer of its type.
  template <class T>
  BINNACLE_INLINE void init(T& greatest) const {
    static_assert(std::is_arithmetic_v<T>, "binnacle::Max: needs an arithmetic type");
    if constexpr (std::is_floating_point_v<T>) {
      greatest = detail::infinity<T>(true);
    } else {
      greatest = detail::lowest<T>;
    }
  }
  /// Replaces `greatest` with `x` if `x` is greater.
  template <class T>
  BINNACLE_INLINE void join(T& greatest, const T& x) const {
    if (detail::below(greatest, x)) greatest = x;
  }
};

namespace detail {

template <class Op, class T, class = void>
inline constexpr bool is_operator_on = false;
template <class Op, class T>
inline constexpr bool
    is_operator_on<Op, T,
                   std::void_t<decltype(std::declval<const Op&>().init(std::declval<T&>())),
                               decltype(std::declval<const Op&>().join(
                                   std::declval<T&>(), std::declval<const T&>()))>> = true;

template <class T, class Op>
BINNACLE_INLINE T identity(const Op& op) {
  T value;
  op.init(value);
  return value;
}

/// Only aligned words of 4 and 8 bytes have lock-free atomics.
template <class T>
inline constexpr bool has_atomics = (sizeof(T) == 4 || sizeof(T) == 8) && alignof(T) == sizeof(T);

template <bool InScratch = false, class Op, class T>
BINNACLE_INLINE void atomic_join(const Op& op, T& target, const T& x) {
  static_assert(has_atomics<T>);
  using Word = UnsignedOfSize<sizeof(T)>;
  auto* word = reinterpret_cast<Word*>(&target);
  if constexpr (std::is_same_v<Op, Sum> && std::is_floating_point_v<T> && InScratch) {
    scratch_add_real(&target, x);
  } else if constexpr (std::is_same_v<Op, Sum> && std::is_floating_point_v<T>) {
    Kokkos::atomic_add(&target, x);
  } else if constexpr (std::is_same_v<Op, Sum> && std::is_integral_v<T> && InScratch) {
    scratch_add_word(word, static_cast<Word>(x));
  } else if constexpr (std::is_same_v<Op, Sum> && std::is_integral_v<T>) {
    Kokkos::atomic_add(word, static_cast<Word>(x));
  } else if constexpr (std::is_same_v<Op, Max> && std::is_integral_v<T> && sizeof(T) == 4) {
    Kokkos::atomic_fetch_max(&target, x);
  } else if constexpr (std::is_same_v<Op, Min> && std::is_integral_v<T> && sizeof(T) == 4) {
    Kokkos::atomic_fetch_min(&target, x);
  } else {
    // T may be a type of Kokkos, which has a bit_cast of its own.
    Word seen = polled_load(word);
    while (true) {
      T joined = bit_cast<T>(seen);
      op.join(joined, x);
      if (detail::bit_cast<Word>(joined) == seen) return;  // the usual end of a Min or Max
      const Word found =
          Kokkos::atomic_compare_exchange(word, seen, detail::bit_cast<Word>(joined));
      if (found == seen) return;
      seen = found;
    }
  }
}

}  // namespace detail
}  // namespace binnacle
