// A new file that gets its name only when it is whole.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "binnacle/hdf5/writer.hpp"

namespace binnacle::hdf5::detail {

/// Until `commit`, the file has no name at all where the file system allows that, so nothing is
/// left of it however the process ends. Elsewhere it has a temporary name beside `path`, and is
/// removed unless it is committed.
class PendingFile {
 public:
  /// Without `may_be_nameless` it behaves as on a file system that has no nameless files.
  PendingFile(const std::string& path, const WriteOptions& options, bool may_be_nameless = true);

  const std::string& path() const;

  /// Lets a library that opens files by name write this one. `open(name)` opens the empty file of
  /// that name for writing, and returns its descriptor, which stays the library's.
  void open_with(const std::function<int(const std::string& name)>& open);

  /// Writes the first bytes of the file.
  void write(std::string_view bytes);

  /// Gives the file its name, or leaves that to the options' `postpone`. Without their `replace`,
  /// it is an Error if any other process has taken the name by then. A file that is replaced passes
  /// on its mode, and is there until the new one is on the disk.
  void commit();

 private:
  class State;
  std::shared_ptr<State> state_;
  decltype(WriteOptions::postpone) postpone_;
};

}  // namespace binnacle::hdf5::detail
