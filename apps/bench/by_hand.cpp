#include "by_hand.hpp"

#include <sstream>

namespace bench {

StepParticles particles_for(Size n, const binnacle::Grid<3>& grid, Drift drift) {
  StepParticles drawn(n);
  Kokkos::parallel_for(
      "bench::draw", Rows<Exec>(0, n), KOKKOS_LAMBDA(int i) {
        models::Random random(12, i);
        for (int d = 0; d < 3; ++d) {
          drawn.x(i, d) = random.uniform();
          drawn.v(i, d) = random.uniform();
        }
        drawn.mass(i) = random.uniform();
        drawn.id(i) = i;
      });
  if (!drift) return drawn;

  StepParticles ordered(n);
  BinsByHand<Exec> bins(n, grid.num_cells());
  bins.count(CellOfRow{drawn.x, grid});
  gather_fused<Exec>(bins.order(), drawn, ordered);
  const double reach = *drift / cube_for(n, 32).cells()[0];
  Kokkos::parallel_for(
      "bench::drift", Rows<Exec>(0, n), KOKKOS_LAMBDA(int i) {
        models::Random random(13, i);
        for (int d = 0; d < 3; ++d) ordered.x(i, d) += (2 * random.uniform() - 1) * reach;
        ordered.id(i) = i;
      });
  return ordered;
}

std::string name_of(Drift drift) {
  if (!drift) return "random order";
  std::ostringstream name;
  name << "drift " << *drift;
  return name.str();
}

void require_whole_rows(const StepParticles& moved, const StepParticles& start, Size rows) {
  const Array<int> seen("seen", start.size());
  require_none(
      rows, KOKKOS_LAMBDA(Size i, Size & count) {
        const Size row = moved.id(i);
        bool same =
            Kokkos::atomic_fetch_add(&seen(row), 1) == 0 && moved.mass(i) == start.mass(row);
        for (int d = 0; d < 3; ++d)
          same &= moved.x(i, d) == start.x(row, d) && moved.v(i, d) == start.v(row, d);
        count += same ? 0 : 1;
      });
}

}  // namespace bench
