// The random gather that reorders a dataset in memory.
#pragma once

#include <cstddef>
#include <functional>

#include "binnacle/hdf5/detail/host.hpp"
#include "hdf5/base/rows.hpp"

namespace binnacle::hdf5::detail {

/// Calls `use(rows, block)` on this thread for consecutive blocks of `picks`. A block holds the
/// picked rows of `from`, of `size` bytes each. Other threads gather the next block meanwhile.
/// `used(rows)` follows outside any parallel region, so it may run the user's code.
void gather_blocks(const std::byte* from, Indices picks, std::size_t size, const BlockUser& use,
                   const std::function<void(Rows)>& used);

}  // namespace binnacle::hdf5::detail
