#include "hdf5/data/array.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "hdf5/base/system.hpp"
#include "hdf5/base/values.hpp"
#include "hdf5/data/storage.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// An access list whose cache holds every chunk that a pass along the rows comes back to.
Handle caching_access(hid_t dataset, const Shape& chunk, int row_axis) {
  Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  const Shape shape = shape_of(Handle(H5Dget_space(dataset)));
  if (chunk.size() != shape.size()) return access;

  std::size_t chunk_bytes = size_of(Handle(H5Dget_type(dataset)));
  std::size_t chunks = 1;
  bool spans_frames = false;
  for (int axis = 0; axis < static_cast<int>(chunk.size()); ++axis) {
    chunk_bytes *= chunk[axis];
    if (axis > row_axis || spans_frames) chunks *= shape[axis] / chunk[axis] + 1;
    spans_frames = spans_frames || chunk[axis] > 1;
  }
  constexpr std::size_t most_slots = std::size_t{1} << 22;
  // With 1 here, HDF5 would never evict a chunk of which only a part was read or written.
  constexpr double preference_for_finished_chunks = 0.75;
  check(H5Pset_chunk_cache(access, std::min(16 * chunks + 521, most_slots),
                           chunks * chunk_bytes + (std::size_t{1} << 20),
                           preference_for_finished_chunks));
  return access;
}

}  // namespace

RowAccess::RowAccess(hid_t location, const std::string& path, int row_axis,
                     std::vector<Chunking::Source> sources)
    : dataset_(H5Dopen2(location, path.c_str(), H5P_DEFAULT)),
      row_axis_(row_axis),
      chunking_{Chunking::of(dataset_).chunk, std::move(sources)} {
  const Handle access = caching_access(dataset_, chunking_.chunk, row_axis);
  dataset_.close();
  dataset_ = Handle(H5Dopen2(location, path.c_str(), access));
}

Block RowAccess::block_of(std::int64_t frame, Rows rows) const {
  Block block = Block::whole(dataset_);
  auto place = static_cast<hsize_t>(frame);
  for (int axis = row_axis_ - 1; axis >= 0; --axis) {
    block.start.at(axis) = place % block.count[axis];
    place /= std::exchange(block.count[axis], 1);
  }
  block.start.at(row_axis_) = static_cast<hsize_t>(rows.begin);
  block.count[row_axis_] = static_cast<hsize_t>(rows.size());
  return block;
}

bool RowAccess::read_directly(std::int64_t frame, Rows rows, hid_t memory_type, void* to) const {
  constexpr std::int64_t bytes_at_once = std::int64_t{1} << 21;
  const Handle space(H5Dget_space(dataset_));
  const Shape shape = shape_of(space);
  const auto all_rows = static_cast<std::int64_t>(shape.at(row_axis_));
  auto row_bytes = static_cast<std::int64_t>(size_of(memory_type));
  for (std::size_t axis = row_axis_ + 1; axis < shape.size(); ++axis) row_bytes *= shape[axis];
  if (rows.size() * row_bytes < 2 * bytes_at_once) return false;

  // Only a contiguous dataset has an offset.
  const haddr_t offset = H5Dget_offset(dataset_);
  if (offset == HADDR_UNDEF || is_external(Handle(H5Dget_create_plist(dataset_))) ||
      !is_portable(memory_type) ||
      check(H5Tequal(Handle(H5Dget_type(dataset_)), memory_type)) == 0 ||
      H5Dget_storage_size(dataset_) != element_count(space) * size_of(memory_type)) {
    return false;
  }
  const auto descriptor = descriptor_of(Handle(H5Iget_file_id(dataset_)));
  if (!descriptor) return false;

  const auto start = static_cast<off_t>(offset + (frame * all_rows + rows.begin) * row_bytes);
  std::atomic<bool> is_whole{true};
  const auto read_bytes = [&](Rows bytes) {
    if (pread(*descriptor, static_cast<std::byte*>(to) + bytes.begin,
              static_cast<std::size_t>(bytes.size()), start + bytes.begin) != bytes.size()) {
      is_whole = false;
    }
  };
  for_each_block_at_once({0, rows.size() * row_bytes}, read_bytes, bytes_at_once);
  return is_whole;
}

void RowAccess::read(std::int64_t frame, Rows rows, hid_t memory_type, void* to) const {
  if (read_directly(frame, rows, memory_type, to)) return;
  read_block(dataset_, chunking_, block_of(frame, rows), memory_type, to);
}

void RowAccess::write(std::int64_t frame, Rows rows, hid_t memory_type, const void* from) const {
  write_block(dataset_, chunking_, block_of(frame, rows), memory_type, from);
}

Array::Array(const Node& dataset, int row_axis)
    : path_(dataset.path()),
      id_(dataset.id()),
      type_(dataset.type()),
      shape_(dataset.shape()),
      row_axis_(row_axis) {
  const Chunking chunking = verify_storage(dataset);
  if (static_cast<int>(shape_.size()) <= row_axis || rows() < 0) {
    throw Error(path_ + " has no axis of particles");
  }
  pieces_.push_back({dataset.file(), {0, rows()}, chunking.sources});
}

void Array::append(const Array& next) {
  if (next.rows() == 0) return;
  if (rows() == 0) {
    *this = next;
    return;
  }
  if (check(H5Tequal(type_, next.type_)) == 0 ||
      !std::equal(shape_.begin() + 1, shape_.end(), next.shape_.begin() + 1, next.shape_.end())) {
    throw Error(path_ + " differs in type or width between " + pieces_.front().file + " and " +
                next.pieces_.front().file);
  }
  pieces_.push_back(next.pieces_.front());
  pieces_.back().rows = {rows(), rows() + next.rows()};
  shape_[0] += next.shape_[0];
}

std::int64_t Array::frames() const {
  double frames = 1;
  for (int axis = 0; axis < row_axis_; ++axis) {
    frames = std::min(frames * static_cast<double>(shape_[axis]), 0x1p62);
  }
  return static_cast<std::int64_t>(frames);
}

std::int64_t Array::row_elements() const {
  hsize_t elements = 1;
  for (std::size_t axis = row_axis_ + 1; axis < shape_.size(); ++axis) elements *= shape_[axis];
  return static_cast<std::int64_t>(elements);
}

std::size_t Array::row_bytes() const {
  return static_cast<std::size_t>(row_elements()) * size_of(type_);
}

void Array::read(std::int64_t frame, Rows rows, hid_t memory_type, void* to) const {
  const auto stride = row_elements() * static_cast<std::int64_t>(size_of(memory_type));
  for (std::size_t i = 0; i < pieces_.size(); ++i) {
    const Piece& piece = pieces_[i];
    const Rows part{std::max(rows.begin, piece.rows.begin), std::min(rows.end, piece.rows.end)};
    if (part.size() <= 0) continue;
    in_context("cannot read " + path_ + " in " + piece.file, [&] {
      if (!open_.is_open() || open_piece_ != i) {
        const Node root = Node::open(piece.file);
        require_filters(root.at(path_));
        open_ = RowAccess(root, path_, row_axis_, piece.sources);
        open_piece_ = i;
      }
      open_.read(frame, {part.begin - piece.rows.begin, part.end - piece.rows.begin}, memory_type,
                 static_cast<std::byte*>(to) + (part.begin - rows.begin) * stride);
    });
    if (part.end == piece.rows.end && frame + 1 == frames()) release();
  }
}

}  // namespace binnacle::hdf5::detail
