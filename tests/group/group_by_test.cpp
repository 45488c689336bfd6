// group_by, segmented_reduce, and reproducible sums through all three calls.
#include "binnacle/group/group_by.hpp"

#include <cmath>
#include <map>

#include "binnacle/group/group_reduce.hpp"
#include "binnacle/group/segmented_reduce.hpp"
#include "group/reference_reduce.hpp"
#include "support/tunings.hpp"

using namespace test;
using Word = std::uint64_t;

namespace {

std::vector<Size> offsets_of(const std::vector<int>& sorted_ids, Size groups) {
  return tabulate(groups + 1, [&](Size g) -> Size {
    return std::lower_bound(sorted_ids.begin(), sorted_ids.end(), g) - sorted_ids.begin();
  });
}

template <class Real, class On>
void check_reproducible(const On& on, Random& random, Size n, Size groups) {
  using Limits = std::numeric_limits<Real>;
  std::vector<std::pair<int, Real>> items = tabulate(n, [&](Size) {
    // Each group has a magnitude of its own, with values that span 80 powers of two below it.
    const auto id = static_cast<int>(random() % groups);
    const int top = id * 37 % Limits::max_exponent - 30;
    return std::pair(id, std::ldexp(static_cast<Real>(static_cast<Size>(random())),
                                    top - 64 - static_cast<int>(random() % 80)));
  });
  const Real inf = Limits::infinity();
  const std::vector<std::vector<Real>> special{{1, inf},
                                               {-inf, -inf},
                                               {inf, -inf},
                                               {2, -Limits::quiet_NaN()},
                                               {Limits::max(), Limits::max(), -Limits::max()},
                                               {Limits::max(), Limits::max()},
                                               {Limits::denorm_min(), Limits::denorm_min()},
                                               {Limits::min(), 3 * Limits::denorm_min(), 0},
                                               {-0.0},
                                               {1e9, 1, -1e9}};
  for (const auto& values : special) {
    for (const Real value : values) items.emplace_back(static_cast<int>(groups), value);
    ++groups;
  }
  std::vector<std::vector<Real>> members(groups);
  for (const auto& [id, value] : items) members[id].push_back(value);
  const auto sums = tabulate(groups, [&](Size g) { return exact_sum(members[g]); });
  const auto ids = [&] { return tabulate(items.size(), [&](Size i) { return items[i].first; }); };
  const auto values = [&] {
    return to_device(tabulate(items.size(), [&](Size i) { return items[i].second; }));
  };

  binnacle::GroupOptions options;
  options.reproducible = true;
  for (const binnacle::Strategy strategy : strategies) {
    CAPTURE(groups, strategy);
    options.strategy = strategy;
    std::shuffle(items.begin(), items.end(), random);
    const auto results = poisoned<Real>(groups);
    binnacle::group_reduce(on, to_device(ids()), values(), results, binnacle::Sum{}, options);
    REQUIRE_HOLDS(results, sums);
    if constexpr (std::is_same_v<Real, double>) {
      const auto found =
          binnacle::group_by(on, to_device(ids()), values(), binnacle::Sum{}, options);
      REQUIRE_HOLDS(found.results, gathered(sums, to_host(found.keys)));
    }
  }
  std::stable_sort(items.begin(), items.end(), [](auto& a, auto& b) { return a.first < b.first; });
  const auto results = poisoned<Real>(groups);
  binnacle::segmented_reduce(on, to_device(offsets_of(ids(), groups)), values(), results,
                             binnacle::Sum{}, options);
  REQUIRE_HOLDS(results, sums);
}

}  // namespace

TUNED_TEST_CASE("group_by lists exactly the keys that occur") {
  FIXTURE(f);
  const auto check = [&](const std::vector<Size>& keys,
                         const binnacle::GroupOptions& options = {}) {
    auto values = random_bits<Word>(f.random, static_cast<Size>(keys.size()));
    std::map<Size, std::pair<Size, Word>> groups;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      ++groups[keys[i]].first;
      groups[keys[i]].second += values[i];
    }
    if (!keys.empty()) values[0] -= std::exchange(groups[keys[0]].second, 0);  // one sum wraps to 0
    const std::vector<std::pair<Size, std::pair<Size, Word>>> list(groups.begin(), groups.end());
    const Counted<Size> given{to_device(keys)};
    const auto found = binnacle::group_by(f.on, binnacle::computed(keys.size(), given),
                                          to_device(values), binnacle::Sum{}, options);
    REQUIRE_HOLDS(found.keys, tabulate(list.size(), [&](Size i) { return list[i].first; }));
    REQUIRE_HOLDS(found.counts,
                  tabulate(list.size(), [&](Size i) { return list[i].second.first; }));
    REQUIRE_HOLDS(found.results,
                  tabulate(list.size(), [&](Size i) { return list[i].second.second; }));
    REQUIRE(given.each_once());
  };
  const Size fit = detail::GroupTuning<TestType>::group_scratch_bytes / 8;
  check({});
  check({std::numeric_limits<Size>::max(), std::numeric_limits<Size>::lowest()});
  check(random_below<Size>(f.random, f.many, 16));
  check(tabulate(f.many, [&](Size) { return static_cast<Size>(f.random() % 20) * 3 - 31; }));
  for (const Size span : {fit, fit + 1})
    check(tabulate(f.many, [&](Size i) { return (Size{1} << 50) + i % 2 * (span - 1); }));
  auto sparse = tabulate(f.many, [&](Size) {
    return static_cast<Size>(Random(f.random() % 3000 >> f.random() % 12)());
  });
  check(sparse);

  binnacle::GroupOptions options;
  for (const int end_bit : {0, 5, 40}) {
    options.end_bit = end_bit;
    check(random_below<Size>(f.random, f.many, Size{1} << end_bit), options);
  }
  options = {};
  options.sorted = true;
  std::sort(sparse.begin(), sparse.end());
  check(sparse, options);
}

