#include "hdf5/base/system.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <fstream>
#include <memory>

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

int host_threads() {
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  ++threads;
  return threads;
}

// The threads are not Kokkos's, because a GPU or serial build of Kokkos has none on the host.
void for_each_block_at_once(Rows all, const std::function<void(Rows)>& work, std::int64_t size,
                            const std::function<void()>& meanwhile) {
  std::exception_ptr failure;
#pragma omp parallel if (all.size() > size)
  {
#pragma omp master
    try {
      if (meanwhile) meanwhile();
    } catch (...) {
      failure = std::current_exception();
    }
#pragma omp for schedule(dynamic) nowait
    for (std::int64_t begin = all.begin; begin < all.end; begin += size) {
      work({begin, std::min(begin + size, all.end)});
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace binnacle::hdf5::detail
