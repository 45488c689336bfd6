// Calls past 32-bit sizes, on types narrow enough to fit one GPU. Element i has a key and a value
// that follow from i, so order, stability and a checksum are checked on the device in linear time.
#include "binnacle/binnacle.hpp"
#include "support/reference_sort.hpp"
#include "support/tunings.hpp"

using namespace test;
using Byte = std::uint8_t;
using Wide = std::uint64_t;

namespace {

using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Size>>;

KOKKOS_INLINE_FUNCTION Wide mix(Wide x) {
  return (x * 0x9e3779b97f4a7c15U ^ x >> 7) * 0xbf58476d1ce4e5b9U;
}

/// Half of the keys are 0, so that one group alone passes 2^31. Neighbours differ.
struct KeyAt {
  KOKKOS_FUNCTION Byte operator()(Size i) const {
    return i % 2 == 0 ? 0 : 1 + (mix(i) >> 40) % 255;
  }
};

/// Ascends among equal keys.
struct ValueAt {
  KOKKOS_FUNCTION std::uint32_t operator()(Size i) const {
    return static_cast<std::uint32_t>(i / 2);
  }
};

/// A random window of 33 bits with many ties, above bits that ascend with the position.
struct WideKeyAt {
  static constexpr int begin_bit = 31;
  KOKKOS_FUNCTION Wide operator()(Size i) const {
    return (mix(i) >> 40) * 511 << begin_bit | Wide(i) / 4;
  }
};

struct Less {
  KOKKOS_FUNCTION bool operator()(Byte a, Byte b) const { return a < b; }
};

// Each of these gives the i-th of something as one word, in which a stable order ascends.

template <class Keys, class Values>
struct Pairs {
  Keys keys;
  Values values;
  KOKKOS_FUNCTION Wide operator()(Size i) const { return Wide{keys(i)} << 40 | values(i); }
};

struct KeyAndIndex {
  Array<Size> permutation;
  KOKKOS_FUNCTION Wide operator()(Size i) const {
    const Size from = permutation.size() > 0 ? permutation(i) : i;
    return Wide{KeyAt{}(from)} << 40 | from;
  }
};

template <class F>
struct Measure {
  F f;
  bool descents;
  KOKKOS_FUNCTION void operator()(Size i, Wide& sum) const {
    sum += descents ? Wide{i > 0 && f(i) < f(i - 1)} : mix(f(i)) >> 3;
  }
};

template <class F>
Wide measure(Size n, const F& f, bool descents = false) {
  Wide total = 0;
  Kokkos::parallel_reduce(Range(0, n), Measure<F>{f, descents}, total);
  return total;
}

template <class Sorted, class Input>
void check_sorted(Size n, const Sorted& sorted, const Input& input) {
  REQUIRE(measure(n, sorted, true) == 0);
  REQUIRE(measure(n, sorted) == measure(n, input));
}

template <class T, class F>
struct Store {
  Array<T> to;
  F f;
  KOKKOS_FUNCTION void operator()(Size i) const { to(i) = f(i); }
};

template <class F>
auto stored(Size n, const F& f) {
  using T = decltype(f(0));
  Array<T> array(Kokkos::view_alloc(Kokkos::WithoutInitializing, "test"), n);
  Kokkos::parallel_for(Range(0, n), Store<T, F>{array, f});
  return array;
}

/// Per key: how many there are, and the sum of their values.
struct Totals {
  static constexpr Size stretch = 1 << 16;
  Size n;
  Array<Size> counts{"counts", 256};
  Array<Size> sums{"sums", 256};

