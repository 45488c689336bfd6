#include <array>
#include <cstdio>
#include <nlohmann/json.hpp>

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

Json json_of(const hdf5::Set& set, const hdf5::Domain& box) {
  Json json;
  json["path"] = set.path;
  json["count"] = set.count;
  json["dimension"] = set.dimension;
  json["axes"] = set.axes;
  json["step"] = set.step;
  if (set.frame) {
    json["frame"] = *set.frame;
    json["frames"] = set.num_frames;
  }
  for (int axis = 0; axis < box.dimension; ++axis) {
    json["lower"].push_back(box.lower[axis]);
    json["upper"].push_back(box.upper[axis]);
    json["periodic"].push_back(box.periodic[axis]);
  }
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

void print_set(const hdf5::Set& set, const hdf5::Domain& box) {
  std::printf("\n%s: %s particles in %zu-D", printable(set.path).c_str(),
              std::to_string(set.count).c_str(), set.axes.size());
  if (set.frame) {
    std::printf(", frame %s of %s", std::to_string(*set.frame).c_str(),
                std::to_string(set.num_frames).c_str());
  }
  std::printf("\n");
  for (std::size_t axis = 0; axis < set.axes.size(); ++axis) {
    std::printf("  %-10c %.9g to %.9g, %s\n", set.axes[axis], box.lower[axis], box.upper[axis],
                box.periodic[axis] ? "periodic" : "open");
  }
  for (const auto& [name, role] : roles) {
    if (set.has(role)) std::printf("  %-10s %s\n", name, printable(set.role(role).name).c_str());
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
    const hdf5::File file = input_.open(run);
    const std::vector<hdf5::Set>& sets = file.sets();
    report.begin("box");
    std::vector<hdf5::Domain> boxes;
    for (const hdf5::Set& set : sets) {
      boxes.push_back(file.domain(set));
      report.progress(static_cast<double>(boxes.size()) / static_cast<double>(sets.size()));
    }
    report.erase_bar();

    if (!is_json_) {
      std::printf("%s: %s\n", printable(input_.path).c_str(), file.format().c_str());
      for (std::size_t i = 0; i < sets.size(); ++i) print_set(sets[i], boxes[i]);
      report.note("");
      return;
    }
    Json json;
    json["file"] = input_.path;
    json["format"] = file.format();
    json["back_end"] = report.back_end();
    for (std::size_t i = 0; i < sets.size(); ++i)
      json["sets"].push_back(json_of(sets[i], boxes[i]));
    std::puts(json.dump(2, ' ', true, Json::error_handler_t::replace).c_str());
  }

 private:
  Input input_{flags};
  bool is_json_ = false;
};

}  // namespace

std::unique_ptr<Command> info_command(CLI::App& app) { return std::make_unique<Info>(app); }

}  // namespace cli
