// The team primitives, called as a user's own kernel would call them.
#include "binnacle/team/group_reduce.hpp"
#include "binnacle/team/histogram.hpp"
#include "binnacle/team/merge_sort.hpp"
#include "binnacle/team/radix_sort.hpp"
#include "support/reference_sort.hpp"
#include "support/tunings.hpp"

using namespace test;
using binnacle::Ranking;

namespace {

using Policy = Kokkos::TeamPolicy<Exec>;
using Team = Policy::member_type;
using Odd = binnacle::TeamShape<Exec, odd_team, 5>;
/// On a GPU, a team that ends in part of a warp.
using Ragged = binnacle::TeamShape<Exec, (on_gpu ? 37 : 1), 4>;

template <class Shape, class Scratch, class Kernel>
void launch(const Kernel& kernel) {
  Kokkos::parallel_for(
      Policy(1, Shape::threads)
          .set_scratch_size(0, Kokkos::PerTeam(binnacle::team_scratch_bytes<Scratch>)),
      kernel);
}

struct ModuloEleven {
  KOKKOS_FUNCTION int operator()(unsigned key) const { return static_cast<int>(key % 11); }
};

template <class Shape, class Rank, class DigitOf>
struct RankKernel {
  Array<unsigned> keys;
  DigitOf digit_of;
  Array<int> ranks;
  Array<int> counts;
  Array<int> prefixes;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    auto& scratch = binnacle::team_scratch<typename Rank::Scratch>(team);
    const int count = static_cast<int>(keys.size());
    unsigned own[Shape::items] = {};
    int own_ranks[Shape::items] = {};
    for (int item = 0; item < Shape::items; ++item) {
      if (Rank::position(team.team_rank(), item) < count)
        own[item] = keys(Rank::position(team.team_rank(), item));
    }
    Rank::rank(team, scratch, own, count, digit_of, own_ranks,
               [&](int digit, int size, int prefix) {
                 counts(digit) = size;
                 prefixes(digit) = prefix;
               });
    for (int item = 0; item < Shape::items; ++item) {
      if (Rank::position(team.team_rank(), item) < count)
        ranks(Rank::position(team.team_rank(), item)) = own_ranks[item];
    }
  }
};

template <class Shape, Ranking How, class DigitOf, class Reference>
void check_rank_by(const DigitOf& digit_of, const Reference& reference) {
  using Rank = binnacle::TeamRank<Shape, 4, How>;
  Random random(4);
  for (const int count : {Shape::tile, Shape::tile - 1, 1, 0}) {
    const auto keys = random_bits<unsigned>(random, count, count % 2 * 3);
    const auto digits =
        tabulate(count, [&](Size i) { return static_cast<int>(reference(keys[i])); });
    const RankKernel<Shape, Rank, DigitOf> kernel{to_device(keys), digit_of, poisoned<int>(count),
                                                  poisoned<int>(16), poisoned<int>(16)};
    launch<Shape, typename Rank::Scratch>(kernel);
    const auto how_many = [&](const auto& predicate) {
      return static_cast<int>(std::count_if(digits.begin(), digits.end(), predicate));
    };
    REQUIRE_HOLDS(kernel.ranks, sorted_order(sorted_order(digits)));
    REQUIRE_HOLDS(kernel.counts,
                  tabulate(16, [&](Size d) { return how_many([&](int x) { return x == d; }); }));
    REQUIRE_HOLDS(kernel.prefixes,
                  tabulate(16, [&](Size d) { return how_many([&](int x) { return x < d; }); }));
  }
}

template <class Shape, Ranking How>
void check_rank() {
  if (!teams_run(Shape::threads)) return;
  using Window = binnacle::BitWindow<unsigned>;
  check_rank_by<Shape, How>(Window(7, 4), [](unsigned key) { return key / 128 % 16; });
  check_rank_by<Shape, How>(Window(29, 3, true), [](unsigned key) { return 7 - key / (1U << 29); });
  check_rank_by<Shape, How>(binnacle::Descending<4, ModuloEleven>{},
                            [](unsigned key) { return 15 - key % 11; });
}

template <class Shape, class Histogram>
struct HistogramKernel {
  Array<int> bins;
  Array<unsigned> counts;
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    Histogram histogram(team, binnacle::team_scratch<typename Histogram::Scratch>(team));
    for (std::size_t i = team.team_rank(); i < bins.size(); i += Shape::threads)
      histogram.add(bins(i));
    histogram.finish(team);
    for (std::size_t bin = team.team_rank(); bin < counts.size(); bin += Shape::threads)
      counts(bin) = histogram.count(static_cast<int>(bin));
  }
};

template <binnacle::Counting How>
void check_histogram() {
  using Histogram = binnacle::TeamHistogram<Odd, 10, How>;
  Random random(5);
  // With one bin, each thread passes what a byte holds several times.
  for (const int range : {10, 1}) {
    const auto bins = random_below(random, 777 * Odd::threads + 1, range);
    const HistogramKernel<Odd, Histogram> kernel{to_device(bins), poisoned<unsigned>(10)};
    launch<Odd, typename Histogram::Scratch>(kernel);
    REQUIRE_HOLDS(kernel.counts, tabulate(10, [&](Size b) {
                    return static_cast<unsigned>(std::count(bins.begin(), bins.end(), b));
                  }));
  }
}

