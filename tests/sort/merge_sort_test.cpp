#include "binnacle/sort/merge_sort.hpp"

#include "binnacle/sort/segmented_sort.hpp"
#include "support/reference_sort.hpp"
#include "support/tunings.hpp"

using namespace test;

namespace {

/// Orders keys by an entry of a device View, which makes many of them tie.
struct ByTable {
  Array<int> table;
  KOKKOS_FUNCTION bool operator()(int a, int b) const { return table(a) < table(b); }
};

template <class On>
void check_merge_sort(const On& on, Random& random, Size n) {
  CAPTURE(n);
  const auto table = random_below(random, 5000, 700);
  const auto input = random_below(random, n, 5000);
  const std::vector<int> order = sorted_order(gathered(table, input));
  const auto keys = to_device(input);
  const auto values = to_device(iota(n));
  binnacle::merge_sort_by_key(on, keys, values, ByTable{to_device(table)});
  REQUIRE_HOLDS(values, order);
  REQUIRE_HOLDS(keys, gathered(input, order));
}

template <int Words>
struct Record {
  int words[Words];
};

struct ByLastWord {
  template <int Words>
  KOKKOS_FUNCTION bool operator()(const Record<Words>& a, const Record<Words>& b) const {
    return a.words[Words - 1] > b.words[Words - 1];
  }
};

template <int Words>
std::vector<Record<Words>> random_records(Random& random, Size n) {
  std::vector<Record<Words>> records(n);
  for (auto& record : records) {
    for (int& word : record.words) word = static_cast<int>(random() % 99);
  }
  return records;
}

template <class On, class Key>
void check_segments(const On& on, const std::vector<Size>& offsets, const std::vector<Key>& input,
                    const binnacle::SortOptions& options = {}) {
  std::vector<int> order = iota(static_cast<Size>(input.size()));
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    const auto within = sorted_order(
        std::vector<Key>(input.begin() + offsets[s], input.begin() + offsets[s + 1]), options);
    for (std::size_t i = 0; i < within.size(); ++i)
      order[offsets[s] + i] = static_cast<int>(offsets[s]) + within[i];
  }
  const auto keys = to_device(input);
  const auto values = to_device(iota(static_cast<Size>(input.size())));
  binnacle::segmented_sort_by_key(on, to_device(offsets), keys, values, options);
  REQUIRE_HOLDS(values, order);
  REQUIRE_HOLDS(keys, gathered(input, order));
}

}  // namespace

TEST_CASE("merge_sort_by_key at every power of two") {
  Fixture<Usual> f;
  for (Size n = 1; n <= 1 << 20; n *= 2) check_merge_sort(f.on, f.random, n);
}

TUNED_TEST_CASE("merge_sort_by_key at tile edges and random sizes") {
  FIXTURE(f);
  for (const Size n : f.sizes()) check_merge_sort(f.on, f.random, n);
  for (int trial = 0; trial < 8; ++trial) check_merge_sort(f.on, f.random, f.random() % f.many);
}

TUNED_TEST_CASE("merge_sort takes structs and keys of 1 KB") {
  FIXTURE(f);
  auto small = random_records<3>(f.random, f.many);
  const auto keys = to_device(small);
  binnacle::merge_sort(f.on, keys, ByLastWord{});
  std::stable_sort(small.begin(), small.end(), ByLastWord{});
  REQUIRE_HOLDS(keys, small);

  const auto large = random_records<256>(f.random, std::min<Size>(f.many, 9000));
  const auto order =
      sorted_order(tabulate(large.size(), [&](Size i) { return -large[i].words[255]; }));
  const auto large_keys = to_device(large);
  const auto values = to_device(iota(static_cast<Size>(large.size())));
  binnacle::merge_sort_by_key(f.on, large_keys, values, ByLastWord{});
  REQUIRE_HOLDS(values, order);
  REQUIRE_HOLDS(large_keys, gathered(large, order));
  REQUIRE_THROWS_WITH(binnacle::merge_sort_by_key(f.on, large_keys, poisoned<int>(1), ByLastWord{}),
                      mentions("binnacle::merge_sort_by_key: values has 1 elements"));
}

TUNED_TEST_CASE("segmented_sort_by_key with empty and tiny and huge segments") {
  FIXTURE(f);
  const Size n = f.many;
  const auto keys = random_bits<std::int64_t>(f.random, n, 1);
  const auto of_lengths = [&](const auto& length) {
    std::vector<Size> offsets{0};
    while (offsets.back() < n) offsets.push_back(std::min<Size>(n, offsets.back() + length()));
    return offsets;
  };
  check_segments(f.on, {}, keys);
  check_segments(f.on, {0, n}, keys);
  check_segments(f.on, {5, 5, 7, n - 9, n - 9, n - 9, n - 4}, keys);
  check_segments(f.on, of_lengths([&] { return f.random() % 3; }), keys);
  check_segments(f.on, of_lengths([&] { return f.random() % 50 == 0 ? 300 : 0; }), keys);
  const std::vector<Size> edges = f.sizes();
  check_segments(f.on, of_lengths([&] {
                   return edges[1 + f.random() % (edges.size() - 1)] / (1 + f.random() % 2);
                 }),
                 keys);

  binnacle::SortOptions options;
  options.descending = true;
  options.begin_bit = 60;
  const auto mixed =
      of_lengths([&] { return static_cast<Size>(std::pow(n / 2, f.random() % 1000 / 1e3)); });
  check_segments(f.on, mixed, keys);
  check_segments(f.on, mixed, keys, options);
}
