#include "sort/check_sort.hpp"

using namespace test;

namespace {

template <class Key>
void check_type(Random& random) {
  for (const Size n : {Size{300}, Fixture<Usual>::many}) {
    check_sort_by_key(Exec(), random_bits<Key>(random, n));
    check_sort_by_key(Exec(), random_bits<Key>(random, n, 2), descending());
  }
}

template <class Real>
void check_special_floats() {
  using Limits = std::numeric_limits<Real>;
  const Real nan = Limits::quiet_NaN();
  const std::vector<Real> input{
      0.0, -0.0, 0.0, nan, Limits::infinity(), -nan, -Limits::infinity(), -Limits::denorm_min()};
  const std::vector<int> order{5, 6, 7, 0, 1, 2, 4, 3};
  REQUIRE(sorted_order(input) == order);
  check_sort_by_key(Exec(), input);
  check_sort_by_key(Exec(),
                    tabulate(50'000, [&](Size i) { return input[i * i % 101 % input.size()]; }),
                    descending());
}

struct Triple {
  std::uint16_t parts[3];
};

}  // namespace

TEST_CASE("sort_by_key takes narrow integers") {
  Random random(1);
  check_type<std::int8_t>(random);
  check_type<std::uint8_t>(random);
  check_type<std::int16_t>(random);
  check_type<std::uint16_t>(random);
}

TEST_CASE("sort_by_key orders floats with zeros tied and NaN by its bits") {
  Random random(2);
  check_type<float>(random);
  check_type<double>(random);
  check_special_floats<float>();
  check_special_floats<double>();
}

TUNED_TEST_CASE("sort_by_key moves values of any size and sorts one column alone") {
  FIXTURE(f);
  const Size n = f.many;
  const auto table = random_bits<std::uint64_t>(f.random, 2 * n);
  const auto input = tabulate(n, [&](Size i) { return table[2 * i + 1]; });
  const auto triples = random_bits<Triple>(f.random, n);
  const std::vector<int> order = sorted_order(input);
  for (const binnacle::Algorithm algorithm : algorithms) {
    binnacle::SortOptions options;
    options.algorithm = algorithm;
    const auto both = to_device(table);
    const Kokkos::View<std::uint64_t**, Kokkos::LayoutRight, Memory> rows(both.data(), n, 2);
    const auto values = to_device(triples);
    binnacle::sort_by_key(f.on, Kokkos::subview(rows, Kokkos::ALL, 1), values, options);
    REQUIRE_HOLDS(values, gathered(triples, order));
    REQUIRE_HOLDS(
        both, tabulate(2 * n, [&](Size i) { return i % 2 == 0 ? table[i] : input[order[i / 2]]; }));
  }
}

TEST_CASE("sort takes keys alone and a live prefix") {
  Random random(3);
  const Size live = Fixture<Usual>::many;
  const auto input = random_bits<std::int64_t>(random, live + 10);
  auto expected = input;
  std::sort(expected.begin(), expected.begin() + live);
  for (const binnacle::Algorithm algorithm : algorithms) {
    binnacle::SortOptions options;
    options.algorithm = algorithm;
    const auto keys = to_device(input);
    binnacle::sort(Exec(), Kokkos::subview(keys, std::pair(Size{0}, live)), options);
    REQUIRE_HOLDS(keys, expected);
  }
}
