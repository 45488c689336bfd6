#include "binnacle/hdf5/detail/system.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <random>

#include "binnacle/hdf5/file.hpp"

namespace binnacle::hdf5::detail {
namespace {

namespace fs = std::filesystem;

/// A fixed table, because a signal handler can neither lock nor allocate. Files past its size are
/// still removed by their destructors.
std::array<std::atomic<const char*>, 16> pending_names{};

void replace_name(const char* from, const char* to) {
  for (auto& slot : pending_names) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

std::string gibibytes(double bytes) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.4g GiB", bytes / 0x1p30);
  return text.data();
}

double find_memory_limit() {
  double limit =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0) {
    limit = std::min(limit, static_cast<double>(address_space.rlim_cur));
  }
  double of_container = 0;
  if (std::ifstream("/sys/fs/cgroup/memory.max") >> of_container) {
    limit = std::min(limit, of_container);
  }
  return limit;
}

}  // namespace

double memory_limit() {
  static const double limit = find_memory_limit();
  return limit;
}

void require_memory(double bytes, const std::string& what) {
  if (bytes <= memory_limit()) return;
  throw Error(what + " needs " + gibibytes(bytes) + " of memory, and there are " +
              gibibytes(memory_limit()));
}

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{1} << 21;
  if (std::align(huge_page, huge_page, data, bytes) != nullptr) {
    madvise(data, bytes - bytes % huge_page, MADV_HUGEPAGE);
  }
#endif
}

PendingFile::PendingFile(std::string path, bool replace)
    : path_(std::move(path)),
      temporary_(fs::path(path_).replace_filename(
          "binnacle-" + std::to_string(std::random_device()()) + ".partial")),
      replace_(replace) {
  check_destination();
  replace_name(nullptr, temporary_.c_str());
}

PendingFile::~PendingFile() {
  unlink(temporary_.c_str());
  replace_name(temporary_.c_str(), nullptr);
}

void PendingFile::check_destination() const {
  std::error_code absent;
  if (fs::path(path_).filename().empty()) throw Error("'" + path_ + "' is not a file name");
  if (!fs::exists(fs::symlink_status(path_, absent))) return;
  if (fs::exists(path_, absent) && !fs::is_regular_file(path_, absent)) {
    throw Error(path_ + " exists and is not a regular file");
  }
  if (!replace_) throw Error(path_ + " exists: give --force to replace it");
}

void PendingFile::commit() {
  check_destination();
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) {
    throw Error("cannot write " + path_ + ": " + std::strerror(errno));
  }
}

void PendingFile::remove_all() noexcept {
  for (const auto& slot : pending_names) {
    if (const char* name = slot.load()) unlink(name);
  }
}

}  // namespace binnacle::hdf5::detail
