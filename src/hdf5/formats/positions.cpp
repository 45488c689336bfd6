#include "hdf5/formats/positions.hpp"

#include <algorithm>

#include "hdf5/base/text.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// The 2 or 3 components that a dataset has if it holds whole points; 0 if it cannot.
std::int64_t point_components(const Shape& shape, std::optional<int> particle_axis = std::nullopt) {
  const auto usual = usual_particle_axis(shape, Holds::point);
  for (int axis = 0; axis < static_cast<int>(shape.size()); ++axis) {
    if (usual && usual != axis && particle_axis != axis) continue;
    const auto axes = axes_with(axis, shape, Holds::point);
    if (axes && components_in(shape, *axes) > 1) return components_in(shape, *axes);
  }
  return 0;
}

/// The options for each axis that the particles could be on.
std::string axis_choices(const Shape& shape, Holds holds) {
  std::string choices;
  for (int axis = 0; axis < static_cast<int>(shape.size()); ++axis) {
    const auto axes = axes_with(axis, shape, holds);
    if (!axes) continue;
    choices += choices.empty() ? "" : ", or ";
    choices += "ReadOptions::particle_axis " + std::to_string(axis) + " for " +
               std::to_string(shape[axis]) + " particles";
    if (axes->frames) choices += " in " + std::to_string(shape[*axes->frames]) + " frames";
  }
  return choices;
}

/// Options that take the first columns of an item as positions. Empty if it has no columns.
std::string column_example(const Item& item) {
  const Shape& shape = item.column->shape;
  std::int64_t count = item.field.components;
  std::string axis;
  if (count == 1 && (shape.size() == 2 || shape.size() == 3)) {
    const bool is_wide = !usual_particle_axis(shape, Holds::columns);
    count = static_cast<std::int64_t>(is_wide ? shape[shape.size() - 2] : shape.back());
    if (is_wide) axis = " ReadOptions::particle_axis " + std::to_string(shape.size() - 1);
    if (components_in(shape) < 2 || shape[0] == 1) return "";
  }
  return count < 2 ? "" : columns_option(item.field.name, count) + axis;
}

Holds holds_of(const std::vector<Item>& items, const Candidate& names) {
  const Item& first = *item_named(items, names.front());
  if (first.field.components > 1) return Holds::coordinate;
  if (first.is_label || first.field.name != names.front()) return Holds::columns;
  const bool are_alike = std::all_of(names.begin(), names.end(), [&](const std::string& name) {
    return item_named(items, name)->column->shape == first.column->shape;
  });
  return names.size() > 2 || (names.size() == 2 && are_alike) ? Holds::coordinate : Holds::point;
}

/// Labels are for the last axis if they fit it.
int axis_by_labels(const Column& column) {
  return column.shape.size() == 2 && column.labels.size() == column.shape[1] ? 0 : 1;
}

bool is_shaped_like_positions(const Column& column) {
  if (column.is_compound || !column.labels.empty()) return false;
  Field field = column.parts.front();
  const Shape& shape = column.shape;
  const std::int64_t in_row = field.components * components_in(shape);
  field.name = name_of(column.path);
  field.components = in_row <= 3 ? in_row : field.components * point_components(shape);
  if (field.type[0] != 'f' || (field.components != 2 && field.components != 3)) return false;
  // A tensor for each particle looks like the frames of three particles.
  if (in_row > 3 && shape[usual_particle_axis(shape, Holds::point).value_or(0)] <= 3) return false;
  return candidates_for(Role::velocity, {field}).empty() && !is_name_of_frames(field.name);
}

}  // namespace

std::vector<Field> as_rows(const std::vector<Item>& items) {
  std::vector<Field> fields;
  for (const Item& item : items) {
    if (item.is_label) continue;
    fields.push_back(item.field);
    fields.back().components *= components_in(item.column->shape);
  }
  return fields;
}

