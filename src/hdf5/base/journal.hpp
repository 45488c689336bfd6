// What the component tells a process that supervises it. HDF5 trusts parts of a file that have no
// checksum, so damage there can crash it or make it loop, and only another process can clean up.
#pragma once

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <string>

namespace binnacle::hdf5::detail {

/// It lies in memory that the two processes share.
struct Journal {
  struct File {
    std::array<char, PATH_MAX> temporary{};
    std::array<char, PATH_MAX> path{};
  };

  std::atomic<int> depth{0};            ///< positive within a call of the component
  std::atomic<std::uint64_t> steps{0};  ///< rises whenever HDF5 returns
  std::atomic<double> bytes{0};         ///< the most that can be handled between two steps

  /// The files that have been begun, for the supervisor to rename or remove.
  std::array<File, 2> files;
  std::atomic<std::size_t> num_files{0};

  /// False if there is no room for the names.
  bool add_file(const std::string& temporary, const std::string& path) {
    if (num_files == files.size() || temporary.size() >= PATH_MAX || path.size() >= PATH_MAX) {
      return false;
    }
    temporary.copy(files[num_files].temporary.data(), PATH_MAX);
    path.copy(files[num_files].path.data(), PATH_MAX);
    ++num_files;
    return true;
  }
};

/// Null unless the process is supervised.
inline Journal* journal = nullptr;

inline void note_step() {
  if (journal != nullptr) ++journal->steps;
}

inline void note_bytes(double bytes) {
  if (journal != nullptr && bytes > journal->bytes) journal->bytes = bytes;
}

}  // namespace binnacle::hdf5::detail
