// Ids and flags may be integers, bool or enums. Kernels see them all as integers.
#pragma once

#include "binnacle/core/span.hpp"

namespace binnacle::detail {

template <class T, bool = std::is_enum_v<T>>
struct IntegerFor {
  using type = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
};
template <class T>
struct IntegerFor<T, true> : IntegerFor<std::underlying_type_t<T>> {};

template <class Input>
using IntegerOf = typename IntegerFor<ValueOf<Input>>::type;

template <class Exec, class T>
constexpr bool are_ids() {
  return is_input<Exec, T> && is_index<IntegerOf<T>>;
}

template <class Input>
struct AsInteger {
  Input input;
  BINNACLE_INLINE IntegerOf<Input> operator()(Count i) const {
    return static_cast<IntegerOf<Input>>(input(i));
  }
};

/// The same ids as an input of integers. For a View, that is a View of the same memory.
template <class Input>
decltype(auto) as_integers(const Input& input) {
  using Integer = const IntegerOf<Input>;
  if constexpr (std::is_same_v<IntegerOf<Input>, ValueOf<Input>>) {
    return input;
  } else if constexpr (is_computed<Input>) {
    return computed(input.n, AsInteger<Input>{input});
  } else {
    using Integers = Kokkos::View<Integer*, typename Input::array_layout,
                                  typename Input::memory_space, Kokkos::MemoryUnmanaged>;
    return Integers(reinterpret_cast<Integer*>(input.data()), input.layout());
  }
}

}  // namespace binnacle::detail
