// Timing, checking and reporting for binnacle-bench.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "binnacle/core/workspace.hpp"

namespace bench {

using Exec = Kokkos::DefaultExecutionSpace;
using Workspace = binnacle::Workspace<Exec>;
using Size = std::int64_t;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Size>>;
using Action = std::function<void()>;
template <class T>
using Array = Kokkos::View<T*, Exec::memory_space>;

struct Timing {
  std::string peer;
  double ms;
};

struct Row {
  Size n;
  double binnacle_ms;
  Timing peer;
  /// What tells the rows of one case and one n apart.
  std::string input = {};
  double ratio() const { return peer.ms / binnacle_ms; }
};

struct Case {
  std::string name;
  /// The n that the case is defined for.
  Size n;
  std::function<std::vector<Row>(Size n)> run;
};

/// Each file of cases adds its own.
void add_radix_cases(std::vector<Case>& cases);
void add_sort_cases(std::vector<Case>& cases);
void add_merge_cases(std::vector<Case>& cases);
void add_bin_cases(std::vector<Case>& cases);
void add_step_cases(std::vector<Case>& cases);
void add_warm_cases(std::vector<Case>& cases);
void add_regroup_cases(std::vector<Case>& cases);
void add_uneven_cases(std::vector<Case>& cases);
void add_adapted_cases(std::vector<Case>& cases);
void add_group_cases(std::vector<Case>& cases);
void add_deposit_cases(std::vector<Case>& cases);
void add_neighbor_cases(std::vector<Case>& cases);
void add_host_cases(std::vector<Case>& cases);

inline constexpr Size full_size = Size{1} << 27;

/// The median time of `run`, after a warm-up, with a fence on both sides. `restore` comes before
/// each run and is not timed.
double time_ms(
    const Action& run, const Action& restore = [] {});

/// How time_ms measures.
struct Method {
  /// Also print the time of each Kokkos kernel, in one more run.
  bool kernels = false;
  /// Time a single run with no warm-up, which is enough to check the results.
  bool once = false;
};
void use_method(const Method& chosen);

/// The row against the fastest of `peers`.
Row against(Size n, double binnacle_ms, const std::vector<Timing>& peers);

/// The row with the lowest ratio.
Row worst_of(const std::vector<Row>& rows);

/// Throws unless `differs(i, count)` adds nothing to the count for any i below n.
template <class Differs>
void require_none(Size n, const Differs& differs) {
  Size count = 0;
  Kokkos::parallel_reduce("bench::compare", Range(0, n), differs, count);
  if (count == 0) return;
  throw std::runtime_error("the result differs from the peer's in " + std::to_string(count) +
                           " places");
}

/// Throws unless the two arrays hold the same bytes, a multiple of 4.
void require_same_bytes(const void* ours, const void* theirs, std::size_t bytes);

template <class T>
void require_same(const Array<T>& ours, const Array<T>& theirs) {
  require_same_bytes(ours.data(), theirs.data(), ours.size() * sizeof(T));
}

/// Throws unless two arrays of sums of positive numbers agree but for rounding. That is relative to
/// each sum, and `slack` is an absolute difference that is allowed besides.
void require_close(const Array<double>& ours, const Array<double>& theirs, double slack = 0);

template <class T>
Array<T> array(Size n) {
  return Array<T>(Kokkos::view_alloc(Kokkos::WithoutInitializing, "bench"), n);
}

template <class T, class F>
struct Tabulate {
  Array<T> to;
  F f;
  KOKKOS_FUNCTION void operator()(Size i) const { to(i) = static_cast<T>(f(i)); }
};

/// The array of f(0) to f(n - 1).
template <class T, class F>
Array<T> tabulate(Size n, const F& f) {
  Array<T> result = array<T>(n);
  Kokkos::parallel_for("bench::tabulate", Range(0, n), Tabulate<T, F>{result, f});
  return result;
}

}  // namespace bench
