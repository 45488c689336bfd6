#include "binnacle/group/permute.hpp"

#include "binnacle/group/sort_fields.hpp"
#include "support/reference_sort.hpp"
#include "support/tunings.hpp"

using namespace test;

namespace {

template <class Data, class Layout>
using Rows = Kokkos::View<Data, Layout, Memory>;
using Left = Kokkos::LayoutLeft;
using Right = Kokkos::LayoutRight;

struct OddRow {
  char letters[7];
};

/// Row i of the result is row `order[i]`, in an array of `columns` columns that starts as `to`.
template <class T>
std::vector<T> moved(const std::vector<T>& from, std::vector<T> to, const std::vector<int>& order,
                     Size columns = 1, bool left = false) {
  const auto at = [&](const std::vector<T>& array, Size row, Size column) {
    return left ? column * (array.size() / columns) + row : row * columns + column;
  };
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (Size c = 0; c < columns; ++c) to[at(to, i, c)] = from[at(from, order[i], c)];
  }
  return to;
}

/// Fields of mixed types, ranks and layouts, of 223 bytes a row.
struct Mixed {
  Mixed(Random& random, Size rows)
      : n(rows),
        x(random_bits<double>(random, 3 * n)),
        stress(random_bits<float>(random, 45 * n)),
        id(random_bits<Size>(random, n)),
        kind(random_bits<std::int16_t>(random, 2 * n)),
        name(random_bits<OddRow>(random, n)) {}

  Size n;
  std::vector<double> x;
  std::vector<float> stress;
  std::vector<Size> id;
  std::vector<std::int16_t> kind;
  std::vector<OddRow> name;
  Array<double> x_memory = to_device(x);
  Array<float> stress_memory = to_device(stress);
  Array<std::int16_t> kind_memory = to_device(kind);
  Rows<double* [3], Left> x_view { x_memory.data(), static_cast<std::size_t>(n) };
  Rows<float***, Right> stress_view{stress_memory.data(), static_cast<std::size_t>(n), 9, 5};
  Array<Size> id_view = to_device(id);
  Rows<std::int16_t* [2], Right> kind_view { kind_memory.data(), static_cast<std::size_t>(n) };
  Array<OddRow> name_view = to_device(name);

  binnacle::Fields<Memory> into(const Mixed& to) const {
    binnacle::Fields<Memory> list;
    list.add(name_view, to.name_view).add(x_view, to.x_view).add(kind_view, to.kind_view);
    return list.add(stress_view, to.stress_view).add(id_view, to.id_view);
  }

  void require_rows_of(const Mixed& from, const std::vector<int>& order) const {
    REQUIRE_HOLDS(x_memory, moved(from.x, x, order, 3, true));
    REQUIRE_HOLDS(stress_memory, moved(from.stress, stress, order, 45));
    REQUIRE_HOLDS(id_view, moved(from.id, id, order));
    REQUIRE_HOLDS(kind_memory, moved(from.kind, kind, order, 2));
    REQUIRE_HOLDS(name_view, moved(from.name, name, order));
  }
};

std::vector<int> inverse_of(const std::vector<int>& order) {
  std::vector<int> inverse(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) inverse[order[i]] = static_cast<int>(i);
  return inverse;
}

struct SecondOfPair {
  Array<double> pairs;
  KOKKOS_FUNCTION double& operator()(Size i) const { return pairs(2 * i + 1); }
};

struct NotesLastRow {
  Array<int> memory;
  Array<int> last;
  KOKKOS_FUNCTION int& operator()(Size i) const {
    Kokkos::atomic_fetch_max(last.data(), static_cast<int>(i));
    return memory(i);
  }
};

/// Enough rows that from-to fields go through records.
template <class Tuning>
constexpr Size many_rows = std::max<Size>(20'000,
                                          detail::GroupTuning<Tuning>::cached_field_bytes / 60);

