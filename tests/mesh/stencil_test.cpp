#include "binnacle/mesh/deposit.hpp"
#include "mesh/mesh_cases.hpp"
#include "support/tunings.hpp"

using namespace test;

namespace {

// [current]
// The current of charges that move by less than a cell, by Esirkepov's method for cloud-in-cell.
// Cells are 1 wide and the step takes a time of 1. Charge lives on the nodes, and each component of
// the current half a cell further along its own axis.
struct Current {
  Kokkos::View<const double**, Kokkos::LayoutRight> moves;
  Kokkos::View<const double*> charges;

  KOKKOS_FUNCTION void operator()(std::int64_t i, const binnacle::Stencil<2>& around) const {
    // The share of the node that is `step` from the cell's lower edge, before or after the move.
    const auto share = [&](int axis, int step, double time) {
      return fmax(0.0, 1 - fabs(around.within[axis] + time * moves(i, axis) - step));
    };
    for (int axis = 0; axis < 2; ++axis) {
      for (int across = -1; across <= 2; ++across) {
        const double mean = (share(1 - axis, across, 0) + share(1 - axis, across, 1)) / 2;
        double flow = 0;
        for (int along = -1; along <= 1; ++along) {
          flow += charges(i) * mean * (share(axis, along, 0) - share(axis, along, 1));
          around.add({axis == 0 ? along : across, axis == 0 ? across : along}, axis, flow);
        }
      }
    }
  }
};
// [current]

/// Adds the particle's number to its own sample and to two corners of its reach.
struct Corners {
  Counted<int> numbers;
  int reach;
  KOKKOS_FUNCTION void operator()(Size i, const binnacle::Stencil<2>& around) const {
    const int number = numbers(i);
    around.add({0, 0}, around.cell[0] + 100 * around.cell[1]);
    around.add({-reach, reach}, number);
    around.add({reach, -reach}, number);
  }
};

}  // namespace

TUNED_TEST_CASE("a current from deposit_stencil keeps the continuity equation") {
  FIXTURE(f);
  const Size n = std::min<Size>(f.many, 17'000);
  for (const int side : {3, 401}) {
    const Grid<2> grid = unit_grid<2>({side, side + 1}, 3);
    DepositOptions options;
    options.centering = {Centering::node, Centering::node};
    const auto before = random_reals(f.random, 2 * n, 0, side);
    const auto steps = random_reals(f.random, 2 * n, -0.99, 0.99);
    const auto weights = random_reals(f.random, n, -1, 1);
    const ReferenceMesh<2> mesh{grid, options};
    const auto old_charge = mesh.deposit(before, weights);
    const auto new_charge =
        mesh.deposit(tabulate(2 * n, [&](Size i) { return before[i] + steps[i]; }), weights);
    const DeviceRows positions(before, 2);
    const DeviceRows moved(steps, 2);
    for (const bool reproducible : {false, true}) {
      CAPTURE(side, reproducible);
      options.reproducible = reproducible;
      const auto& ws = f.on;
      const auto x = positions.view;
      const auto moves = moved.view;
      const auto charges = to_device(weights);
      // [deposit_current]
      const Kokkos::View<double** [2], Kokkos::LayoutRight> current("current", side, side + 1);
      const int reach = 2;
      binnacle::deposit_stencil(ws, x, reach, Current{moves, charges}, grid, current, options);
      // [deposit_current]
      const auto flows = to_host(current);
      const auto flow = [&](Size a, Size b, int axis) {
        return flows[((a + side) % side * (side + 1) + (b + side + 1) % (side + 1)) * 2 + axis];
      };
      const auto conserved = tabulate(mesh.size(), [&](Size id) {
        const Size a = id / (side + 1);
        const Size b = id % (side + 1);
        return old_charge[id] - flow(a, b, 0) + flow(a - 1, b, 0) - flow(a, b, 1) +
               flow(a, b - 1, 1);
      });
      REQUIRE(distance(conserved, new_charge) < 1e-11);
    }
  }
}

TUNED_TEST_CASE("deposit_stencil wraps or clamps any reach and calls the stencil once") {
  FIXTURE(f);
  const Size n = std::min<Size>(f.many / 4, 9000);
  for (int number = 0; number < 12; ++number) {
    MeshCase<2> given(f.random, 4 * number + 1, n, 70);
    const ReferenceMesh<2>& mesh = given.mesh;
    const int reach = number % 6;
    const int ghosts = mesh.options.ghosts;
    CAPTURE(number, mesh.size(), ghosts);
    const auto before = random_below<double>(f.random, mesh.size(), 9);
    std::vector<double> expected(mesh.size());
    std::vector<int> calls(n);
    const ReferenceMesh<2> cells{mesh.grid, {Scheme::nearest_cell, false, false, {}, ghosts}};
    for (Size i = 0; i < n; ++i) {
      for (const auto& share : cells.shares(&given.points[2 * i])) {
        const Size cell[] = {share.first / cells.samples(1), share.first % cells.samples(1)};
        const auto index = [&](int axis, Size step) {
          const Size count = mesh.samples(axis);
          return mesh.wraps(axis) ? (cell[axis] + step + 9 * count) % count
                                  : std::clamp<Size>(cell[axis] + step, 0, count - 1);
        };
        const auto add = [&](int step, Size value) {
          expected[index(0, step) * mesh.samples(1) + index(1, -step)] +=
              static_cast<double>(value);
        };
        add(0, cell[0] - ghosts + 100 * (cell[1] - ghosts));
        add(-reach, i);
        add(reach, i);
        ++calls[i];
      }
    }
    const DeviceRows x(given.points, 2);
    const Corners stencil{{to_device(iota(n))}, reach};
    const StridedField<2> field(mesh, before, given.layout);
    binnacle::deposit_stencil(f.on, x.view, reach, stencil, mesh.grid, field.view, mesh.options);
    REQUIRE(field.content() == onto(expected, before, mesh.options));
    REQUIRE_HOLDS(stencil.numbers.calls, calls);
    REQUIRE_THROWS_WITH(binnacle::deposit_stencil(f.on, x.view, -1, stencil, mesh.grid, field.view),
                        mentions("the reach is -1"));
    REQUIRE_THROWS_WITH(binnacle::deposit_stencil(f.on, x.view, 1, stencil, mesh.grid, field.view,
                                                  {Scheme::nearest_cell}),
                        mentions("takes no scheme"));
  }
}
