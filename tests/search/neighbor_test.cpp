#include <limits>

#include "binnacle/search/cell_list.hpp"
#include "binnacle/search/neighbor_list.hpp"
#include "search/reference_neighbors.hpp"
#include "support/tool_log.hpp"
#include "support/tunings.hpp"

using namespace test;

namespace {

using NeighborList = binnacle::NeighborList<Memory>;

template <int D, class Space = Memory>
using PlaceView = Kokkos::View<double* [D], Kokkos::LayoutRight, Space>;

template <int D>
PlaceView<D> view_of(const std::vector<Place<D>>& points) {
  PlaceView<D> view("test", points.size());
  upload(view.data(), points.data(), points.size() * sizeof(Place<D>));
  return view;
}

template <class List>
Lists rows_of(const List& list) {
  const auto offsets = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), list.offsets);
  const auto indices = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), list.indices);
  const auto rows = static_cast<Size>(offsets.size()) - 1;
  REQUIRE((offsets(0) == 0 && offsets(rows) == static_cast<Size>(indices.size())));
  return tabulate(rows, [&](Size i) {
    return std::vector<Size>(indices.data() + offsets(i), indices.data() + offsets(i + 1));
  });
}

/// What a search passes to its function.
template <int D>
struct Found {
  Size j;
  double d[D];
  double r2;
};

/// Searches around each particle, or around each of `points` if there are any. It keeps up to
/// `room` results of each search, and counts them all.
template <int D, class Index = int>
struct SearchAround {
  binnacle::CellList<D, Memory, Index> cells;
  PlaceView<D> points;
  double r;
  Size room;
  Array<Found<D>> found;
  Array<Size> counts;

  KOKKOS_FUNCTION void operator()(Size i) const {
    Size count = 0;
    const auto keep = [&](Index j, const Place<D>& d, double r2) {
      if (count++ >= room) return;
      Found<D>& own = found(i * room + count - 1);
      own.j = j;
      own.r2 = r2;
      for (int axis = 0; axis < D; ++axis) own.d[axis] = d[axis];
    };
    if (points.extent(0) == 0) {
      cells.for_each_neighbor(i, keep);
    } else {
      Place<D> point;
      for (int axis = 0; axis < D; ++axis) point[axis] = points(i, axis);
      cells.for_each_within(point, r, keep);
    }
    counts(i) = count;
  }
};

/// The rows that the searches find. Each `d` must be right to `tolerance`, and `r2` its square.
template <int D, class Index>
Lists searched(const binnacle::CellList<D, Memory, Index>& cells, const Cloud<D>& cloud,
               const std::vector<Place<D>>& points, double r, const Lists& expected) {
  const auto n = static_cast<Size>(expected.size());
  Size room = 0;
  for (const auto& row : expected) room = std::max(room, static_cast<Size>(row.size()));
  const SearchAround<D, Index> search{cells, view_of<D>(points),           r,
                                      room,  poisoned<Found<D>>(n * room), poisoned<Size>(n)};
  Kokkos::parallel_for(Kokkos::RangePolicy<Exec>(0, n), search);
  REQUIRE_HOLDS(search.counts,
                tabulate(n, [&](Size i) { return static_cast<Size>(expected[i].size()); }));

  const auto found = to_host(search.found);
  Size wrong = 0;
  Lists rows(n);
  for (Size i = 0; i < n; ++i) {
    for (std::size_t k = 0; k < expected[i].size(); ++k) {
      const Found<D>& own = found[i * room + k];
      rows[i].push_back(own.j);
      const Place<D> right = cloud.separation((points.empty() ? cloud.points : points)[i], own.j);
      Place<D> d;
      for (int axis = 0; axis < D; ++axis) {
        d[axis] = own.d[axis];
        wrong += std::abs(d[axis] - right[axis]) <= 1e-6 * cloud.radius ? 0 : 1;
      }
      wrong += own.r2 == cloud.square(d) ? 0 : 1;
    }
  }
  REQUIRE(wrong == 0);
  return rows;
}

