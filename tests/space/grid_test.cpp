#include "binnacle/space/grid.hpp"

#include "binnacle/group/group_reduce.hpp"
#include "mesh/reference_mesh.hpp"

using namespace test;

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
  const DeviceRows x(points, 2);
  const auto counts = poisoned<int>(24);
  binnacle::group_count(Exec(), binnacle::cell_ids(x.view, grid), counts);
  const auto expected =
      ReferenceMesh<2>{grid, {Scheme::nearest_cell}}.deposit(points, std::vector<double>(5000, 1));
  REQUIRE_HOLDS(counts, std::vector<int>(expected.begin(), expected.end()));
}

TEST_CASE("Grid numbers with x fastest and clamps by choice") {
  const Grid<3> fastest = unit_grid<3>({2, 3, 4}, 2, {binnacle::Numbering::x_fastest, true});
  REQUIRE(fastest.cell_id(1.5, 2.5, 0.5) == (0 * 3 + 2) * 2 + 1);
  REQUIRE(fastest.cell_id(-7, 4.5, 1e300) == (3 * 3 + 1) * 2 + 0);
  REQUIRE(fastest.cell_id(HUGE_VAL, 1, 1) == -1);
  for (const Grid<3>& grid : {fastest, unit_grid<3>({2, 3, 4}, 0)}) {
    for (Size id = 0; id < 24; ++id) {
      const auto cell = grid.cell_coordinates(id);
      REQUIRE(grid.cell_id(cell[0] + 0.5, cell[1] + 0.5, cell[2] + 0.5) == id);
    }
  }
  REQUIRE(fastest.cell_coordinates(23)[2] == 3);
  REQUIRE_THROWS_WITH(unit_grid<1>({1}, 0, {static_cast<binnacle::Numbering>(2)}),
                      "binnacle::Grid: there is no numbering 2");
}

TEST_CASE("Grid has a default and may have one dimension") {
  Grid<1> grid;
  REQUIRE(grid.num_cells() == 1);
  REQUIRE(grid.cell_id(0) == 0);
  REQUIRE(grid.cell_id(0.5) == -1);
  grid = {{{-1}, {1}}, {4}};
  const auto x = to_device(std::vector<float>{-1, 0.25, 1, 2, 0.3});
  const auto counts = poisoned<int>(4);
  binnacle::group_count(Exec(), binnacle::cell_ids(x, grid), counts);
  REQUIRE_HOLDS(counts, std::vector{1, 0, 2, 1});
}