std::vector<Candidate> positions_among(const std::vector<Item>& items,
                                       std::optional<int> particle_axis) {
  std::vector<Field> coordinates;
  std::vector<Field> points;
  std::vector<Field> labels;
  for (const Item& item : items) {
    const Shape& shape = item.column->shape;
    const auto axis =
        static_cast<int>(std::max_element(shape.begin(), shape.end()) - shape.begin());
    if (item.is_label) {
      labels.push_back(item.field);
    } else if (axes_with(axis, shape, Holds::coordinate)) {
      coordinates.push_back(item.field);
    }
    if (item.is_label || item.field.components != 1) continue;
    points.push_back({item.field.name, item.field.type, point_components(shape, particle_axis)});
  }
  const std::vector<Field> rows = as_rows(items);
  for (const auto& fields : {rows, coordinates, points, labels}) {
    auto found = candidates_for(Role::positions, fields);
    if (!found.empty()) return found;
  }
  const auto found = numbered_candidates_for(Role::positions, coordinates);
  return found.empty() ? numbered_candidates_for(Role::positions, labels) : found;
}

const Item* item_named(const std::vector<Item>& items, const std::string& name) {
  const Item* found = nullptr;
  for (const Item& item : items) {
    if (item.field.name == name && !item.is_label) return &item;
    const bool is_meant = item.field.name == name || number_within(name, item.field.name + ":");
    if (is_meant && found == nullptr) found = &item;
  }
  return found;
}

Reading reading_of(const std::vector<Item>& items, const Candidate& names,
                   std::optional<int> particle_axis) {
  const Item& first = *item_named(items, names.front());
  const Shape& shape = first.column->shape;
  const Holds holds = holds_of(items, names);
  std::optional<int> axis = particle_axis;
  if (!axis)
    axis = first.is_label ? axis_by_labels(*first.column) : usual_particle_axis(shape, holds);
  const auto axes = axis ? axes_with(*axis, shape, holds) : std::nullopt;
  const std::string subject = first.column->path + " is " + shape_text(shape);
  const std::string choices = axis_choices(shape, holds);

  Reading reading;
  if (axes) {
    reading.arrangement = {shape, *axes};
    reading.needs_axis = *axis > 0 || axes->frames || (holds == Holds::columns && !first.is_label);
    if (axes->frames && !particle_axis) {
      reading.doubt = subject + ", and is read as " + std::to_string(shape[*axis]) +
                      " particles in " + std::to_string(shape[*axes->frames]) +
                      " frames: ReadOptions::particle_axis " + std::to_string(*axis) +
                      " confirms that, and another axis changes it";
    }
  } else if (choices.empty()) {
    const std::string example = column_example(first);
    reading.problem =
        subject + ", and positions have at most 3 components: give " +
        (example.empty() ? "other ReadOptions::positions" : "columns, as in " + example);
  } else if (particle_axis) {
    reading.problem = subject + ", so its particles cannot be on axis " + std::to_string(*axis) +
                      ": give " + choices;
  } else {
    reading.problem = subject + ", which does not tell the axis of the particles: give " + choices;
  }
  return reading;
}

std::string only_shaped_like_positions(const Columns& columns, const std::string& file) {
  std::vector<std::string> shaped;
  std::vector<std::string> all;
  std::string example;
  hsize_t longest = 0;
  for (const Column* column : columns) {
    if (is_shaped_like_positions(*column)) shaped.push_back(column->path);
    const std::string set = column->is_compound ? column->path : parent_of(column->path);
    for (const Item& item : items_of({column}, set)) {
      if (item.field.components > 0) all.push_back(join(set, item.field.name));
      const hsize_t length = *std::max_element(column->shape.begin(), column->shape.end());
      if (length <= longest || item.field.type[0] != 'f' || !column->labels.empty() ||
          column_example(item).empty()) {
        continue;
      }
      longest = length;
      example = "; columns without names are chosen by number, as in " + column_example(item);
    }
  }
  if (shaped.size() == 1) return shaped.front();
  if (all.empty()) throw Error(file + " holds no particles");
  throw Error("cannot tell the positions in " + file +
              ": give ReadOptions::positions with one (N, D) dataset or a column an axis, from " +
              (shaped.empty() ? listing(all) + example : listing(shaped)));
}

}  // namespace binnacle::hdf5::detail