/// Checks both calls against brute force, and returns the length of the full list. The reference is
/// symmetric, so a pair is then in both rows or in neither.
template <class On, int D>
Size check_neighbors(On& on, const Cloud<D>& cloud) {
  const Lists expected = cloud.neighbors();
  const auto positions = view_of<D>(cloud.points);
  NeighborList list;
  binnacle::neighbor_list(on, positions, cloud.box, cloud.radius, list);
  const Lists full = rows_of(list);
  const auto length = static_cast<Size>(list.indices.size());
  REQUIRE(first_unequal(each_sorted(full), expected) == -1);

  binnacle::CellList<D, Memory> cells;
  binnacle::cell_list(on, positions, cloud.box, cloud.radius, cells);
  REQUIRE((cells.size() == cloud.size() && cells.radius() == cloud.radius));
  REQUIRE(first_unequal(searched<D>(cells, cloud, {}, 0, expected), full) == -1);

  binnacle::NeighborOptions options;
  options.half = true;
  options.rows = cloud.size() * 2 / 3;
  binnacle::neighbor_list(on, positions, cloud.box, cloud.radius, list, options);
  Lists expected_half = upper_half(full);
  expected_half.resize(options.rows);
  REQUIRE(first_unequal(rows_of(list), expected_half) == -1);
  return length;
}

/// Runs `check(dimension, periodic)` in 2-D and 3-D, for open, periodic and mixed boxes.
template <class Check>
void for_each_kind_of_box(const Check& check) {
  for (const int periodic : {0b000, 0b111, 0b101, 0b010}) {
    CAPTURE(periodic);
    check(std::integral_constant<int, 2>(), periodic);
    check(std::integral_constant<int, 3>(), periodic);
  }
}

struct AddRun {
  const Size* starts;
  Size* total;
  KOKKOS_FUNCTION void operator()(Size first, Size end, detail::Image /*image*/) const {
    *total += starts[end] - starts[first];
  }
};

/// The mean number of particles in the runs that a search looks through.
template <int D>
double candidates_per_search(const Cloud<D>& cloud) {
  const detail::CellTable<D> table("test", cloud.box, cloud.radius, cloud.size());
  std::vector<Size> starts(table.slots() + 1);
  for (const Place<D>& point : cloud.points) ++starts[table.slot_of(table.wrapped(point)) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Size total = 0;
  for (const Place<D>& point : cloud.points) {
    table.for_runs(table.wrapped(point), static_cast<float>(cloud.radius * table.per_length()),
                   AddRun{starts.data(), &total});
  }
  return static_cast<double>(total) / static_cast<double>(cloud.size());
}

}  // namespace

