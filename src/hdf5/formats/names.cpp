#include "hdf5/formats/names.hpp"

#include <algorithm>

#include "hdf5/base/text.hpp"

namespace binnacle::hdf5::detail {
namespace {

struct Vocabulary {
  std::vector<std::string> wholes;
  std::vector<std::string> stems;     ///< what may stand before x, y and z, with or without _ or /
  std::vector<std::string> numbered;  ///< likewise before a number
};

const Vocabulary& vocabulary_of(Role role) {
  static const Vocabulary positions = {
      {"pos", "position", "positions", "coord", "coords", "coordinates", "xyz", "xy", "x", "r",
       "points", "location", "locations", "particle_position"},
      {"", "pos", "position", "positions", "coord", "coords", "coordinates", "particle_position"},
      {"x", "pos", "position", "coord"}};
  static const Vocabulary velocity = {
      {"vel", "velocity", "velocities", "vxyz", "v", "particle_velocity"},
      {"v", "vel", "velocity", "velocities", "particle_velocity"},
      {"v", "vx", "vel", "velocity"}};
  static const Vocabulary mass = {{"mass", "masses", "m", "particle_mass"}, {}, {}};
  return role == Role::positions ? positions : role == Role::velocity ? velocity : mass;
}

bool is_among(const std::string& name, const std::vector<std::string>& names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// What stands before the last letter of a name, and before a _ or a / there.
std::string stem_of(const std::string& name) {
  std::string stem = name.substr(0, name.size() - 1);
  if (stem.size() > 1 && (stem.back() == '_' || stem.back() == '/')) stem.pop_back();
  return stem;
}

/// Whether there is a field like this one, but with a y for the x at that place of its name.
bool has_y_like(const std::vector<Field>& fields, const Field& field, std::size_t place) {
  std::string name = lower_case(field.name);
  if (place >= name.size() || name[place] != 'x') return false;
  name[place] = 'y';
  return std::any_of(fields.begin(), fields.end(), [&](const Field& other) {
    return other.components == field.components && lower_case(other.name) == name;
  });
}

std::vector<Field> descriptions_of(const SetLayout& set) {
  std::vector<Field> fields;
  fields.reserve(set.fields.size());
  for (const Quantity& quantity : set.fields) fields.push_back(quantity.field);
  return fields;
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
    // An x beside a y of its shape is one coordinate, in two or three frames.
    if (fits && is_among(name, vocabulary.wholes) &&
        !(name == "x" && has_y_like(fields, field, 0))) {
      candidates.push_back({field.name});
    }
    if (field.components != 1 || !ends_with(name, "x") ||
        !is_among(stem_of(name), vocabulary.stems))
      continue;
    // The parts of a vector are no other candidate than the vector.
    const auto is_whole = [&](const Field& other) {
      return other.components > 1 && name == lower_case(other.name) + "/x";
    };
    if (std::any_of(fields.begin(), fields.end(), is_whole)) continue;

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

std::vector<Candidate> numbered_candidates_for(Role role, const std::vector<Field>& fields) {
  const Vocabulary& vocabulary = vocabulary_of(role);
  std::vector<Candidate> candidates;
  for (const Field& field : fields) {
    const std::string name = lower_case(field.name);
    if (field.components != 1 || !(ends_with(name, "0") || ends_with(name, "1"))) continue;
    const std::string before = name.substr(0, name.size() - 1);
    if (!is_among(stem_of(name), vocabulary.numbered)) continue;
    // x1 is not the first after x0, and beside y1 it is the x of a first point.
    if (name.back() == '1' && find_scalar(fields, before + "0") != nullptr) continue;
    if (has_y_like(fields, field, name.find('x'))) continue;

    Candidate axes;
    for (char digit = name.back(); axes.size() < 4; ++digit) {
      const Field* next = find_scalar(fields, before + digit);
      if (next == nullptr) break;
      axes.push_back(next->name);
    }
    if (axes.size() == 2 || axes.size() == 3) candidates.push_back(axes);
  }
  return candidates;
}

void assign_found_positions(SetLayout& set, const std::vector<Candidate>& found,
                            const Request& request) {
  if (found.size() == 1) {
    const Candidate& names = found.front();
    const bool has_letters = names.size() > 1 && lower_case(names.front()).back() == 'x';
    std::vector<Quantity> parts;
    std::string axes;
    for (const std::string& name : names) {
      parts.push_back(set.require_field(name));
      if (has_letters) axes += lower_case(name).back();
    }
    set.assign_positions(parts, axes);
  } else if (found.size() > 1 && request.positions_of(set.info.path).empty()) {
    std::string choices;
    for (const Candidate& names : found) {
      choices += (choices.empty() ? "" : " or ") + positions_option(names);
    }
    throw Error(set.info.path + " has several candidates for positions: give " + choices);
  }
}

void assign_mass_and_velocity(SetLayout& set) {
  const std::vector<Field> fields = descriptions_of(set);
  for (const Role role : {Role::mass, Role::velocity}) {
    auto found = candidates_for(role, fields);
    if (found.empty()) found = numbered_candidates_for(role, fields);
    if (found.size() == 1) set.role(role) = stack_fields(set, found.front());
  }
}

void assign_by_names(SetLayout& set, const Request& request) {
  const std::vector<Field> fields = descriptions_of(set);
  auto found = candidates_for(Role::positions, fields);
  if (found.empty()) found = numbered_candidates_for(Role::positions, fields);
  assign_found_positions(set, found, request);
  assign_mass_and_velocity(set);
}

}  // namespace binnacle::hdf5::detail
