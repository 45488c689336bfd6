#include "harness.hpp"

#include <algorithm>
#include <cstdio>
#include <stdexcept>

namespace bench {
namespace {

Method method;
Kokkos::Timer kernel_timer;

void print_kernels(const Action& run) {
  namespace tools = Kokkos::Tools::Experimental;
  tools::set_begin_parallel_for_callback([](const char* name, std::uint32_t, std::uint64_t*) {
    Kokkos::fence();
    std::printf("    %-48s", name);
    kernel_timer.reset();
  });
  tools::set_end_parallel_for_callback([](std::uint64_t) {
    Kokkos::fence();
    std::printf("%9.3f ms\n", 1e3 * kernel_timer.seconds());
  });
  run();
  tools::set_begin_parallel_for_callback(nullptr);
  tools::set_end_parallel_for_callback(nullptr);
}

}  // namespace

void use_method(const Method& chosen) { method = chosen; }

double time_ms(const Action& run, const Action& restore) {
  // Short runs are repeated more often, because they vary more.
  const std::size_t least_runs = method.once ? 1 : 7;
  const std::size_t most_runs = method.once ? 1 : 101;
  constexpr double enough_ms = 20;
  // A GPU is slower for a while after gigabytes were freed, as they are between cases. So are a
  // CPU's threads after they have slept, as they do while one thread is timed.
  constexpr double warm_up_seconds =
      std::is_same_v<Exec::memory_space, Kokkos::HostSpace> ? 0.1 : 0.2;
  const Kokkos::Timer warming;
  for (bool warm = method.once; !warm; warm = warming.seconds() >= warm_up_seconds) {
    restore();
    run();
    Kokkos::fence();
  }
  if (method.kernels) {
    restore();
    print_kernels(run);
  }
  std::vector<double> times;
  for (double total = 0;
       times.size() < least_runs || (total < enough_ms && times.size() < most_runs);) {
    restore();
    Kokkos::fence();
    const Kokkos::Timer timer;
    run();
    Kokkos::fence();
    total += times.emplace_back(1e3 * timer.seconds());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

Row against(Size n, double binnacle_ms, const std::vector<Timing>& peers) {
  return {n, binnacle_ms, *std::min_element(peers.begin(), peers.end(), [](auto& a, auto& b) {
            return a.ms < b.ms;
          })};
}

Row worst_of(const std::vector<Row>& rows) {
  return *std::min_element(rows.begin(), rows.end(),
                           [](auto& a, auto& b) { return a.ratio() < b.ratio(); });
}

void require_same_bytes(const void* ours, const void* theirs, std::size_t bytes) {
  const auto* a = static_cast<const std::uint32_t*>(ours);
  const auto* b = static_cast<const std::uint32_t*>(theirs);
  require_none(
      static_cast<Size>(bytes / 4), KOKKOS_LAMBDA(Size i, Size & count) { count += a[i] != b[i]; });
}

void require_close(const Array<double>& ours, const Array<double>& theirs, double slack) {
  require_none(
      static_cast<Size>(ours.size()), KOKKOS_LAMBDA(Size i, Size & count) {
        count += !(::fabs(ours(i) - theirs(i)) <= 1e-8 * theirs(i) + slack);
      });
}

}  // namespace bench
