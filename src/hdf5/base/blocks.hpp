// Reads and writes of a dataset. HDF5 takes several kilobytes for each chunk that one call touches,
// so these make as many calls as it takes to touch few chunks in each.
#pragma once

#include <vector>

#include "hdf5/base/handle.hpp"

namespace binnacle::hdf5::detail {

/// The extents of a chunk; none if the dataset is not chunked.
Shape chunk_of(hid_t creation);

/// `count` elements on each axis of a dataset, from `start` on. In memory they are row-major.
struct Block {
  Shape start;
  Shape count;

  static Block whole(hid_t dataset);
  hsize_t end(std::size_t axis) const { return start[axis] + count[axis]; }
};

/// Where a dataset's chunks lie.
struct Chunking {
  /// The part of a virtual dataset that one source fills, and the chunks that it has there.
  struct Source {
    Block bounds;
    double chunks = 0;
  };

  Shape chunk;                  ///< of a chunked dataset
  std::vector<Source> sources;  ///< of a virtual one; only those that have chunks

  /// Leaves `sources` empty. `verify_storage` finds those.
  static Chunking of(hid_t dataset);

  /// About how many chunks HDF5 takes on at once for the block. It reads sources one by one.
  double chunks_in(const Block& block) const;
};

void read_block(hid_t dataset, const Chunking& chunking, const Block& block, hid_t memory_type,
                void* to);
void write_block(hid_t dataset, const Chunking& chunking, const Block& block, hid_t memory_type,
                 const void* from);

inline void read_whole(hid_t dataset, hid_t memory_type, void* to) {
  read_block(dataset, Chunking::of(dataset), Block::whole(dataset), memory_type, to);
}

}  // namespace binnacle::hdf5::detail
