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
  std::atomic<int> depth{0};              ///< positive within a call of the component
  std::atomic<std::uint64_t> steps{0};    ///< rises whenever HDF5 returns
  std::atomic<double> bytes{0};           ///< the most that can be handled between two steps
  std::atomic<double> filtered_bytes{0};  ///< the largest chunk that goes through a filter
  std::atomic<int> filter_depth{0};       ///< positive within a call that may run a filter

  /// Set once the run has succeeded and only has to name its files, which nothing may interrupt.
  std::atomic<bool> is_finishing{false};

  /// The temporary names that files may have, for the supervisor to remove.
  std::array<std::array<char, PATH_MAX>, 2> temporaries{};
  std::atomic<std::size_t> num_temporaries{0};

  /// False if there is no room for the name.
  bool add_temporary(const std::string& name) {
    if (num_temporaries == temporaries.size() || name.size() >= PATH_MAX) return false;
    name.copy(temporaries[num_temporaries].data(), PATH_MAX);
    ++num_temporaries;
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

inline void note_filtered_bytes(double bytes) {
  if (journal != nullptr && bytes > journal->filtered_bytes) journal->filtered_bytes = bytes;
}

/// Spans a call in which HDF5 may decode or encode chunks.
class MayRunFilters {
 public:
  MayRunFilters() {
    if (journal != nullptr) ++journal->filter_depth;
  }
  MayRunFilters(const MayRunFilters&) = delete;
  MayRunFilters& operator=(const MayRunFilters&) = delete;
  ~MayRunFilters() {
    note_step();
    if (journal != nullptr) --journal->filter_depth;
  }
};

}  // namespace binnacle::hdf5::detail
