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

struct Extraction {
  std::int64_t rows_read = 0;  ///< those of the cells that touch the region
  std::int64_t rows_written = 0;
  std::vector<std::string> warnings;
};

/// Writes the particles of a sorted file that lie in `region`, which holds X0, X1, Y0, ... for
/// [X0, X1) on each axis; X0 > X1 crosses a periodic edge. Sets that are not selected come out
/// empty.
Extraction extract(const std::string& input, const std::string& output,
                   const std::vector<double>& region, const ReadOptions& read = {},
                   const WriteOptions& write = {});

}  // namespace binnacle::hdf5
