#include "binnacle/space/deposit.hpp"

#include <sys/mman.h>

#include <memory>

#include "binnacle/group/group_reduce.hpp"
#include "space/reference_deposit.hpp"
#include "support/tunings.hpp"

using namespace test;
using binnacle::Grid;

namespace {

template <int D>
using Positions = Kokkos::View<double* [D], Kokkos::LayoutRight, Memory>;

template <int D, class On>
void check_deposit(const On& on, Random& random, Size n, const Grid<D>& grid) {
  auto points = eighths(random, n, grid);
  const auto weights = random_below<double>(random, n, 9, -2);
  for (const bool sorted : {false, true}) {
    auto* const rows = reinterpret_cast<std::array<double, D>*>(points.data());
    if (sorted) std::sort(rows, rows + n);
    if (sorted && n > 0) points[n / 2 * D] = NAN;
    for (const bool cloud : {true, false}) {
      CAPTURE(D, n, sorted, cloud);
      const auto memory = to_device(points);
      const auto field = poisoned<double>(grid.num_cells());
      binnacle::deposit(on, Positions<D>(memory.data(), n), to_device(weights), grid, field,
                        {cloud ? binnacle::Scheme::cloud_in_cell : binnacle::Scheme::nearest_cell});
      REQUIRE_HOLDS(field, reference_deposit(points, weights, grid, cloud));
    }
  }
}

}  // namespace

TEST_CASE("Grid numbers its cells and marks stray points") {
  const Grid<3> grid{{{{0, 0, -1}}, {{2, 3, 1}}, {{false, true, false}}}, {{2, 3, 4}}};
  REQUIRE(grid.num_cells() == 24);
  REQUIRE(grid.cell_id(1.5, 2.5, 0.25) == (1 * 3 + 2) * 4 + 2);
  REQUIRE(grid.cell_id(2, 3, 1) == (1 * 3 + 0) * 4 + 3);
  REQUIRE(grid.cell_id(0, -300.5, -1) == 2 * 4);
  REQUIRE(grid.cell_id(2.001, 1, 0) == -1);
  REQUIRE(grid.cell_id(1, HUGE_VAL, 0) == -1);
  REQUIRE(grid.cell_id(1, 1, NAN) == -1);
  REQUIRE(Grid<2>({{{4, 4}}, {{4, 4}}}, {{5, 5}}).cell_id(4, 4) == 0);
  REQUIRE_THROWS_WITH(Grid<2>({}, {{5, 0}}), "binnacle::Grid: axis 1 has 0 cells");
}

TEST_CASE("cell_ids feeds a reduction with no array in between") {
  Random random(13);
  const Grid<2> grid{{{{0, 0}}, {{6, 4}}, {{true, false}}}, {{6, 4}}};
  const auto points = eighths(random, 5000, grid);
  const auto memory = to_device(points);
  const auto counts = poisoned<int>(24);
  binnacle::group_count(Exec(), binnacle::cell_ids(Positions<2>(memory.data(), 5000), grid),
                        counts);
  const auto expected = reference_deposit(points, std::vector<double>(5000, 1), grid, false);
  REQUIRE_HOLDS(counts, std::vector<int>(expected.begin(), expected.end()));
}

TUNED_TEST_CASE("deposit on open and periodic grids in any order") {
  FIXTURE(f);
  const Size n = std::min<Size>(f.many, 20'000);
  check_deposit(f.on, f.random, n,
                Grid<3>{{{{0, 0, 0}}, {{20, 9, 33}}, {{true, false, true}}}, {{20, 9, 33}}});
  check_deposit(f.on, f.random, n,
                Grid<3>{{{{0, 0, 0}}, {{1, 2, 1}}, {{true, true, false}}}, {{1, 2, 1}}});
  check_deposit(f.on, f.random, n, Grid<2>{{{{0, 0}}, {{7, 90}}}, {{7, 90}}});
  check_deposit(f.on, f.random, 0, Grid<2>{{{{0, 0}}, {{2, 2}}}, {{2, 2}}});
}

TEST_CASE("deposit conserves the total into a field with an axis a dimension") {
  Random random(14);
  const Size n = 30'000;
  const Grid<2> grid{{{{-0.3, 0.1}}, {{0.7, 1.1}}, {{true, false}}}, {{13, 7}}};
  const auto memory = to_device(tabulate(2 * n, [&](Size i) {
    return std::uniform_real_distribution(i % 2 == 0 ? -9 : 0.1, 1.1)(random);
  }));
  const Kokkos::View<double**, Kokkos::LayoutLeft, Memory> field("field", 13, 7);
  const auto ones = to_device(std::vector<double>(n, 1));
  binnacle::DepositOptions options;
  options.accumulate = true;
  for (int round = 0; round < 2; ++round)
    binnacle::deposit(Exec(), Positions<2>(memory.data(), n), ones, grid, field, options);
  const auto cells = to_host(field);
  REQUIRE(std::abs(std::accumulate(cells.begin(), cells.end(), 0.0) - 2 * n) < 1e-8);
  REQUIRE_THROWS_WITH(
      binnacle::deposit(Exec(), Positions<2>(memory.data(), n), ones, grid, poisoned<double>(90)),
      "binnacle::deposit: field has 90 elements, but the grid has 91");
}

TEST_CASE("deposit keeps its weight on an axis of 2^31 - 1 cells") {
  if (on_gpu && !large_tests_run("9 GB")) return;
  const Size cells = detail::largest<int>;
  // Only a few cells are touched, so on the host the others need no memory behind them.
  const auto unmap = [&](void* address) { munmap(address, cells * sizeof(float)); };
  const std::unique_ptr<void, decltype(unmap)> mapped(
      mmap(nullptr, cells * sizeof(float), PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
      unmap);
  REQUIRE(mapped.get() != MAP_FAILED);
  const auto field = on_gpu ? Array<float>("field", cells)
                            : Array<float>(static_cast<float*>(mapped.get()), cells);

  const auto end = static_cast<double>(cells);
  const std::vector<Size> touched{0, cells / 2 - 1, cells / 2, cells - 1};
  binnacle::DepositOptions options;
  options.accumulate = true;
  for (const bool periodic : {true, false}) {
    const Grid<2> grid{{{{0, 0}}, {{end, 1}}, {{periodic, false}}}, {{detail::largest<int>, 1}}};
    // Each of the three points is the middle one once, from which a tile counts its cells.
    std::vector<double> x{0.25, 0.5, std::floor(end / 2), 0.5, end - 0.25, 0.5};
    for (int turn = 0; turn < 3; ++turn) {
      std::rotate(x.begin(), x.begin() + 2, x.end());
      const auto memory = to_device(x);
      binnacle::deposit(Exec(), Positions<2>(memory.data(), 3),
                        to_device(std::vector<double>(3, 4)), grid, field, options);
    }
  }
  const auto found =
      tabulate(4, [&](Size i) { return to_host(Array<float>(field.data() + touched[i], 1))[0]; });
  REQUIRE(found == std::vector<float>{24, 12, 12, 24});
}
