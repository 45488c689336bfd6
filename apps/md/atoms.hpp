// The atoms of a Lennard-Jones fluid, in reduced units, and a lattice to start them from.
#pragma once

#include <Kokkos_Core.hpp>
#include <binnacle/binnacle.hpp>
#include <cmath>
#include <cstdint>

#include "../common/models.hpp"

namespace md {

using Exec = Kokkos::DefaultExecutionSpace;
using Memory = Exec::memory_space;
using Vectors = Kokkos::View<double* [3], Memory>;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>;

/// Every atom has mass 1.
struct Atoms {
  binnacle::Box<3> box;
  Vectors x;
  Vectors v;
  Kokkos::View<std::int64_t*, Memory> id;

  Atoms(const binnacle::Box<3>& within, int n) : box(within), x("x", n), v("v", n), id("id", n) {}
  int size() const { return static_cast<int>(id.size()); }
};

/// A periodic face-centered cubic lattice, with `cells` cubes of four atoms along each edge. All
/// atoms have one speed. Pairs of them move in opposite directions, so the momentum is 0.
inline Atoms fcc_lattice(int cells, double density, double temperature, std::uint64_t seed) {
  const double spacing = std::cbrt(4 / density);
  const double side = cells * spacing;
  const double speed = std::sqrt(3 * temperature);
  Atoms atoms({{{0, 0, 0}}, {{side, side, side}}, {{true, true, true}}}, 4 * cells * cells * cells);
  Kokkos::parallel_for(
      "md::lattice", Range(0, atoms.size()), KOKKOS_LAMBDA(int i) {
        models::Random random(seed, i / 2);
        const models::Vector velocity = models::on_sphere(random, speed);
        const int corner[] = {i / 4 / cells / cells, i / 4 / cells % cells, i / 4 % cells};
        for (int axis = 0; axis < 3; ++axis) {
          // Atom 3 of a cube is at its corner, and atom a is on the face across axis a.
          const bool is_on_corner = i % 4 == 3 || i % 4 == axis;
          atoms.x(i, axis) = spacing * (corner[axis] + (is_on_corner ? 0.25 : 0.75));
          atoms.v(i, axis) = i % 2 == 0 ? velocity[axis] : -velocity[axis];
        }
        atoms.id(i) = i;
      });
  return atoms;
}

}  // namespace md
