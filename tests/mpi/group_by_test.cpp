#include <array>
#include <map>

#include "group/reference_reduce.hpp"
#include "mpi/ranks.hpp"
#include "support/tool_log.hpp"

using namespace test;
using Key = std::int64_t;
using Pairs = Kokkos::View<double**, Kokkos::LayoutRight, Memory>;

namespace {

/// Groups pairs of values, and compares keys, counts and the bits of each `reference(column)`.
template <class Reference>
void check_groups(Random& random, const std::vector<Key>& keys, const std::vector<double>& values,
                  const binnacle::GroupOptions& options, const Reference& reference) {
  std::map<Key, std::array<std::vector<double>, 2>> members;
  for (std::size_t i = 0; i < values.size(); ++i) members[keys[i / 2]][i % 2].push_back(values[i]);
  const std::vector<std::pair<Key, std::array<std::vector<double>, 2>>> list(members.begin(),
                                                                             members.end());
  const auto size = static_cast<Size>(list.size());
  for (const Parts& before : ways_to_part(random, static_cast<Size>(keys.size()))) {
    const auto mine = to_device(own(values, before, 2));
    const auto groups =
        mpi::group_by(Exec(), world(), to_device(own(keys, before)),
                      Pairs(mine.data(), mine.size() / 2, 2), binnacle::Sum{}, options);
    const Parts after = parts_of_size(static_cast<Size>(groups.keys.size()));
    REQUIRE(after.back() == size);
    REQUIRE_HOLDS(groups.keys, own(tabulate(size, [&](Size g) { return list[g].first; }), after));
    REQUIRE_HOLDS(
        groups.counts,
        own(tabulate(size, [&](Size g) -> Size { return list[g].second[0].size(); }), after));
    const auto results = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), groups.results);
    REQUIRE(
        first_difference(
            tabulate(results.size(), [&](Size i) { return results(i / 2, i % 2); }),
            own(tabulate(2 * size, [&](Size i) { return reference(list[i / 2].second[i % 2]); }),
                after, 2)) == -1);
  }
}

std::vector<std::vector<Key>> key_patterns(Random& random, Size n) {
  return {
      std::vector<Key>(n, -4), random_below<Key>(random, n, 30, -30),
      tabulate(n, [&](Size) { return static_cast<Key>(random() % 9000 * 0x9e3779b97f4a7c15U); }),
      tabulate(n, [](Size i) { return i / 7; })};
}

}  // namespace

TEST_CASE("mpi::group_by gives each group to one rank") {
  Random random(11);
  for (const Size n : {Size{9001}, Size{0}, Size{1}, Size{4}}) {
    for (const auto& keys : key_patterns(random, n)) {
      check_groups(
          random, keys, random_below<double>(random, 2 * n, 9, -9), {},
          [](const auto& column) { return std::accumulate(column.begin(), column.end(), 0.0); });
    }
  }
}

TEST_CASE("mpi::group_by of sparse keys that each rank has to split") {
  Random random(14);
  const Size n = enough_to_split();
  check_groups(
      random, key_patterns(random, n)[2], random_below<double>(random, 2 * n, 9, -9), {},
      [](const auto& column) { return std::accumulate(column.begin(), column.end(), 0.0); });
}

TEST_CASE("mpi::group_by has reproducible sums of complex numbers") {
  using Complex = Kokkos::complex<double>;
  Random random(15);
  const auto draw = [&](Size) { return static_cast<double>(static_cast<Size>(random())) / 3; };
  const auto real = tabulate(999, draw);
  const auto imaginary = tabulate(999, draw);
  const auto mine =
      own(tabulate(999, [&](Size i) { return Complex(real[i], imaginary[i]); }), even_parts(999));
  binnacle::GroupOptions options;
  options.reproducible = true;
  const auto groups = mpi::group_by(Exec(), world(), to_device(std::vector<Key>(mine.size(), 7)),
                                    to_device(mine), binnacle::Sum{}, options);
  const Parts after = parts_of_size(static_cast<Size>(groups.keys.size()));
  REQUIRE(after.back() == 1);
  REQUIRE_HOLDS(groups.results,
                own(std::vector{Complex(exact_sum(real), exact_sum(imaginary))}, after));
}

