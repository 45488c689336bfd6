// What Kokkos itself offers for these jobs.
#pragma once

#include "peers.hpp"

namespace bench {

/// Kokkos::Experimental::sort_by_key, which is not stable. It came with Kokkos 4.3.
inline constexpr bool kokkos_has_sort_by_key = KOKKOS_VERSION >= 40300;
void kokkos_sort_by_key(const Pairs<std::uint64_t, std::uint32_t>& pairs);

/// Times a ScatterView's reset, sum and contribute, which leave the sums in `sums`.
Timing time_scatter_view(const Array<std::uint32_t>& ids, const Array<double>& values,
                         const Array<double>& sums);

/// Times BinSort's permutation vector and offsets, and checks binnacle's `offsets` against them.
Timing time_bin_sort(const Array<std::uint32_t>& ids, const Array<int>& offsets);

}  // namespace bench
