// What the component and the command line need from the operating system.
#pragma once

#include <cstddef>
#include <string>

namespace binnacle::hdf5::detail {

/// The bytes that this process can hope for: the least of the machine's memory and its own limits.
double memory_limit();

/// Throws an Error that names `what` if `bytes` is past that limit.
void require_memory(double bytes, const std::string& what);

/// A hint for host memory that is accessed at random, which small pages make slow.
void prefer_huge_pages(void* data, std::size_t bytes);

/// A temporary name beside `path`. What is written there is removed unless it is committed.
class PendingFile {
 public:
  PendingFile(std::string path, bool replace);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const std::string& path() const { return path_; }
  const std::string& temporary() const { return temporary_; }
  void commit();

  /// Removes every pending file. A signal handler may call it.
  static void remove_all() noexcept;

 private:
  void check_destination() const;

  std::string path_;
  std::string temporary_;
  bool replace_;
};

}  // namespace binnacle::hdf5::detail
