#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "binnacle/core/errors.hpp"
#include "binnacle/core/warp.hpp"

namespace binnacle {

/// A read-only input whose element i is `f(i)`, evaluated in the kernel. Made by computed().
template <class F>
struct Computed {
  using value_type = std::decay_t<std::invoke_result_t<const F&, std::int64_t>>;

  std::int64_t n;
  F f;

  BINNACLE_INLINE std::size_t size() const { return static_cast<std::size_t>(n); }
  BINNACLE_INLINE value_type operator()(std::int64_t i) const { return f(i); }
};

/// An input of `n` elements `f(0)` to `f(n - 1)`, with no array behind it. A key or an id is
/// evaluated once per index. A value may be evaluated more often, and must be pure.
template <class Size, class F>
Computed<F> computed(Size n, F f) {
  static_assert(std::is_integral_v<Size>, "binnacle::computed: the size must be an integer");
  detail::require(static_cast<std::int64_t>(n) >= 0, "binnacle::computed", "the size is ", +n);
  return {static_cast<std::int64_t>(n), f};
}

namespace detail {

template <class T>
inline constexpr bool is_computed = false;
template <class F>
inline constexpr bool is_computed<Computed<F>> = true;

/// Whether an element may be read more than once. binnacle's own computed inputs specialize it.
template <class Input>
inline constexpr bool is_repeatable = !is_computed<Input>;

/// Whether a computed input's function can also be evaluated in two steps, as `finish(fetch(i))`.
/// Only binnacle's own inputs say so, since a user's function may have members of those names that
/// mean something else.
template <class Input>
inline constexpr bool offers_two_steps = false;

}  // namespace detail
}  // namespace binnacle
