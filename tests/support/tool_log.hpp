#pragma once

#include <Kokkos_Core.hpp>
#include <string>
#include <vector>

namespace test {

namespace tools = Kokkos::Tools::Experimental;

/// Records what Kokkos Tools is told while it lives. Only one may live at a time.
class ToolLog {
 public:
  ToolLog() {
    record = {};
    tools::set_allocate_data_callback(
        [](Kokkos_Profiling_SpaceHandle, const char* label, const void*, std::uint64_t bytes) {
          // On CUDA, Kokkos reports an allocation of no bytes at every team launch.
          if (bytes > 0) record.allocations.emplace_back(label);
        });
    tools::set_push_region_callback([](const char* name) { record.regions.emplace_back(name); });
    tools::set_begin_parallel_for_callback([](const char* name, std::uint32_t, std::uint64_t*) {
      record.kernels.emplace_back(record.regions.empty() ? "" : record.regions.back(), name);
    });
  }
  ToolLog(const ToolLog&) = delete;
  ToolLog& operator=(const ToolLog&) = delete;
  ~ToolLog() {
    tools::set_allocate_data_callback(nullptr);
    tools::set_push_region_callback(nullptr);
    tools::set_begin_parallel_for_callback(nullptr);
  }

  const std::vector<std::string>& allocations() const { return record.allocations; }
  const std::vector<std::string>& regions() const { return record.regions; }
  /// Each with the region that was opened last.
  const std::vector<std::pair<std::string, std::string>>& kernels() const { return record.kernels; }

 private:
  struct Record {
    std::vector<std::string> allocations;
    std::vector<std::string> regions;
    std::vector<std::pair<std::string, std::string>> kernels;
  };
  static inline Record record;
};

}  // namespace test
