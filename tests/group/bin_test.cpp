#include "binnacle/group/bin.hpp"

#include "binnacle/group/interleave.hpp"
#include "group/test_ids.hpp"
#include "support/reference_sort.hpp"
#include "support/tunings.hpp"

using namespace test;

namespace {

template <class Indices, class Id = Size>
void require_binned(const Indices& permutation, const Indices& offsets, const std::vector<Id>& ids,
                    Size num_bins) {
  using Index = typename Indices::value_type;
  std::vector<Index> order;
  std::vector<Index> starts;
  for (const auto& members : members_of(ids, num_bins)) {
    starts.push_back(static_cast<Index>(order.size()));
    order.insert(order.end(), members.begin(), members.end());
  }
  REQUIRE_HOLDS(offsets, starts);
  REQUIRE_HOLDS(permutation, order);
}

template <class On>
void check_bin_shapes(On& on, Random& random, Size n) {
  binnacle::Bins<Memory> bins;
  for (const IdShape& shape :
       {IdShape{12}, IdShape{12, 50, 2, 3}, IdShape{0.6, 10, 0, 1}, IdShape{28, 5, 0, 40},
        IdShape{12, 5, 0, 0, 90}, IdShape{12, 5, 0, 0, 1}, IdShape{12, 0, 100, 1},
        IdShape{0.2, 5, 5}, IdShape{3000, 5}, IdShape{1, 0, 100}, IdShape{2, 5, 0, 40},
        IdShape{1, 5, 0, 0, 1}, IdShape{1, 5, 0, 2, 90}}) {
    CAPTURE(n, shape.per_bin, shape.near, shape.anywhere, shape.stray, shape.crowded);
    const auto ids = shape.draw(random, n);
    const Counted<int> given{to_device(ids)};
    if (shape.stray % 2 == 0) {
      binnacle::bin(on, given.values, shape.bins(n), bins);
    } else {
      binnacle::bin(on, binnacle::computed(n, given), shape.bins(n), bins);
      REQUIRE(given.each_once());
    }
    require_binned(bins.permutation, bins.offsets, ids, shape.bins(n));
  }
}

struct IsOdd {
  KOKKOS_FUNCTION bool operator()(Size i) const { return i % 2 == 1; }
};

struct HasFetchAndFinish : IsOdd {
  KOKKOS_FUNCTION int fetch(Size /*i*/) const { return 0; }
  KOKKOS_FUNCTION int finish(int fetched) const { return fetched; }
};

}  // namespace

TUNED_TEST_CASE("bin is stable for ordered and scattered and crowded and sparse ids") {
  FIXTURE(f);
  const Size n = rows_for_every_way<TestType>();
  check_bin_shapes(f.on, f.random, n);
  check_bin_shapes(f.on, f.random, n / 2);
}

