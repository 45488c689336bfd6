#pragma once

#include <Kokkos_Core.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/data.hpp"

namespace test {

namespace tools = Kokkos::Tools::Experimental;

/// Older versions tell Kokkos Tools of no fences and no instances.
inline constexpr bool tools_see_instances = KOKKOS_VERSION >= 40000;

inline bool starts_with(const std::string& text, const std::string& start) {
  return text.rfind(start, 0) == 0;
}

/// Records what Kokkos Tools is told while it lives. Only one may live at a time.
class ToolLog {
 public:
  struct Event {
    std::string label;
    std::uint32_t instance;
  };

  /// If `failing` is not -1, that one of binnacle's allocations throws, counting from 0.
  explicit ToolLog(int failing = -1) {
    record = {};
    record.until_failure = failing;
#if KOKKOS_VERSION >= 40000
    tools::set_begin_fence_callback([](const char* label, std::uint32_t instance, std::uint64_t*) {
      // Kokkos fences around each event for the tool's sake.
      if (!starts_with(label, "Kokkos::Tools::")) record.fences.push_back({label, instance});
    });
#endif
    tools::set_allocate_data_callback(allocated);
    tools::set_push_region_callback([](const char* name) {
      record.regions.emplace_back(name);
      ++record.open_regions;
    });
    tools::set_pop_region_callback([] { --record.open_regions; });
    tools::set_begin_parallel_for_callback(launched);
    tools::set_begin_parallel_reduce_callback(launched);
    tools::set_begin_parallel_scan_callback(launched);
  }
  ToolLog(const ToolLog&) = delete;
  ToolLog& operator=(const ToolLog&) = delete;
  ~ToolLog() { tools::set_callbacks({}); }

  const std::vector<std::string>& allocations() const { return record.allocations; }
  const std::vector<std::string>& regions() const { return record.regions; }
  int open_regions() const { return record.open_regions; }
  const std::vector<Event>& kernels() const { return record.kernels; }
  const std::vector<Event>& fences() const { return record.fences; }

 private:
  static void allocated(Kokkos_Profiling_SpaceHandle /*space*/, const char* label,
                        const void* address, std::uint64_t bytes) {
    // On CUDA, Kokkos reports an allocation of no bytes at every team launch.
    if (bytes == 0) return;
    record.allocations.emplace_back(label);
    if (starts_with(label, "binnacle::") && record.until_failure-- == 0) {
      Memory().deallocate(const_cast<void*>(address), bytes);
      throw std::runtime_error("out of memory");
    }
  }

  static void launched(const char* label, std::uint32_t instance, std::uint64_t* /*id*/) {
    record.kernels.push_back({label, instance});
  }

  struct Record {
    std::vector<std::string> allocations;
    std::vector<std::string> regions;
    std::vector<Event> kernels;
    std::vector<Event> fences;
    int open_regions;
    int until_failure;
  };
  static inline Record record;
};

}  // namespace test