TUNED_TEST_CASE("neighbors of random points in random boxes are those of brute force") {
  FIXTURE(f);
  const auto uniform = [&] { return static_cast<double>(f.random() >> 11) * 0x1p-53; };
  Size entries = 0;
  for (int round = 0; round < 4; ++round) {
    for_each_kind_of_box([&](auto dimension, int periodic) {
      constexpr int D = decltype(dimension)::value;
      Cloud<D> cloud{cube<D>(0, 0, periodic), std::exp2(40 * uniform() - 20)};
      Place<D> center;
      Place<D> reach;
      for (int axis = 0; axis < D; ++axis) {
        // An axis has from two cells to a few dozen, and some points lie outside it.
        const double extent = cloud.radius * (2.001 + std::pow(uniform(), 4 - round) * 90 / D / D);
        cloud.box.lower[axis] = extent * (6 * uniform() - 3);
        cloud.box.upper[axis] = cloud.box.lower[axis] + extent;
        center[axis] = cloud.box.lower[axis] + extent / 2;
        reach[axis] = extent * (cloud.box.periodic[axis] ? 3 : 0.7);
      }
      CAPTURE(round, D);
      entries += check_neighbors(f.on, cloud.add(f.random, 200 + f.random() % 400, center, reach));
    });
  }
  REQUIRE(entries > 100'000);
}

TUNED_TEST_CASE("neighbors on faces and at exactly the radius are found") {
  FIXTURE(f);
  for_each_kind_of_box([&](auto dimension, int periodic) {
    constexpr int D = decltype(dimension)::value;
    // On a lattice of eighths, many pairs are 3, 4 and 5 apart. The smaller box has two cells per
    // axis.
    for (const double side : {1.375, 2.5}) {
      Cloud<D> cloud{cube<D>(-1, side - 1, periodic), 0.625};
      cloud.add(f.random, 250, everywhere<D>(side / 2 - 1), everywhere<D>(side / 2 + 0.125), 0.125);
      const Size with_ties = check_neighbors(f.on, cloud);
      cloud.radius = std::nextafter(cloud.radius, 0);
      REQUIRE(check_neighbors(f.on, cloud) < with_ties);
    }
  });
}

TUNED_TEST_CASE("neighbors of points in one place and of none and of points that are not finite") {
  FIXTURE(f);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for_each_kind_of_box([&](auto dimension, int periodic) {
    constexpr int D = decltype(dimension)::value;
    Cloud<D> cloud{cube<D>(0, 8, periodic), 1};
    REQUIRE(check_neighbors(f.on, cloud) == 0);
    REQUIRE(check_neighbors(f.on, cloud.add(f.random, 1, everywhere<D>(8), {})) == 0);
    cloud.add(f.random, 99, everywhere<D>(8), {});
    for (const double odd : {infinity, -infinity, std::nan("")}) {
      for (int copy = 0; copy < 2 * D; ++copy) {
        cloud.points.insert(cloud.points.begin() + copy, everywhere<D>(8));
        cloud.points[copy][copy % D] = odd;
      }
    }
    REQUIRE(check_neighbors(f.on, cloud) == 100 * 99);
    cloud.radius = 0;
    REQUIRE(check_neighbors(f.on, cloud.add(f.random, 50, everywhere<D>(4), everywhere<D>(1e-9))) ==
            100 * 99);
  });
  // The first row is longer than the notes that the count keeps, and than the sets that may wait in
  // a search. Few rows are made, to keep the test short.
  Cloud<3> dense{cube<3>(0, 0, 0), 1};
  dense.add(f.random, 2200, everywhere<3>(5), {});
  const auto positions = view_of<3>(dense.points);
  NeighborList list;
  binnacle::neighbor_list(f.on, positions, dense.box, 1, list, {false, 1});
  const Lists expected{dense.within(dense.points[0], 1, 0)};
  REQUIRE(first_unequal(rows_of(list), expected) == -1);
  binnacle::CellList<3, Memory> cells;
  binnacle::cell_list(f.on, positions, dense.box, 1, cells);
  REQUIRE(first_unequal(searched<3>(cells, dense, {}, 0, expected), expected) == -1);
}

TUNED_TEST_CASE("neighbors of tight clusters in a vast box take little memory") {
  FIXTURE(f);
  for_each_kind_of_box([&](auto dimension, int periodic) {
    constexpr int D = decltype(dimension)::value;
    for (const double side : {1e9, 0x1p45}) {
      Cloud<D> cloud{cube<D>(0, side, periodic), 1};
      // Two of the clusters lie across the faces. The grain keeps their images exact.
      for (const double center : {0.0, side / 2, 0.75 * side, side})
        cloud.add(f.random, 100, everywhere<D>(center), everywhere<D>(2), 0x1p-6);
      REQUIRE(check_neighbors(f.on, cloud) > 1000);
    }
  });
  constexpr double most = std::numeric_limits<double>::max();
  for (const double edge : {0.0, most}) {
    Cloud<3> open{cube<3>(-edge, edge, 0), 1};
    for (const double center : {0.0, -1e6, 1e15, 1e300, -most})
      open.add(f.random, 60, everywhere<3>(center), everywhere<3>(1.5));
    REQUIRE(check_neighbors(f.on, open) > 2 * 60 * 59);
  }
  REQUIRE(f.workspace.bytes() < 5 << 20);
}

TEST_CASE("a search looks through few particles however they are clustered") {
  Random random(3);
  constexpr Size n = 30'000;
  for (const auto& box : {cube<3>(-5e8, 5e8, 0b111), cube<3>(-1e300, 1e300, 0), cube<3>(0, 0, 0)}) {
    // A ball, sheets and threads along each axis, and many clumps. A particle has up to 16
    // neighbors.
    const std::vector<Place<3>> reaches{{{10, 10, 10}}, {{0, 40, 40}},  {{40, 0, 40}},
                                        {{40, 40, 0}},  {{2000, 0, 0}}, {{0, 2000, 0}},
                                        {{0, 0, 2000}}};
    for (const Place<3>& reach : reaches) {
      CAPTURE(box.upper[0], reach[0], reach[1], reach[2]);
      REQUIRE(candidates_per_search(Cloud<3>{box, 1}.add(random, n, {{77, -3, 1e5}}, reach)) < 400);
    }
    Cloud<3> clumps{box, 1};
    const auto centers = Cloud<3>{}.add(random, n / 30, {}, everywhere<3>(1e7)).points;
    for (const Place<3>& center : centers) clumps.add(random, 30, center, everywhere<3>(1));
    REQUIRE(candidates_per_search(clumps) < 400);
  }
}

TEST_CASE("a search with a tiny radius looks through few points of a lattice") {
  for (const int periodic : {0b000, 0b111}) {
    for (const double radius : {0.0, 1e-14, 0x1p-20, 1e-6, 0x1p-10}) {
      CAPTURE(periodic, radius);
      Random random(6);
      Cloud<3> lattice{cube<3>(0, 32, periodic), radius};
      lattice.add(random, 20'000, everywhere<3>(16), everywhere<3>(16), 1);
      REQUIRE(candidates_per_search(lattice) < 100);
    }
  }
}

TEST_CASE("for_each_within finds what is near any point") {
  Random random(4);
  for_each_kind_of_box([&](auto dimension, int periodic) {
    constexpr int D = decltype(dimension)::value;
    Cloud<D> cloud{cube<D>(1, 5, periodic), 1.25};
    Cloud<D> probes{};
    probes.add(random, 150, everywhere<D>(3), everywhere<D>(4), 0.25);
    probes.points.push_back(everywhere<D>(std::nan("")));
    binnacle::CellList<D, Memory> cells;
    searched<D>(cells, cloud, probes.points, 0, Lists(probes.size()));

    cloud.add(random, 500, everywhere<D>(3), everywhere<D>(2.5), 0.25);
    binnacle::cell_list(Exec(), view_of<D>(cloud.points), cloud.box, cloud.radius, cells);
    for (const double r : {0.0, 0.5, 1.25}) {
      const Lists expected =
          tabulate(probes.size(), [&](Size i) { return cloud.within(probes.points[i], r); });
      REQUIRE(first_unequal(each_sorted(searched<D>(cells, cloud, probes.points, r, expected)),
                            expected) == -1);
    }
  });
}

ABORT_TEST_CASE("for_each_within aborts: takes a distance from 0 to the cell list's radius") {
  const Cloud<2> cloud{cube<2>(0, 4, 0), 1, {everywhere<2>(1)}};
  binnacle::CellList<2, Memory> cells;
  binnacle::cell_list(Exec(), view_of<2>(cloud.points), cloud.box, cloud.radius, cells);
  searched<2>(cells, cloud, cloud.points, 1.5, {{0}});
}

TEST_CASE("a neighbor list has one order with any tuning and limit and on any back end") {
  FIXTURE_FOR(Tiny, f);
  Cloud<3> cloud{cube<3>(0, 20, 0b011), 1};
  cloud.add(f.random, 12'000, everywhere<3>(10), everywhere<3>(10.5));
  cloud.add(f.random, 2000, everywhere<3>(20), everywhere<3>(2));
  const auto positions = view_of<3>(cloud.points);
  NeighborList list;
  binnacle::neighbor_list(Exec(), positions, cloud.box, cloud.radius, list);
  const Lists usual = rows_of(list);
  REQUIRE(each_sorted(usual)[13'000] == cloud.within(cloud.points[13'000], 1, 13'000));

  binnacle::neighbor_list(f.on, positions, cloud.box, cloud.radius, list);
  REQUIRE(first_unequal(rows_of(list), usual) == -1);
  binnacle::Workspace<Exec> limited(Exec(), 110 * cloud.size());
  binnacle::neighbor_list(limited, positions, cloud.box, cloud.radius, list);
  REQUIRE(first_unequal(rows_of(list), usual) == -1);
#ifdef KOKKOS_ENABLE_SERIAL
  binnacle::NeighborList<Kokkos::HostSpace> serial;
  const PlaceView<3, Kokkos::HostSpace> on_host(&cloud.points[0][0], cloud.size());
  binnacle::neighbor_list(Kokkos::Serial(), on_host, cloud.box, cloud.radius, serial);
  REQUIRE(first_unequal(rows_of(serial), usual) == -1);
#endif
}

TEST_CASE("the lanes of a warp write rows of any length together") {
  FIXTURE_FOR(TinyLanes, f);
  Cloud<2> cloud{cube<2>(0, 9, 0b01), 1};
  cloud.add(f.random, 200, everywhere<2>(4.5), everywhere<2>(4.5));
  cloud.add(f.random, 60, everywhere<2>(4), everywhere<2>(1));
  cloud.add(f.random, 280, {{9, 2}}, everywhere<2>(0.6), 0.125);
  const auto positions = view_of<2>(cloud.points);
  for (const bool halved : {false, true}) {
    NeighborList usual;
    binnacle::neighbor_list(Exec(), positions, cloud.box, 1, usual, {halved, 400});
    NeighborList list;
    binnacle::neighbor_list(f.on, positions, cloud.box, 1, list, {halved, 400});
    REQUIRE(first_unequal(rows_of(list), rows_of(usual)) == -1);
    Lists expected = cloud.neighbors();
    expected.resize(400);
    REQUIRE(first_unequal(each_sorted(rows_of(list)), halved ? upper_half(expected) : expected) ==
            -1);
  }
}

TEST_CASE("a neighbor list takes floats and any index type and grows only when it must") {
  Random random(5);
  Cloud<2> cloud{cube<2>(0, 8, 0b01), 1};
  cloud.add(random, 255, everywhere<2>(4), everywhere<2>(4), 0x1p-10);
  const auto column = [&](int axis) {
    return to_device(
        tabulate(cloud.size(), [&](Size i) { return static_cast<float>(cloud.points[i][axis]); }));
  };
  const auto positions = binnacle::columns(column(0), column(1));
  binnacle::Workspace<Exec> workspace;
  binnacle::NeighborList<Memory, std::uint8_t> narrow;
  binnacle::neighbor_list(workspace, positions, cloud.box, 1, narrow);
  REQUIRE(first_unequal(each_sorted(rows_of(narrow)), cloud.neighbors()) == -1);
  binnacle::NeighborList<Memory, Size> wide;
  binnacle::neighbor_list(workspace, positions, cloud.box, 1, wide);
  REQUIRE(first_unequal(rows_of(wide), rows_of(narrow)) == -1);
  binnacle::CellList<2, Memory, Size> cells;
  binnacle::cell_list(workspace, positions, cloud.box, 1, cells);
  const Lists expected = cloud.neighbors();
  REQUIRE(first_unequal(each_sorted(searched(cells, cloud, {}, 1, expected)), expected) == -1);

  const ToolLog log;
  binnacle::neighbor_list(workspace, positions, cube<2>(-1e6, 1e6, 0b11), 0.5, wide);
  REQUIRE(log.allocations().empty());
  binnacle::neighbor_list(workspace, positions, cloud.box, 2, wide);
  REQUIRE(log.allocations() == std::vector<std::string>{"binnacle::neighbor_list::indices"});

  cloud.add(random, 1, {}, {});
  REQUIRE_THROWS_WITH(binnacle::neighbor_list(workspace, binnacle::columns(column(0), column(1)),
                                              cloud.box, 1, narrow),
                      mentions("8-bit type, which cannot hold 256"));
}

TEST_CASE("a search refuses a radius or a box or rows that it cannot serve") {
  const PlaceView<2> positions("test", 10);
  NeighborList list;
  const auto attempt = [&](const binnacle::Box<2>& box, double radius, Size rows = -1) {
    binnacle::neighbor_list(Exec(), positions, box, radius, list, {false, rows});
  };
  const auto box = cube<2>(0, 4, 0b10);
  REQUIRE_THROWS_WITH(attempt(box, 2),
                      mentions("less than half of 4, the extent of periodic axis 1"));
  for (const double radius : {-1.0, std::nan(""), 1e200})
    REQUIRE_THROWS_WITH(attempt(cube<2>(0, 4, 0), radius), mentions("must be from 0 to 1e+150"));
  REQUIRE_THROWS_WITH(attempt(cube<2>(4, 0, 0), 1), mentions("must not run backwards"));
  REQUIRE_THROWS_WITH(attempt(cube<2>(-1e308, 1e308, 1), 1),
                      mentions("periodic axis 0 has the extent"));
  REQUIRE_THROWS_WITH(attempt({{{0, 0}}, {{4, 1e12}}, {{true, true}}}, 1), mentions("2^36 times"));
  for (const Size rows : {-2, 11}) REQUIRE_THROWS_WITH(attempt(box, 1, rows), mentions("rows is "));
  attempt(box, std::nextafter(2, 0), 0);
  REQUIRE(rows_of(list).empty());
}
