// The one file that knows how Kokkos 3.4, 4 and 5 differ.
#pragma once

#include <Kokkos_Core.hpp>
#include <string>

namespace binnacle::detail {

/// Whether Kokkos Tools callbacks report fences and execution space instances.
inline constexpr bool tools_see_fences = KOKKOS_VERSION >= 30700;

template <class Exec>
void fence(const Exec& exec, [[maybe_unused]] const std::string& label) {
#if KOKKOS_VERSION >= 30500
  exec.fence(label);
#else
  exec.fence();
#endif
}

}  // namespace binnacle::detail
