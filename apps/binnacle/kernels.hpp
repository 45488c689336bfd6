// What the commands that launch kernels share. All use the default instance.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <type_traits>

#include "hdf5/base/system.hpp"

namespace cli {

using Exec = Kokkos::DefaultExecutionSpace;
using Column = Kokkos::View<double*>;
using Table = Kokkos::View<double**, Kokkos::LayoutRight>;
using Numbers = Kokkos::View<std::uint64_t*>;
using Offsets = Kokkos::View<std::int64_t*>;

template <class View>
using OnHost =
    Kokkos::View<typename View::data_type, typename View::array_layout, Kokkos::HostSpace>;

template <class View>
constexpr bool is_on_host = std::is_same_v<typename View::memory_space, Kokkos::HostSpace>;

/// The rows that pass through a kernel at once, where data are streamed.
constexpr std::int64_t block_rows = std::int64_t{1} << 17;

/// Uninitialised.
template <class View, class... Extents>
View allocate(const std::string& name, Extents... extents) {
  View view(Kokkos::view_alloc(Kokkos::WithoutInitializing, "binnacle::cli::" + name),
            static_cast<std::size_t>(extents)...);
  if (is_on_host<View>) {
    binnacle::hdf5::detail::prefer_huge_pages(view.data(),
                                              view.size() * sizeof(typename View::value_type));
  }
  return view;
}

/// The View itself, or a copy if it is on a device, once the kernels so far have ended.
template <class View>
OnHost<View> to_host(const View& view) {
  Exec().fence();
  if constexpr (is_on_host<View>) {
    return view;
  } else {
    OnHost<View> copy;
    if constexpr (std::is_same_v<View, Table>) {
      copy = allocate<OnHost<View>>("copy", view.extent(0), view.extent(1));
    } else {
      copy = allocate<OnHost<View>>("copy", view.extent(0));
    }
    Kokkos::deep_copy(copy, view);
    return copy;
  }
}

template <class Body>
void for_each(const std::string& name, std::int64_t count, const Body& body) {
  using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;
  Kokkos::parallel_for("binnacle::cli::" + name, Policy(0, count), body);
}

struct NumberRows {
  Numbers numbers;
  std::int64_t first;
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    numbers(i) = static_cast<std::uint64_t>(first + i);
  }
};

inline Numbers row_numbers(binnacle::hdf5::detail::Rows rows) {
  auto numbers = allocate<Numbers>("rows", rows.size());
  for_each("number_rows", rows.size(), NumberRows{numbers, rows.begin});
  return numbers;
}

}  // namespace cli
