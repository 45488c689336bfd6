#include <algorithm>
#include <filesystem>

#include "binnacle/hdf5/hdf5.hpp"
#include "commands.hpp"
#include "common/models.hpp"
#include "kernels.hpp"

namespace cli {
namespace {

struct MakeParticle {
  models::Model model;
  std::uint64_t seed;
  std::int64_t first_row;
  double mass;
  Table positions;
  Kokkos::View<float**, Kokkos::LayoutRight> velocities;
  Column masses;
  Numbers ids;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const auto index = static_cast<std::uint64_t>(first_row + i);
    const models::Particle particle = models::particle(model, seed, index);
    for (int axis = 0; axis < 3; ++axis) {
      positions(i, axis) = particle.position[axis];
      velocities(i, axis) = static_cast<float>(particle.velocity[axis]);
    }
    masses(i) = mass;
    ids(i) = index + 1;
  }
};

void require_space(const std::string& path, std::int64_t count) {
  namespace fs = std::filesystem;
  constexpr std::uintmax_t row_bytes = 5 * sizeof(double) + 3 * sizeof(float);
  const std::uintmax_t needed = row_bytes * static_cast<std::uintmax_t>(count);
  const std::uintmax_t available = fs::space(fs::absolute(path).parent_path()).available;
  if (needed <= available) return;
  throw hdf5::Error(path + " needs " + std::to_string(needed) + " bytes, and its disk has " +
                    std::to_string(available) + " free");
}

}  // namespace

void generate(const Arguments& arguments, const Ranks&, Report& report) {
  using models::Model;
  const Model model = arguments.model == "plummer"   ? Model::plummer
                      : arguments.model == "uniform" ? Model::uniform
                                                     : Model::clumps;
  hdf5::Domain box;
  if (model != Model::plummer) box = {3, {0, 0, 0}, {1, 1, 1}, {true, true, true}};
  const std::int64_t count = arguments.count;
  const double mass = 1 / static_cast<double>(std::max<std::int64_t>(count, 1));

  report.begin("open");
  hdf5::SnapshotWriter writer(arguments.output, count, box, write_options(arguments, report));
  require_space(arguments.output, count);
  const Exec exec;
  MakeParticle make{model, arguments.seed, 0, mass, {}, {}, {}, {}};
  do {
    report.begin("generate");
    const std::int64_t rows = std::min(block_rows, count - make.first_row);
    if (make.first_row == 0 || rows < block_rows) {
      make.positions = allocate<Table>("positions", rows, 3);
      make.velocities = allocate<decltype(make.velocities)>("velocities", rows, 3);
      make.masses = allocate<Column>("masses", rows);
      make.ids = allocate<Numbers>("ids", rows);
    }
    for_each("generate", rows, make);
    exec.fence();
    report.begin("write");
    hdf5::write_particles(exec, writer, make.positions, make.velocities, make.masses, make.ids,
                          make.first_row);
    make.first_row += rows;
  } while (make.first_row < count);
  writer.commit();
  report.note(std::to_string(count) + " particles of the " + arguments.model + " model");
}

}  // namespace cli
