// The one file that knows how Kokkos 3.4, 4 and 5 differ.
#pragma once

#include <Kokkos_Core.hpp>
#include <string>
#include <type_traits>

namespace binnacle::detail {

/// A View's first element. Older versions give a View of Kokkos::Array a pointer to the scalars,
/// and outside LayoutRight they store each component apart.
template <class View>
auto* elements_of(const View& view) {
  using Element = typename View::value_type;
  static_assert(std::is_same_v<decltype(view.data()), Element*> ||
                    std::is_same_v<typename View::array_layout, Kokkos::LayoutRight>,
                "binnacle: with this Kokkos, a View of Kokkos::Array must have LayoutRight");
  return reinterpret_cast<Element*>(view.data());
}

template <class Exec>
void fence(const Exec& exec, [[maybe_unused]] const std::string& label) {
#if KOKKOS_VERSION >= 30500
  exec.fence(label);
#else
  exec.fence();
#endif
}

}  // namespace binnacle::detail
