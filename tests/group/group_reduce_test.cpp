#include "binnacle/group/group_reduce.hpp"

#include <cmath>

#include "group/reference_reduce.hpp"
#include "group/test_ids.hpp"
#include "support/tunings.hpp"

using namespace test;
using Word = std::uint64_t;

namespace {

template <class On>
void check_sums(const On& on, Random& random, Size n, Size groups) {
  for (const auto& ids : id_patterns(random, n, groups)) {
    const auto values = random_bits<Word>(random, n);
    const auto sums = folded(ids, values, groups, Word{0}, std::plus<>());
    for (const binnacle::Strategy strategy : strategies) {
      CAPTURE(n, groups, strategy);
      binnacle::GroupOptions options;
      options.strategy = strategy;
      const Counted<int> given{to_device(ids)};
      const auto results = poisoned<Word>(groups);
      binnacle::group_reduce(on, binnacle::computed(n, given), to_device(values), results,
                             binnacle::Sum{}, options);
      REQUIRE_HOLDS(results, sums);
      REQUIRE((groups == 0 || given.each_once()));
    }
  }
}

struct Xor {
  KOKKOS_FUNCTION void init(unsigned& bits) const { bits = 0; }
  KOKKOS_FUNCTION void join(unsigned& bits, const unsigned& more) const { bits ^= more; }
};

}  // namespace

TUNED_TEST_CASE("group_reduce sums with any strategy and number of groups and skew") {
  FIXTURE(f);
  const Size fit = detail::GroupTuning<TestType>::group_scratch_bytes / 8;
  for (const Size groups : {Size{0}, Size{1}, Size{16}, fit, fit + 1, 9 * fit})
    check_sums(f.on, f.random, f.many, groups);
  for (const Size n : {0, 1, TestType::Stream::tile + 1}) check_sums(f.on, f.random, n, 5);
}

TEST_CASE("group_reduce combines the neighbours in a warp") {
  FIXTURE_FOR(TinyLanes, f);
  check_sums(f.on, f.random, 9 * TinyLanes::Stream::tile + 3, 40);

  // A NaN that comes first hides nothing after it.
  binnacle::GroupOptions options;
  options.strategy = binnacle::Strategy::atomics;
  const auto least = poisoned<float>(1);
  binnacle::group_reduce(f.on, to_device(std::vector<int>{0, 0}),
                         to_device(std::vector<float>{NAN, 3}), least, binnacle::Min{}, options);
  REQUIRE_HOLDS(least, std::vector<float>{3});
}

TEST_CASE("group_reduce adds up an input split over two instances") {
  Fixture<Usual> f;
  const auto ids = random_below(f.random, f.many, 300);
  const auto values = random_bits<Word>(f.random, f.many);
  const auto all_ids = to_device(ids);
  const auto all_values = to_device(values);
  const Array<Word> sums("sums", 300);
  Kokkos::fence();
  binnacle::GroupOptions options;
  options.accumulate = true;
  std::vector<binnacle::Workspace<Exec>> workspaces;
  for (const Exec& instance : two_instances()) workspaces.emplace_back(instance);
  for (const int side : {0, 1}) {
    const auto part = std::pair(side * f.many / 2, (side + 1) * f.many / 2);
    binnacle::group_reduce(workspaces[side], Kokkos::subview(all_ids, part),
                           Kokkos::subview(all_values, part), sums, binnacle::Sum{}, options);
  }
  REQUIRE_HOLDS(sums, folded(ids, values, 300, Word{0}, std::plus<>()));
}

