#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <string>

#include "binnacle/hdf5/monitor.hpp"

namespace cli {

/// What the worker tells its supervisor. It lies in memory that the two processes share.
struct Journal : binnacle::hdf5::Monitor {
  struct Load {
    std::atomic<int> depth{0};     ///< positive while HDF5 may be doing this kind of work
    std::atomic<double> bytes{0};  ///< the most that it may work on between two steps
  };

  Load anything;
  Load filters;
  std::atomic<std::uint64_t> steps{0};

  /// Set once the run has succeeded and only has to name its files, which nothing may interrupt.
  std::atomic<bool> is_finishing{false};

  /// The temporary names that the output and the image may have, for the supervisor to remove.
  std::array<std::array<char, PATH_MAX>, 2> temporaries{};
  std::atomic<std::size_t> num_temporaries{0};

  void enter(Work work) override {
    step();
    ++load_of(work).depth;
  }
  void leave(Work work) override {
    step();
    --load_of(work).depth;
  }
  void step() override { ++steps; }
  void expect(Work work, double bytes) override {
    load_of(work).bytes = std::max<double>(load_of(work).bytes, bytes);
  }
  void temporary(const std::string& path) override {
    // No file can be made with a longer name.
    if (path.size() >= PATH_MAX) return;
    path.copy(temporaries.at(num_temporaries).data(), PATH_MAX);
    ++num_temporaries;
  }

 private:
  Load& load_of(Work work) { return work == Work::filters ? filters : anything; }
};

}  // namespace cli
