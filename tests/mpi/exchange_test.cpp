#include <cmath>

#include "mpi/ranks.hpp"
#include "support/tool_log.hpp"

using namespace test;
using CurveKey = std::uint64_t;
using Plan = mpi::Exchange<CurveKey, Memory>;
using Triples = Kokkos::View<double* [3], Kokkos::LayoutRight, Memory>;

namespace {

struct Pair {
  std::uint16_t first;
  std::uint16_t second;
};

struct PairAt {
  Array<Pair> pairs;
  KOKKOS_FUNCTION std::uint16_t& operator()(Size i, int c) const {
    return c == 0 ? pairs(i).first : pairs(i).second;
  }
};

template <class T>
Array<T> with_room(std::vector<T> values, Size rows) {
  values.resize(rows);
  return to_device(values);
}

template <class T>
auto first(const Array<T>& array, Size rows) {
  return Kokkos::subview(array, std::pair<Size, Size>(0, rows));
}

/// Moves fields of every kind forward and back.
void check_fields(binnacle::Workspace<Exec>& on, const mpi::Communicator& comm, Random& random,
                  const Parts& before) {
  const Size total = before.back();
  const Parts after = even_parts(total);
  const auto keys = random_bits<CurveKey>(random, total, 3);
  const std::vector<int> order = sorted_order(keys);
  Plan plan;
  mpi::sort_permutation(Exec(), comm, to_device(own(keys, before)), plan);
  plan.reserve(Exec(), 2 * total);  // which must keep the keys and the plan
  const Size n = plan.size_before();
  const Size m = plan.size();
  REQUIRE_HOLDS(plan.keys(), own(gathered(keys, order), after));
  REQUIRE(plan.offset() == after[comm.rank()]);

  const auto x = random_bits<double>(random, 3 * total);
  const auto flags = random_bits<char>(random, total);
  const auto pairs = random_bits<Pair>(random, total);
  const auto from = to_device(own(x, before, 3));
  const auto to = poisoned<double>(3 * m);
  const auto in_place = with_room(own(flags, before), std::max(n, m));
  const auto ids = with_room(own(iota(total), before), std::max(n, m));
  const PairAt adapted{with_room(own(pairs, before), std::max(n, m))};
  const auto fields = [&](const Triples& source, const Triples& target) {
    binnacle::Fields<Memory> list;
    list.add(in_place).add(source, target).add(ids).add(in_place);
    return list.add(binnacle::field(std::max(n, m), 2, adapted));
  };
  plan.forward(on, fields(Triples(from.data(), n), Triples(to.data(), m)));
  REQUIRE_HOLDS(
      to, own(tabulate(3 * total, [&](Size i) { return x[3 * order[i / 3] + i % 3]; }), after, 3));
  REQUIRE_HOLDS(first(in_place, m), own(gathered(flags, order), after));
  REQUIRE_HOLDS(first(ids, m), own(order, after));
  REQUIRE_HOLDS(first(adapted.pairs, m), own(gathered(pairs, order), after));

  const auto returned = poisoned<double>(3 * n);
  plan.back(on, fields(Triples(to.data(), m), Triples(returned.data(), n)));
  REQUIRE_HOLDS(returned, own(x, before, 3));
  REQUIRE_HOLDS(first(in_place, n), own(flags, before));
  REQUIRE_HOLDS(first(adapted.pairs, n), own(pairs, before));
  plan.forward(on, ids);
  REQUIRE_HOLDS(first(ids, m), own(order, after));
}

}  // namespace

TEST_CASE("an Exchange moves any fields forward and back") {
  Fixture<Usual> f;
  for (const Size n : {many, Size{0}, Size{1}, Size{world().size() - 1}}) {
    for (const Parts& before : ways_to_part(f.random, n))
      check_fields(f.workspace, world(), f.random, before);
  }
  check_fields(f.workspace, world(), f.random, even_parts(enough_to_split()));
  binnacle::Workspace tight(Exec(), is_last_rank() ? 16 * even_parts(many)[1] + 1024 : 1 << 30);
  check_fields(tight, world(), f.random, even_parts(many));
}

TEST_CASE("messages come in pieces and go straight to a GPU-aware MPI") {
  Random random(5);
  const auto memory = poisoned<char>(64 * many + 1024);
  binnacle::Workspace lent(Exec(), memory.data(), memory.size());
  for (const bool gpu_aware : {false, true}) {
    wire = {gpu_aware, {}};
    check_fields(lent, {MPI_COMM_WORLD, {gpu_aware, is_last_rank() ? 999 : 5000}}, random,
                 even_parts(many));
    REQUIRE(wire.sent.empty() == (world().size() == 1));
    if (wire.sent.empty()) continue;
    for (const auto& [address, bytes] : wire.sent) REQUIRE(bytes <= 999);
    const auto* const last = static_cast<const char*>(wire.sent.back().first);
    REQUIRE((last >= memory.data() && last < memory.data() + memory.size()) ==
            (gpu_aware || !on_gpu));
  }
  wire = {};
}

TEST_CASE("an Exchange tells the first and last rank that hold a key") {
  Random random(6);
  Plan plan;
  for (const Size n : {Size{2}, Size{300}}) {
    const auto keys =
        tabulate(n, [&](Size) { return random() % 3 > 0 ? CurveKey{10} : random() % 10 * 2 + 2; });
    const auto sorted = gathered(keys, sorted_order(keys));
    const Parts parts = even_parts(n);
    mpi::sort_permutation(Exec(), world(), to_device(own(keys, parts)), plan);
    const auto rank_at = [&](Size i) {
      return std::upper_bound(parts.begin(), parts.end(), i) - parts.begin() - 1;
    };
    for (CurveKey key = 0; key < 24; ++key) {
      const auto [begin, end] = std::equal_range(sorted.begin(), sorted.end(), key);
      const Size lowest = std::min(begin - sorted.begin(), n - 1);
      REQUIRE(plan.ranks_of(key).first == rank_at(lowest));
      REQUIRE(plan.ranks_of(key).last == rank_at(begin == end ? lowest : end - sorted.begin() - 1));
    }
  }
}

