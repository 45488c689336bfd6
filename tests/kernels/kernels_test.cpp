#include "binnacle/kernels/kernels.hpp"

#include <KokkosSparse_spmv.hpp>

#include "space/reference_deposit.hpp"
#include "support/tool_log.hpp"

using namespace test;
using Points = Kokkos::View<double* [3], Kokkos::LayoutRight, Memory>;
using Vectors = Kokkos::View<double**, Kokkos::LayoutLeft, Exec::device_type>;

TEST_CASE("bin_graph shares the memory of the bins") {
  binnacle::Bins<Memory> bins;
  binnacle::bin(Exec(), to_device(std::vector<int>{2, -1, 0, 2, 0}), 3, bins);
  const auto graph = binnacle::kernels::bin_graph(Exec(), bins);
  REQUIRE(graph.numRows() == 3);
  REQUIRE(graph.entries.data() == bins.permutation.data());
  REQUIRE(graph.row_map.data() == bins.offsets.data());
  REQUIRE_HOLDS(graph.entries, std::vector<int>{2, 4, 0, 3});
  REQUIRE_HOLDS(graph.row_map, std::vector<int>{0, 2, 2, 4});
}

TEST_CASE("spmv with deposit_matrix deposits and its transpose interpolates") {
  Random random(15);
  const Size n = 3000;
  const binnacle::Grid<3> grid{{{{0, 0, 0}}, {{5, 4, 6}}, {{true, false, true}}}, {{5, 4, 6}}};
  const auto points = eighths(random, n, grid);
  const auto memory = to_device(points);
  const auto weights = random_below<double>(random, 2 * n, 9);
  const auto levels = random_below<double>(random, grid.num_cells(), 9);
  for (const bool cloud : {true, false}) {
    const auto matrix = binnacle::kernels::deposit_matrix(
        Exec(), Points(memory.data(), n), grid,
        cloud ? binnacle::Scheme::cloud_in_cell : binnacle::Scheme::nearest_cell);
    const auto given = to_device(weights);
    const Vectors fields("fields", grid.num_cells(), 2);
    KokkosSparse::spmv("N", 1.0, matrix, Vectors(given.data(), n, 2), 0.0, fields);
    auto expected = reference_deposit(points, {weights.begin(), weights.begin() + n}, grid, cloud);
    const auto second =
        reference_deposit(points, {weights.begin() + n, weights.end()}, grid, cloud);
    expected.insert(expected.end(), second.begin(), second.end());
    REQUIRE(to_host(fields) == expected);

    const auto on_grid = to_device(levels);
    const Vectors at_particles("at_particles", n, 1);
    KokkosSparse::spmv("T", 1.0, matrix, Vectors(on_grid.data(), grid.num_cells(), 1), 0.0,
                       at_particles);
    REQUIRE(to_host(at_particles) == tabulate(n, [&](Size i) {
              const auto shares = reference_deposit(
                  {points.begin() + 3 * i, points.begin() + 3 * i + 3}, {1}, grid, cloud);
              return std::inner_product(shares.begin(), shares.end(), levels.begin(), 0.0);
            }));
  }
}

TEST_CASE("deposit_matrix keeps the contracts of every call") {
  const binnacle::Grid<3> grid{{{{0, 0, 0}}, {{1, 1, 1}}}, {{2, 2, 2}}};
  const auto memory = to_device(std::vector<double>{0.5, 0.5, 0.5, 7, 7, 7});
  const auto entries = [&] {
    return binnacle::kernels::deposit_matrix(Exec(), Points(memory.data(), 2), grid).nnz();
  };
  for (int failing = 0; failing < 5; ++failing) {
    const ToolLog log(failing);
    REQUIRE_THROWS_WITH(entries(), mentions("out of memory"));
    REQUIRE(log.open_regions() == 0);
  }
  const ToolLog log;
  REQUIRE(entries() == 8);
  REQUIRE(log.regions() == std::vector<std::string>{"binnacle::deposit_matrix"});
  REQUIRE(starts_with(log.kernels().at(0).label, "binnacle::deposit_matrix::"));
  REQUIRE_THROWS_WITH(
      binnacle::kernels::deposit_matrix(Exec(), Points(memory.data(), 1 << 28), grid),
      mentions("binnacle::deposit_matrix: the matrix has a 32-bit type"));
}
