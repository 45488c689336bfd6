// Sorts past 32-bit sizes, and several at once. Both are checked on the device, in linear time.
#include <cstdlib>

#include "sort/check_sort.hpp"

using namespace test;
using Key = std::uint64_t;

namespace {

using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Size>>;
constexpr int position_bits = 31;

/// A random window with many ties, above bits that ascend with the position. A stable sort by the
/// window therefore leaves the whole keys in order.
struct Fill {
  Array<Key> keys;
  KOKKOS_FUNCTION void operator()(Size i) const {
    const Key mixed = (Key(i) * 0x9e3779b97f4a7c15U ^ Key(i) >> 7) * 0xbf58476d1ce4e5b9U;
    keys(i) = (mixed >> 40) * 511 << position_bits | Key(i) / 4;
  }
};

struct Checksum {
  Array<Key> keys;
  KOKKOS_FUNCTION void operator()(Size i, Key& sum) const { sum += keys(i) * (keys(i) >> 29); }
};

struct Descents {
  Array<Key> keys;
  KOKKOS_FUNCTION void operator()(Size i, Key& count) const {
    count += i > 0 && keys(i) < keys(i - 1);
  }
};

template <class Measure>
Key measure(const Array<Key>& keys) {
  Key total = 0;
  Kokkos::parallel_reduce(Range(0, keys.size()), Measure{keys}, total);
  return total;
}

/// Sorts an array of n keys on each workspace, all at once, by every algorithm.
void check_at_once(std::vector<binnacle::Workspace<Exec>>& workspaces, Size n) {
  const auto arrays =
      tabulate(static_cast<Size>(workspaces.size()), [&](Size) { return Array<Key>("keys", n); });
  for (const binnacle::Algorithm algorithm : algorithms) {
    CAPTURE(n, algorithm);
    binnacle::SortOptions options;
    options.begin_bit = position_bits;
    options.algorithm = algorithm;
    for (const auto& keys : arrays) Kokkos::parallel_for(Range(0, n), Fill{keys});
    const Key checksum = measure<Checksum>(arrays[0]);
    for (std::size_t i = 0; i < arrays.size(); ++i)
      binnacle::sort(workspaces[i], arrays[i], options);
    Kokkos::fence();
    for (const auto& keys : arrays) {
      REQUIRE(measure<Descents>(keys) == 0);
      REQUIRE(measure<Checksum>(keys) == checksum);
    }
  }
}

}  // namespace

TEST_CASE("sort on two instances at once") {
  std::vector<binnacle::Workspace<Exec>> workspaces;
  for (const Exec& instance : two_instances()) workspaces.emplace_back(instance);
  for (int repeat = 0; repeat < (on_gpu ? 50 : 1); ++repeat)
    check_at_once(workspaces, on_gpu ? 5'000'000 : 300'000);
}

TEST_CASE("sort past 2^31 and 2^32 keys") {
  if (std::getenv("BINNACLE_LARGE_TESTS") == nullptr)
    return skip("needs 70 GB, and BINNACLE_LARGE_TESTS set");
  for (const Size n :
       {Size{1} << 30, (Size{1} << 31) + 1, (Size{1} << 32) - 2, (Size{1} << 32) + 1}) {
    std::vector<binnacle::Workspace<Exec>> workspaces(1);
    check_at_once(workspaces, n);
  }
}
