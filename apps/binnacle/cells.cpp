#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <tuple>

#include "command.hpp"
#include "image.hpp"

namespace cli {
namespace {

using hdf5::Role;

bool has_numeric_field(const hdf5::Set& set, const std::string& name) {
  return std::any_of(set.fields.begin(), set.fields.end(), [&](const hdf5::Field& field) {
    return field.name == name && field.components > 0;
  });
}

/// The image shows the last step, by mass if any of its sets has masses and otherwise by number.
bool is_drawn(const hdf5::Set& set, const std::vector<hdf5::Set>& sets) {
  const auto priority = [](const hdf5::Set& of) {
    return std::tuple(of.count > 0, of.step, of.has(Role::mass));
  };
  return std::none_of(sets.begin(), sets.end(),
                      [&](const hdf5::Set& other) { return priority(other) > priority(set); });
}

class Cells : public Command {
 public:
  explicit Cells(CLI::App& app)
      : Command(app, "cells", "Add the particles up per cell",
                "  binnacle cells snap.hdf5 cells.hdf5 --level 8 --image density.png\n"
                "  binnacle cells snap.hdf5 gas.hdf5 --level 5 --set /PartType0 --mean Density") {
    add_level(flags, options_, "The box is cut into 2^L cells per axis")->required();
    add_list(flags, "--sum", sums_, "F", "Add a field's sum; may be repeated");
    add_list(flags, "--mean", means_, "F", "Add a field's mean; may be repeated");
    flags.add_option("--image", image_path_, "Draw the projected density")->type_name("PNG");
  }

  bool is_shared() const override { return true; }

  void work(const Run& run) const override {
    const hdf5::File file = input_.open(run);
    check(file, run.report);
    hdf5::Writer writer(file, output_.path, hdf5::Writer::Contents::cells, output_.options(run));
    std::optional<hdf5::BytesWriter> png;
    if (!image_path_.empty()) png.emplace(file, image_path_, output_.options(run));
    Image image(image_path_);
    const Kokkos::DefaultExecutionSpace exec;

    for (const hdf5::Set& set : file.sets()) {
      const hdf5::BinnedSet binned = hdf5::bin_set(exec, file, set, reporting(options_, run));
      hdf5::write_set(writer, binned);
      write_fields(writer, set, binned, run.report);
      run.report.note(summary_of(set, binned.index()));
      if (!png || !is_drawn(set, file.sets())) continue;

      const auto amounts = set.has(Role::mass) ? binned.mass() : binned.count();
      run.report.begin("image");
      image.frame(binned.index().domain, binned.index().level);
      binned.visit(amounts, [&](const auto& center, double amount) { image.add(center, amount); });
    }
    if (png) {
      run.report.note(image.caption());
      png->commit([&] { return image.png(); });
    }
    run.report.begin("write");
    run.report.warn(writer.commit());
  }

 private:
  /// Those of --sum and --mean, each once.
  std::vector<std::string> fields() const {
    std::set<std::string> names(sums_.begin(), sums_.end());
    names.insert(means_.begin(), means_.end());
    return {names.begin(), names.end()};
  }

  /// Refuses what cannot be done before any of it is begun, and warns of what will be left out.
  void check(const hdf5::File& file, Report& report) const {
    const std::vector<hdf5::Set>& sets = file.sets();
    for (const std::string& name : fields()) {
      if (std::none_of(sets.begin(), sets.end(),
                       [&](const hdf5::Set& set) { return has_numeric_field(set, name); })) {
        throw hdf5::Error("no set has a numeric field " + name +
                          "; binnacle info lists the fields");
      }
    }
    std::vector<std::string> massless;
    for (const hdf5::Set& set : sets) {
      hdf5::check_bin_set(file, set, options_, fields());
      for (const std::string& name : fields()) {
        if (has_numeric_field(set, name)) continue;
        report.warn({set.path + " has no numeric field " + name + ", which is left out there"});
      }
      if (!set.has(Role::mass) && set.count > 0) massless.push_back(set.path);
    }
    if (!massless.empty()) {
      report.warn({massless.front() + (massless.size() > 1 ? " and other sets have" : " has") +
                   " no masses, so mass-weighted quantities are left out: give --mass FIELD or "
                   "--mass 1"});
    }
    const auto canonical = [](const std::string& path) {
      std::error_code unknown;  // which the writer then reports
      return std::filesystem::weakly_canonical(std::filesystem::absolute(path, unknown), unknown);
    };
    if (!canonical(image_path_).empty() && canonical(image_path_) == canonical(output_.path)) {
      throw hdf5::Error("the image " + image_path_ + " is the same file as " + output_.path);
    }
  }

  void write_fields(hdf5::Writer& writer, const hdf5::Set& set, const hdf5::BinnedSet& binned,
                    Report& report) const {
    const auto write = [&](const std::string& name, const hdf5::BinnedSet::Table& values) {
      report.begin("write");
      hdf5::write_quantity(Kokkos::DefaultExecutionSpace(), writer, set, name, values);
    };
    for (const std::string& name : fields()) {
      if (!has_numeric_field(set, name)) continue;
      if (std::count(sums_.begin(), sums_.end(), name) > 0) write("sum/" + name, binned.sum(name));
      if (std::count(means_.begin(), means_.end(), name) > 0)
        write("mean/" + name, binned.mean(name));
    }
  }

  Input input_{flags};
  Output output_{flags};
  hdf5::SetOptions options_;
  std::vector<std::string> sums_;
  std::vector<std::string> means_;
  std::string image_path_;
};

}  // namespace

std::unique_ptr<Command> cells_command(CLI::App& app) { return std::make_unique<Cells>(app); }

}  // namespace cli