TUNED_TEST_CASE("segmented_reduce with segments of any length") {
  FIXTURE(f);
  for (const Size groups : {Size{1}, Size{4}, Size{f.many / 3}, Size{3 * f.many}}) {
    for (auto ids : id_patterns(f.random, f.many, groups)) {
      CAPTURE(groups);
      std::sort(ids.begin(), ids.end());
      const auto values = Lowest::random_values(f.random, f.many);
      const auto offsets = to_device(offsets_of(ids, groups));
      const auto results = poisoned<Lowest::Found>(groups);
      binnacle::segmented_reduce(f.on, offsets, to_device(values), results, Lowest{});
      REQUIRE_HOLDS(results, Lowest::reference(ids, values, groups));

      using Table = Kokkos::View<Word**, Kokkos::LayoutRight, Memory>;
      const auto pairs = random_bits<Word>(f.random, 2 * f.many);
      const auto memory = to_device(pairs);
      const auto sums = to_device(std::vector<Word>(2 * groups, 5));
      binnacle::GroupOptions options;
      options.accumulate = true;
      binnacle::segmented_reduce(f.on, offsets, Table(memory.data(), f.many, 2),
                                 Table(sums.data(), groups, 2), binnacle::Sum{}, options);
      REQUIRE_HOLDS(sums, folded(ids, pairs, groups, Word{5}, std::plus<>(), 2));
    }
  }
}

TUNED_TEST_CASE("reproducible sums have the documented bits in any order") {
  FIXTURE(f);
  check_reproducible<double>(f.on, f.random, f.many, 20);
  check_reproducible<double>(f.on, f.random, f.many, f.many / 2);
}

TEST_CASE("reproducible sums of floats are rounded once") {
  Fixture<Usual> f;
  check_reproducible<float>(f.on, f.random, f.many, 500);
}

TEST_CASE("reproducible sums of complex numbers have the documented bits in each part") {
  using Complex = Kokkos::complex<double>;
  Fixture<Usual> f;
  const Size n = 20'000;
  const Size groups = 100;
  auto ids = tabulate(n, [&](Size i) { return static_cast<int>(i % groups); });
  std::sort(ids.begin(), ids.end());
  const auto parts = tabulate(2 * n, [&](Size i) {
    return std::ldexp(static_cast<double>(static_cast<Size>(f.random())),
                      static_cast<int>(i % 2 * 200 - f.random() % 40));
  });
  std::vector<std::vector<double>> members(2 * groups);
  for (Size i = 0; i < 2 * n; ++i) members[2 * ids[i / 2] + i % 2].push_back(parts[i]);
  const auto sums = tabulate(groups, [&](Size g) {
    return Complex(exact_sum(members[2 * g]), exact_sum(members[2 * g + 1]));
  });
  const auto values = tabulate(n, [&](Size i) { return Complex(parts[2 * i], parts[2 * i + 1]); });

  binnacle::GroupOptions options;
  options.reproducible = true;
  const auto by_offsets = poisoned<Complex>(groups);
  binnacle::segmented_reduce(f.on, to_device(offsets_of(ids, groups)), to_device(values),
                             by_offsets, binnacle::Sum{}, options);
  REQUIRE_HOLDS(by_offsets, sums);
  const auto order = random_permutation(f.random, n);
  const auto shuffled_ids = to_device(gathered(ids, order));
  const auto shuffled = to_device(gathered(values, order));
  const auto by_ids = poisoned<Complex>(groups);
  binnacle::group_reduce(f.on, shuffled_ids, shuffled, by_ids, binnacle::Sum{}, options);
  REQUIRE_HOLDS(by_ids, sums);
  REQUIRE_HOLDS(binnacle::group_by(f.on, shuffled_ids, shuffled, binnacle::Sum{}, options).results,
                sums);
}

TEST_CASE("reproducible is refused for an operator of the user on floats") {
  Fixture<Usual> f;
  binnacle::GroupOptions options;
  options.reproducible = true;
  const auto ids = to_device(std::vector{0, 0});
  const auto values = to_device(Lowest::random_values(f.random, 2));
  const auto results = poisoned<Lowest::Found>(1);
  const auto refused = mentions("`reproducible` cannot be kept");
  REQUIRE_THROWS_WITH(binnacle::group_reduce(f.on, ids, values, results, Lowest{}, options),
                      refused);
  REQUIRE_THROWS_WITH(binnacle::segmented_reduce(f.on, to_device(std::vector<Size>{0, 2}), values,
                                                 results, Lowest{}, options),
                      refused);
  REQUIRE_THROWS_WITH(binnacle::group_by(f.on, ids, values, Lowest{}, options), refused);
  REQUIRE_HOLDS(results, to_host(poisoned<Lowest::Found>(1)));
}
