// The files that binnacle writes. hdf5.hpp fills them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "binnacle/hdf5/file.hpp"

namespace binnacle::hdf5 {

namespace detail {
class Output;
class PendingFile;
class SnapshotOutput;
}  // namespace detail

struct WriteOptions {
  /// Whether an existing file may be replaced.
  bool replace = false;
  /// Is told the share of the rows that has been written.
  std::function<void(double)> progress = nullptr;
  /// If this is set, a commit finishes the file but does not name it. This is handed a function
  /// that does, so that a program can name its files after everything else that may fail.
  std::function<void(std::function<void()> give_name)> postpone = nullptr;
};

/// A file made from another. It gets its name in `commit`; without that call nothing is left.
class Writer {
 public:
  enum class Contents {
    everything,  ///< a copy, in which `write_rows` must fill each selected set
    cells        ///< the group /binnacle alone
  };

  Writer(const File& file, const std::string& path, Contents contents,
         const WriteOptions& options = {});

  /// Returns warnings about what was left out or may have become false. Of several ranks, only the
  /// first gets them.
  std::vector<std::string> commit();

  /// Remarks that hold for any copy of such a file, and so are no warnings about this one. Of
  /// several ranks, only the first gets them.
  std::vector<std::string> notes() const;

 private:
  friend class detail::Output;
  File file_;
  Contents contents_;
  std::shared_ptr<detail::Output> output_;  ///< null on ranks other than the first
};

/// A file of any format that is made from `file`, such as a picture. It is kept as safe as that of
/// a Writer: it never replaces a part of the input, and without `commit` nothing is left.
class BytesWriter {
 public:
  BytesWriter(const File& file, const std::string& path, const WriteOptions& options = {});

  /// Writes what `make_bytes` returns as the whole file, and names it. Of several ranks, only the
  /// first calls that function.
  void commit(const std::function<std::string()>& make_bytes);

 private:
  File file_;
  std::shared_ptr<detail::PendingFile> pending_;
};

/// A GADGET-style snapshot of `count` particles, which `write_particles` fills range by range.
class SnapshotWriter {
 public:
  /// `domain` is 3-D, and starts at 0 if any axis is periodic.
  SnapshotWriter(const std::string& path, std::int64_t count, const Domain& domain,
                 const WriteOptions& options = {});

  void commit();

 private:
  friend class detail::SnapshotOutput;
  std::shared_ptr<detail::SnapshotOutput> output_;
};

/// What `extract` takes from a file. Give either `region` or `sphere`.
struct ExtractOptions {
  /// X0, X1, Y0, ... for [X0, X1) on each axis. X0 > X1 crosses a periodic edge.
  std::vector<double> region{};
  /// The centre and then the radius. A particle is inside if its nearest image is no farther away.
  std::vector<double> sphere{};
  /// The fields to keep, besides those that the format needs. Empty keeps all.
  std::vector<std::string> fields{};
};

struct Extraction {
  /// The rows of the cells that touch the region or sphere, and all rows of a set that is not
  /// sorted.
  std::int64_t rows_read = 0;
  std::int64_t rows_written = 0;
  std::vector<std::string> warnings;
  std::vector<std::string> notes{};  ///< as those of a Writer
};

namespace detail {
Extraction extract_part(const std::string& input, const std::string& output,
                        const ExtractOptions& options, const ReadOptions& read,
                        const WriteOptions& write);
}

/// Copies a file with only the particles in a region or a sphere, in the order that they have. Of a
/// sorted set it reads the cells that touch that shape, and of any other set all the positions.
/// Sets that are not selected come out empty.
///
/// It is a template so that a braced list that fits both forms means the one below.
template <class = void>
Extraction extract(const std::string& input, const std::string& output,
                   const ExtractOptions& options, const ReadOptions& read = {},
                   const WriteOptions& write = {}) {
  return detail::extract_part(input, output, options, read, write);
}

/// The same with `ExtractOptions::region` alone.
Extraction extract(const std::string& input, const std::string& output,
                   const std::vector<double>& region, const ReadOptions& read = {},
                   const WriteOptions& write = {});

}  // namespace binnacle::hdf5
