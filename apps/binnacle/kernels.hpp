// What the commands that launch kernels share.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <type_traits>

#include "binnacle/hdf5/detail/system.hpp"

namespace cli {

using Exec = Kokkos::DefaultExecutionSpace;
using Column = Kokkos::View<double*>;
using Table = Kokkos::View<double**, Kokkos::LayoutRight>;
using Numbers = Kokkos::View<std::uint64_t*>;
using Offsets = Kokkos::View<std::int64_t*>;

/// The rows that pass through a kernel at once, where data are streamed.
constexpr std::int64_t block_rows = std::int64_t{1} << 17;

/// Uninitialised.
template <class View, class... Extents>
View allocate(const std::string& name, Extents... extents) {
  View view(Kokkos::view_alloc(Kokkos::WithoutInitializing, "binnacle::cli::" + name),
            static_cast<std::size_t>(extents)...);
  if (std::is_same_v<typename View::memory_space, Kokkos::HostSpace>) {
    binnacle::hdf5::detail::prefer_huge_pages(view.data(),
                                              view.size() * sizeof(typename View::value_type));
  }
  return view;
}

template <class Body>
void for_each(const Exec& exec, const std::string& name, std::int64_t count, const Body& body) {
  using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;
  Kokkos::parallel_for("binnacle::cli::" + name, Policy(exec, 0, count), body);
}

}  // namespace cli
