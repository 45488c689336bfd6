#include <algorithm>

#include "binnacle/hdf5/writer.hpp"
#include "hdf5/base/rows.hpp"
#include "hdf5/write/output_file.hpp"

namespace binnacle::hdf5 {
namespace detail {

class SnapshotOutput {
 public:
  SnapshotOutput(const std::string& path, std::int64_t count, const Domain& domain,
                 const WriteOptions& options)
      : file_(path, options), count_(count), progress_(options.progress) {
    file_.writing([&] {
      write_header(domain);
      write_config(domain);
    });
  }

  static SnapshotOutput& of(SnapshotWriter& writer) { return *writer.output_; }

  void write(const ParticleTables& particles, std::int64_t first_row) {
    const std::int64_t rows = particles.ids.rows;
    require_rows("write_particles", first_row, rows, count_);
    written_.require_free("write_particles", {first_row, first_row + rows});
    const auto write_to = [&](const char* name) {
      return [this, name, first_row](auto table) {
        file_.writing([&] {
          write_table_rows(file_, std::string("PartType1/") + name, count_, table, first_row);
        });
      };
    };
    std::visit(write_to("Coordinates"), particles.positions);
    std::visit(write_to("Velocities"), particles.velocities);
    std::visit(write_to("Masses"), particles.masses);
    write_to("ParticleIDs")(particles.ids);
    written_.add({first_row, first_row + rows});
    if (progress_ && rows > 0) {
      progress_(static_cast<double>(written_.size()) / static_cast<double>(count_));
    }
  }

  void commit() {
    written_.require_whole("SnapshotWriter::commit", file_.path(), count_);
    file_.commit();
  }

 private:
  void write_header(const Domain& domain) const {
    const Handle header = create_group(file_, "Header");
    const auto of_type_1 = [](std::uint64_t n) {
      return std::vector<std::uint64_t>{0, n, 0, 0, 0, 0};
    };
    const auto count = static_cast<std::uint64_t>(count_);
    write_numbers(header, "NumPart_ThisFile", of_type_1(count));
    write_numbers(header, "NumPart_Total", of_type_1(count & 0xffffffff));
    write_numbers(header, "NumPart_Total_HighWord", of_type_1(count >> 32));
    write_numbers(header, "MassTable", std::vector<double>(6));
    write_number<std::int32_t>(header, "NumFilesPerSnapshot", 1);
    for (const char* name : {"Time", "Redshift", "Omega0", "OmegaLambda"}) {
      write_number(header, name, 0.0);
    }
    write_number(header, "HubbleParam", 1.0);
    write_fixed_text(header, "Code", "binnacle");

    std::vector<double> sides(3);
    for (int axis = 0; axis < 3; ++axis) sides[axis] = domain.upper[axis] - domain.lower[axis];
    if (sides[0] == sides[1] && sides[1] == sides[2]) {
      write_number(header, "BoxSize", sides[0]);
    } else {
      write_numbers(header, "BoxSize", sides);
    }
  }

  /// In the manner of GADGET-4 and AREPO, which alone can say that only some axes are periodic.
  void write_config(const Domain& domain) const {
    if (std::count(domain.periodic.begin(), domain.periodic.end(), true) == 0) return;
    const Handle config = create_group(file_, "Config");
    write_fixed_text(config, "PERIODIC", "");
    for (int axis = 0; axis < 3; ++axis) {
      if (!domain.periodic[axis])
        write_number(config, std::string("REFLECTIVE_") + "XYZ"[axis], 1.0);
    }
  }

  OutputFile file_;
  std::int64_t count_;
  std::function<void(double)> progress_;
  Coverage written_;
};

void write_particles(SnapshotWriter& writer, const ParticleTables& particles,
                     std::int64_t first_row) {
  SnapshotOutput::of(writer).write(particles, first_row);
}

}  // namespace detail

SnapshotWriter::SnapshotWriter(const std::string& path, std::int64_t count, const Domain& domain,
                               const WriteOptions& options) {
  bool is_valid = count >= 0 && domain.dimension == 3;
  for (int axis = 0; axis < 3; ++axis) {
    is_valid = is_valid && !(domain.periodic[axis] && domain.lower[axis] != 0);
  }
  if (!is_valid) {
    throw std::invalid_argument(
        "binnacle::hdf5::SnapshotWriter: a snapshot has 0 particles or more, in a 3-D box whose "
        "periodic axes start at 0");
  }
  output_ = std::make_shared<detail::SnapshotOutput>(path, count, domain, options);
}

void SnapshotWriter::commit() { output_->commit(); }

}  // namespace binnacle::hdf5
