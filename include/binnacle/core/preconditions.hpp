// Checks on what Views contain. They run in debug builds alone, and abort in the kernel, because
// throwing would take a fence.
#pragma once

#include "binnacle/core/call.hpp"
#include "binnacle/core/span.hpp"

namespace binnacle::detail {

template <class Offsets>
struct CheckOffsets {
  Offsets offsets;
  Count n;
  BINNACLE_INLINE void operator()(Count i) const {
    const auto offset = static_cast<Count>(offsets(i));
    if (offset > n || offset < (i == 0 ? 0 : static_cast<Count>(offsets(i - 1)))) {
      Kokkos::abort("binnacle: offsets must ascend, from 0 or more to at most the size");
    }
  }
};

template <class Exec, class Offsets>
void check_offsets([[maybe_unused]] const Call<Exec>& call, [[maybe_unused]] const Offsets& offsets,
                   [[maybe_unused]] Count n) {
  if constexpr (debug_checks) {
    call.for_each("check", size_of(offsets),
                  CheckOffsets<decltype(reader_of(offsets))>{reader_of(offsets), n});
  }
}

template <class Reader>
struct CheckSorted {
  Reader keys;
  BINNACLE_INLINE void operator()(Count i) const {
    if (keys(i + 1) < keys(i))
      Kokkos::abort("binnacle: `sorted` is set, but the keys do not ascend");
  }
};

template <class Exec, class Reader>
void check_sorted([[maybe_unused]] const Call<Exec>& call, [[maybe_unused]] const Reader& keys,
                  [[maybe_unused]] Count n) {
  if constexpr (debug_checks)
    call.for_each("check", max<Count>(n - 1, 0), CheckSorted<Reader>{keys});
}

}  // namespace binnacle::detail
