#pragma once

#include <string>

namespace binnacle::hdf5::detail {

/// A temporary name beside `path`. What is written there is removed unless it is committed.
class PendingFile {
 public:
  PendingFile(std::string path, bool replace);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const std::string& path() const { return path_; }
  const std::string& temporary() const { return temporary_; }

  /// Gives the file its name, or leaves that to the supervising process if there is one.
  void commit();

 private:
  void check_destination() const;

  std::string path_;
  std::string temporary_;
  bool replace_;
  bool is_committed_ = false;
};

}  // namespace binnacle::hdf5::detail
