#include "mpi/moves.hpp"
#include "support/tool_log.hpp"

using namespace test;

namespace {

/// Each row stays, but for some percent that go to a random rank and some that are dropped.
std::vector<int> destinations_for(Random& random, const Parts& parts, int moving, int dropped) {
  return tabulate(parts.back(), [&](Size i) {
    const auto draw = static_cast<int>(random() % 100);
    if (draw < dropped) return -1;
    if (draw < dropped + moving) return static_cast<int>(random() % world().size());
    return static_cast<int>(std::upper_bound(parts.begin(), parts.end(), i) - parts.begin() - 1);
  });
}

Move move_to(const Parts& before, const std::vector<int>& destinations) {
  Move move{before, {0}, {}};
  for (int rank = 0; rank < world().size(); ++rank) {
    for (int i = 0; i < before.back(); ++i) {
      if (destinations[i] == rank) move.order.push_back(i);
    }
    move.after.push_back(static_cast<Size>(move.order.size()));
  }
  return move;
}

void check_route(binnacle::Workspace<Exec>& on, Plan& plan, Random& random, const Parts& before,
                 const std::vector<int>& destinations) {
  mpi::route(Exec(), world(), to_device(own(destinations, before)), plan);
  REQUIRE(plan.keys().size() == 0);
  check_moves(on, plan, move_to(before, destinations), random);
}

}  // namespace

TEST_CASE("a route moves any fields to the ranks that it names and back") {
  Fixture<Usual> f;
  Plan plan;
  for (const Size n : {Size{1001}, Size{0}, Size{1}}) {
    for (const Parts& before : ways_to_part(f.random, n)) {
      for (const auto& [moving, dropped] : {std::pair(0, 0), {3, 0}, {3, 5}, {100, 0}, {0, 100}})
        check_route(f.workspace, plan, f.random, before,
                    destinations_for(f.random, before, moving, dropped));
    }
  }
  // Everybody moves: all to one rank, and each to the next rank.
  const Parts parts = even_parts(1001);
  check_route(f.workspace, plan, f.random, parts, std::vector<int>(1001, 0));
  auto next = destinations_for(f.random, parts, 0, 0);
  for (int& rank : next) rank = (rank + 1) % world().size();
  check_route(f.workspace, plan, f.random, parts, next);

  for (const Size bytes : {20, 56}) {
    binnacle::Workspace tight(Exec(),
                              is_last_rank() ? bytes * even_parts(many)[1] + 1024 : 1 << 30);
    for (const int moving : {2, 90}) {
      check_route(tight, plan, f.random, even_parts(many),
                  destinations_for(f.random, even_parts(many), moving, 5));
    }
  }
}

TEST_CASE("a rank that only receives shifts its rows when they move a part at a time") {
  const Size n = 20'000;
  const int last = world().size() - 1;
  const Parts before = even_parts(n * world().size());
  Random random(2);
  auto destinations = destinations_for(random, before, 0, 0);
  std::fill_n(destinations.begin(), n / 2, last);
  const Move move = move_to(before, destinations);
  Plan plan;
  mpi::route(Exec(), world(), to_device(own(destinations, before)), plan);
  const auto x = random_triples(random, before.back());
  const auto rows = with_room(own(x, before), 2 * n);
  binnacle::Workspace tight(Exec(), world().rank() == 0 && last > 0 ? 8 * n + 1024 : 1 << 30);
  plan.forward(tight, Triples(reinterpret_cast<double*>(rows.data()), 2 * n));
  REQUIRE_HOLDS(binnacle::head(rows, plan.size()), own(gathered(x, move.order), move.after));
}

TEST_CASE("very wide rows move a part at a time") {
  const Size width = 100'000;
  const int ranks = world().size();
  const int rank = world().rank();
  // Each rank sends its first row to the next rank, and keeps its second.
  Plan plan;
  mpi::route(Exec(), world(), to_device(std::vector<int>{(rank + 1) % ranks, rank}), plan);
  const auto words = to_device(tabulate(2 * width, [&](Size i) { return 2 * width * rank + i; }));
  binnacle::Workspace tight(Exec(), width);
  plan.forward(tight, Kokkos::View<Size**, Kokkos::LayoutRight>(words.data(), 2, width));

  const Size arrival = 2 * width * ((rank + ranks - 1) % ranks);
  const Size stayer = 2 * width * rank + width;
  const bool arrival_is_first = rank > 0 || ranks == 1;
  REQUIRE_HOLDS(words, tabulate(2 * width, [&](Size i) {
                  return ((i < width) == arrival_is_first ? arrival : stayer) + i % width;
                }));
}

TEST_CASE("very wide rows with a gap after each stay in runs and leave the gaps alone") {
  const Size n = 10;
  const Size pitch = 50'001;
  std::vector<int> destinations(n, world().rank());
  destinations[0] = -1;
  Plan plan;
  mpi::route(Exec(), world(), to_device(destinations), plan);
  const auto words = to_device(tabulate(n * pitch, [](Size i) { return i; }));
  const Kokkos::LayoutStride with_gaps(n, pitch, pitch - 1, 1);
  plan.forward(Exec(), Kokkos::View<Size**, Kokkos::LayoutStride>(words.data(), with_gaps));
  REQUIRE_HOLDS(binnacle::head(words, (n - 1) * pitch), tabulate((n - 1) * pitch, [&](Size i) {
                  return i % pitch == pitch - 1 ? i : i + pitch;
                }));
}

