// Reorders particles that are stored as a struct of arrays in blocks, as Cabana's AoSoA is. The
// docs quote what lies between the [markers].
#include <Kokkos_Core.hpp>
#include <binnacle/binnacle.hpp>
#include <iostream>

using Exec = Kokkos::DefaultExecutionSpace;

// [blocks]
struct ParticleBlock {
  double x[3][16];
  int cell[16];
};

void order_by_cell(binnacle::Workspace<Exec>& ws, const Kokkos::View<ParticleBlock*>& blocks, int n,
                   const Kokkos::View<int*>& offsets) {
  const auto x = KOKKOS_LAMBDA(std::int64_t i, int c)->double& {
    return blocks(i / 16).x[c][i % 16];
  };
  const auto cell = KOKKOS_LAMBDA(std::int64_t i)->int& { return blocks(i / 16).cell[i % 16]; };
  binnacle::regroup(ws, binnacle::computed(n, cell), offsets, binnacle::field(n, 3, x),
                    binnacle::field(n, cell));
}
// [blocks]

bool blocks_end_in_order() {
  const int cells = 10;
  const int n = 1000;
  const Kokkos::View<ParticleBlock*> blocks("blocks", (n + 15) / 16);
  const auto host = Kokkos::create_mirror_view(blocks);
  for (int i = 0; i < n; ++i) {
    ParticleBlock& block = host(i / 16);
    block.x[2][i % 16] = block.cell[i % 16] = i * 7 % cells;
  }
  Kokkos::deep_copy(blocks, host);

  binnacle::Workspace ws{Exec()};
  order_by_cell(ws, blocks, n, Kokkos::View<int*>("offsets", cells + 1));

  Kokkos::deep_copy(host, blocks);
  bool ordered = true;
  for (int i = 0; i < n; ++i) {
    const int cell = i / (n / cells);
    ordered &= host(i / 16).cell[i % 16] == cell && host(i / 16).x[2][i % 16] == cell;
  }
  return ordered;
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return blocks_end_in_order() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
