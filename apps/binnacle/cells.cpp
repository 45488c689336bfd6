#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "aggregation.hpp"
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

/// A quantity is stored under its field's name, so that cannot also be a group of other quantities.
void require_no_part_with_whole(const std::vector<std::string>& names, const char* flag) {
  for (const std::string& part : names) {
    const auto whole = std::find_if(names.begin(), names.end(), [&](const std::string& name) {
      return part.rfind(name + '/', 0) == 0;
    });
    if (whole != names.end())
      throw hdf5::Error(part + " is a part of " + *whole + ": give " + flag + " only one of them");
  }
}

class Cells : public Command {
 public:
  explicit Cells(CLI::App& app)
      : Command(app, "cells", "Add the particles up per cell",
                "  binnacle cells snap.hdf5 cells.hdf5 --level 8 --image density.png\n"
                "  binnacle cells snap.hdf5 gas.hdf5 --level 5 --set /PartType0 --mean Density") {
    add_level(flags, options_, "The box is cut into 2^L cells per axis")->required();
  }

  bool is_shared() const override { return true; }

  void work(const Run& run) const override {
    const hdf5::File file = input_.open(run);
    hdf5::SetOptions options = reporting(options_, run);
    options.region = asked_.region;
    options.weight = asked_.weight;
    check(file, options, run.report);
    std::optional<hdf5::BytesWriter> png = asked_.begin_image(file, output_, run);
    hdf5::Writer writer(file, output_.path, hdf5::Writer::Contents::cells, output_.options(run));
    Image image(asked_.image);
    const Kokkos::DefaultExecutionSpace exec;

    for (const hdf5::Set& set : file.sets()) {
      const hdf5::BinnedSet binned = hdf5::bin_set(exec, file, set, options);
      input_.report_box(run, file, set);
      hdf5::write_set(writer, binned);
      write_fields(writer, set, binned, run.report);
      run.report.note(summary_of(set, binned.index()) + asked_.mention_of(binned.left_out()));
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
    std::set<std::string> names(asked_.sums.begin(), asked_.sums.end());
    names.insert(asked_.means.begin(), asked_.means.end());
    return {names.begin(), names.end()};
  }

  /// Refuses what cannot be done before any of it is begun, and warns of what will be left out.
  void check(const hdf5::File& file, const hdf5::SetOptions& options, Report& report) const {
    const std::vector<hdf5::Set>& sets = file.sets();
    for (const std::string& name : fields()) {
      if (std::none_of(sets.begin(), sets.end(),
                       [&](const hdf5::Set& set) { return has_numeric_field(set, name); })) {
        throw hdf5::Error("no set has a numeric field " + name +
                          "; binnacle info lists the fields");
      }
    }
    require_no_part_with_whole(asked_.sums, "--sum");
    require_no_part_with_whole(asked_.means, "--mean");
    std::vector<std::string> massless;
    for (const hdf5::Set& set : sets) {
      // Only a set that has a mean needs the weight.
      hdf5::SetOptions own = options;
      if (std::none_of(asked_.means.begin(), asked_.means.end(),
                       [&](const std::string& name) { return has_numeric_field(set, name); })) {
        own.weight.clear();
      }
      hdf5::check_bin_set(file, set, own, fields());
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
  }

  void write_fields(hdf5::Writer& writer, const hdf5::Set& set, const hdf5::BinnedSet& binned,
                    Report& report) const {
    const auto write = [&](const std::string& name, const hdf5::BinnedSet::Table& values) {
      report.begin("write");
      hdf5::write_quantity(Kokkos::DefaultExecutionSpace(), writer, set, name, values);
    };
    for (const std::string& name : fields()) {
      if (!has_numeric_field(set, name)) continue;
      if (std::count(asked_.sums.begin(), asked_.sums.end(), name) > 0)
        write("sum/" + name, binned.sum(name));
      if (std::count(asked_.means.begin(), asked_.means.end(), name) > 0)
        write("mean/" + name, binned.mean(name));
    }
  }

  Input input_{flags};
  Output output_{flags};
  Aggregation asked_{flags};
  hdf5::SetOptions options_;
};

}  // namespace

std::unique_ptr<Command> cells_command(CLI::App& app) { return std::make_unique<Cells>(app); }

}  // namespace cli
