// openPMD 1, and the BeamPhysics extension.
#include <algorithm>
#include <cmath>

#include "hdf5/base/system.hpp"
#include "hdf5/base/text.hpp"
#include "hdf5/formats/layout.hpp"

namespace binnacle::hdf5::detail {
namespace {

bool is_constant(const Node& node) { return node.is_group() && node.has("value"); }

std::string base_path(const Node& root) {
  return join(root.has("basePath") ? root.text("basePath") : "/data/%T", "");
}

/// The iterations' numbers and paths.
std::vector<std::pair<std::int64_t, std::string>> iterations(const Node& root) {
  const std::string base = base_path(root);
  const std::size_t mark = base.find("%T");
  if (mark == std::string::npos) return {{0, base}};
  const std::size_t begin = base.rfind('/', mark) + 1;
  const std::size_t end = std::min(base.find('/', mark), base.size());
  const auto parent = root.find(base.substr(0, begin));
  if (!parent) return {};
  auto found = numbered_groups(*parent, base.substr(begin, mark - begin),
                               base.substr(mark + 2, end - mark - 2));
  for (auto& iteration : found) iteration.second = join(iteration.second, base.substr(end));
  return found;
}

std::vector<Node> species_in(const Node& particles) {
  if (particles.find("position")) return {particles};
  std::vector<Node> species;
  for (const Link& link : particles.links()) {
    const auto node = particles.find(link.name);
    if (node && node->is_group() && node->path() != "/binnacle") species.push_back(*node);
  }
  return species;
}

/// Makes a field in SI of every component, and gives the set its count.
void add_components(const Node& species, SetLayout& set, std::vector<Counter>& counters) {
  double stated_count = 0;
  walk(species, ExternalLinks::follow, [&](const Node& node) {
    const std::string name = relative_to(node.path(), set.info.path);
    if (name == "particlePatches" || node.path() == "/binnacle") return false;
    const std::size_t first_new = set.fields.size();
    if (has_rows(node)) set.add_column(std::make_shared<Array>(node), name);
    if (is_constant(node)) {
      set.fields.push_back(constant_quantity(name, node.number("value", NAN)));
      counters.push_back(count_of(set.info.path, node.path(), "shape"));
      stated_count = std::max(stated_count, node.number("shape", 0));
    }
    if (node.is_group() && !is_constant(node) && node.links().empty()) {
      set.doubts.push_back(node.path() + " has neither data nor a value, and is left out" +
                           (is_within(name, "position") ? ", so the positions lack an axis" : ""));
    }
    for (std::size_t i = first_new; i < set.fields.size(); ++i) {
      for (Term& term : set.fields[i].terms) term.scale = node.number("unitSI", 1);
    }
    return true;
  });
  counters.push_back(count_of(set.info.path, set.info.path, "numParticles"));
  if (set.arrays.empty()) {
    require_memory(stated_count * sizeof(double), "the shape of " + set.info.path);
    set.info.count = static_cast<std::int64_t>(stated_count);
  }
}

/// The components x, y and z of a record, as far as it has them; `axes` gets their letters.
std::vector<Quantity> axes_of(const SetLayout& set, const std::string& record, std::string& axes) {
  std::vector<Quantity> parts;
  for (const char axis : {'x', 'y', 'z'}) {
    if (const Quantity* part = set.field(record + "/" + axis)) {
      parts.push_back(*part);
      axes += axis;
    }
  }
  return parts;
}

/// Adds each record named <name>Offset to the record <name>, component by component.
void add_offsets(SetLayout& set) {
  for (Quantity& quantity : set.fields) {
    std::string name = quantity.field.name;
    // These two are read as they stand.
    if (name == "weighting" || name == "particleStatus") continue;
    const Quantity* offset =
        set.field(name.insert(std::min(name.find('/'), name.size()), "Offset"));
    if (offset == nullptr || quantity.field.components != 1) continue;
    const Term& term = offset->terms.front();
    if (term.array || term.constant != 0) combine(quantity, Term::Use::add, *offset);
  }
}

void add_positions(SetLayout& set) {
  std::string axes;
  const std::vector<Quantity> parts = axes_of(set, "position", axes);
  if (!parts.empty()) set.assign_positions(parts, axes, "position");
}

/// The power of the weighting that turns a record into the macroparticle's value.
double weighting_power(const Node& record) {
  // Writers that omit macroWeighted give the mass and charge of one real particle.
  const std::string name = name_of(record.path());
  const bool is_extensive = name == "mass" || name == "charge";
  if (record.number("macroWeighted", is_extensive ? 0 : 1) != 0 || name == "weighting") return 0;
  return record.number("weightingPower", is_extensive ? 1 : 0);
}

/// Makes a field of each vector record, and applies the weighting.
void add_records(const Node& species, SetLayout& set) {
  const Quantity* found = set.field("weighting");
  const Quantity weighting = found != nullptr ? *found : Quantity();
  for (const Link& link : species.links()) {
    const auto record = species.find(link.name);
    if (!record) continue;
    std::string axes;
    const auto parts = axes_of(set, link.name, axes);
    if (!parts.empty()) set.fields.push_back(stack(parts, link.name));

    const double power = weighting.exists() ? weighting_power(*record) : 0;
    if (power == 0) continue;
    const Quantity factor =
        power == 1 ? weighting : mapped(weighting, [=](double w) { return std::pow(w, power); });
    for (Quantity& quantity : set.fields) {
      if (is_within(quantity.field.name, link.name)) combine(quantity, Term::Use::multiply, factor);
    }
  }
}

void describe_species(const Node& species, SetLayout& set, std::vector<Counter>& counters) {
  add_components(species, set, counters);
  add_offsets(set);
  add_positions(set);
  add_records(species, set);
  set.assign(Role::mass, {"weight", "mass", "weighting"}, 1);
  if (const Quantity* velocity = set.field("velocity")) set.role(Role::velocity) = *velocity;
  set.assign(Role::alive, {"particleStatus"}, 1);
  if (Quantity& alive = set.role(Role::alive); alive.exists()) {
    alive = mapped(alive, [](double status) { return status == 1; });
  }
  set.essential = {"position", "positionOffset", "weighting"};
  set.stale = {join(set.info.path, "particlePatches")};
}

/// A weighting or a charge may stand in for a missing mass, but it cannot be added to kilograms.
void doubt_unlike_masses(std::vector<SetLayout>& sets, std::size_t first) {
  const auto begin = sets.begin() + static_cast<std::ptrdiff_t>(first);
  const auto is_in_kg = [](const SetLayout& set) {
    return set.role(Role::mass).field.name == "mass";
  };
  const auto other = std::find_if(begin, sets.end(), is_in_kg);
  for (auto set = begin; other != sets.end() && set != sets.end(); ++set) {
    const Quantity& mass = set->role(Role::mass);
    if (!mass.exists() || is_in_kg(*set)) continue;
    set->mass_doubt = set->info.path + " has its " + mass.field.name + " taken as its mass, but " +
                      other->info.path +
                      " has masses in kg: give ReadOptions::mass to weigh them alike";
  }
}

}  // namespace

std::optional<Layout> describe_openpmd(const Node& root, const Request&) {
  if (!root.has("openPMD")) return std::nullopt;
  Layout layout;
  layout.format = "openPMD";
  const std::string below = root.has("particlesPath") ? root.text("particlesPath") : "particles";
  for (const auto& iteration : iterations(root)) {
    const auto particles = root.find(join(iteration.second, below));
    if (!particles) continue;
    const std::size_t first = layout.sets.size();
    for (const Node& species : species_in(*particles)) {
      layout.add_set(species.path(), [&](SetLayout& set) {
        set.info.step = iteration.first;
        if (base_path(root).find("%T") != std::string::npos) set.info.step_number = iteration.first;
        const Node group = root.at(iteration.second);
        set.set_time(group.number("time", NAN) * group.number("timeUnitSI", 1));
        describe_species(species, set, layout.counters);
      });
    }
    doubt_unlike_masses(layout.sets, first);
  }
  return layout;
}

}  // namespace binnacle::hdf5::detail