/// A member of `components` elements in a container that keeps its rows in blocks of 4.
template <class T>
struct InBlocks {
  Array<T> memory;
  int components;
  KOKKOS_FUNCTION Size place(Size i, int c) const { return (i / 4 * components + c) * 4 + i % 4; }
  KOKKOS_FUNCTION T& operator()(Size i, int c) const { return memory(place(i, c)); }

  void require_rows_of(const std::vector<T>& before, const std::vector<int>& order) const {
    std::vector<T> expected = before;
    for (std::size_t i = 0; i < order.size(); ++i) {
      for (int c = 0; c < components; ++c) expected[place(i, c)] = before[place(order[i], c)];
    }
    REQUIRE_HOLDS(memory, expected);
  }
};

/// Orders in which most rows move a short way, if at all.
std::vector<std::vector<int>> local_orders(Random& random, Size n) {
  auto drifted = iota(n);
  for (Size i = 0; i + 2 <= n; i += 2) {
    if (random() % 2 == 0) std::swap(drifted[i], drifted[i + 1]);
    if (random() % 30 == 0) std::swap(drifted[i], drifted[random() % n]);
  }
  const auto rotated = [&](Size by) {
    return tabulate(n, [&](Size i) { return static_cast<int>((i + by) % n); });
  };
  auto repeating = drifted;
  for (Size i = 1; i < n; i += 7) repeating[i] = repeating[i - 1];
  repeating.resize(n - n / 9);
  return {drifted, rotated(1), rotated(n - 1), rotated(n / 3), repeating};
}

}  // namespace

TUNED_TEST_CASE("permute in place is right for local and scattered orders in and past the cache") {
  FIXTURE(f);
  for (const Size n : {many_rows<TestType> / 4 * 4, Size{1004}}) {
    auto orders = local_orders(f.random, n);
    orders.push_back(random_permutation(f.random, n));
    orders.push_back(random_below(f.random, n - 9, n));
    const auto wide = random_bits<double>(f.random, 9 * n);
    const auto odd = random_bits<OddRow>(f.random, 2 * n);
    for (const auto& order : orders) {
      const Mixed m(f.random, n);
      const InBlocks<double> first{to_device(wide), 9};
      const InBlocks<OddRow> second{to_device(odd), 2};
      binnacle::permute(f.on, to_device(order), binnacle::field(n, 2, second), m.x_view, m.id_view,
                        m.kind_view, binnacle::field(n, 9, first), m.stress_view, m.name_view);
      m.require_rows_of(m, order);
      first.require_rows_of(wide, order);
      second.require_rows_of(odd, order);
    }
  }
}

TUNED_TEST_CASE("permute moves adapted fields of one width that take several batches") {
  FIXTURE(f);
  const Size n = 1004;
  for (const auto& order : {random_permutation(f.random, n), random_below(f.random, n - 9, n)}) {
    const auto wide = random_bits<double>(f.random, 17 * n);
    const auto narrow = random_bits<double>(f.random, 4 * n);
    const InBlocks<double> first{to_device(wide), 17};
    const InBlocks<double> second{to_device(narrow), 4};
    binnacle::permute(f.on, to_device(order), binnacle::field(n, 17, first),
                      binnacle::field(n, 4, second));
    first.require_rows_of(wide, order);
    second.require_rows_of(narrow, order);
  }
}

TUNED_TEST_CASE("permute asks an adapted field for no row past those that it moves") {
  FIXTURE(f);
  const auto order = random_permutation(f.random, 100);
  const NotesLastRow rows{to_device(iota(1000)), to_device(std::vector{0})};
  binnacle::permute(f.on, to_device(order), binnacle::field(1000, rows));
  REQUIRE_HOLDS(rows.memory, moved(iota(1000), iota(1000), order));
  REQUIRE_HOLDS(rows.last, std::vector{99});
}

