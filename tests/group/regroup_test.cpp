// regroup, compact and select.
#include "binnacle/group/regroup.hpp"

#include "binnacle/group/compact.hpp"
#include "group/test_ids.hpp"

using namespace test;

namespace {

/// The row that regroup must bring to each place, straight from its definition.
template <class Id>
std::vector<int> regrouped(const std::vector<Id>& ids, Size num_bins, std::vector<int>& offsets) {
  std::vector<int> sources(ids.size(), -1);
  offsets.clear();
  int begin = 0;
  for (const auto& members : members_of(ids, num_bins)) {
    offsets.push_back(begin);
    const int end = begin + static_cast<int>(members.size());
    for (const int row : members) {
      if (begin <= row && row < end) sources[row] = row;
    }
    int place = begin;
    for (const int row : members) {
      if (begin <= row && row < end) continue;
      while (sources[place] != -1) ++place;
      sources[place] = row;
    }
    begin = end;
  }
  return sources;
}

struct ShortOfPair {
  Array<std::int16_t> pairs;
  KOKKOS_FUNCTION std::int16_t& operator()(Size i, int c) const { return pairs(2 * i + 1 - c); }
};

/// Fields of three widths, with two rows that no call names.
struct Particles {
  Particles(Random& random, Size rows)
      : n(rows + 2),
        x(random_bits<double>(random, 3 * n)),
        pairs(random_bits<std::int16_t>(random, 2 * n)) {}

  Size n;
  std::vector<double> x;
  std::vector<std::int16_t> pairs;
  Array<double> x_memory = to_device(x);
  Kokkos::View<double* [3], Kokkos::LayoutRight, Memory> x_view {
    x_memory.data(), static_cast<std::size_t>(n)
  };
  Array<int> numbers = to_device(iota(n));
  Array<std::int16_t> pair_memory = to_device(pairs);

  binnacle::Fields<Exec> list(bool adapted) const {
    binnacle::Fields<Exec> fields;
    fields.add(numbers).add(x_view);
    if (adapted) return fields.add(binnacle::field(n, 2, ShortOfPair{pair_memory}));
    return fields.add(
        Kokkos::View<std::int16_t* [2], Kokkos::LayoutRight, Memory>(pair_memory.data(), n));
  }

  /// The first rows came from `sources`, and the last two stayed.
  void require_rows(const std::vector<int>& sources) const {
    const auto check = [&](const auto& view, const auto& before, Size width) {
      const auto after = to_host(view);
      auto expected = after;
      for (Size i = 0; i < n * width; ++i) {
        const auto row = static_cast<std::size_t>(i / width);
        if (row < sources.size()) expected[i] = before[sources[row] * width + i % width];
        if (i / width >= n - 2) expected[i] = before[i];
      }
      REQUIRE(first_difference(after, expected) == -1);
    };
    check(numbers, iota(n), 1);
    check(x_memory, x, 3);
    check(pair_memory, pairs, 2);
  }
};

/// The rows whose flag is not 0.
template <class Flag>
std::vector<int> kept_rows(const std::vector<Flag>& flags) {
  std::vector<int> rows;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (flags[i] != Flag{}) rows.push_back(static_cast<int>(i));
  }
  return rows;
}

}  // namespace

TUNED_TEST_CASE("regroup moves only the rows outside their bins and in input order") {
  FIXTURE(f);
  const Size many = rows_for_every_way<TestType>();
  const double large = 2.0 * detail::GroupTuning<TestType>::least_large_bin;
  int turn = 0;
  for (const Size n : {many, Size{0}, Size{1}, Size{37}}) {
    for (const IdShape& shape :
         {IdShape{large, 3, 1, 1}, IdShape{large, 0, 100}, IdShape{large}, IdShape{1e9, 0, 0, 10},
          IdShape{6, 5, 0, 1}, IdShape{6, 0, 100, 5}, IdShape{0.5, 1, 0, 0, 60}}) {
      CAPTURE(n, shape.per_bin, shape.near, shape.anywhere, shape.stray, shape.crowded);
      const auto ids = shape.draw(f.random, n);
      const Counted<int> given{to_device(ids)};
      const Particles particles(f.random, n);
      const auto offsets = poisoned<int>(shape.bins(n) + 1);
      binnacle::regroup(f.on, binnacle::computed(n, given), offsets,
                        particles.list(++turn % 2 == 0));
      std::vector<int> starts;
      particles.require_rows(regrouped(ids, shape.bins(n), starts));
      REQUIRE_HOLDS(offsets, starts);
      REQUIRE(given.each_once());
    }
  }
}

