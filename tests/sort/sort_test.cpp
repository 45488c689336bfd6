#include "sort/check_sort.hpp"
#include "support/tool_log.hpp"

using namespace test;
using Key = std::uint64_t;

TUNED_TEST_CASE("sort_by_key at the edges of warps and tiles") {
  FIXTURE(f);
  for (const Size n : f.sizes()) {
    check_sort_by_key(f.on, random_bits<Key>(f.random, n));
    check_sort_by_key(f.on, random_bits<std::uint32_t>(f.random, n, 1), descending());
  }
}

TUNED_TEST_CASE("sort_by_key at every entropy") {
  FIXTURE(f);
  for (const int words : {1, 3, 9, 15}) {
    CAPTURE(words);
    check_sort_by_key(f.on, random_bits<Key>(f.random, f.many, words));
    check_sort_by_key(f.on, random_bits<std::int32_t>(f.random, f.many, words), descending());
  }
}

TUNED_TEST_CASE("sort_by_key on keys that would fool the adaptive sort") {
  FIXTURE(f);
  const Size n = f.many;
  const auto check = [&](const char* input, const auto& key_at) {
    CAPTURE(input);
    check_sort_by_key(f.on, tabulate(n, [&](Size i) { return static_cast<Key>(key_at(i)); }));
  };
  Random& random = f.random;
  check("all equal", [](Size) { return 77; });
  check("all the padding value", [](Size) { return ~Key{0}; });
  check("two values", [&](Size) { return random() % 2 == 0 ? Key{0} : ~Key{0}; });
  check("nine in ten equal", [&](Size) { return random() % 10 == 0 ? random() : Key{1} << 40; });
  check("sorted", [](Size i) { return i * 1'000'003; });
  check("reversed", [&](Size i) { return (n - i) << 20; });
  check("one huge run of equal prefix",
        [&](Size i) { return i % 100 == 0 ? random() : (Key{5} << 50) + random() % 9999; });
  check("clusters within clusters", [&](Size) {
    return (random() % 3 << 61) + (random() % 3 << 40) + (random() % 3 << 20) + random() % 3;
  });
  check("every scale", [&](Size) { return random() >> random() % 64; });
  check("pairs that differ in the last bit", [&](Size i) { return Random(i / 2)() ^ (i % 2); });
  check("threes that are nearly equal", [&](Size i) { return Random(i / 3)() ^ random() % 3; });
  check("pairs at every distance", [&](Size i) {
    const Key distance = random();
    return Random(i / 2)() + (i % 2 == 0 ? distance >> random() % 64 : 0);
  });
  check("even clusters with wide gaps",
        [&](Size) { return Random(random() % (n / 300 + 1))() + (random() >> 18); });
  check("a few keys beyond both ends of a narrow range",
        [&](Size i) { return i % 5000 == 0 ? random() : (Key{5} << 50) + (random() >> 24); });
  for (const Size period : {2, 64, 4096}) {
    check("small keys where a regular sample would fall",
          [&](Size i) { return i % period == 0 ? random() % 99 : random(); });
  }
  for (const Size run : {Size{4}, Size{20}, Size{48}, detail::SortTuning<TestType>::bucket_limit}) {
    for (const Size length : {run - 1, run, run + 1}) {
      check("runs either side of a limit",
            [&](Size i) { return (Key(i % (n / length + 1)) << 40) + random() % 999; });
    }
  }
}

TEST_CASE("sort_by_key splits twice with the usual tuning") {
  static constexpr Size n = (detail::SortTuning<Usual>::one_level_mean_limit + 1)
                            << detail::PartitionTuning<Usual>::digit_bits;
  // A third of the keys are one of a few. The others come about twice each, which shows stability.
  const auto key_of = [](Size i) {
    const Key mixed = (static_cast<Key>(i) + 1) * 0x9e3779b97f4a7c15U >> 20;
    return (i % 3 == 0 ? mixed % 5 : mixed % (n / 3)) * 0x2545f4914f6cdd1dU;
  };
  const auto keys = to_device(tabulate(n, key_of));
  const auto values = to_device(iota(n));
  const ToolLog log;
  binnacle::sort_by_key(Fixture<Usual>().on, keys, values);
  REQUIRE(std::count_if(log.kernels().begin(), log.kernels().end(), [](const auto& kernel) {
            return kernel.label == "binnacle::sort_by_key::scatter";
          }) == 2);

  // Pairs of a position and its key that strictly ascend are the stable order.
  const auto sorted = to_host(keys);
  const auto order = to_host(values);
  Size wrong = 0;
  for (Size i = 0; i < n; ++i) {
    wrong += order[i] < 0 || order[i] >= n || sorted[i] != key_of(order[i]) ||
             (i > 0 && std::pair(sorted[i], order[i]) <= std::pair(sorted[i - 1], order[i - 1]));
  }
  REQUIRE(wrong == 0);
}

TUNED_TEST_CASE("sort_by_key looks only at the bit window") {
  FIXTURE(f);
  const auto keys = random_bits<std::int64_t>(f.random, f.many);
  for (const auto& [begin, end] :
       {std::pair(0, 0), {64, 64}, {63, 64}, {5, 6}, {3, 20}, {17, 59}, {1, 64}}) {
    binnacle::SortOptions options;
    options.descending = begin % 4 == 1;
    options.begin_bit = begin;
    options.end_bit = end;
    check_sort_by_key(f.on, keys, options);
  }
}