TEST_CASE("unpermute refuses a destination with fewer rows than the permutation") {
  binnacle::Fields<Memory> fields;
  fields.add(to_device(iota(10)), to_device(iota(5)));
  REQUIRE_THROWS_WITH(binnacle::unpermute(Exec(), to_device(iota(10)), fields),
                      "binnacle::unpermute: field 0 has 5 rows, but the permutation has 10");
}

TEST_CASE("permute takes the last axis as the particles and the head of a View") {
  const auto order = to_device(std::vector<int>{2, 0, 1, 9});
  const auto memory = to_device(iota(16));
  const auto to = to_device(std::vector<int>(12, -1));
  const Rows<int***, Right> table(memory.data(), 2, 2, 4);
  constexpr auto last = binnacle::ParticleAxis::last;
  binnacle::Fields<Memory> fields;
  fields.add(table, Rows<int***, Left>(to.data(), 2, 2, 3), last).add(table, last);
  binnacle::permute(Exec(), binnacle::head(order, 3), fields);
  REQUIRE_HOLDS(memory, std::vector{2, 0, 1, 3, 6, 4, 5, 7, 10, 8, 9, 11, 14, 12, 13, 15});
  REQUIRE_HOLDS(to, std::vector{2, 10, 6, 14, 0, 8, 4, 12, 1, 9, 5, 13});
  REQUIRE_THROWS_WITH(binnacle::head(order, 5), "binnacle::head: cannot take 5 rows of 4");
  REQUIRE_THROWS_AS(binnacle::head(binnacle::field(4, SecondOfPair{}), -1), std::invalid_argument);
}

TUNED_TEST_CASE("sort_by_key takes several values of any rank") {
  FIXTURE(f);
  for (const Size n : {Size{5001}, Size{1}, Size{0}}) {
    const auto keys = random_below(f.random, n, 300, -300);
    for (const bool down : {false, true}) {
      std::vector<int> order = iota(n);
      std::stable_sort(order.begin(), order.end(),
                       [&](int a, int b) { return down ? keys[a] > keys[b] : keys[a] < keys[b]; });
      const Mixed m(f.random, n + 3);
      const auto sorted = to_device(keys);
      if (down) {
        binnacle::sort_by_key(f.on, sorted, m.x_view, m.id_view, m.kind_view, m.name_view,
                              binnacle::SortOptions{true});
        binnacle::sort_by_key(f.on, to_device(keys), m.stress_view, binnacle::SortOptions{true});
      } else {
        binnacle::sort_by_key(f.on, sorted, m.x_view, m.id_view);
        binnacle::sort_by_key(
            f.on, to_device(keys),
            binnacle::Fields<Memory>().add(m.kind_view).add(m.name_view).add(m.stress_view));
      }
      REQUIRE_HOLDS(sorted, gathered(keys, order));
      m.require_rows_of(m, order);
    }
  }
}

