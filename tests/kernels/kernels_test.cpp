#include "binnacle/kernels/kernels.hpp"

#include <KokkosSparse_spmv.hpp>

#include "mesh/reference_mesh.hpp"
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
  ReferenceMesh<3> mesh;
  for (int number = 0; number < 12; ++number) {
    CAPTURE(number);
    // On an axis of two cells, a cloud wraps onto itself.
    mesh.grid = unit_grid<3>({5, 4, number < 4 ? 6 : 2}, 5);
    mesh.options.scheme = schemes[number % 4];
    mesh.options.centering[number % 3] = number < 4 ? Centering::cell : Centering::node;
    mesh.options.ghosts = number / 8;
    const bool exact = is_exact_on_eighths(mesh.options.scheme);
    const Size n = exact ? 3000 : 500;
    const auto points = eighths(random, n, mesh.grid);
    const auto memory = to_device(points);
    const auto weights = random_below<double>(random, 2 * n, 9);
    const Points x(memory.data(), n);
    const auto matrix =
        number < 4 ? binnacle::kernels::deposit_matrix(Exec(), x, mesh.grid, mesh.options.scheme)
                   : binnacle::kernels::deposit_matrix(Exec(), x, mesh.grid, mesh.options);
    const auto given = to_device(weights);
    const Vectors fields("fields", mesh.size(), 2);
    KokkosSparse::spmv("N", 1.0, matrix, Vectors(given.data(), n, 2), 0.0, fields);
    auto expected = mesh.deposit(points, {weights.begin(), weights.begin() + n});
    const auto second = mesh.deposit(points, {weights.begin() + n, weights.end()});
    expected.insert(expected.end(), second.begin(), second.end());
    REQUIRE(distance(to_host(fields), expected) <= (exact ? 0 : 1e-11));

    const auto levels = random_below<double>(random, mesh.size(), 9);
    const auto on_grid = to_device(levels);
    const Vectors at_particles("at_particles", n, 1);
    KokkosSparse::spmv("T", 1.0, matrix, Vectors(on_grid.data(), mesh.size(), 1), 0.0,
                       at_particles);
    REQUIRE(distance(to_host(at_particles), mesh.interpolate(points, levels)) <=
            (exact ? 0 : 1e-12));
  }
  mesh.options.accumulate = true;
  REQUIRE_THROWS_WITH(
      binnacle::kernels::deposit_matrix(Exec(), Points("x", 1), mesh.grid, mesh.options),
      mentions("takes neither `accumulate`"));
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
