#include <CLI/CLI.hpp>
#include <binnacle/hdf5/hdf5.hpp>
#include <iostream>

#include "fluid.hpp"

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  mpcd::Settings settings;
  binnacle::hdf5::WriteOptions writing;
  std::string output;
  int steps = 100;
  CLI::App app("Runs a multi-particle collision fluid, and writes a snapshot that binnacle reads.");
  app.option_defaults()->always_capture_default();
  app.add_option("OUT", output, "The snapshot to write")->required();
  app.add_option("--side", settings.side, "Cells along an edge of the cube")
      ->check(CLI::Range(1, 1024));
  app.add_option("--per-cell", settings.per_cell, "Particles a cell")->check(CLI::Range(1, 1000));
  app.add_option("--steps", steps, "Steps to take")->check(CLI::NonNegativeNumber);
  app.add_option("--time-step", settings.time_step, "Time between collisions")
      ->check(CLI::Range(0.0, 1e6));
  app.add_option("--seed", settings.seed, "Seed of the random numbers");
  app.add_flag("--reproducible", settings.reproducible,
               "Give the same bits at any number of threads");
  app.add_flag("--force", writing.replace, "Replace an existing file");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  mpcd::Fluid fluid(settings);
  const auto n = static_cast<std::int64_t>(fluid.ids().size());
  // Opened first, so that a bad path is found before the run and not after it.
  const double side = settings.side;
  binnacle::hdf5::SnapshotWriter writer(
      output, n, {3, {0, 0, 0}, {side, side, side}, {true, true, true}}, writing);
  const Kokkos::Timer timer;
  for (int step = 0; step < steps; ++step) fluid.step();
  Kokkos::fence();
  std::cout << n << " particles, " << steps << " steps on " << mpcd::Exec::name() << ": "
            << timer.seconds() << " s\n";

  const Kokkos::View<double*, mpcd::Memory> masses("masses", n);
  Kokkos::deep_copy(masses, 1.0);
  binnacle::hdf5::write_particles(mpcd::Exec(), writer, fluid.positions(), fluid.velocities(),
                                  masses, fluid.ids());
  writer.commit();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "binnacle-mpcd: " << error.what() << '\n';
  return 1;
}