TEST_CASE("mpi::group_by has reproducible sums with the documented bits") {
  Random random(12);
  const Size n = 9001;
  binnacle::GroupOptions options;
  options.reproducible = true;
  // Magnitudes grow along the input, so the largest of a group is on another rank than most.
  auto values = tabulate(2 * n, [&](Size i) {
    return std::ldexp(static_cast<double>(static_cast<Size>(random())),
                      static_cast<int>(i / 450 - random() % 30));
  });
  for (const auto& keys : key_patterns(random, n))
    check_groups(random, keys, values, options, exact_sum<double>);
  values[0] = HUGE_VAL;
  values[1] = values[3] = values[2 * n - 2] = -HUGE_VAL;
  for (const auto& keys : key_patterns(random, n))
    check_groups(random, keys, values, options, exact_sum<double>);
}

TEST_CASE("a reproducible sum over ranks holds more values than one rank's") {
  Random random(13);
  const unsigned scale = detail::FixedPoint::scale_of(1);
  for (int trial = 0; trial < 3000; ++trial) {
    __extension__ __int128 exact = 0;
    detail::WideLimbs sum{};
    for (int rank = 0; rank < 1 + trial % 300; ++rank) {
      // Every third trial has few bits, which makes ties that only the lowest bit breaks.
      const Size high = trial % 3 == 0 ? (Size{1} << 62) + (rank == 0 ? 512 << random() % 9 : 0)
                                       : static_cast<Size>(random() >> 1) >> trial % 7;
      const Size low = trial % 3 == 0 ? trial % 2 : static_cast<Size>(random() >> 2);
      const Size sign = trial % 5 < 2 ? -1 : 1;
      exact += (__extension__ __int128{sign * high} * (1 << 30)) + low;
      const auto part = detail::WideLimbs::of(scale, sign * (high / 2), low);
      const auto rest = detail::WideLimbs::of(scale, sign * (high - high / 2), 0);
      sum = {sum.top + part.top + rest.top, sum.middle + part.middle + rest.middle,
             sum.low + part.low + rest.low};
    }
    REQUIRE(sum.total<double>(scale) == std::ldexp(static_cast<double>(exact), -59));
  }
}

TEST_CASE("mpi::group_by survives a failed allocation on one rank at each point") {
  const auto keys = to_device(std::vector<Key>{world().rank(), 1 << 30, 5});
  const auto values = to_device(std::vector<double>(6, 1));
  binnacle::GroupOptions options;
  options.reproducible = true;
  int failures = 0;
  for (bool failed = true; failed; failures += failed ? 1 : 0) {
    const ToolLog log(world().rank() == 0 ? failures : -1);
    try {
      mpi::group_by(Exec(), world(), keys, Pairs(values.data(), 3, 2), binnacle::Sum{}, options);
      failed = false;
    } catch (const std::runtime_error& error) {
      REQUIRE_THAT(error.what(), mentions("out of memory"));
    }
    REQUIRE(log.open_regions() == 0);
  }
  REQUIRE(failures > 10);
}

TEST_CASE("group_by over ranks takes all its temporaries within the workspace's limit") {
  const Size n = 3000;
  const auto keys = to_device(tabulate(n, [](Size i) { return Key{i} << 40; }));
  const auto ones = to_device(std::vector<int>(n, 1));
  int refusals = 0;
  for (std::size_t limit = 0;; ++refusals) {
    binnacle::Workspace workspace(Exec(), limit);
    try {
      const auto groups = mpi::group_by(workspace, world(), keys, ones, binnacle::Sum{});
      REQUIRE_HOLDS(groups.results, std::vector<int>(groups.keys.size(), world().size()));
      REQUIRE(workspace.bytes() <= limit);
      break;
    } catch (const binnacle::WorkspaceTooSmall& error) {
      REQUIRE(error.bytes_needed() > limit);
      limit = error.bytes_needed();
    }
  }
  // The first refusal is for grouping a rank's own keys, and the others for joining the groups.
  REQUIRE(refusals > 1);
}
