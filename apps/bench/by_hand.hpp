// The step of a simulation as a user of Kokkos would write it, and the particles that it works on.
// `Space` is the execution space, which on a CPU may have one thread or all.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "binnacle/space/grid.hpp"
#include "inputs.hpp"

namespace bench {

template <class Space>
using Rows = Kokkos::RangePolicy<Space, Kokkos::IndexType<int>>;

/// Eight words per particle.
struct StepParticles {
  Kokkos::View<double* [3], Exec::memory_space> x;
  Kokkos::View<double* [3], Exec::memory_space> v;
  Array<double> mass;
  Array<Size> id;

  explicit StepParticles(Size n) : x("x", n), v("v", n), mass("mass", n), id("id", n) {}
  Size size() const { return static_cast<Size>(id.size()); }

  KOKKOS_FUNCTION void copy_row(int to, const StepParticles& from, int row) const {
    double words[7];
    for (int d = 0; d < 3; ++d) {
      words[d] = from.x(row, d);
      words[3 + d] = from.v(row, d);
    }
    words[6] = from.mass(row);
    const Size number = from.id(row);
    for (int d = 0; d < 3; ++d) {
      x(to, d) = words[d];
      v(to, d) = words[3 + d];
    }
    mass(to) = words[6];
    id(to) = number;
  }
};

/// One kernel, for the first `rows` rows.
template <class Space>
void copy_rows(const StepParticles& to, const StepParticles& from, Size rows) {
  Kokkos::parallel_for(
      "bench::copy", Rows<Space>(0, rows), KOKKOS_LAMBDA(int i) { to.copy_row(i, from, i); });
}

template <class Space, class Order>
void gather_fused(const Order& order, const StepParticles& from, const StepParticles& to) {
  Kokkos::parallel_for(
      "bench::gather", Rows<Space>(0, order.size()),
      KOKKOS_LAMBDA(int i) { to.copy_row(i, from, static_cast<int>(order(i))); });
}

template <class Space, class Order, class Column>
void gather_column(const Order& order, const Column& from, const Column& to) {
  Kokkos::parallel_for(
      "bench::gather", Rows<Space>(0, order.size()),
      KOKKOS_LAMBDA(int i) { to(i) = from(order(i)); });
}

template <class Space, class Order>
void gather_columns(const Order& order, const StepParticles& from, const StepParticles& to) {
  for (int d = 0; d < 3; ++d) {
    const auto column = [&](const auto& view) { return Kokkos::subview(view, Kokkos::ALL, d); };
    gather_column<Space>(order, column(from.x), column(to.x));
    gather_column<Space>(order, column(from.v), column(to.v));
  }
  gather_column<Space>(order, from.mass, to.mass);
  gather_column<Space>(order, from.id, to.id);
}

/// A periodic unit cube, with about `per_cell` of n particles in each cell.
inline binnacle::Grid<3> cube_for(Size n, double per_cell) {
  const int side =
      std::max(1, static_cast<int>(std::lround(std::cbrt(static_cast<double>(n) / per_cell))));
  return {{{0, 0, 0}, {1, 1, 1}, {true, true, true}}, {side, side, side}};
}

/// The ids as the user's kernels compute them.
struct CellOfRow {
  Kokkos::View<double* [3], Exec::memory_space> x;
  binnacle::Grid<3> grid;
  KOKKOS_FUNCTION int operator()(int i) const {
    return static_cast<int>(grid.cell_id(x(i, 0), x(i, 1), x(i, 2)));
  }
};

/// The two ways to bin. Every id is in [0, bins).
template <class Space>
struct BinsByHand {
  using Order = Array<std::uint32_t>;
  int n;
  int bins;
  PeerPairs<std::uint32_t, std::uint32_t> pairs{n};
  Array<int> counts = array<int>(bins + 1);
  Array<int> offsets = array<int>(bins + 1);
  PeerScan scan = {};

  BinsByHand(Size rows, Size num_bins)
      : n(static_cast<int>(rows)), bins(static_cast<int>(num_bins)) {}

  /// The result of the last run.
  const Order& order() const { return pairs.data.values; }

