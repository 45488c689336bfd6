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

/// Says how a new file is written and named.
struct WriteOptions {
  /// Whether an existing file may be replaced.
  bool replace = false;
  /// Is told the share of the file that has been written, from 0 to 1.
  std::function<void(double)> progress = nullptr;
  /// Lets a program name its files after everything else that may fail. If it is set, a commit
  /// finishes the file but does not name it. Instead, the commit calls this with a function that
  /// gives the name. Over MPI, that happens on rank 0 alone.
  std::function<void(std::function<void()> give_name)> postpone = nullptr;
};

/// Writes a file that is made from another, such as a sorted copy.
///
/// write_set() fills it, or else write_rows(), write_cells() and write_quantity(). The file gets
/// its name in commit(), and without that call nothing is left. It never replaces a part of the
/// input.
class Writer {
 public:
  /// What the new file holds.
  enum class Contents {
    everything,  ///< A copy of the input. write_set() or write_rows() must fill each selected set.
    cells        ///< Only the group `/binnacle`, which has the cells and their quantities.
  };

  /// Begins the file, and throws Error if it may not be written. For a copy, this call already
  /// copies all but the rows of the selected sets. It is collective over MPI, where rank 0 alone
  /// writes.
  ///
  /// @param file The input.
  /// @param path The name that the file will get.
  /// @param contents Whether the file is a copy, or has only cells.
  /// @param options Whether to replace a file, whom to tell the progress, and when to name the
  ///   file.
  Writer(const File& file, const std::string& path, Contents contents,
         const WriteOptions& options = {});

  /// Finishes the file, and gives it its name. In a copy, every row of every selected set must have
  /// been written.
  ///
  /// It returns warnings about what was left out or may have become false. The call is collective
  /// over MPI, where only rank 0 gets the warnings.
  std::vector<std::string> commit();

  /// Returns remarks that hold for any copy of such a file, and so are no warnings about this one.
  /// Over MPI only rank 0 gets them, and the call is not collective.
  std::vector<std::string> notes() const;

 private:
  friend class detail::Output;
  File file_;
  Contents contents_;
  std::shared_ptr<detail::Output> output_;  ///< null on ranks other than the first
};

/// Writes a file of any format that is made from a File, such as a picture. Like a Writer, it never
/// replaces a part of the input. Without commit(), nothing is left.
class BytesWriter {
 public:
  /// Begins the file, and throws Error if it may not be written. The call is collective over MPI.
  ///
  /// @param file The input.
  /// @param path The name that the file will get.
  /// @param options Whether to replace a file, whom to tell when the bytes are written, and when to
  ///   name the file.
  BytesWriter(const File& file, const std::string& path, const WriteOptions& options = {});

  /// Writes the whole file, and gives it its name. Call it only once. It is collective over MPI.
  ///
  /// @param make_bytes Returns the content of the file. Over MPI only rank 0 calls it, so it must
  ///   not communicate.
  void commit(const std::function<std::string()>& make_bytes);

 private:
  File file_;
  std::shared_ptr<detail::PendingFile> pending_;
  std::function<void(double)> progress_;
};

/// Writes a GADGET-style snapshot, which write_particles() fills range by range. The particles
/// become `/PartType1`. Without commit(), nothing is left. One process writes the whole file, and
/// no call is collective.
class SnapshotWriter {
 public:
  /// Begins the file and writes its header. It throws Error if the file may not be written.
  ///
  /// @param path The name that the file will get.
  /// @param count The number of particles, which may be 0.
  /// @param domain A 3-D box. Each periodic axis must start at 0. The file stores the lengths of
  ///   the sides, and not the lower bounds.
  /// @param options Whether to replace a file, whom to tell the progress, and when to name the
  ///   file.
  SnapshotWriter(const std::string& path, std::int64_t count, const Domain& domain,
                 const WriteOptions& options = {});

  /// Finishes the file, and gives it its name. Every row must have been written.
  void commit();

 private:
  friend class detail::SnapshotOutput;
  std::shared_ptr<detail::SnapshotOutput> output_;
};

/// Says what extract() takes from a file. Give either `region` or `sphere`.
struct ExtractOptions {
  /// The bounds of a region, as X0, X1, Y0, Y1 and so on. It spans [X0, X1) on each axis. With X0 >
  /// X1, it crosses a periodic edge.
  std::vector<double> region{};
  /// The center of a sphere, and then its radius. A particle is inside if its nearest image is no
  /// farther from the center than that.
  std::vector<double> sphere{};
  /// The fields to keep, besides those that the format needs. If it is empty, all are kept.
  std::vector<std::string> fields{};
};

/// The result of extract(), which tells what it did.
struct Extraction {
  /// The number of rows that were looked at. extract() says which those are.
  std::int64_t rows_read = 0;
  /// The number of particles in the output.
  std::int64_t rows_written = 0;
  /// What was odd about the input, was left out, or may have become false.
  std::vector<std::string> warnings;
  /// Remarks like those of Writer::notes(), and the reasons why axes were taken as periodic.
  std::vector<std::string> notes{};
};

namespace detail {
Extraction extract_part(const std::string& input, const std::string& output,
                        const ExtractOptions& options, const ReadOptions& read,
                        const WriteOptions& write);
}

/// Copies a file with only the particles in a region or a sphere. They keep their order. Sets that
/// are not selected come out empty.
///
/// Of a sorted set, the call reads the cells that touch the shape. It reads all the positions if
/// the set is not sorted, or if the index names other fields as positions. It holds at most one
/// frame of the rows that it reads. It runs on the host, and is not collective.
///
/// This form is a template so that a braced list that fits both forms means the other one.
///
/// @param input The file to read.
/// @param output The name of the new file, which must be no part of the input.
/// @param options The shape, and the fields to keep.
/// @param read What to select in the input, and what to override.
/// @param write Whether to replace a file, whom to tell the progress, and when to name the file.
template <class = void>
Extraction extract(const std::string& input, const std::string& output,
                   const ExtractOptions& options, const ReadOptions& read = {},
                   const WriteOptions& write = {}) {
  return detail::extract_part(input, output, options, read, write);
}

/// Copies a file with only the particles in a region, and keeps all their fields. It is like the
/// other form of extract() in all else.
///
/// @param input The file to read.
/// @param output The name of the new file.
/// @param region The bounds, as in ExtractOptions::region.
/// @param read As for the other form.
/// @param write As for the other form.
Extraction extract(const std::string& input, const std::string& output,
                   const std::vector<double>& region, const ReadOptions& read = {},
                   const WriteOptions& write = {});

}  // namespace binnacle::hdf5