TEST_CASE("an Exchange refuses on every rank what does not fit on one") {
  Plan plan;
  const auto field = to_device(iota(9));
  REQUIRE_THROWS_WITH(plan.forward(Exec(), field), mentions("no sort has filled"));
  mpi::sort_permutation(Exec(), world(),
                        to_device(std::vector<CurveKey>{9, 8, 7, 6, 5, 4, 3, 2, 1}), plan);
  REQUIRE_THROWS_WITH(plan.forward(Exec(), field, poisoned<int>(is_last_rank() ? 8 : 9)),
                      mentions("field 1 moves from 8 rows"));
  const auto longer = poisoned<int>(18);
  const Array<int> shifted(longer.data() + (is_last_rank() ? 8 : 9), 9);
  REQUIRE_THROWS_WITH(plan.forward(Exec(), longer, shifted), mentions("the same memory"));
  binnacle::Fields<Memory> fields;
  if (is_last_rank()) fields.add(field);
  if (world().size() > 1)
    REQUIRE_THROWS_WITH(plan.back(Exec(), fields), mentions("the ranks differ"));
  REQUIRE_HOLDS(field, iota(9));
  REQUIRE_THROWS_WITH(mpi::sort_permutation(Exec(), world(), plan.keys(), plan), mentions("own"));
}

TEST_CASE("mpi::spatial_sort gives the order of one rank and is warm the second time") {
  Fixture<Usual> f;
  const Size n = enough_to_split();
  auto x = tabulate(
      3 * n, [&](Size) { return std::pow(static_cast<double>(f.random() % 1000) / 999, 3); });
  x[7] = NAN;
  const auto all = to_device(x);
  const auto whole_keys = poisoned<CurveKey>(n);
  for (const Parts& before : ways_to_part(f.random, n)) {
    const auto mine = to_device(own(x, before, 3));
    const Triples points(mine.data(), mine.size() / 3);
    const binnacle::Box<3> box = mpi::bounding_box(f.on, world(), points);
    for (int axis = 0; axis < 3; ++axis) REQUIRE((box.lower[axis] == 0 && box.upper[axis] == 1));

    for (const binnacle::SpatialOptions& options :
         {binnacle::SpatialOptions{},
          binnacle::SpatialOptions{binnacle::Curve::hilbert, 2, true}}) {
      binnacle::curve_keys(f.on, Triples(all.data(), n), box, whole_keys, options.curve);
      binnacle::SortOptions window;
      window.begin_bit = options.level < 0 ? 0 : 3 * (21 - options.level);
      const std::vector<int> order = sorted_order(to_host(whole_keys), window);
      const auto from = to_device(own(iota(n), before));
      const auto to = poisoned<int>(own(order, even_parts(n)).size());
      Plan plan;
      const auto step = [&] {
        mpi::spatial_sort(f.on, world(), points, box, plan, options);
        plan.forward(f.on, binnacle::Fields<Memory>().add(from, to));
      };
      step();
      {
        const ToolLog log;
        step();
        REQUIRE(log.allocations().empty());
        REQUIRE(log.regions() ==
                std::vector<std::string>{"binnacle::mpi::spatial_sort", "binnacle::mpi::forward"});
      }
      REQUIRE_HOLDS(to, own(order, even_parts(n)));
      REQUIRE_HOLDS(plan.keys(), own(gathered(to_host(whole_keys), order), even_parts(n)));
    }
  }
}

TEST_CASE("mpi::spatial_sort refuses ranks that differ in their box or curve") {
  const Triples points("points", 4);
  const binnacle::Box<3> usual{{0, 0, 0}, {1, 1, 1}};
  Plan plan;
  const auto sort = [&](const binnacle::Box<3>& box, const binnacle::SpatialOptions& options) {
    mpi::spatial_sort(Exec(), world(), points, is_last_rank() ? box : usual, plan,
                      is_last_rank() ? options : binnacle::SpatialOptions{});
  };
  REQUIRE_NOTHROW(sort({{-0.0, 0, 0}, {1, 1, 1}}, {}));
  if (world().size() == 1) return;
  REQUIRE_THROWS_WITH(sort(usual, {binnacle::Curve::hilbert}), mentions("box or curve"));
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<binnacle::Box<3>> boxes(3, usual);
    boxes[0].lower[axis] = -1;
    boxes[1].upper[axis] = 2;
    boxes[2].periodic[axis] = true;
    for (const auto& box : boxes) REQUIRE_THROWS_WITH(sort(box, {}), mentions("box or curve"));
  }
}

TEST_CASE("an exchange that has reserved its room allocates nothing") {
  Random random(5);
  const auto keys = to_device(random_bits<CurveKey>(random, 1000));
  binnacle::Workspace<Exec> workspace;
  workspace.reserve(1 << 22);
  Plan plan;
  plan.reserve(workspace, 1000);
  const ToolLog log;
  mpi::sort_permutation(workspace, world(), keys, plan);
  for (const std::string& label : log.allocations()) REQUIRE(!starts_with(label, "binnacle::"));
  REQUIRE(plan.size() == 1000);
}
