// A dataset with a row for each particle.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hdf5/base/blocks.hpp"
#include "hdf5/base/node.hpp"
#include "hdf5/base/rows.hpp"

namespace binnacle::hdf5::detail {

/// An open dataset that is read or written by ranges of rows.
class RowAccess {
 public:
  RowAccess() = default;
  /// The dataset must not be open elsewhere, or HDF5 ignores the chunk cache that this gives it.
  /// A virtual dataset needs the `sources` that `verify_storage` finds.
  RowAccess(hid_t location, const std::string& path, int row_axis,
            std::vector<Chunking::Source> sources = {});

  bool is_open() const { return dataset_.is_open(); }
  void read(std::int64_t frame, Rows rows, hid_t memory_type, void* to) const;
  void write(std::int64_t frame, Rows rows, hid_t memory_type, const void* from) const;
  void close() { dataset_.close(); }

 private:
  /// Reads a large range that needs no decoding on several threads, which HDF5 cannot. False if
  /// HDF5 must read it, if only to report a fault.
  bool read_directly(std::int64_t frame, Rows rows, hid_t memory_type, void* to) const;

  Block block_of(std::int64_t frame, Rows rows) const;

  Handle dataset_;
  int row_axis_ = 0;
  Chunking chunking_;
};

/// The rows of one dataset, or of its namesakes in the files of a snapshot. Rows may be on any
/// axis. Here a frame is one place on all the axes before that, counted in row-major order. So a
/// (T, N, 3) dataset has T frames, and a (3, N) one has 3.
class Array {
 public:
  explicit Array(const Node& dataset, int row_axis = 0);

  /// Adds the rows of the next file.
  void append(const Array& next);

  const std::string& path() const { return path_; }
  const ObjectId& id() const { return id_; }
  const Handle& type() const { return type_; }
  const Shape& shape() const { return shape_; }
  int row_axis() const { return row_axis_; }
  std::int64_t rows() const { return static_cast<std::int64_t>(shape_[row_axis_]); }
  std::int64_t frames() const;
  std::int64_t row_elements() const;
  /// The bytes of one row in one frame.
  std::size_t row_bytes() const;
  bool is_joined() const { return pieces_.size() > 1; }

  /// The dataset whose type, storage and attributes stand for all the pieces.
  Node prototype() const { return Node::open(pieces_.front().file).at(path_); }

  /// A piece stays open, with its decoded chunks, until its last row has been read.
  void read(std::int64_t frame, Rows rows, hid_t memory_type, void* to) const;
  void release() const { open_ = RowAccess(); }

 private:
  struct Piece {
    std::string file;
    Rows rows;
    std::vector<Chunking::Source> sources;
  };

  std::string path_;
  ObjectId id_;
  Handle type_;
  Shape shape_;
  int row_axis_;
  std::vector<Piece> pieces_;
  mutable RowAccess open_;
  mutable std::size_t open_piece_ = 0;
};

}  // namespace binnacle::hdf5::detail
