// Memory and threads.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "hdf5/base/rows.hpp"

namespace binnacle::hdf5::detail {

/// Throws an Error that names `what` if `bytes` is past the machine's memory or this process's
/// limits.
void require_memory(double bytes, const std::string& what);

/// A hint for large host arrays, which small pages make slow to fill and to access at random.
void prefer_huge_pages(void* data, std::size_t bytes);

/// How many threads `for_each_block_at_once` has.
int host_threads();

/// `for_each_block`, in any order and on as many threads as the user gives OpenMP. `work` must not
/// throw or call HDF5. The calling thread first runs `meanwhile`, which may do both.
void for_each_block_at_once(Rows all, const std::function<void(Rows)>& work, std::int64_t size,
                            const std::function<void()>& meanwhile = nullptr);

}  // namespace binnacle::hdf5::detail
