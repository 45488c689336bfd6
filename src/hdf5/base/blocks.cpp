#include "hdf5/base/blocks.hpp"

#include <functional>

namespace binnacle::hdf5::detail {
namespace {

/// Calls `use` for parts of `block` that touch few chunks each, and that share no chunk.
void for_each_part(const Block& block, const Shape& chunk,
                   const std::function<void(const Block&)>& use) {
  constexpr double most_chunks = 512;
  const auto first = [&](std::size_t axis) { return block.start[axis] / chunk[axis]; };
  const auto touched = [&](std::size_t axis) {
    return (block.start[axis] + block.count[axis] + chunk[axis] - 1) / chunk[axis] - first(axis);
  };
  double chunks = 1;
  for (std::size_t axis = 0; axis < chunk.size(); ++axis)
    chunks *= static_cast<double>(touched(axis));
  if (chunks <= most_chunks) return use(block);

  std::size_t axis = 0;
  while (touched(axis) == 1) ++axis;
  Block lower = block;
  Block upper = block;
  upper.start[axis] = (first(axis) + touched(axis) / 2) * chunk[axis];
  lower.count[axis] = upper.start[axis] - block.start[axis];
  upper.count[axis] -= lower.count[axis];
  for_each_part(lower, chunk, use);
  for_each_part(upper, chunk, use);
}

/// Calls `transfer(space in memory, space in the file)` for each part.
void transfer_block(hid_t dataset, const Block& block, Shape chunk,
                    const std::function<herr_t(hid_t, hid_t)>& transfer) {
  if (block.count.empty()) {
    check(transfer(H5S_ALL, H5S_ALL));
    return;
  }
  if (chunk.empty()) chunk = chunk_of(Handle(H5Dget_create_plist(dataset)));
  if (chunk.size() != block.count.size()) chunk.clear();
  const Handle memory = make_space(block.count);
  const Handle file(H5Dget_space(dataset));
  for_each_part(block, chunk, [&](const Block& part) {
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

void read_block(hid_t dataset, const Block& block, hid_t memory_type, void* to,
                const Shape& source_chunk) {
  transfer_block(dataset, block, source_chunk, [&](hid_t memory, hid_t file) {
    return H5Dread(dataset, memory_type, memory, file, H5P_DEFAULT, to);
  });
}

void write_block(hid_t dataset, const Block& block, hid_t memory_type, const void* from) {
  transfer_block(dataset, block, {}, [&](hid_t memory, hid_t file) {
    return H5Dwrite(dataset, memory_type, memory, file, H5P_DEFAULT, from);
  });
}

}  // namespace binnacle::hdf5::detail
