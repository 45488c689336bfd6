#pragma once

#include <type_traits>

#include "binnacle/team/shape.hpp"

namespace binnacle::detail {

/// Counts a job as finished, and returns whether it is the last of `jobs`. `finished` starts at 0.
///
/// One thread of the team calls it, after a barrier if others wrote the job's results. The team
/// with the last job owes a memory fence before it reads the results of the other jobs.
template <class Number>
BINNACLE_INLINE bool is_last_to_finish(unsigned* finished, const Number& jobs) {
  Kokkos::memory_fence();
  return Kokkos::atomic_fetch_add(finished, 1U) + 1 ==
         static_cast<std::make_unsigned_t<Number>>(jobs);
}

}  // namespace binnacle::detail