TUNED_TEST_CASE("regroup takes enums that are one of its fields and 64-bit offsets") {
  FIXTURE(f);
  for (const Size num_bins : {0, 2, 40'000}) {
    const auto species = random_below<Species>(f.random, 3000, 3, -1);
    const auto field = to_device(species);
    const auto numbers = to_device(iota(3000));
    const auto offsets = poisoned<Size>(num_bins + 1);
    binnacle::regroup(f.on, field, offsets, field, numbers);
    std::vector<int> starts;
    const auto sources = regrouped(species, num_bins, starts);
    REQUIRE_HOLDS(numbers, sources);
    REQUIRE_HOLDS(field, gathered(species, sources));
    REQUIRE_HOLDS(offsets, std::vector<Size>(starts.begin(), starts.end()));
  }
}

TUNED_TEST_CASE("compact and select keep the flagged rows in order") {
  FIXTURE(f);
  int turn = 0;
  for (const Size n : {Size{f.many}, Size{0}, Size{1}, Size{1025}}) {
    for (const int percent : {50, 99, 0, 100, 1, -1}) {
      CAPTURE(n, percent);
      // The last input drops one long stretch.
      const auto flags = tabulate(n, [&](Size i) {
        const bool kept =
            percent < 0 ? i < n / 5 || i > n / 2 : static_cast<int>(f.random() % 100) < percent;
        return kept ? 256 : 0;
      });
      auto rows = kept_rows(flags);
      const auto count = static_cast<Size>(rows.size());
      for (const bool adapted : {false, true}) {
        const Counted<int> keep{to_device(flags)};
        const Particles particles(f.random, n);
        REQUIRE(binnacle::compact(f.on, binnacle::computed(n, keep), particles.list(adapted)) ==
                count);
        particles.require_rows(rows);
        REQUIRE(keep.each_once());
      }
      const Counted<int> keep{to_device(flags)};
      const auto indices = to_device(std::vector<int>(n + ++turn % 2, -1));
      REQUIRE(binnacle::select(f.on, binnacle::computed(n, keep), indices) == count);
      rows.resize(indices.size(), -1);
      REQUIRE_HOLDS(indices, rows);
      REQUIRE(keep.each_once());
    }
  }
}

TUNED_TEST_CASE("compact takes bools that are one of its fields and rows of many columns") {
  FIXTURE(f);
  const Size n = 3000;
  const Size width = 70;
  const auto flags = random_below<char>(f.random, n, 2);
  const auto flag_memory = to_device(flags);
  const Array<bool> alive(reinterpret_cast<bool*>(flag_memory.data()), n);
  const auto memory = to_device(iota(n * width));
  const Size kept =
      binnacle::compact(f.on, alive, alive,
                        Kokkos::View<int**, Kokkos::LayoutRight, Memory>(memory.data(), n, width));
  const auto rows = kept_rows(flags);
  REQUIRE(kept == static_cast<Size>(rows.size()));
  REQUIRE_HOLDS(binnacle::head(flag_memory, kept), std::vector<char>(kept, 1));
  REQUIRE_HOLDS(binnacle::head(memory, kept * width), tabulate(kept * width, [&](Size i) {
                  return static_cast<int>(rows[i / width] * width + i % width);
                }));
}

TEST_CASE("regroup and compact refuse fields that are not in place or are the offsets") {
  const auto ids = to_device(std::vector{1, 0, 1});
  const auto a = to_device(iota(3));
  const auto b = to_device(iota(3));
  const auto offsets = poisoned<int>(3);
  const auto from_to = binnacle::Fields<Memory>().add(a, b);
  REQUIRE_THROWS_WITH(binnacle::regroup(Exec(), ids, offsets, from_to),
                      mentions("binnacle::regroup: field 0 moves from one View to another"));
  REQUIRE_THROWS_WITH(binnacle::compact(Exec(), ids, from_to), mentions("moves fields in place"));
  REQUIRE_THROWS_WITH(binnacle::regroup(Exec(), ids, b, a, b),
                      mentions("field 1 is offsets itself"));
  REQUIRE_THROWS_WITH(binnacle::regroup(Exec(), ids, Array<int>(), a), mentions("bins is -1"));
  REQUIRE_HOLDS(a, iota(3));
  REQUIRE_HOLDS(b, iota(3));
}
