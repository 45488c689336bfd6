#include "hdf5/base/system.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <fstream>
#include <future>
#include <memory>
#include <thread>
#include <vector>

#include "binnacle/hdf5/file.hpp"

namespace binnacle::hdf5::detail {
namespace {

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

void require_memory(double bytes, const std::string& what) {
  static const double limit = find_memory_limit();
  if (bytes <= limit) return;
  throw Error(what + " needs " + gibibytes(bytes) + " of memory, and there are " +
              gibibytes(limit));
}

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{1} << 21;
  if (std::align(huge_page, huge_page, data, bytes) != nullptr) {
    madvise(data, bytes - bytes % huge_page, MADV_HUGEPAGE);
  }
#endif
}

int copying_threads() {
  // One thread writes what the others prepare, and it cannot keep up with more.
  static const unsigned threads = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  return static_cast<int>(threads);
}

void for_each_block_at_once(Rows all, const std::function<void(Rows)>& work, std::int64_t size) {
  std::atomic<std::int64_t> next{all.begin};
  const auto take_blocks = [&] {
    for (std::int64_t begin = 0; (begin = next.fetch_add(size)) < all.end;) {
      work({begin, std::min(begin + size, all.end)});
    }
  };
  std::vector<std::future<void>> helpers;
  for (int i = 1; i < copying_threads() && i * size < all.size(); ++i) {
    helpers.push_back(std::async(take_blocks));
  }
  take_blocks();
}

}  // namespace binnacle::hdf5::detail
