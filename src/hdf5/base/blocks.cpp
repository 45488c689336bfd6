#include "hdf5/base/blocks.hpp"

#include <algorithm>
#include <functional>

namespace binnacle::hdf5::detail {
namespace {

hsize_t chunks_along(const Block& block, const Shape& chunk, std::size_t axis) {
  return (block.end(axis) + chunk[axis] - 1) / chunk[axis] - block.start[axis] / chunk[axis];
}

/// A source's chunks are taken to be spread evenly over its bounds.
double chunks_of_source(const Chunking::Source& source, const Block& block) {
  double chunks = source.chunks;
  for (std::size_t axis = 0; axis < block.count.size(); ++axis) {
    const hsize_t begin = std::max(block.start[axis], source.bounds.start[axis]);
    const hsize_t end = std::min(block.end(axis), source.bounds.end(axis));
    if (end <= begin) return 0;
    chunks *= static_cast<double>(end - begin) / static_cast<double>(source.bounds.count[axis]);
  }
  return chunks;
}

struct Cut {
  std::size_t axis = 0;
  hsize_t at = 0;
};

/// Where to cut a block of more than one element in two. A chunk that is cut has to be decoded
/// twice, so the cut goes between two chunks, or else around the source that has the most.
Cut cut_of(const Block& block, const Chunking& chunking) {
  const Shape& chunk = chunking.chunk;
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    const hsize_t chunks = chunks_along(block, chunk, axis);
    if (chunks > 1) return {axis, (block.start[axis] / chunk[axis] + chunks / 2) * chunk[axis]};
  }
  const Block& fullest =
      std::max_element(chunking.sources.begin(), chunking.sources.end(),
                       [&](const auto& a, const auto& b) {
                         return chunks_of_source(a, block) < chunks_of_source(b, block);
                       })
          ->bounds;
  for (std::size_t axis = 0; axis < block.count.size(); ++axis) {
    for (const hsize_t edge : {fullest.start[axis], fullest.end(axis)}) {
      if (block.start[axis] < edge && edge < block.end(axis)) return {axis, edge};
    }
  }
  std::size_t axis = 0;
  while (block.count[axis] == 1) ++axis;
  return {axis, block.start[axis] + block.count[axis] / 2};
}

/// Calls `use` for parts of `whole` that touch few chunks each, in order.
void for_each_part(const Block& whole, const Chunking& chunking,
                   const std::function<void(const Block&)>& use) {
  constexpr double most_chunks = 512;
  for (std::vector<Block> left{whole}; !left.empty();) {
    Block lower = left.back();
    if (lower.count == Shape(lower.count.size(), 1) || chunking.chunks_in(lower) <= most_chunks) {
      use(lower);
      left.pop_back();
      continue;
    }
    const auto [axis, at] = cut_of(lower, chunking);
    lower.count[axis] = at - lower.start[axis];
    left.back().start[axis] = at;
    left.back().count[axis] -= lower.count[axis];
    left.push_back(lower);
  }
}

/// Calls `transfer(space in memory, space in the file)` for each part.
void transfer_block(hid_t dataset, const Chunking& chunking, const Block& block,
                    const std::function<herr_t(hid_t, hid_t)>& transfer) {
  const MayRunFilters filtering;
  if (block.count.empty()) {
    check(transfer(H5S_ALL, H5S_ALL));
    return;
  }
  const Handle memory = make_space(block.count);
  const Handle file(H5Dget_space(dataset));
  for_each_part(block, chunking, [&](const Block& part) {
    const auto select = [&](hid_t space, const Shape& start) {
      check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, part.count.data(),
                                nullptr));
    };
    Shape in_memory = part.start;
    for (std::size_t axis = 0; axis < in_memory.size(); ++axis)
      in_memory[axis] -= block.start[axis];
    if (part.count != block.count) select(memory, in_memory);
    select(file, part.start);
    check(transfer(memory, file));
  });
}

}  // namespace

Shape chunk_of(hid_t creation) {
  if (check(H5Pget_layout(creation)) != H5D_CHUNKED) return {};
  Shape chunk(H5S_MAX_RANK);
  chunk.resize(static_cast<std::size_t>(check(H5Pget_chunk(creation, H5S_MAX_RANK, chunk.data()))));
  return chunk;
}

Block Block::whole(hid_t dataset) {
  const Shape shape = shape_of(Handle(H5Dget_space(dataset)));
  return {Shape(shape.size(), 0), shape};
}

Chunking Chunking::of(hid_t dataset) {
  const Shape chunk = chunk_of(Handle(H5Dget_create_plist(dataset)));
  const bool is_sound = chunk.size() == Block::whole(dataset).count.size() &&
                        std::count(chunk.begin(), chunk.end(), 0) == 0;
  return {is_sound ? chunk : Shape(), {}};
}

double Chunking::chunks_in(const Block& block) const {
  double chunks = chunk.empty() ? 0 : 1;
  for (std::size_t axis = 0; axis < chunk.size(); ++axis)
    chunks *= static_cast<double>(chunks_along(block, chunk, axis));
  for (const Source& source : sources) chunks = std::max(chunks, chunks_of_source(source, block));
  return chunks;
}

void read_block(hid_t dataset, const Chunking& chunking, const Block& block, hid_t memory_type,
                void* to) {
  transfer_block(dataset, chunking, block, [&](hid_t memory, hid_t file) {
    return H5Dread(dataset, memory_type, memory, file, H5P_DEFAULT, to);
  });
}

void write_block(hid_t dataset, const Chunking& chunking, const Block& block, hid_t memory_type,
                 const void* from) {
  transfer_block(dataset, chunking, block, [&](hid_t memory, hid_t file) {
    return H5Dwrite(dataset, memory_type, memory, file, H5P_DEFAULT, from);
  });
}

}  // namespace binnacle::hdf5::detail