  /// Takes each row's rank from an atomic counter, so it is not stable.
  template <class Ids>
  void count(const Ids& ids) {
    const auto keys = pairs.data.keys;
    const auto ranks = pairs.spare.values;
    const auto order = pairs.data.values;
    const auto sizes = counts;
    const auto starts = offsets;
    Kokkos::deep_copy(Space(), sizes, 0);
    Kokkos::parallel_for(
        "bench::count", Rows<Space>(0, n), KOKKOS_LAMBDA(int i) {
          const int id = ids(i);
          keys(i) = id;
          ranks(i) = Kokkos::atomic_fetch_add(&sizes(id), 1);
        });
    scan.run_on<Space>(sizes, starts);
    Kokkos::parallel_for(
        "bench::scatter", Rows<Space>(0, n),
        KOKKOS_LAMBDA(int i) { order(starts(keys(i)) + ranks(i)) = i; });
  }

  template <class Ids>
  void sort(const Ids& ids) {
    const auto given = pairs.data;
    Kokkos::parallel_for(
        "bench::keys", Rows<Space>(0, n), KOKKOS_LAMBDA(int i) {
          given.keys(i) = ids(i);
          given.values(i) = i;
        });
    pairs.radix_sort(std::max(1, binnacle::detail::bit_width(bins - 1)));
    const auto sorted = pairs.data.keys;
    const auto starts = offsets;
    Kokkos::parallel_for(
        "bench::offsets", Rows<Space>(0, bins + 1), KOKKOS_LAMBDA(int bin) {
          int low = 0;
          for (int high = static_cast<int>(sorted.size()); low < high;) {
            const int middle = low + (high - low) / 2;
            const bool below = static_cast<int>(sorted(middle)) < bin;
            (below ? low : high) = below ? middle + 1 : middle;
          }
          starts(bin) = low;
        });
  }

  /// Times both ways, each followed by `then()`. A CPU has no vendor's sort.
  template <class Ids>
  std::vector<Timing> time(const Ids& ids, const std::string& suffix, const Action& then,
                           const Action& restore) {
    std::vector<Timing> timings;
    const auto add = [&](const std::string& name, const Action& run) {
      const Action whole = [&] {
        run();
        then();
      };
      timings.push_back({name + suffix, time_ms(whole, restore)});
    };
    add("atomic counting", [&] { count(ids); });
    if (vendor == "CUB") add("CUB", [&] { sort(ids); });
    return timings;
  }
};

/// Throws unless `permutation` lists all rows in the stable order of their ids.
template <class Ids>
void require_stable(const Ids& ids, const Array<int>& permutation) {
  require_none(
      static_cast<Size>(permutation.size()) - 1, KOKKOS_LAMBDA(Size i, Size & count) {
        const int a = permutation(i);
        const int b = permutation(i + 1);
        count += ids(a) > ids(b) || (ids(a) == ids(b) && a >= b) ? 1 : 0;
      });
}

/// A particle's move since the last step: up to this fraction of a cell of 32 on each axis. Without
/// one, the particles are in random order.
using Drift = std::optional<double>;
inline constexpr Drift small_drift = 0.03;
inline constexpr Drift large_drift = 0.5;

/// Uniform particles, in the order of `grid` before their drift. Each id is the row's number.
StepParticles particles_for(Size n, const binnacle::Grid<3>& grid, Drift drift);
std::string name_of(Drift drift);

/// Throws unless each of the first `rows` rows is the one of `start` that its id names.
void require_whole_rows(const StepParticles& moved, const StepParticles& start, Size rows);

/// n / `step` and n.
inline std::vector<Size> two_sizes(Size n, Size step) {
  return {std::max<Size>(n / step, 1000), n};
}

/// The rows of `race(Space())` for one thread and for all.
template <class Race>
std::vector<Row> on_one_thread_and_all(const Race& race) {
  std::vector<Row> rows;
  const auto add = [&](auto space) {
    for (Row row : race(space)) {
      row.input += ", " + std::to_string(space.concurrency()) + " threads";
      rows.push_back(row);
    }
  };
#if defined(KOKKOS_ENABLE_SERIAL) && defined(KOKKOS_ENABLE_OPENMP)
  add(Kokkos::Serial());
#endif
  add(Exec());
  return rows;
}

}  // namespace bench