TUNED_TEST_CASE("permute moves a live prefix of mixed fields in place") {
  FIXTURE(f);
  for (const Size live : {Size{20'001}, Size{0}, Size{1}, Size{513}}) {
    CAPTURE(live);
    const Mixed m(f.random, live + 5);
    const auto order = random_permutation(f.random, live);
    // The id comes twice, and so does a column of the positions.
    binnacle::permute(f.on, to_device(order), m.kind_view, m.id_view, m.x_view, m.name_view,
                      m.stress_view, m.id_view, Kokkos::subview(m.x_view, Kokkos::ALL, 1));
    m.require_rows_of(m, order);
    binnacle::unpermute(f.on, to_device(gathered(iota<Size>(live), order)), m.into(m));
    m.require_rows_of(m, {});
  }
}

TUNED_TEST_CASE("permute and unpermute in place take any rows of the fields") {
  FIXTURE(f);
  const Size n = 10'000;
  auto some = random_permutation(f.random, n);
  some.resize(n / 3);
  const auto odd = tabulate(n / 2, [](Size i) { return static_cast<int>(2 * i + 1); });
  const auto last = std::vector{static_cast<int>(n - 1)};
  // The smaller limit leaves room for one column at a time.
  for (const Size limit : {1000 * n, 4 * n + 1024}) {
    binnacle::Workspace workspace(Exec(), limit);
    const detail::Tuned<TestType, Exec> on{workspace};
    const auto check = [&](const std::vector<int>& rows, bool inverse) {
      CAPTURE(limit, rows.size(), inverse);
      std::vector<int> sources = iota(n);
      for (std::size_t i = 0; i < rows.size(); ++i)
        sources[inverse ? rows[i] : i] = inverse ? static_cast<int>(i) : rows[i];
      const Mixed m(f.random, n);
      const auto pairs = random_bits<double>(f.random, 2 * n);
      const SecondOfPair second{to_device(pairs)};
      auto fields = m.into(m);
      fields.add(binnacle::field(n, second));
      if (inverse) binnacle::unpermute(on, to_device(rows), fields);
      if (!inverse) binnacle::permute(on, to_device(rows), fields);
      m.require_rows_of(m, sources);
      REQUIRE_HOLDS(second.pairs, tabulate(2 * n, [&](Size i) {
                      return pairs[i % 2 == 0 ? i : 2 * sources[i / 2] + 1];
                    }));
    };
    for (const auto& rows : {odd, some, last}) {
      check(rows, false);
      check(rows, true);
    }
    check(random_below(f.random, n / 2, n), false);
  }
}

TUNED_TEST_CASE("permute moves from one list of fields to another") {
  FIXTURE(f);
  const Size n = many_rows<TestType>;
  const Mixed from(f.random, n);
  const Mixed to(f.random, n);
  const auto shuffled = random_permutation(f.random, n);
  auto local = iota(n);
  for (Size i = 0; i + 9 <= n; i += 9)
    std::shuffle(local.begin() + i, local.begin() + i + 9, f.random);
  for (const auto& order : {shuffled, local}) {
    binnacle::permute(f.on, to_device(order), from.into(to));
    to.require_rows_of(from, order);
    binnacle::unpermute(f.on, to_device(order), from.into(to));
    to.require_rows_of(from, inverse_of(order));
  }
  for (const Size kept : {n * 9 / 10, n / 10}) {
    const Mixed fewer(f.random, kept + 1);
    const auto taken = random_below(f.random, kept, n);
    binnacle::permute(f.on, to_device(taken), from.into(fewer));
    fewer.require_rows_of(from, taken);
  }
  from.require_rows_of(from, {});
}

TUNED_TEST_CASE("permute goes down to one column under a workspace limit") {
  FIXTURE(f);
  const Size n = 20'000;
  const auto order = random_permutation(f.random, n);
  const auto with_limit = [&](Size limit, const Mixed& from, const Mixed& to) {
    binnacle::Workspace workspace(Exec(), limit);
    binnacle::permute(detail::Tuned<TestType, Exec>{workspace}, to_device(order), from.into(to));
    to.require_rows_of(from, order);
    return workspace.bytes();
  };
  for (const Size bytes : {8, 20, 40, 999}) {
    const Mixed m(f.random, n);
    REQUIRE(with_limit(bytes * n + 512, m, m) <= 64 * n + 512);
  }
  const Mixed m(f.random, n);
  REQUIRE_THROWS_AS(with_limit(7 * n, m, m), binnacle::WorkspaceTooSmall);
  REQUIRE(with_limit(0, m, Mixed(f.random, n)) == 0);
}

TEST_CASE("permute takes an adapted field") {
  Random random(11);
  const auto pairs = random_bits<double>(random, 2000);
  const auto order = random_permutation(random, 1000);
  const SecondOfPair second{to_device(pairs)};
  const auto numbers = to_device(iota(1000));
  binnacle::permute(Exec(), to_device(order), binnacle::field(1000, second), numbers);
  REQUIRE_HOLDS(numbers, order);
  REQUIRE_HOLDS(second.pairs, tabulate(2000, [&](Size i) {
                  return pairs[i % 2 == 0 ? i : 2 * order[i / 2] + 1];
                }));
  binnacle::unpermute(Exec(), to_device(order),
                      binnacle::Fields<Memory>().add(binnacle::field(1000, second)));
  REQUIRE_HOLDS(second.pairs, pairs);
}

TEST_CASE("permute refuses short and colliding fields before it writes") {
  const auto order = to_device(std::vector<int>{2, 0, 1});
  const auto a = to_device(iota(3));
  const auto b = to_device(iota(3));
  using List = binnacle::Fields<Memory>;
  REQUIRE_THROWS_WITH(binnacle::permute(Exec(), order, a, poisoned<int>(2)),
                      "binnacle::permute: field 1 has 2 rows, but the permutation has 3");
  REQUIRE_THROWS_WITH(binnacle::permute(Exec(), order, List().add(a, b).add(b, a)),
                      mentions("another field writes"));
  REQUIRE_THROWS_WITH(binnacle::permute(Exec(), order, List().add(a, b).add(b)),
                      mentions("the same memory"));
  REQUIRE_THROWS_WITH(binnacle::permute(Exec(), order, a, order), mentions("is the permutation"));
  REQUIRE_HOLDS(a, iota(3));
  REQUIRE_HOLDS(b, iota(3));
}

TEST_CASE("permute refuses fields that overlap and takes those that only interleave") {
  const auto order = to_device(std::vector<int>{2, 0, 1});
  const auto memory = to_device(iota(12));
  const auto rows = [&](Size first, Size count) {
    return Array<int>(memory.data() + first, count);
  };
  using List = binnacle::Fields<Memory>;
  REQUIRE_THROWS_WITH(binnacle::permute(Exec(), order, rows(0, 3), rows(2, 3)),
                      "binnacle::permute: fields 0 and 1 write the same memory in different ways");
  REQUIRE_THROWS_WITH(binnacle::permute(Exec(), order, List().add(rows(0, 3), rows(1, 3))),
                      "binnacle::permute: field 0 reads memory that it writes");
  REQUIRE_THROWS_WITH(binnacle::permute(Exec(), rows(0, 3), rows(1, 3)), mentions("overlaps it"));
  const Rows<int* [2], Right> pairs(memory.data(), 3);
  const auto column = [&](int c) { return Kokkos::subview(pairs, Kokkos::ALL, c); };
  REQUIRE_THROWS_WITH(binnacle::unpermute(Exec(), order, column(1), rows(5, 3)),
                      mentions("the same memory"));
  // The permutation could name the rows that these share.
  REQUIRE_THROWS_WITH(binnacle::permute(Exec(), order, rows(0, 6), rows(3, 3)),
                      mentions("field 0 reads memory that another field writes"));
  REQUIRE_THROWS_WITH(binnacle::unpermute(Exec(), rows(3, 3), rows(0, 6)), mentions("overlaps it"));
  const auto transposing =
      List().add(Rows<int**, Right>(memory.data(), 3, 3), Rows<int**, Left>(memory.data(), 3, 3));
  REQUIRE_THROWS_WITH(binnacle::permute(Exec(), order, transposing), mentions("that it writes"));
  REQUIRE_HOLDS(memory, iota(12));

  binnacle::permute(Exec(), order, column(0), column(1), rows(6, 3), rows(9, 3));
  REQUIRE_HOLDS(memory, std::vector{4, 5, 0, 1, 2, 3, 8, 6, 7, 11, 9, 10});
  binnacle::permute(Exec(), order, List().add(column(0), column(1)));
  REQUIRE_HOLDS(memory, std::vector{4, 2, 0, 4, 2, 0, 8, 6, 7, 11, 9, 10});
}