struct Greater {
  KOKKOS_FUNCTION bool operator()(std::int16_t a, std::int16_t b) const { return a > b; }
};

template <class Sort, class Order>
struct SortKernel {
  Array<std::int16_t> keys;
  Array<int> origins;
  Order order;
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    auto& scratch = binnacle::team_scratch<typename Sort::Scratch>(team);
    const int count = static_cast<int>(keys.size());
    scratch.tile.load(team, count, [&](int i) { return keys(i); });
    Sort::sort(team, scratch, count, order);
    for (int i = team.team_rank(); i < count; i += team.team_size()) {
      keys(i) = scratch.tile.key(i);
      origins(i) = scratch.tile.origin(i);
    }
  }
};

/// `order` makes the sort descend.
template <class Sort, class Order>
void check_team_sort(Order order) {
  Random random(6);
  binnacle::SortOptions options;
  options.descending = true;
  for (const int count : {Odd::tile, Odd::tile - 1, Odd::tile / 2, 1, 0}) {
    const auto keys = random_bits<std::int16_t>(random, count, count % 2 * 3);
    const SortKernel<Sort, Order> kernel{to_device(keys), poisoned<int>(count), order};
    launch<Odd, typename Sort::Scratch>(kernel);
    REQUIRE_HOLDS(kernel.origins, sorted_order(keys, options));
    REQUIRE_HOLDS(kernel.keys, gathered(keys, sorted_order(keys, options)));
  }
}

struct GroupKernel {
  using Reduce = binnacle::TeamGroupReduce<Odd, std::uint64_t, binnacle::Sum, 512>;
  Array<int> ids;
  Array<std::uint64_t> values;
  Array<std::uint64_t> sums;
  Array<int> seen;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int groups = static_cast<int>(sums.size());
    Reduce reduce(team, binnacle::team_scratch<Reduce::Scratch>(team), groups);
    for (std::size_t i = team.team_rank(); i < ids.size(); i += Odd::threads)
      reduce.add(ids(i), values(i));
    reduce.finish(team);
    for (int group = team.team_rank(); group < groups; group += Odd::threads) {
      sums(group) = reduce.result(group);
      seen(group) = reduce.seen(group);
    }
  }
};

}  // namespace

TEST_CASE("TeamRank by counters") {
  check_rank<Ragged, Ranking::counters>();
  check_rank<Odd, Ranking::counters>();
}

TEST_CASE("TeamRank by match") {
  check_rank<Ragged, Ranking::match>();
  check_rank<Odd, Ranking::match>();
}

#ifdef KOKKOS_ENABLE_OPENMP
#define CHECK_HOST_WARPS(lanes, threads)                                             \
  if constexpr (on_openmp)                                                           \
    return check_rank<detail::Shape<HostWarp<lanes>, threads, 2>, Ranking::match>(); \
  skip("needs OpenMP")
#else
#define CHECK_HOST_WARPS(lanes, threads) skip("needs OpenMP")
#endif

TEST_CASE("TeamRank by match in two warps of host threads") { CHECK_HOST_WARPS(4, 8); }

TEST_CASE("TeamRank by match in a warp of 64 host threads") { CHECK_HOST_WARPS(64, 64); }

TEST_CASE("TeamHistogram with atomics and with packed bytes") {
  if (!teams_run(Odd::threads)) return;
  check_histogram<binnacle::Counting::atomic>();
  check_histogram<binnacle::Counting::packed_bytes>();
}

TEST_CASE("TeamRadixSort and TeamMergeSort are stable") {
  if (!teams_run(Odd::threads)) return;
  check_team_sort<binnacle::TeamRadixSort<Odd, std::int16_t>>(true);
  check_team_sort<binnacle::TeamRadixSort<Odd, std::int16_t, 3, Ranking::counters>>(true);
  check_team_sort<binnacle::TeamMergeSort<Odd, std::int16_t>>(Greater{});
}

TEST_CASE("TeamGroupReduce sees a group whose sum wraps to 0") {
  if (!teams_run(Odd::threads)) return;
  Random random(7);
  for (const auto& [groups, used] : {std::pair(1, 1), {5, 5}, {70, 40}, {512, 512}}) {
    const auto ids = random_below(random, 2000, used);
    auto values = random_bits<std::uint64_t>(random, 2000);
    std::vector<std::uint64_t> sums(groups);
    std::vector<int> seen(groups);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      sums[ids[i]] += values[i];
      seen[ids[i]] = 1;
    }
    values[0] -= std::exchange(sums[ids[0]], 0);
    const GroupKernel kernel{to_device(ids), to_device(values), poisoned<std::uint64_t>(groups),
                             poisoned<int>(groups)};
    launch<Odd, GroupKernel::Reduce::Scratch>(kernel);
    REQUIRE_HOLDS(kernel.sums, sums);
    REQUIRE_HOLDS(kernel.seen, seen);
  }
}