TEST_CASE("the rows that stay shift both ways in place through a small temporary") {
  // The rows are so wide that the temporary holds a small part of them.
  const Size n = on_gpu ? 1 << 17 : 4096 * Exec().concurrency();
  const Size width = 64;
  Random random(3);
  const Parts before = even_parts(n * world().size());
  const auto destinations = destinations_for(random, before, 2, 1);
  const Move move = move_to(before, destinations);
  Plan plan;
  mpi::route(Exec(), world(), to_device(own(destinations, before)), plan);
  const auto rows_of = [&](const std::vector<int>& numbers) {
    return tabulate(width * static_cast<Size>(numbers.size()),
                    [&](Size i) { return numbers[i / width] * width + i % width; });
  };
  const auto words = with_room(rows_of(own(iota(before.back()), before)), 2 * n * width);
  // As two fields, the rows have gaps.
  const Kokkos::View<Size**, Kokkos::LayoutRight, Memory> table(words.data(), 2 * n, width);
  const auto with_gaps = Kokkos::subview(table, Kokkos::ALL(), std::pair<Size, Size>(1, width));
  binnacle::Fields<Memory> parts;
  parts.add(with_gaps).add(Kokkos::subview(table, Kokkos::ALL(), 0));
  binnacle::Workspace<Exec> workspace;
  const auto expected = rows_of(own(move.order, move.after));
  plan.forward(workspace, parts);
  REQUIRE_HOLDS(binnacle::head(words, plan.size() * width), expected);
  plan.back(workspace, table);
  plan.forward(workspace, table);
  REQUIRE_HOLDS(binnacle::head(words, plan.size() * width), expected);
  plan.back(workspace, parts);
  plan.forward(workspace, table);
  REQUIRE_HOLDS(binnacle::head(words, plan.size() * width), expected);
  REQUIRE(static_cast<Size>(workspace.bytes()) < n * width * 8 / 3);
}

TEST_CASE("a transfer sends the leavers alone in one message to each partner") {
  Fixture<Usual> f;
  const int rank = world().rank();
  const Size n = 100;
  const Kokkos::View<double**, Memory> wide("wide", n, 40);
  const auto bytes = poisoned<char>(8 * n);
  const Kokkos::View<char**, Kokkos::LayoutRight, Memory> narrow(bytes.data(), n, 8);
  const auto adapted = binnacle::field(n, 2, PairAt{poisoned<Pair>(n)});
  const auto ids = poisoned<int>(n);
  Plan plan;
  const auto check = [&](const std::set<int>& partners, Size leavers) {
    plan.forward(f.workspace, wide, narrow, adapted, ids);
    wire = {};
    const ToolLog log;
    plan.forward(f.workspace, wide, narrow, adapted, ids);
    REQUIRE(wire.is_one_transfer_to(partners));
    REQUIRE(wire.bytes_sent() == leavers * (320 + 8 + 4 + 4));
    REQUIRE(log.allocations().empty());
    return log.kernels().size();
  };

  std::vector<int> destinations(n, rank);
  mpi::route(f.workspace, world(), to_device(destinations), plan);
  REQUIRE(check({}, 0) == 0);

  // Three rows go to the next rank.
  const int next = (rank + 1) % world().size();
  const std::set<int> partners = next == rank ? std::set<int>{} : std::set<int>{next};
  std::fill_n(destinations.begin() + 50, 3, next);
  mpi::route(f.workspace, world(), to_device(destinations), plan);
  check(partners, next == rank ? 0 : 3);
  mpi::sort_permutation(f.workspace, world(),
                        to_device(tabulate(n, [&](Size i) { return CurveKey(destinations[i]); })),
                        plan);
  check(partners, next == rank ? 0 : 3);
}

TEST_CASE("a route takes any integers and reads computed ones once") {
  Random random(4);
  const Parts parts = even_parts(300);
  const auto destinations = destinations_for(random, parts, 30, 10);
  const Move move = move_to(parts, destinations);
  const auto mine = own(destinations, parts);
  const Counted<std::int8_t> narrow{to_device(std::vector<std::int8_t>(mine.begin(), mine.end()))};
  Plan plan;
  mpi::route(Exec(), world(), binnacle::computed(mine.size(), narrow), plan);
  REQUIRE(narrow.each_once());
  const auto ids = with_room(own(iota(300), parts), 300);
  plan.forward(Exec(), ids);
  REQUIRE_HOLDS(binnacle::head(ids, plan.size()), own(move.order, move.after));
  REQUIRE_THROWS_WITH(plan.ranks_of(0), mentions("has no keys"));
  REQUIRE_THROWS_WITH(plan.owners(Exec()), mentions("has no keys"));
}

TEST_CASE("a destination that is no rank is an error on every rank") {
  Plan plan;
  const auto field = to_device(iota(4));
  for (const int bad : {world().size(), -2, std::numeric_limits<int>::min()}) {
    mpi::route(Exec(), world(), to_device(std::vector<int>(4, world().rank())), plan);
    const auto destinations = to_device(std::vector<int>{0, -1, is_last_rank() ? bad : 0, 0});
    REQUIRE_THROWS_WITH(mpi::route(Exec(), world(), destinations, plan),
                        mentions("the destination of row 2 is " + std::to_string(bad)));
    REQUIRE(plan.size() == 0);
    REQUIRE_THROWS_WITH(plan.forward(Exec(), field), mentions("and no route"));
    REQUIRE_HOLDS(field, iota(4));
  }
}
