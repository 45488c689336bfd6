#include "binnacle/space/deposit.hpp"
#include "inputs.hpp"

namespace bench {
namespace {

constexpr int grid_bits = 7;
constexpr int side = 1 << grid_bits;

/// A coordinate that is uniform within the particle's cell.
struct InCell {
  Array<std::uint32_t> ids;
  int axis;
  KOKKOS_FUNCTION double operator()(Size i) const {
    const std::uint32_t cell = ids(i) >> (2 - axis) * grid_bits & (side - 1);
    return (cell + RandomReal{20U + axis}(i)) / side;
  }
};

struct EightAtomics {
  Array<double> coordinates[3];
  Array<double> weights;
  Array<double> field;

  KOKKOS_FUNCTION void operator()(Size i) const {
    int first[3];
    double beyond[3];
    for (int axis = 0; axis < 3; ++axis) {
      const double t = coordinates[axis](i) * side - 0.5;
      first[axis] = static_cast<int>(::floor(t));
      beyond[axis] = t - first[axis];
    }
    const double weight = weights(i);
    for (int corner = 0; corner < 8; ++corner) {
      int id = 0;
      double share = weight;
      for (int axis = 0; axis < 3; ++axis) {
        const int step = corner >> axis & 1;
        id = id * side + ((first[axis] + step) & (side - 1));
        share *= step != 0 ? beyond[axis] : 1 - beyond[axis];
      }
      Kokkos::atomic_add(&field(id), share);
    }
  }
};

std::vector<Row> cloud_in_cell(Size n) {
  const Array<std::uint32_t> ids = sorted_ids(n, 3 * grid_bits);
  const auto along = [&](int axis) { return tabulate<double>(n, InCell{ids, axis}); };
  const EightAtomics peer{{along(0), along(1), along(2)},
                          tabulate<double>(n, RandomReal{}),
                          array<double>(side * side * side)};
  const binnacle::Grid<3> grid({{{0, 0, 0}}, {{1, 1, 1}}, {{true, true, true}}},
                               {{side, side, side}});
  const auto positions =
      binnacle::columns(peer.coordinates[0], peer.coordinates[1], peer.coordinates[2]);
  const auto ours = array<double>(grid.num_cells());
  Workspace workspace;
  const double ms =
      time_ms([&] { binnacle::deposit(workspace, positions, peer.weights, grid, ours); });
  const double peer_ms = time_ms([&] {
    Kokkos::deep_copy(Exec(), peer.field, 0.0);
    Kokkos::parallel_for("bench::deposit", Range(0, n), peer);
  });
  require_close(ours, peer.field);
  return {{n, ms, {"8 atomic adds a particle", peer_ms}}};
}

}  // namespace

void add_deposit_cases(std::vector<Case>& cases) {
  cases.push_back({"deposit.cic", full_size, cloud_in_cell});
}

}  // namespace bench