TUNED_TEST_CASE("group_count and an operator of the user") {
  FIXTURE(f);
  for (const Size groups : {7, 99'000}) {
    const auto ids = random_below(f.random, f.many, groups + 1, -1);
    const auto counts = poisoned<int>(groups);
    binnacle::group_count(f.on, to_device(ids), counts);
    REQUIRE_HOLDS(counts, folded(ids, std::vector<int>(f.many, 1), groups, 0, std::plus<>()));

    const auto values = random_bits<unsigned>(f.random, f.many);
    const auto results = poisoned<unsigned>(groups);
    binnacle::GroupOptions options;
    options.reproducible = groups == 7;  // which an operator on integers keeps by itself
    binnacle::group_reduce(f.on, to_device(ids), to_device(values), results, Xor{}, options);
    REQUIRE_HOLDS(results, folded(ids, values, groups, 0U, std::bit_xor<>()));
  }
}

TEST_CASE("group_count and group_reduce take enums and bools as ids") {
  Fixture<Usual> f;
  const auto species = random_below<Species>(f.random, 999, 3, -1);
  const auto counts = poisoned<int>(2);
  binnacle::group_count(f.on, to_device(species), counts);
  REQUIRE_HOLDS(counts, folded(species, std::vector<int>(999, 1), 2, 0, std::plus<>()));

  const auto flags = to_device(std::vector<char>{1, 0, 1});
  const auto sums = poisoned<Word>(3);
  binnacle::group_reduce(f.on, Array<bool>(reinterpret_cast<bool*>(flags.data()), 3),
                         to_device(std::vector<Word>{1, 20, 300}), sums, binnacle::Sum{});
  REQUIRE_HOLDS(sums, std::vector<Word>{20, 301, 0});
}

TEST_CASE("group_reduce sums complex floats") {
  using Complex = Kokkos::complex<float>;
  const auto sums = poisoned<Complex>(2);
  binnacle::group_reduce(Fixture<Usual>().on, to_device(std::vector{1, 0, 1}),
                         to_device(std::vector<Complex>{{1, 2}, {3, 4}, {5, -7}}), sums,
                         binnacle::Sum{});
  REQUIRE_HOLDS(sums, std::vector<Complex>{{3, 4}, {6, -5}});
}

TUNED_TEST_CASE("group_reduce takes a type with no atomics") {
  FIXTURE(f);
  for (const Size groups : {3, 5000}) {
    for (const auto& ids : id_patterns(f.random, f.many, groups)) {
      binnacle::GroupOptions options;
      options.sorted = std::is_sorted(ids.begin(), ids.end());
      const auto values = Lowest::random_values(f.random, f.many);
      const auto results = poisoned<Lowest::Found>(groups);
      binnacle::group_reduce(f.on, to_device(ids), to_device(values), results, Lowest{}, options);
      REQUIRE_HOLDS(results, Lowest::reference(ids, values, groups));
    }
  }
}

TUNED_TEST_CASE("group_reduce finds Min and Max of several components") {
  FIXTURE(f);
  const float special[] = {NAN, 0.0F, -0.0F, INFINITY, 1.5F, -2.5F};
  const auto values = tabulate(3 * f.many, [&](Size) { return special[f.random() % 6]; });
  const auto memory = to_device(values);
  const auto lower = [](float a, float b) { return b < a || (b == a && std::signbit(b)) ? b : a; };
  const auto higher = [](float a, float b) {
    return b > a || (b == a && !std::signbit(b)) ? b : a;
  };
  using Table = Kokkos::View<float**, Kokkos::LayoutRight, Memory>;
  using Triples = Array<Kokkos::Array<float, 3>>;
  for (const Size groups : {Size{9}, Size{f.many / 2}}) {
    const auto ids = random_below(f.random, f.many, groups);
    for (const binnacle::Strategy strategy : strategies) {
      binnacle::GroupOptions options;
      options.strategy = strategy;
      const auto least = poisoned<float>(3 * groups);
      binnacle::group_reduce(f.on, to_device(ids), Table(memory.data(), f.many, 3),
                             Table(least.data(), groups, 3), binnacle::Min{}, options);
      REQUIRE_HOLDS(least, folded(ids, values, groups, INFINITY, lower, 3));

      const Triples triples("triples", f.many);
      const Triples greatest("greatest", groups);
      upload(triples.data(), values.data(), values.size() * sizeof(float));
      binnacle::group_reduce(f.on, to_device(ids), triples, greatest, binnacle::Max{}, options);
      REQUIRE_HOLDS(Array<float>(reinterpret_cast<float*>(greatest.data()), 3 * groups),
                    folded(ids, values, groups, -INFINITY, higher, 3));
    }
  }
  REQUIRE_THROWS_WITH(binnacle::group_reduce(f.on, poisoned<int>(2), Table("values", 2, 3),
                                             Table("results", 5, 2), binnacle::Min{}),
                      "binnacle::group_reduce: values have 3 components, but results have 2");
}

TUNED_TEST_CASE("group_reduce sums components that fit scratch only in parts") {
  FIXTURE(f);
  constexpr int width = 3;
  const Size n = std::min<Size>(f.many, 20'000);
  const Size fit = detail::GroupTuning<TestType>::group_scratch_bytes / 8;
  const auto values = random_below<double>(f.random, width * n, 1000, -1000);
  const auto memory = to_device(values);
  using Table = Kokkos::View<double**, Kokkos::LayoutRight, Memory>;
  const Array<Kokkos::Array<double, width>> triples("triples", n);
  upload(triples.data(), values.data(), values.size() * sizeof(double));
  for (const Size groups : {fit / 5, fit * 2 / 5, fit}) {
    for (const auto& ids : id_patterns(f.random, n, groups)) {
      const auto sums = folded(ids, values, groups, 0.0, std::plus<>(), width);
      for (const bool reproducible : {false, true}) {
        CAPTURE(groups, reproducible);
        binnacle::GroupOptions options;
        options.reproducible = reproducible;
        const auto check = [&](const auto& given) {
          const Counted<int> counted{to_device(ids)};
          const auto results = poisoned<double>(width * groups);
          binnacle::group_reduce(f.on, binnacle::computed(n, counted), given,
                                 Table(results.data(), groups, width), binnacle::Sum{}, options);
          REQUIRE_HOLDS(results, sums);
          REQUIRE(counted.each_once());
        };
        check(Table(memory.data(), n, width));
        check(triples);
      }
    }
  }
}

TUNED_TEST_CASE("group_reduce of several components stays warm for fewer groups and rows") {
  FIXTURE(f);
  constexpr int width = 3;
  const Size n = 2000;
  const Size fit = detail::GroupTuning<TestType>::group_scratch_bytes / 8;
  using Table = Kokkos::View<double**, Kokkos::LayoutRight, Memory>;
  const Counted<int> ids{to_device(random_below(f.random, n, fit))};
  const Table values("values", n, width);
  const Table results("results", fit + 1, width);
  // The second limit holds half of the ids, but not all.
  for (const std::size_t limit : {detail::largest<std::size_t>, std::size_t{3 * n}}) {
    binnacle::Workspace<Exec> workspace(Exec(), limit);
    detail::Tuned<TestType, Exec> on{workspace};
    const auto bytes_after = [&](Size rows, Size groups) {
      binnacle::group_reduce(on, binnacle::computed(rows, ids), Table(values.data(), rows, width),
                             Table(results.data(), groups, width), binnacle::Sum{});
      return workspace.bytes();
    };
    const std::size_t bytes = bytes_after(n, fit + 1);
    for (const Size rows : {n, n / 2}) {
      for (const Size groups : {fit, fit / 5}) {
        CAPTURE(limit, rows, groups);
        REQUIRE(bytes_after(rows, groups) == bytes);
      }
    }
  }
}
