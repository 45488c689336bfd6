// A multi-particle collision fluid (stochastic rotation dynamics) in a periodic cube of unit cells,
// with particles of unit mass. It is the model of how to use binnacle in a time loop: one
// Workspace and one Bins live as long as the simulation, so a step allocates nothing.
#pragma once

#include <Kokkos_Core.hpp>
#include <binnacle/binnacle.hpp>
#include <cstdint>

#include "../common/models.hpp"

namespace mpcd {

using Exec = Kokkos::DefaultExecutionSpace;
using Memory = Exec::memory_space;
using Vectors = Kokkos::View<double* [3], Memory>;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;

struct Settings {
  int side = 16;
  int per_cell = 10;
  double time_step = 0.1;
  std::uint64_t seed = 1;
  /// Makes a run the same bits at any number of threads.
  bool reproducible = false;
};

class Fluid {
 public:
  /// Starts with uniform positions, and one speed in random directions at kT = 1.
  explicit Fluid(const Settings& settings)
      : settings_(settings),
        size_(std::int64_t{settings.per_cell} * num_cells()),
        positions_("positions", size_),
        velocities_("velocities", size_),
        ids_("ids", size_),
        momenta_("momenta", num_cells()) {
    fill();
  }

  void step() {
    stream();
    sort_into_cells();
    collide();
    ++steps_;
  }

  binnacle::Box<3> box() const {
    const auto side = static_cast<double>(settings_.side);
    return {{{0, 0, 0}}, {{side, side, side}}, {{true, true, true}}};
  }
  const Vectors& positions() const { return positions_; }
  const Vectors& velocities() const { return velocities_; }
  const Kokkos::View<std::int64_t*, Memory>& ids() const { return ids_; }

  // The phases are public because nvcc takes no KOKKOS_LAMBDA in a private member.

  void fill() {
    const auto x = positions_;
    const auto v = velocities_;
    const auto ids = ids_;
    const Settings settings = settings_;
    Kokkos::parallel_for(
        "mpcd::fill", Range(workspace_.exec(), 0, size_), KOKKOS_LAMBDA(std::int64_t i) {
          models::Random random(settings.seed, i);
          const models::Vector velocity = models::on_sphere(random, std::sqrt(3.0));
          for (int axis = 0; axis < 3; ++axis) {
            x(i, axis) = settings.side * random.uniform();
            v(i, axis) = velocity[axis];
          }
          ids(i) = i;
        });
  }

  void stream() {
    const auto x = positions_;
    const auto v = velocities_;
    const double side = settings_.side;
    const double time_step = settings_.time_step;
    Kokkos::parallel_for(
        "mpcd::stream", Range(workspace_.exec(), 0, size_), KOKKOS_LAMBDA(std::int64_t i) {
          for (int axis = 0; axis < 3; ++axis) {
            const double moved = x(i, axis) + time_step * v(i, axis);
            x(i, axis) = moved - side * std::floor(moved / side);
          }
        });
  }

  /// The grid is shifted at random each step, which keeps the fluid Galilean invariant.
  void sort_into_cells() {
    models::Random random(step_seed(), num_cells());
    binnacle::Box<3> shifted = box();
    for (int axis = 0; axis < 3; ++axis) {
      const double shift = random.uniform();
      shifted.lower[axis] += shift;
      shifted.upper[axis] += shift;
    }
    const binnacle::Grid<3> grid{shifted, {{settings_.side, settings_.side, settings_.side}}};
    binnacle::bin(workspace_, binnacle::cell_ids(positions_, grid), grid.num_cells(), bins_);
    binnacle::permute(workspace_, bins_.permutation, positions_, velocities_, ids_);
  }

  /// Turns the velocities of each cell, relative to its mean, by 130 degrees about a random axis.
  void collide() {
    binnacle::GroupOptions options;
    options.reproducible = settings_.reproducible;
    binnacle::segmented_reduce(workspace_, bins_.offsets, velocities_, momenta_, binnacle::Sum{},
                               options);

    const auto v = velocities_;
    const auto momenta = momenta_;
    const auto offsets = bins_.offsets;
    const std::uint64_t seed = step_seed();
    Kokkos::parallel_for(
        "mpcd::collide", Range(workspace_.exec(), 0, num_cells()),
        KOKKOS_LAMBDA(std::int64_t cell) {
          constexpr double cosine = -0.6427876096865393;
          constexpr double sine = 0.766044443118978;
          models::Random random(seed, cell);
          const models::Vector pole = models::on_sphere(random, 1);
          const int count = offsets(cell + 1) - offsets(cell);
          for (int i = offsets(cell); i < offsets(cell + 1); ++i) {
            double relative[3];
            double along = 0;
            for (int axis = 0; axis < 3; ++axis) {
              relative[axis] = v(i, axis) - momenta(cell, axis) / count;
              along += pole[axis] * relative[axis];
            }
            for (int axis = 0; axis < 3; ++axis) {
              const int next = (axis + 1) % 3;
              const int last = (axis + 2) % 3;
              const double across = pole[next] * relative[last] - pole[last] * relative[next];
              v(i, axis) += (1 - cosine) * (along * pole[axis] - relative[axis]) + sine * across;
            }
          }
        });
  }

 private:
  std::int64_t num_cells() const {
    return std::int64_t{settings_.side} * settings_.side * settings_.side;
  }
  std::uint64_t step_seed() const { return models::Random(~settings_.seed, steps_).bits(); }

  Settings settings_;
  std::int64_t size_;
  std::uint64_t steps_ = 0;
  Vectors positions_;
  Vectors velocities_;
  Kokkos::View<std::int64_t*, Memory> ids_;
  Vectors momenta_;
  binnacle::Workspace<Exec> workspace_;
  binnacle::Bins<Memory> bins_;
};

}  // namespace mpcd
