#include <CLI/CLI.hpp>
#include <binnacle/hdf5/hdf5.hpp>
#include <cstdio>
#include <iostream>
#include <limits>
#include <numeric>

#include "fluid.hpp"

namespace {

namespace hdf5 = binnacle::hdf5;

/// The one set of a file. Without velocities the atoms start at rest, and without the field
/// ParticleIDs they are numbered by row.
md::Atoms read_atoms(const std::string& path) {
  const hdf5::File file(path);
  for (const std::string& warning : file.warnings())
    std::cerr << "binnacle-md: " << warning << '\n';
  const auto require = [&](bool holds, const char* needed) {
    if (!holds) throw std::runtime_error(path + " must have " + needed);
  };
  require(file.sets().size() == 1, "exactly one set of particles");
  const hdf5::Set& set = file.sets()[0];
  require(set.count > 0 && set.count <= std::numeric_limits<int>::max(), "1 to 2^31 - 1 particles");
  require(!set.has(hdf5::Role::alive), "no dead particles");

  md::Atoms atoms(hdf5::box<3>(file, set), static_cast<int>(set.count));
  const md::Exec exec;
  hdf5::read(exec, file, set, hdf5::Role::positions, atoms.x);
  if (set.has(hdf5::Role::velocity)) hdf5::read(exec, file, set, hdf5::Role::velocity, atoms.v);
  const auto is_ids = [](const hdf5::Field& field) { return field.name == "ParticleIDs"; };
  if (std::any_of(set.fields.begin(), set.fields.end(), is_ids)) {
    hdf5::read(exec, file, set, "ParticleIDs", atoms.id);
  } else {
    const auto ids = Kokkos::create_mirror_view(atoms.id);
    std::iota(ids.data(), ids.data() + ids.size(), 0);
    Kokkos::deep_copy(atoms.id, ids);
  }
  if (set.has(hdf5::Role::mass)) {
    const Kokkos::View<double*, Kokkos::HostSpace> masses("masses", set.count);
    hdf5::read(Kokkos::DefaultHostExecutionSpace(), file, set, hdf5::Role::mass, masses);
    require(std::count(masses.data(), masses.data() + set.count, 1.0) == set.count,
            "reduced units, in which every mass is 1");
  }
  return atoms;
}

void report(int step, const md::Fluid& fluid) {
  const md::Energies energies = fluid.energies();
  if (!std::isfinite(energies.total))
    throw std::runtime_error("the energy is not finite: atoms overlap, or a velocity is no number");
  std::printf("%8d %14.7f %14.7f %14.7f\n", step, energies.kinetic, energies.potential,
              energies.total);
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  md::Settings settings;
  hdf5::WriteOptions writing;
  std::string input;
  std::string output;
  int steps = 100;
  int cells = 10;
  double density = 0.8442;
  double temperature = 1.44;
  std::uint64_t seed = 1;
  CLI::App app(
      "Runs a Lennard-Jones fluid in reduced units, and writes a snapshot that binnacle reads.");
  app.option_defaults()->always_capture_default();
  app.add_option("OUT", output, "The snapshot to write")->required();
  CLI::Option* const from =
      app.add_option("--from", input, "Start from this file, and not from an fcc lattice");
  app.add_option("--cells", cells, "The lattice's cubes of four atoms along an edge")
      ->check(CLI::Range(1, 800))
      ->excludes(from);
  app.add_option("--density", density, "The lattice's atoms per volume")
      ->check(CLI::Range(1e-6, 10.0))
      ->excludes(from);
  app.add_option("--temperature", temperature, "The lattice's temperature")
      ->check(CLI::Range(0.0, 1e6))
      ->excludes(from);
  app.add_option("--seed", seed, "Seed of the lattice's velocities")->excludes(from);
  app.add_option("--steps", steps, "Steps to take")->check(CLI::NonNegativeNumber);
  app.add_option("--time-step", settings.time_step, "Length of a step")
      ->check(CLI::Range(0.0, 1.0));
  app.add_option("--cutoff", settings.cutoff, "Range of the force")->check(CLI::Range(0.5, 100.0));
  app.add_option("--skin", settings.skin, "How far the neighbor list reaches past the cutoff")
      ->check(CLI::Range(0.0, 100.0));
  app.add_flag("--force", writing.replace, "Replace an existing file");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  md::Fluid fluid(*from ? read_atoms(input) : md::fcc_lattice(cells, density, temperature, seed),
                  settings);
  const md::Atoms& atoms = fluid.atoms();
  // Opened first, so that a bad path is found before the run and not after it.
  hdf5::Domain domain;
  for (int axis = 0; axis < 3; ++axis) {
    domain.lower[axis] = atoms.box.lower[axis];
    domain.upper[axis] = atoms.box.upper[axis];
    domain.periodic[axis] = atoms.box.periodic[axis];
  }
  hdf5::SnapshotWriter writer(output, atoms.size(), domain, writing);

  std::printf("%8s %14s %14s %14s\n", "step", "kinetic", "potential", "total");
  report(0, fluid);
  const Kokkos::Timer timer;
  for (int step = 1; step <= steps; ++step) {
    fluid.step();
    if (step % 100 == 0 || step == steps) report(step, fluid);
  }
  std::printf("%d atoms, %d steps and %d neighbor lists on %s: %.3f s\n", atoms.size(), steps,
              fluid.lists_made(), md::Exec::name(), timer.seconds());

  fluid.wrap();
  const Kokkos::View<double*, md::Memory> masses("masses", atoms.size());
  Kokkos::deep_copy(masses, 1.0);
  hdf5::write_particles(md::Exec(), writer, atoms.x, atoms.v, masses, atoms.id);
  writer.commit();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "binnacle-md: " << error.what() << '\n';
  return 1;
}