TUNED_TEST_CASE("sort_by_key skips any set of constant digits") {
  FIXTURE(f);
  for (const Key mask : {Key{0xff}, Key{0xff00}, Key{0xf0f000}, Key{0xff00ff00ff}, Key{1} << 63}) {
    check_sort_by_key(
        f.on, tabulate(f.many, [&](Size) { return (f.random() & mask) ^ 0x0123456789abcdefU; }));
  }
}

TEST_CASE("sort_by_key puts the most negative key first") {
  constexpr auto lowest = std::numeric_limits<std::int64_t>::lowest();
  const auto keys = to_device(std::vector<std::int64_t>{0, -(lowest + 1), -1, lowest});
  const auto values = to_device(iota(4));
  binnacle::sort_by_key(Exec(), keys, values);
  REQUIRE_HOLDS(values, std::vector<int>{3, 2, 0, 1});
}

TEST_CASE("sort_by_key with warps of several lanes") {
  FIXTURE_FOR(TinyLanes, f);
  check_sort_by_key(f.on, random_bits<std::uint32_t>(f.random, 9 * TinyLanes::Stream::tile + 3, 1));
}

struct CounterTuning : TinyTuning<detail::OneLane, odd_team> {};

template <>
struct binnacle::detail::SortTuning<CounterTuning> : SortTuning<TinyTuning<OneLane, odd_team>> {};
template <>
struct binnacle::detail::PartitionTuning<CounterTuning>
    : PartitionTuning<TinyTuning<OneLane, odd_team>> {
  static constexpr Ranking ranking = Ranking::counters;
};

TEST_CASE("sort_by_key with counter ranking") {
  FIXTURE_FOR(CounterTuning, f);
  check_sort_by_key(f.on, random_bits<std::uint32_t>(f.random, f.many, 1), descending());
}

TUNED_TEST_CASE("sort_permutation leaves its keys and evaluates computed ones once") {
  FIXTURE(f);
  for (const Size n : {Size{f.many}, Size{0}, Size{1}, Size{13}}) {
    for (const Key mask : {~Key{0}, Key{0}, Key{0xff0}}) {
      const auto input = tabulate(n, [&](Size) { return f.random() & mask; });
      const std::vector<int> order = sorted_order(input);
      for (const binnacle::Algorithm algorithm : algorithms) {
        CAPTURE(n, mask, algorithm);
        binnacle::SortOptions options;
        options.algorithm = algorithm;
        const Counted<Key> keys{to_device(input)};
        const auto of_stored = poisoned<int>(n);
        const auto of_computed = poisoned<int>(n);
        binnacle::sort_permutation(f.on, Kokkos::View<const Key*, Memory>(keys.values), of_stored,
                                   options);
        binnacle::sort_permutation(f.on, binnacle::computed(n, keys), of_computed, options);
        REQUIRE_HOLDS(of_stored, order);
        REQUIRE_HOLDS(of_computed, order);
        REQUIRE_HOLDS(keys.values, input);
        REQUIRE(keys.each_once());
      }
    }
  }
}

TUNED_TEST_CASE("the nearly_sorted hint never changes a permutation") {
  FIXTURE(f);
  for (const int percent : {0, 5, 40, 100}) {
    for (const Size range : {Size{7}, Size{1} << 50}) {
      binnacle::SortOptions options;
      options.nearly_sorted = true;
      options.descending = percent == 40;
      CAPTURE(percent, range);
      const auto input = nearly_sorted<Key>(f.random, f.many, range, percent);
      const Counted<Key> keys{to_device(input)};
      const auto permutation = poisoned<int>(f.many);
      binnacle::sort_permutation(f.on, binnacle::computed(f.many, keys), permutation, options);
      REQUIRE_HOLDS(permutation, sorted_order(input, options));
      REQUIRE(keys.each_once());
    }
  }
}

TEST_CASE("sorts refuse bad sizes and options before they write") {
  const std::vector<Key> input{3, 2, 1};
  const auto keys = to_device(input);
  REQUIRE_THROWS_WITH(binnacle::sort_by_key(Exec(), keys, poisoned<int>(2)),
                      "binnacle::sort_by_key: values has 2 elements, but keys has 3");
  binnacle::SortOptions options;
  options.begin_bit = 9;
  options.end_bit = 65;
  REQUIRE_THROWS_AS(binnacle::sort_by_key(Exec(), keys, poisoned<int>(3), options),
                    std::invalid_argument);
  binnacle::Workspace<Exec> tight(Exec(), 16);
  REQUIRE_THROWS_AS(binnacle::sort_by_key(tight, keys, poisoned<int>(3)),
                    binnacle::WorkspaceTooSmall);
  REQUIRE_HOLDS(keys, input);
  // The size alone decides, so the Views need no memory behind them.
  const Size n = (Size{1} << 31) + 1;
  REQUIRE_THROWS_WITH(binnacle::sort_permutation(Exec(), Array<Key>(keys.data(), n),
                                                 Array<int>(poisoned<int>(1).data(), n)),
                      mentions("32-bit type, which cannot hold 2147483648"));
}