TUNED_TEST_CASE("bin is stable where few rows crowd into some of many bins") {
  FIXTURE(f);
  constexpr bool usual = std::is_same_v<TestType, Usual>;
  binnacle::Bins<Memory, Size> bins;
  for (const Size n : {Size{usual ? 9001 : 19}, Size{usual ? 400'001 : 37 * Tiny::Stream::tile}}) {
    for (const Size num_bins : {usual ? 256 : 16, usual ? 65'535 : 255}) {
      for (const unsigned percent : {0, 60, 100}) {
        CAPTURE(n, num_bins, percent);
        const auto ids = tabulate(n, [&](Size) {
          const bool crowds = f.random() % 100 < percent;
          return static_cast<Size>(crowds ? num_bins / 2 + f.random() % 3 * 4
                                          : f.random() % (num_bins + 1));
        });
        binnacle::bin(f.on, to_device(ids), num_bins, bins);
        require_binned(bins.permutation, bins.offsets, ids, num_bins);
      }
    }
  }
}

TUNED_TEST_CASE("bin is stable where one list among short ones is nearly too long") {
  FIXTURE(f);
  constexpr bool usual = std::is_same_v<TestType, Usual>;
  constexpr Size longest = usual ? 128 : 48;
  binnacle::Bins<Memory, Size> bins;
  // A row in every so many has a strip of its own, whatever the width of a warp.
  const Size apart = on_gpu ? 32 : 7;
  const Size n = std::max<Size>(apart * (longest + 1), 24 * Tiny::Stream::tile);
  for (const Size num_bins : {usual ? 70'000 : 300, usual ? 400'000 : 3000}) {
    for (const Size length : {longest - 1, longest, longest + 1}) {
      CAPTURE(num_bins, length);
      auto ids = random_below<Size>(f.random, n, num_bins + 1, 1);
      for (Size k = 0; k < length; ++k) ids[k * apart] = 0;
      binnacle::bin(f.on, to_device(ids), num_bins, bins);
      require_binned(bins.permutation, bins.offsets, ids, num_bins);
    }
  }
}

TUNED_TEST_CASE("bin is stable where one bin has a row in every strip of an ordered input") {
  FIXTURE(f);
  const Size n = rows_for_every_way<TestType>();
  const IdShape shape{12};
  binnacle::Bins<Memory> bins;
  // A list counts up to 2^16 strips. These rows avoid the first strip of a tile, which is sampled.
  for (const Size strips : {Size{200}, Size{1} << 16}) {
    auto ids = shape.draw(f.random, n);
    for (Size row = 33, left = strips; row < n && left > 0; row += 32) {
      if (row / 32 % 8 == 0) continue;
      ids[row] = -2;
      --left;
    }
    std::replace(ids.begin(), ids.end(), 5, 4);
    std::replace(ids.begin(), ids.end(), -2, 5);
    binnacle::bin(f.on, to_device(ids), shape.bins(n), bins);
    require_binned(bins.permutation, bins.offsets, ids, shape.bins(n));
  }
}

TEST_CASE("bin with warps of several lanes") {
  FIXTURE_FOR(TinyLanes, f);
  check_bin_shapes(f.on, f.random, 21 * TinyLanes::Stream::tile + 3);
}

TUNED_TEST_CASE("bin takes ids that are narrow or bools or enums") {
  FIXTURE(f);
  binnacle::Bins<Memory> bins;
  const auto species = random_below<Species>(f.random, 999, 3, -1);
  for (const Size num_bins : {2, 40'000}) {
    binnacle::bin(f.on, to_device(species), num_bins, bins);
    require_binned(bins.permutation, bins.offsets, species, num_bins);
  }
  binnacle::bin(f.on, binnacle::computed(5, IsOdd{}), 300, bins);
  require_binned(bins.permutation, bins.offsets, {0, 1, 0, 1, 0}, 300);
}

TUNED_TEST_CASE("bin calls a function of ids whatever other members it has") {
  FIXTURE(f);
  binnacle::Bins<Memory> bins;
  binnacle::bin(f.on, binnacle::computed(5, HasFetchAndFinish{}), 2, bins);
  require_binned(bins.permutation, bins.offsets, {0, 1, 0, 1, 0}, 2);
}

TUNED_TEST_CASE("bin is stable and puts stray ids last") {
  FIXTURE(f);
  binnacle::Bins<Memory> bins;
  REQUIRE(bins.num_kept(f.workspace) == 0);
  for (const Size num_bins : {0, 1, 15, 16, 255, 256, 70'000}) {
    for (const Size n : {Size{f.many}, Size{0}, Size{9}}) {
      CAPTURE(num_bins, n);
      auto ids = random_below<Size>(f.random, n, num_bins + 2, -2);
      if (n > 0) ids[n / 2] = Size{1} << 32;  // which is 0 in 32 bits
      const Counted<Size> given{to_device(ids)};
      binnacle::bin(f.on, binnacle::computed(n, given), num_bins, bins);
      require_binned(bins.permutation, bins.offsets, ids, num_bins);
      REQUIRE(bins.num_kept(f.workspace) ==
              n - static_cast<Size>(members_of(ids, num_bins).back().size()));
      REQUIRE(given.each_once());
    }
  }
}

TUNED_TEST_CASE("bin gives one result with every hint and 64-bit indices") {
  FIXTURE(f);
  const Size num_bins = f.many / 20;
  for (const int percent : {0, 5, 100}) {
    // The ids above the bins are stray, and the last bin is full.
    const auto ids = nearly_sorted<Size>(f.random, f.many, num_bins + 3, percent);
    for (int hint = 0; hint < 4; ++hint) {
      CAPTURE(percent, hint);
      binnacle::SortOptions options;
      options.algorithm = algorithms[hint % 3];
      options.nearly_sorted = hint == 3;
      const auto permutation = poisoned<Size>(f.many);
      const auto offsets = poisoned<Size>(num_bins + 1);
      binnacle::bin(f.on, to_device(ids), permutation, offsets, options);
      require_binned(permutation, offsets, ids, num_bins);
    }
  }
}

TEST_CASE("bin_ranks and interleave follow the bins") {
  Fixture<Usual> f;
  const Size num_bins = 900;
  const auto ids = tabulate(
      f.many, [&](Size) { return static_cast<Size>(f.random() % 40 * (f.random() % 30)) - 1; });
  binnacle::Bins<Memory> bins;
  binnacle::bin(f.on, binnacle::computed(f.many, Counted<Size>{to_device(ids)}), num_bins, bins);
  const auto members = members_of(ids, num_bins);
  std::vector<int> ranks(f.many);
  std::vector<std::vector<int>> rounds(f.many + 1);
  for (Size b = 0; b <= num_bins; ++b) {
    for (std::size_t rank = 0; rank < members[b].size(); ++rank) {
      ranks[members[b][rank]] = static_cast<int>(rank);
      rounds[b < num_bins ? rank : f.many].push_back(members[b][rank]);
    }
  }
  std::vector<int> order;
  for (const auto& round : rounds) order.insert(order.end(), round.begin(), round.end());
  const auto result = poisoned<int>(f.many);
  binnacle::bin_ranks(f.on, bins, result);
  REQUIRE_HOLDS(result, ranks);
  binnacle::interleave(f.on, bins, result);
  REQUIRE_HOLDS(result, order);
}

TEST_CASE("bin refuses what does not fit and leaves the bins as they were") {
  const auto ids = binnacle::computed(3, Counted<Size>{to_device(std::vector<Size>{1, 0, 1})});
  binnacle::Bins<Memory> bins;
  binnacle::bin(Exec(), ids, 2, bins);
  REQUIRE_THROWS_WITH(binnacle::bin(Exec(), ids, -1, bins),
                      mentions("binnacle::bin: the number of bins is -1"));
  REQUIRE_THROWS_WITH(binnacle::bin(Exec(), binnacle::computed(Size{1} << 31, ids.f), 2, bins),
                      mentions("cannot hold 2147483648"));
  REQUIRE_THROWS_AS(binnacle::bin(binnacle::Workspace(Exec(), 8), ids, 9, bins),
                    binnacle::WorkspaceTooSmall);
  require_binned(bins.permutation, bins.offsets, {1, 0, 1}, 2);
}
