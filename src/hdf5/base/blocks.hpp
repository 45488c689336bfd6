// Reads and writes of a dataset. HDF5 takes several kilobytes for each chunk that one call touches,
// so these make as many calls as it takes to touch few chunks in each.
#pragma once

#include "hdf5/base/handle.hpp"

namespace binnacle::hdf5::detail {

/// The extents of a chunk; none if the dataset is not chunked.
Shape chunk_of(hid_t creation);

/// `count` elements on each axis of a dataset, from `start` on. In memory they are row-major.
struct Block {
  Shape start;
  Shape count;

  static Block whole(hid_t dataset);
};

/// For a virtual dataset, `source_chunk` can give the chunks of its sources.
void read_block(hid_t dataset, const Block& block, hid_t memory_type, void* to,
                const Shape& source_chunk = {});

void write_block(hid_t dataset, const Block& block, hid_t memory_type, const void* from);

}  // namespace binnacle::hdf5::detail
