#include <array>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <optional>

#include "command.hpp"

namespace cli {
namespace {

using Json = nlohmann::ordered_json;

const std::array<std::pair<const char*, hdf5::Role>, 4> roles = {{
    {"positions", hdf5::Role::positions},
    {"mass", hdf5::Role::mass},
    {"velocity", hdf5::Role::velocity},
    {"alive", hdf5::Role::alive},
}};

/// What is shown of a set beyond what the file says of it.
struct Findings {
  hdf5::Domain box;
  /// The box of an earlier sort, unless the flags ask for another.
  std::optional<hdf5::Domain> sorted_box;
  std::string why_periodic;
  /// The particles at non-finite positions, if the positions were read.
  std::optional<std::int64_t> invalid;

  const hdf5::Domain& shown_box() const { return sorted_box ? *sorted_box : box; }
  bool has_two_boxes() const {
    return sorted_box && (sorted_box->lower != box.lower || sorted_box->upper != box.upper ||
                          sorted_box->periodic != box.periodic);
  }
};

void add_box(Json& json, const hdf5::Domain& box) {
  for (int axis = 0; axis < box.dimension; ++axis) {
    json["lower"].push_back(box.lower[axis]);
    json["upper"].push_back(box.upper[axis]);
    json["periodic"].push_back(box.periodic[axis]);
  }
}

Json json_of(const hdf5::Set& set, const Findings& found) {
  Json json;
  json["path"] = set.path;
  json["count"] = set.count;
  json["dimension"] = set.dimension;
  json["axes"] = set.axes;
  json["step"] = set.step;
  if (set.step_number) json["step_number"] = *set.step_number;
  if (set.time) json["time"] = *set.time;
  if (set.frame) {
    json["frame"] = *set.frame;
    json["frames"] = set.num_frames;
  }
  if (set.particle_axis) json["particle_axis"] = *set.particle_axis;
  if (found.invalid) json["invalid"] = *found.invalid;
  add_box(json, found.shown_box());
  if (found.sorted_box) json["box_of_sort"] = true;
  if (found.has_two_boxes()) add_box(json["default_box"], found.box);
  if (!found.why_periodic.empty()) json["why_periodic"] = found.why_periodic;
  for (const auto& [name, role] : roles)
    json[name] = set.has(role) ? Json(set.role(role).name) : Json();
  json["fields"] = Json::array();
  for (const hdf5::Field& field : set.fields) {
    Json& entry = json["fields"].emplace_back();
    entry["name"] = field.name;
    entry["type"] = field.type;
    entry["components"] = field.components;
  }
  return json;
}

void print_box(const hdf5::Set& set, const hdf5::Domain& box) {
  for (std::size_t axis = 0; axis < set.axes.size(); ++axis) {
    std::printf("  %-10c %.9g to %.9g, %s\n", set.axes[axis], box.lower[axis], box.upper[axis],
                box.periodic[axis] ? "periodic" : "open");
  }
}

void print_line(const char* heading, const std::string& text) {
  std::printf("  %-10s %s\n", heading, printable(text).c_str());
}

void print_set(const hdf5::Set& set, const Findings& found) {
  std::printf("\n%s: %s particles in %zu-D", printable(set.path).c_str(),
              std::to_string(set.count).c_str(), set.axes.size());
  if (set.frame) {
    std::printf(", frame %s of %s", std::to_string(*set.frame).c_str(),
                std::to_string(set.num_frames).c_str());
  }
  if (set.step_number) std::printf(", step %s", std::to_string(*set.step_number).c_str());
  if (set.time) std::printf(", time %.9g", *set.time);
  std::printf("\n");
  if (found.sorted_box) print_line("box", "that of the sort, which extract uses");
  print_box(set, found.shown_box());
  if (found.has_two_boxes()) {
    print_line("box", "that which the other commands use by default");
    print_box(set, found.box);
  }
  if (!found.why_periodic.empty()) print_line("periodic", found.why_periodic);
  if (found.invalid > 0) {
    print_line("invalid", std::to_string(*found.invalid) +
                              " at non-finite positions; other commands need --skip-invalid");
  }
  if (set.particle_axis) print_line("particles", "on axis " + std::to_string(*set.particle_axis));
  for (const auto& [name, role] : roles) {
    if (set.has(role)) print_line(name, set.role(role).name);
  }
  const char* heading = "fields";
  for (const hdf5::Field& field : set.fields) {
    const std::string width = field.components > 1 ? " x " + std::to_string(field.components) : "";
    std::printf("  %-10s %-32s %s%s\n", heading, printable(field.name).c_str(), field.type.c_str(),
                width.c_str());
    heading = "";
  }
}

class Info : public Command {
 public:
  explicit Info(CLI::App& app)
      : Command(app, "info", "Show a file's sets, counts, box and fields",
                "  binnacle info snap_010.0.hdf5\n"
                "  binnacle info table.h5 --positions px,py,pz --json") {
    flags.add_flag("--json", is_json_, "Write JSON");
  }

  bool is_quiet() const override { return is_json_; }

  void work(const Run& run) const override {
    Report& report = run.report;
    Input lenient = input_;
    lenient.options.skip_invalid = true;
    const hdf5::File file = lenient.open(run);
    const std::vector<hdf5::Set>& sets = file.sets();
    report.begin("box");
    std::vector<Findings> found;
    for (const hdf5::Set& set : sets) {
      found.push_back(examine(run, file, set));
      report.progress(static_cast<double>(found.size()) / static_cast<double>(sets.size()));
    }
    report.erase_bar();

    if (!is_json_) {
      std::printf("%s: %s\n", printable(input_.path).c_str(), file.format().c_str());
      for (std::size_t i = 0; i < sets.size(); ++i) print_set(sets[i], found[i]);
      report.note("");
      return;
    }
    Json json;
    json["file"] = input_.path;
    json["format"] = file.format();
    json["back_end"] = report.back_end();
    for (std::size_t i = 0; i < sets.size(); ++i)
      json["sets"].push_back(json_of(sets[i], found[i]));
    std::puts(json.dump(2, ' ', true, Json::error_handler_t::replace).c_str());
  }

 private:
  Findings examine(const Run& run, const hdf5::File& file, const hdf5::Set& set) const {
    const hdf5::ReadOptions& options = input_.options;
    Findings found{file.domain(set), {}, with_flags(file.why_periodic(set)), {}};
    if (options.box.empty() && !options.periodic) found.sorted_box = file.sorted_domain(set);
    // A box that the file states in full needs no positions, and they may be terabytes.
    bool reads = options.skip_invalid || !options.box.empty() || !found.why_periodic.empty();
    for (std::size_t axis = 0; axis < set.axes.size(); ++axis) {
      reads = reads || !found.box.periodic[axis];
    }
    if (reads) found.invalid = file.strays(set).invalid;
    input_.warn_of_strays(run, file, set);
    return found;
  }

  Input input_{flags};
  bool is_json_ = false;
};

}  // namespace

std::unique_ptr<Command> info_command(CLI::App& app) { return std::make_unique<Info>(app); }

}  // namespace cli