  KOKKOS_FUNCTION void operator()(Size part) const {
    Size count[256] = {};
    Size sum[256] = {};
    for (Size i = part * stretch; i < n && i < (part + 1) * stretch; ++i) {
      ++count[KeyAt{}(i)];
      sum[KeyAt{}(i)] += ValueAt{}(i);
    }
    for (int key = 0; key < 256; ++key) {
      Kokkos::atomic_add(&counts(key), count[key]);
      Kokkos::atomic_add(&sums(key), sum[key]);
    }
  }
};

void check_sorts(Size n) {
  for (const binnacle::Algorithm algorithm : algorithms) {
    CAPTURE(n, algorithm);
    binnacle::SortOptions options;
    options.algorithm = algorithm;
    options.begin_bit = WideKeyAt::begin_bit;
    const auto wide = stored(n, WideKeyAt{});
    binnacle::sort(Exec(), wide, options);
    check_sorted(n, wide, WideKeyAt{});
  }
  for (const std::string call : {"sort_by_key", "merge_sort_by_key", "segmented_sort_by_key"}) {
    CAPTURE(n, call);
    const auto keys = stored(n, KeyAt{});
    const auto values = stored(n, ValueAt{});
    if (call == "sort_by_key") binnacle::sort_by_key(Exec(), keys, values);
    if (call == "merge_sort_by_key") binnacle::merge_sort_by_key(Exec(), keys, values, Less{});
    if (call == "segmented_sort_by_key")
      binnacle::segmented_sort_by_key(Exec(), to_device(std::vector<Size>{0, 1, n}), keys, values);
    check_sorted(n, Pairs<Array<Byte>, Array<std::uint32_t>>{keys, values},
                 Pairs<KeyAt, ValueAt>{});
  }
}

void check_bins_and_reductions(Size n) {
  CAPTURE(n);
  const Totals totals{n};
  Kokkos::parallel_for(Range(0, n / Totals::stretch + 1), totals);
  const std::vector<Size> counts = to_host(totals.counts);
  const std::vector<Size> sums = to_host(totals.sums);
  std::vector<Size> starts(257);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  const auto ids = binnacle::computed(n, KeyAt{});
  const auto values = binnacle::computed(n, ValueAt{});
  const auto results = [] { return poisoned<Size>(256); };

  {
    Array<Size> permutation("permutation", n);
    binnacle::sort_permutation(Exec(), ids, permutation);
    check_sorted(n, KeyAndIndex{permutation}, KeyAndIndex{});
    Kokkos::deep_copy(permutation, 0);
    const auto offsets = poisoned<Size>(257);
    binnacle::bin(Exec(), ids, permutation, offsets);
    check_sorted(n, KeyAndIndex{permutation}, KeyAndIndex{});
    REQUIRE_HOLDS(offsets, starts);

    const auto keys = stored(n, KeyAt{});
    const auto moved = stored(n, ValueAt{});
    const Pairs<Array<Byte>, Array<std::uint32_t>> pairs{keys, moved};
    binnacle::permute(Exec(), permutation, keys, moved);
    check_sorted(n, pairs, Pairs<KeyAt, ValueAt>{});
    REQUIRE_HOLDS(binnacle::runs(Exec(), keys).offsets, starts);
    const auto by_segment = results();
    binnacle::segmented_reduce(Exec(), offsets, moved, by_segment, binnacle::Sum{});
    REQUIRE_HOLDS(by_segment, sums);
    binnacle::unpermute(Exec(), permutation, keys, moved);
    binnacle::permute(Exec(), permutation, keys, moved);
    check_sorted(n, pairs, Pairs<KeyAt, ValueAt>{});
  }

  const auto counted = results();
  binnacle::group_count(Exec(), ids, counted);
  REQUIRE_HOLDS(counted, counts);
  for (const auto strategy :
       {binnacle::Strategy::scratch, binnacle::Strategy::atomics, binnacle::Strategy::partition}) {
    CAPTURE(strategy);
    binnacle::GroupOptions options;
    options.strategy = strategy;
    const auto reduced = results();
    binnacle::group_reduce(Exec(), ids, values, reduced, binnacle::Sum{}, options);
    REQUIRE_HOLDS(reduced, sums);
    // Its results have the values' type, so these wrap.
    const auto groups = binnacle::group_by(Exec(), ids, values, binnacle::Sum{}, options);
    REQUIRE_HOLDS(groups.counts, counts);
    REQUIRE_HOLDS(groups.results, std::vector<std::uint32_t>(sums.begin(), sums.end()));
  }
}

/// Places of 1024 particles each, two radii apart.
struct Heaps {
  KOKKOS_FUNCTION Kokkos::Array<double, 3> operator()(Size i) const {
    const Size heap = i / 1024;
    return {{0, 2 * static_cast<double>(heap), 0}};
  }
};

/// Whether entry k of their list is wrong. A row lists the rest of its heap, in order.
struct WrongEntry {
  binnacle::NeighborList<Memory> list;
  KOKKOS_FUNCTION void operator()(Size k, Size& count) const {
    const Size i = k / 1023;
    const Size j = i / 1024 * 1024 + k % 1023;
    count += list.offsets(i) != i * 1023 || list.indices(k) != (j < i ? j : j + 1) ? 1 : 0;
  }
};

}  // namespace

TEST_CASE("the checks of large sizes pass at a small one") {
  check_sorts(100'001);
  check_bins_and_reductions(100'001);
}

TEST_CASE("sorts past 2^31 and 2^32 elements") {
  if (!large_tests_run("72 GB")) return;
  for (const Size n :
       {Size{1} << 30, (Size{1} << 31) + 1, (Size{1} << 32) - 2, (Size{1} << 32) + 1})
    check_sorts(n);
}

TEST_CASE("bin and permute and the reductions past 2^31 and 2^32 elements") {
  if (!large_tests_run("84 GB")) return;
  for (const Size n : {(Size{1} << 31) + 1, (Size{1} << 32) - 2, (Size{1} << 32) + 1})
    check_bins_and_reductions(n);
}

TEST_CASE("a neighbor list past 2^32 entries") {
  if (!large_tests_run("19 GB")) return;
  const Size n = Size{4101} * 1024;
  binnacle::NeighborList<Memory> list;
  binnacle::neighbor_list(Exec(), binnacle::computed(n, Heaps{}), binnacle::Box<3>{}, 1, list);
  REQUIRE(static_cast<Size>(list.indices.size()) == n * 1023);
  Size wrong = 0;
  Kokkos::parallel_reduce(Range(0, n * 1023), WrongEntry{list}, wrong);
  REQUIRE(wrong == 0);
}

TEST_CASE("long sorts on two instances at once") {
  const Size n = NativeWarp::lanes > 1 ? 5'000'000 : 100'000;
  const auto input = stored(n, WideKeyAt{});
  const Array<Wide> keys[] = {Array<Wide>("keys", n), Array<Wide>("keys", n)};
  std::vector<binnacle::Workspace<Exec>> workspaces;
  for (const Exec& instance : two_instances()) workspaces.emplace_back(instance);
  for (int repeat = 0; repeat < (NativeWarp::lanes > 1 ? 1000 : 1); ++repeat) {
    for (const binnacle::Algorithm algorithm : algorithms) {
      binnacle::SortOptions options;
      options.begin_bit = WideKeyAt::begin_bit;
      options.algorithm = algorithm;
      for (int i = 0; i < 2; ++i) Kokkos::deep_copy(keys[i], input);
      for (int i = 0; i < 2; ++i) binnacle::sort(workspaces[i], keys[i], options);
      Kokkos::fence();
      for (int i = 0; i < 2; ++i) check_sorted(n, keys[i], input);
    }
  }
}
