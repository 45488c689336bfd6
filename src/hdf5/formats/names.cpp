#include "hdf5/formats/names.hpp"

#include <algorithm>

#include "hdf5/base/text.hpp"

namespace binnacle::hdf5::detail {
namespace {

struct Vocabulary {
  std::vector<std::string> wholes;
  std::vector<std::string> stems;  ///< what may stand before x, y and z, with or without _ or /
};

const Vocabulary& vocabulary_of(Role role) {
  static const Vocabulary positions = {
      {"pos", "position", "positions", "coord", "coords", "coordinates", "xyz", "xy", "x", "r",
       "points", "location", "locations", "particle_position"},
      {"", "pos", "position", "positions", "coord", "coords", "coordinates", "particle_position"}};
  static const Vocabulary velocity = {
      {"vel", "velocity", "velocities", "vxyz", "v", "particle_velocity"},
      {"v", "vel", "velocity", "velocities", "particle_velocity"}};
  static const Vocabulary mass = {{"mass", "masses", "m", "particle_mass"}, {}};
  return role == Role::positions ? positions : role == Role::velocity ? velocity : mass;
}

bool is_among(const std::string& name, const std::vector<std::string>& names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool is_first_axis(const std::string& name, const Vocabulary& vocabulary) {
  if (name.empty() || name.back() != 'x') return false;
  std::string stem = name.substr(0, name.size() - 1);
  if (stem.size() > 1 && (stem.back() == '_' || stem.back() == '/')) stem.pop_back();
  return is_among(stem, vocabulary.stems);
}

/// The scalar field of that name, or else one that differs from it only in case.
const Field* find_scalar(const std::vector<Field>& fields, const std::string& name) {
  const Field* found = nullptr;
  for (const Field& field : fields) {
    if (field.components != 1 || lower_case(field.name) != lower_case(name)) continue;
    if (found == nullptr || field.name == name) found = &field;
  }
  return found;
}

Quantity stack_fields(const SetLayout& set, const Candidate& names) {
  std::vector<Quantity> parts;
  for (const std::string& name : names) parts.push_back(set.require_field(name));
  return stack(parts);
}

}  // namespace

std::vector<Candidate> candidates_for(Role role, const std::vector<Field>& fields) {
  const Vocabulary& vocabulary = vocabulary_of(role);
  std::vector<Candidate> candidates;
  for (const Field& field : fields) {
    const std::string name = lower_case(field.name);
    const bool fits =
        role == Role::mass ? field.components == 1 : field.components == 2 || field.components == 3;
    if (fits && is_among(name, vocabulary.wholes)) candidates.push_back({field.name});
    if (field.components != 1 || !is_first_axis(name, vocabulary)) continue;

    Candidate axes = {field.name};
    std::string sibling = field.name;
    for (int axis = 1; axis < 3; ++axis) {
      ++sibling.back();
      if (const Field* next = find_scalar(fields, sibling)) axes.push_back(next->name);
    }
    if (axes.size() > 1) candidates.push_back(axes);
  }
  return candidates;
}

void assign_by_names(SetLayout& set, const Request& request) {
  std::vector<Field> fields;
  fields.reserve(set.fields.size());
  for (const Quantity& quantity : set.fields) fields.push_back(quantity.field);

  const auto positions = candidates_for(Role::positions, fields);
  if (positions.size() == 1) {
    const Candidate& names = positions.front();
    std::vector<Quantity> parts;
    std::string axes;
    for (const std::string& name : names) {
      parts.push_back(set.require_field(name));
      if (names.size() > 1) axes += lower_case(name).back();
    }
    set.assign_positions(parts, axes);
  } else if (positions.size() > 1 && request.positions_of(set.info.path).empty()) {
    std::string choices;
    for (const Candidate& names : positions) {
      choices += choices.empty() ? "ReadOptions::positions " : " or ReadOptions::positions ";
      for (const std::string& name : names) choices += name + (&name == &names.back() ? "" : ",");
    }
    throw Error(set.info.path + " has several candidates for positions: give " + choices);
  }
  for (const Role role : {Role::mass, Role::velocity}) {
    const auto found = candidates_for(role, fields);
    if (found.size() == 1) set.role(role) = stack_fields(set, found.front());
  }
}

}  // namespace binnacle::hdf5::detail
