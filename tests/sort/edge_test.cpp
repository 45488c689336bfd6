// The inputs that broke other libraries, through every call that sorts, in one column of a table.
#include <cmath>

#include "binnacle/group/bin.hpp"
#include "binnacle/sort/merge_sort.hpp"
#include "binnacle/sort/segmented_sort.hpp"
#include "sort/check_sort.hpp"

using namespace test;

namespace {

/// The middle column of three.
template <class T>
class Column {
 public:
  explicit Column(const std::vector<T>& values) : memory_(to_device(table(values))) {}

  auto view() const {
    using Table = Kokkos::View<T**, Kokkos::LayoutRight, Memory>;
    return Kokkos::subview(Table(memory_.data(), memory_.size() / 3, 3), Kokkos::ALL, 1);
  }
  bool holds(const std::vector<T>& values) const {
    return first_difference(to_host(memory_), table(values)) == -1;
  }

 private:
  static std::vector<T> table(const std::vector<T>& values) {
    return tabulate(3 * static_cast<Size>(values.size()),
                    [&](Size i) { return i % 3 == 1 ? values[i / 3] : static_cast<T>(i % 99); });
  }

  Array<T> memory_;
};

struct ByBits {
  bool descending;
  template <class Key>
  KOKKOS_FUNCTION bool operator()(Key a, Key b) const {
    using Codec = binnacle::KeyCodec<Key>;
    return Codec::encode(descending ? b : a) < Codec::encode(descending ? a : b);
  }
};

template <class Key>
void check_every_sort(const std::vector<Key>& input, const binnacle::SortOptions& options) {
  const auto n = static_cast<Size>(input.size());
  const std::vector<int> order = sorted_order(input, options);
  const auto check = [&](const char* call, const auto& sort, bool moves_keys, bool moves_values) {
    CAPTURE(call, n, options.descending, options.algorithm);
    const Column keys(input);
    const Column values(iota(n));
    sort(keys.view(), values.view());
    REQUIRE(keys.holds(moves_keys ? gathered(input, order) : input));
    REQUIRE(values.holds(moves_values ? order : iota(n)));
  };
  const Exec on;
  check(
      "sort", [&](auto keys, auto) { binnacle::sort(on, keys, options); }, true, false);
  check(
      "sort_by_key",
      [&](auto keys, auto values) { binnacle::sort_by_key(on, keys, values, options); }, true,
      true);
  check(
      "sort_permutation",
      [&](auto keys, auto values) { binnacle::sort_permutation(on, keys, values, options); }, false,
      true);
  if (options.algorithm != binnacle::Algorithm::automatic) return;
  const ByBits less{options.descending};
  const auto whole = to_device(std::vector<Size>{0, n});
  check(
      "merge_sort", [&](auto keys, auto) { binnacle::merge_sort(on, keys, less); }, true, false);
  check(
      "merge_sort_by_key",
      [&](auto keys, auto values) { binnacle::merge_sort_by_key(on, keys, values, less); }, true,
      true);
  check(
      "segmented_sort_by_key",
      [&](auto keys, auto values) {
        binnacle::segmented_sort_by_key(on, whole, keys, values, options);
      },
      true, true);
}

/// `extremes` are drawn often, and the first is also tried alone.
template <class Key>
void check_edges(const std::vector<Key>& extremes) {
  Random random(40);
  const Size n = 33'003;  // more than one team sorts
  std::vector<std::vector<Key>> inputs{{},
                                       {extremes[0]},
                                       std::vector<Key>(256, 7),
                                       extremes,
                                       std::vector<Key>(n, extremes[0]),
                                       random_bits<Key>(random, n)};
  for (Key& key : inputs.back()) key = random() % 10 == 0 ? key : 3;
  inputs.push_back(tabulate(n, [&](Size) { return extremes[random() % extremes.size()]; }));
  for (const int words : {1, 3, 9, 15}) inputs.push_back(random_bits<Key>(random, n / 7, words));
  for (const auto& input : inputs) {
    for (const binnacle::Algorithm algorithm : algorithms) {
      binnacle::SortOptions options;
      options.algorithm = algorithm;
      check_every_sort(input, options);
      options.descending = true;
      check_every_sort(input, options);
    }
  }
}

}  // namespace

TEST_CASE("every sort takes the edge cases of integers") {
  check_edges<std::int64_t>({detail::largest<std::int64_t>, 0, detail::lowest<std::int64_t>, -1});
}

TEST_CASE("every sort takes the edge cases of floats") {
  check_edges<float>(
      {detail::bit_cast<float>(0x7fffffff), 0.0F, -0.0F, 0.0F, -NAN, HUGE_VALF, -HUGE_VALF, NAN});
}

TEST_CASE("no tile of a host partition is so long that a position in it overflows an int") {
  using namespace binnacle::detail;
  for (const Size n : {(Size{1} << 31) - 1, (Size{3} << 30) - 1}) {
    const auto sizes = PartitionSizes::of<HostTuning, HostTuning::Stream>(
        Kokkos::DefaultHostExecutionSpace(), n, 1, 256);
    REQUIRE(sizes.tile_size <= Size{1} << 30);
  }
}

TEST_CASE("bin takes a column of narrow ids and more bins than they can name") {
  Random random(41);
  for (const Size n : {0, 1, 256, 40'003}) {
    for (const Size bins : {1, 127, 128, 129, 1000}) {
      CAPTURE(n, bins);
      const auto ids = random_bits<std::int8_t>(random, n);
      const auto bin_of =
          tabulate(n, [&](Size i) -> Size { return ids[i] < 0 || ids[i] >= bins ? bins : ids[i]; });
      const Column given(ids);
      const Column permutation(std::vector<int>(n, -1));
      const Column offsets(std::vector<int>(bins + 1, -1));
      binnacle::bin(Exec(), given.view(), permutation.view(), offsets.view());
      REQUIRE(given.holds(ids));
      REQUIRE(permutation.holds(sorted_order(bin_of)));
      REQUIRE(offsets.holds(tabulate(bins + 1, [&](Size bin) -> int {
        return std::count_if(bin_of.begin(), bin_of.end(), [&](Size b) { return b < bin; });
      })));
    }
  }
}
