#include "binnacle/group/bin.hpp"
#include "inputs.hpp"
#include "kokkos_peers.hpp"
#include "shared_cases.hpp"

namespace bench {
namespace {

constexpr int side_bits = 7;
constexpr int cell_bits = 3 * side_bits;

/// Ids in order, of which 5% have moved to one of the 26 neighbours in a periodic grid.
struct Drifted {
  Array<std::uint32_t> sorted;
  KOKKOS_FUNCTION std::uint32_t operator()(Size i) const {
    models::Random random(5, i);
    if (random.uniform() >= 0.05) return sorted(i);
    const auto drawn = static_cast<std::uint32_t>(random.bits() % 26);
    std::uint32_t steps = drawn < 13 ? drawn : drawn + 1;  // 13 would be no move
    std::uint32_t id = 0;
    for (int shift = 0; shift < cell_bits; shift += side_bits, steps /= 3) {
      id |= (((sorted(i) >> shift) + steps % 3 - 1) & ((1U << side_bits) - 1)) << shift;
    }
    return id;
  }
};

struct Number {
  Array<std::uint32_t> values;
  KOKKOS_FUNCTION void operator()(Size i) const { values(i) = static_cast<std::uint32_t>(i); }
};

struct SearchOffsets {
  Array<std::uint32_t> sorted;
  Array<int> offsets;
  KOKKOS_FUNCTION void operator()(Size bin) const {
    int low = 0;
    for (int high = static_cast<int>(sorted.size()); low < high;) {
      const int middle = low + (high - low) / 2;
      (sorted(middle) < bin ? low : high) = sorted(middle) < bin ? middle + 1 : middle;
    }
    offsets(bin) = low;
  }
};

/// The peer may sort the ids in place: they are restored outside the timed region.
std::vector<Row> race(const Array<std::uint32_t>& ids) {
  const Size n = static_cast<Size>(ids.size());
  const BinRace ours(ids, Size{1} << cell_bits);
  PeerPairs<std::uint32_t, std::uint32_t> theirs(n);
  const auto offsets = array<int>((Size{1} << cell_bits) + 1);
  const double ms = time_ms(
      [&] {
        Kokkos::parallel_for("bench::iota", Range(0, n), Number{theirs.data.values});
        theirs.radix_sort(cell_bits);
        Kokkos::parallel_for("bench::offsets", Range(0, offsets.size()),
                             SearchOffsets{theirs.data.keys, offsets});
      },
      [&] { Kokkos::deep_copy(theirs.data.keys, ids); });
  require_same_bytes(ours.permutation.data(), theirs.data.values.data(), n * sizeof(int));
  require_same(ours.offsets, offsets);
  return {against(n, ours.ms,
                  {{vendor + " iota, sort, offsets", ms}, time_bin_sort(ids, ours.offsets)})};
}

std::vector<Row> drift_case(Size n) {
  return race(tabulate<std::uint32_t>(n, Drifted{sorted_ids(n, cell_bits)}));
}

}  // namespace

BinRace::BinRace(const Array<std::uint32_t>& ids, Size bins)
    : permutation(array<int>(static_cast<Size>(ids.size()))), offsets(array<int>(bins + 1)) {
  Workspace workspace;
  ms = time_ms([&] { binnacle::bin(workspace, ids, permutation, offsets); });
}

void add_bin_cases(std::vector<Case>& cases) {
  cases.push_back({"bin.random", full_size,
                   [](Size n) { return race(tabulate<std::uint32_t>(n, RandomBits{cell_bits})); }});
  cases.push_back({"bin.drift", full_size, drift_case});
}

}  // namespace bench
