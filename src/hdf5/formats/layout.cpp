#include "hdf5/formats/layout.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "hdf5/base/text.hpp"
#include "hdf5/data/fields.hpp"

namespace binnacle::hdf5::detail {

namespace {

std::string as_shell_word(const std::string& text) {
  if (text.find_first_of(" \t\"'\\$`!&|;<>()[]{}*?#~") == std::string::npos) return text;
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

/// Whether component `i` of `a` and component `j` of `b` are read from the same numbers of a file.
bool share_a_column(const Quantity& a, std::int64_t i, const Quantity& b, std::int64_t j) {
  const Term first = component_of(a, i, "").terms.front();
  const Term second = component_of(b, j, "").terms.front();
  return first.array && std::tie(first.array, first.members, first.frame, first.columns) ==
                            std::tie(second.array, second.members, second.frame, second.columns);
}

}  // namespace

void SetLayout::set_time(double time) {
  if (std::isfinite(time)) info.time = time;
}

void SetLayout::choose_frame(const Request& request, std::int64_t num_frames) {
  const auto indexed = request.frames.find(info.path);
  const std::int64_t wanted =
      request.options.frame.value_or(indexed == request.frames.end() ? -1 : indexed->second);
  info.num_frames = num_frames;
  info.frame = frame_index(wanted, num_frames, info.path);
}

void SetLayout::caution_of_row_numbers() {
  cautions.push_back(info.path +
                     " has no id, so topology files and tables that address its rows by number do "
                     "not fit the output");
}

void SetLayout::split_field_of(const std::string& name) {
  const std::string stem = name.substr(0, name.rfind(':'));
  if (!number_within(name, stem + ":") || field(name) != nullptr || field(stem) == nullptr ||
      field(stem + ":0") != nullptr) {
    return;
  }
  const Quantity whole = *field(stem);
  for (std::int64_t i = 0; i < whole.field.components; ++i) {
    fields.push_back(component_of(whole, i, stem + ":" + std::to_string(i)));
  }
}

const Quantity* SetLayout::field(const std::string& name) const {
  for (const Quantity& quantity : fields) {
    if (quantity.field.name == name) return &quantity;
  }
  return nullptr;
}

const Quantity& SetLayout::require_field(const std::string& name) const {
  if (const Quantity* found = field(name)) return *found;
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const Quantity& quantity : fields) names.push_back(quantity.field.name);
  throw Error(info.path + " has no field " + name + "; it has " + listing(names));
}

void SetLayout::add_array(const ArrayPtr& array) {
  if (arrays.empty()) info.count = array->rows();
  if (array->rows() != info.count) {
    throw Error("datasets of unequal length: " + array->path() + " has " +
                std::to_string(array->rows()) + " rows, and " + arrays.front()->path() + " has " +
                std::to_string(info.count));
  }
  arrays.push_back(array);
}

void SetLayout::add_column(const ArrayPtr& array, const std::string& name,
                           std::optional<int> frame_axis, std::int64_t frame) {
  add_array(array);
  for (Quantity& quantity : quantities_of(array, name, frame_axis, frame)) {
    fields.push_back(std::move(quantity));
  }
}

void SetLayout::assign(Role which, const std::vector<std::string>& names, std::int64_t components) {
  for (const std::string& name : names) {
    const Quantity* found = field(name);
    if (found == nullptr || found->field.components != components) continue;
    role(which) = *found;
    return;
  }
}

void SetLayout::assign_positions(const std::vector<std::string>& names) {
  std::vector<Quantity> parts;
  parts.reserve(names.size());
  for (const std::string& name : names) {
    split_field_of(name);
    parts.push_back(require_field(name));
  }
  assign_positions(parts, "");
}

void SetLayout::assign_positions(std::vector<Quantity> parts, const std::string& axes,
                                 const std::string& name) {
  const Field given = stack(parts, name).field;
  if (given.components > 3) {
    throw Error(given.name + " in " + info.path + " has " + std::to_string(given.components) +
                " components, and positions have at most 3: give " +
                (field(given.name) == nullptr
                     ? "ReadOptions::positions"
                     : "columns, as in " + columns_option(given.name, given.components)));
  }
  if (given.components == 1) parts.push_back(constant_quantity("", 0));
  role(Role::positions) = stack(parts, given.name);
  info.axes = axes.empty() ? std::string("xyz").substr(0, given.components) : axes;
  info.dimension = given.components == 3 ? 3 : 2;
}

void SetLayout::replace_positions(const std::vector<std::string>& names) {
  const Quantity found = role(Role::positions);
  const Domain stated = box;
  assign_positions(names);
  const Quantity& named = role(Role::positions);
  std::int64_t unmoved = 0;
  for (std::int64_t to = 0; to < named.field.components; ++to) {
    for (std::int64_t from = 0; from < found.field.components; ++from) {
      if (!share_a_column(named, to, found, from)) continue;
      unmoved += to == from ? 1 : 0;
      box.lower[to] = stated.lower[from];
      box.upper[to] = stated.upper[from];
      box.periodic[to] = stated.periodic[from];
    }
  }
  if (unmoved < found.field.components) replaced_box = stated;
}

Counter count_of(const std::string& set, const std::string& path, const std::string& attribute,
                 std::size_t element) {
  Counter counter;
  counter.path = path;
  counter.attribute = attribute;
  counter.element = element;
  counter.set = set;
  return counter;
}

std::vector<std::string> Request::positions_of(const std::string& set) const {
  std::vector<std::string> names = options.positions;
  for (std::string& name : names) {
    if (name.rfind('/', 0) != 0) continue;
    if (!is_within(join(name, ""), set)) return {};
    name = relative_to(join(name, ""), set);
  }
  return names;
}

std::optional<int> Request::particle_axis(const std::string& set) const {
  const auto stored = particle_axes.find(set);
  if (options.particle_axis || stored == particle_axes.end()) return options.particle_axis;
  return stored->second;
}

void Layout::add_set(const std::string& path, const std::function<void(SetLayout&)>& describe) {
  SetLayout set;
  set.info.path = path;
  try {
    in_context("cannot read " + path, [&] { describe(set); });
  } catch (const Error& error) {
    set.problem = error.what();
    set.arrays.clear();
    set.fields.clear();
    set.roles = {};
  }
  sets.push_back(std::move(set));
}

std::string columns_option(const std::string& field, std::int64_t count) {
  const auto column = [&](std::int64_t i) { return field + ":" + std::to_string(i); };
  std::vector<std::string> names = {column(0), column(1)};
  if (count > 2) names.push_back(column(2));
  return positions_option(names) +
         (count > 3 ? " ReadOptions::mass " + as_shell_word(column(count - 1)) : "");
}

std::string positions_option(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += name + (&name == &names.back() ? "" : ",");
  return "ReadOptions::positions " + as_shell_word(list);
}

bool has_rows(const Node& node) { return node.is_dataset() && !node.shape().empty(); }

std::vector<std::pair<std::int64_t, std::string>> numbered_groups(const Node& parent,
                                                                  const std::string& prefix,
                                                                  const std::string& suffix) {
  std::vector<std::pair<std::int64_t, std::string>> groups;
  for (const Link& link : parent.links()) {
    const auto number = number_within(link.name, prefix, suffix);
    const auto node = number ? parent.find(link.name) : std::nullopt;
    if (node && node->is_group()) groups.emplace_back(*number, node->path());
  }
  std::sort(groups.begin(), groups.end());
  return groups;
}

std::int64_t frame_index(std::int64_t frame, std::int64_t count, const std::string& owner) {
  if (frame >= -count && frame < count) return frame < 0 ? frame + count : frame;
  throw Error(owner + " has no frame " + std::to_string(frame) + ": it has " +
              std::to_string(count) + ", and ReadOptions::frame counts them from 0");
}

}  // namespace binnacle::hdf5::detail
