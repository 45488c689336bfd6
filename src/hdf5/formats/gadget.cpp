// GADGET-2, 3 and 4, AREPO, GIZMO and SWIFT.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "hdf5/base/text.hpp"
#include "hdf5/formats/layout.hpp"

namespace binnacle::hdf5::detail {
namespace {

const char* const type_prefix = "PartType";
const char* const high_words = "NumPart_Total_HighWord";

/// The attributes of a group that may be missing.
class Attributes {
 public:
  Attributes(const Node& root, const std::string& group) : node_(root.find(group)) {}

  bool has(const std::string& name) const { return node_ && node_->has(name); }
  std::string text(const std::string& name) const { return node_ ? node_->text(name) : ""; }
  std::vector<double> numbers(const std::string& name) const {
    return node_ ? node_->numbers(name) : std::vector<double>();
  }
  double number(const std::string& name, double otherwise = 0, std::size_t element = 0) const {
    const auto values = numbers(name);
    return element < values.size() ? values[element] : otherwise;
  }

 private:
  std::optional<Node> node_;
};

/// One particle type, gathered from the files that have it.
struct Type {
  std::vector<Array> arrays;
  std::map<std::string, std::size_t> places;
  std::string problem;
};

bool says_periodic(const Node& root) {
  const Attributes config(root, "Config");
  // GADGET-4 has a /Config as well, but none of these.
  bool is_arepo = root.find("Config") && Attributes(root, "Header").has(high_words);
  for (const char* name :
       {"VORONOI", "LONG_X", "LONG_Y", "LONG_Z", "REFLECTIVE_X", "REFLECTIVE_Y", "REFLECTIVE_Z"}) {
    is_arepo = is_arepo || config.has(name);
  }
  return is_arepo || config.has("PERIODIC") ||
         Attributes(root, "Parameters").number("InitialConditions:periodic") != 0 ||
         Attributes(root, "RuntimePars").number("PeriodicBoundariesOn") != 0;
}

/// Cosmological runs are periodic as a rule, and the older codes do not say so.
bool may_be_periodic(const Node& root) {
  return Attributes(root, "Header").number("Omega0") > 0 && !root.find("Config") &&
         !Attributes(root, "Parameters").has("InitialConditions:periodic") &&
         !Attributes(root, "RuntimePars").has("PeriodicBoundariesOn");
}

Domain read_box(const Node& root, std::string& problem) {
  const Attributes header(root, "Header");
  const Attributes config(root, "Config");
  const auto sides = header.numbers("BoxSize");
  const bool periodic = says_periodic(root);
  const double arepo_dimension = config.has("ONEDIMS") ? 1 : config.has("TWODIMS") ? 2 : 3;
  const double dimension = header.number("Dimension", arepo_dimension);

  Domain box;
  for (std::size_t axis = 0; axis < 3 && !sides.empty(); ++axis) {
    const std::string letter(1, "XYZ"[axis]);
    const std::string stretch = "LONG_" + letter;
    if (config.has(stretch) && config.numbers(stretch).empty()) {
      problem = "/Config@" + stretch + " is not a number: give ReadOptions::box";
    }
    box.upper[axis] = sides[std::min(axis, sides.size() - 1)] * config.number(stretch, 1) /
                      std::exp2(config.number(stretch + "_BITS"));
    box.periodic[axis] =
        periodic && static_cast<double>(axis) < dimension && !config.has("REFLECTIVE_" + letter);
  }
  return box;
}

/// The names of the snapshot's files, if `file` is <base>.<i>.<extension> with i below `count`.
std::vector<std::string> snapshot_files(const std::string& file, double count) {
  const std::size_t last_dot = file.rfind('.');
  if (last_dot == std::string::npos || last_dot == 0) return {};
  const std::string base = file.substr(0, file.rfind('.', last_dot - 1) + 1);
  const std::string extension = file.substr(last_dot);
  const auto index = number_within(file, base, extension);
  if (!index || static_cast<double>(*index) >= count) return {};

  std::vector<std::string> files;
  for (std::int64_t i = 0; static_cast<double>(i) < count; ++i) {
    files.push_back(base);
    files.back().append(std::to_string(i)).append(extension);
    if (!file_id(files.back())) {
      throw Error(files.back() + " is missing: it is a piece of the snapshot " + file);
    }
  }
  return files;
}

void gather(const Node& group, Type& type) {
  SetLayout piece;
  walk(group, ExternalLinks::follow, [&](const Node& node) {
    if (has_rows(node)) piece.add_array(std::make_shared<Array>(node));
    return true;
  });
  for (const ArrayPtr& array : piece.arrays) {
    const auto [place, is_new] = type.places.emplace(array->path(), type.arrays.size());
    if (is_new) {
      type.arrays.push_back(*array);
    } else {
      type.arrays[place->second].append(*array);
    }
  }
}

std::map<std::int64_t, Type> gather_types(const std::vector<std::string>& files) {
  std::map<std::int64_t, Type> types;
  for (const std::string& file : files) {
    const Node root = Node::open(file);
    for (const auto& numbered : numbered_groups(root, type_prefix)) {
      Type& type = types[numbered.first];
      try {
        in_context("cannot read " + numbered.second,
                   [&] { gather(root.at(numbered.second), type); });
      } catch (const Error& error) {
        type.problem = error.what() + (files.size() > 1 ? " (" + file + ")" : "");
      }
    }
  }
  return types;
}

/// binnacle 1.0 leaves /Cells out, and a SWIFT snapshot that it has sorted gets it back.
bool has_swift_cells(const Node& root) {
  if (const auto cells = root.find("Cells")) return cells->is_group() && cells->find("Counts");
  return root.find("binnacle") && Attributes(root, "Header").text("Code") == "SWIFT";
}

void describe_type(const Node& root, std::size_t number, const Type& type, SetLayout& set) {
  if (!type.problem.empty()) throw Error(type.problem);
  for (const Array& array : type.arrays) {
    set.add_column(std::make_shared<Array>(array), relative_to(array.path(), set.info.path));
  }
  const Quantity* coordinates = set.field("Coordinates");
  if (coordinates != nullptr && (set.info.count > 0 || coordinates->field.components == 3)) {
    set.assign_positions({"Coordinates"});
  }
  set.assign(Role::velocity, {"Velocities", "Velocity"}, set.info.dimension);
  set.assign(Role::mass, {"Masses", "DynamicalMasses", "Mass"}, 1);
  const Attributes header(root, "Header");
  const double common_mass = header.number("MassTable", 0, number);
  if (!set.role(Role::mass).exists() && common_mass > 0) {
    set.role(Role::mass) = constant_quantity("Header@MassTable", common_mass);
  }
  set.set_time(header.number("Time", NAN));
  set.box = read_box(root, set.box_problem);
  if (may_be_periodic(root)) set.periodic_hint = "/Header has BoxSize and Omega0";
  set.stale = {"/HashTable"};
  if (!has_swift_cells(root)) set.stale.emplace_back("/Cells");
  // pynbody counts a type's particles by their ids.
  set.essential = {"Coordinates", "ParticleIDs"};
  if (header.text("Code") != "binnacle") {
    set.notes = {
        "halo catalogues and other files that address this snapshot's rows by number do not fit "
        "the output"};
  }
}

std::string type_path(std::size_t number) {
  return std::string("/") + type_prefix + std::to_string(number);
}

std::vector<Counter> header_counters(const Attributes& header) {
  using Part = Counter::Part;
  const std::vector<std::pair<const char*, Part>> lists = {
      {"NumPart_ThisFile", Part::whole},
      {"TotalNumberOfParticles", Part::whole},
      {"NumPart_Total", header.has(high_words) ? Part::low_word : Part::whole},
      {high_words, Part::high_word}};
  std::vector<Counter> counters;
  for (const auto& [name, part] : lists) {
    const std::size_t num_types = header.numbers(name).size();
    for (std::size_t number = 0; number < num_types; ++number) {
      counters.push_back(count_of(type_path(number), "/Header", name, number));
      counters.back().part = part;
    }
  }
  for (const auto& [name, value] :
       {std::pair("NumFilesPerSnapshot", 1), {"ThisFile", 0}, {"Virtual", 0}}) {
    counters.push_back(count_of("", "/Header", name));
    counters.back().constant = value;
  }
  return counters;
}

/// SWIFT repeats a type's counts as attributes of its group.
void add_type_counters(const std::string& type, std::vector<Counter>& counters) {
  for (const char* name : {"NumberOfParticles", "TotalNumberOfParticles"}) {
    counters.push_back(count_of(type, type, name));
  }
  counters.push_back(count_of(type, type, "NumberOfFields"));
  counters.back().counts_datasets = true;
}

double header_total(const Attributes& header) {
  const auto low = header.numbers("NumPart_Total");
  const auto high = header.numbers(high_words);
  return std::accumulate(low.begin(), low.end(), 0.0) +
         0x1p32 * std::accumulate(high.begin(), high.end(), 0.0);
}

}  // namespace

std::optional<Layout> describe_gadget(const Node& root, const Request&) {
  if (numbered_groups(root, type_prefix).empty() &&
      !Attributes(root, "Header").has("NumPart_ThisFile")) {
    return std::nullopt;
  }
  const Attributes header(root, "Header");
  const double num_files = header.number("NumFilesPerSnapshot", 1);
  Layout layout;
  layout.format = "GADGET";
  if (num_files > 1) layout.files = snapshot_files(root.file(), num_files);
  if (layout.files.empty()) layout.files = {root.file()};
  layout.is_distributed = layout.files.size() > 1 || header.number("Virtual") != 0;
  layout.counters = header_counters(header);
  layout.has_swift_cells = has_swift_cells(root);

  double total = 0;
  for (const auto& numbered : gather_types(layout.files)) {
    const auto number = static_cast<std::size_t>(numbered.first);
    layout.add_set(type_path(number),
                   [&](SetLayout& set) { describe_type(root, number, numbered.second, set); });
    add_type_counters(type_path(number), layout.counters);
    total += static_cast<double>(layout.sets.back().info.count);
  }
  if (num_files > 1 && total != header_total(header)) {
    layout.warnings.push_back(
        layout.files.size() > 1
            ? "the snapshot's files do not hold as many particles as the header says"
            : "the header speaks of several files, but " + root.file() +
                  " is not named <base>.<i>.hdf5 and is read alone");
  }
  return layout;
}

}  // namespace binnacle::hdf5::detail
