#include "common/snapshot.hpp"

#include <algorithm>

#include "binnacle/core/head.hpp"
#include "binnacle/hdf5/hdf5.hpp"

namespace models {

void fill_snapshot(binnacle::hdf5::SnapshotWriter& writer, Model model, std::uint64_t seed,
                   std::int64_t count, const std::function<void(const std::string&)>& begin) {
  using binnacle::head;
  const Kokkos::DefaultExecutionSpace exec;
  const std::int64_t most = std::min(count, std::int64_t{1} << 17);
  const Kokkos::View<double**, Kokkos::LayoutRight> positions("positions", most, 3);
  const Kokkos::View<float**, Kokkos::LayoutRight> velocities("velocities", most, 3);
  const Kokkos::View<double*> masses("masses", most);
  const Kokkos::View<std::uint64_t*> ids("ids", most);
  Kokkos::deep_copy(masses, 1 / static_cast<double>(std::max<std::int64_t>(count, 1)));
  // Even no particles are written once, which makes the datasets.
  for (std::int64_t first = 0; first == 0 || first < count;
       first += std::max<std::int64_t>(most, 1)) {
    begin("generate");
    const std::int64_t n = std::min(most, count - first);
    Kokkos::parallel_for(
        "models::generate", n, KOKKOS_LAMBDA(std::int64_t i) {
          const auto index = static_cast<std::uint64_t>(first + i);
          const Particle made = particle(model, seed, index);
          for (int axis = 0; axis < 3; ++axis) {
            positions(i, axis) = made.position[axis];
            velocities(i, axis) = static_cast<float>(made.velocity[axis]);
          }
          ids(i) = index + 1;
        });
    exec.fence();
    begin("write");
    binnacle::hdf5::write_particles(exec, writer, head(positions, n), head(velocities, n),
                                    head(masses, n), head(ids, n), first);
  }
}

}  // namespace models
