// Decides which datasets belong to a set of plain columns, and makes its fields of them.
#include <algorithm>
#include <map>
#include <set>

#include "hdf5/base/text.hpp"
#include "hdf5/data/fields.hpp"
#include "hdf5/formats/plain.hpp"

namespace binnacle::hdf5::detail {
namespace {

class Gatherer {
 public:
  Gatherer(const Node& root, const PlainSet& found, Survey& survey, SetLayout& set)
      : root_(root),
        found_(found),
        arrangement_(*found.reading.arrangement),
        survey_(survey),
        set_(set),
        path_(set.info.path) {}

  void gather() {
    // The positions give the count, and whatever else has a role must agree with it.
    for (const std::string& name : found_.positions.front()) {
      with_role_.insert(item_named(found_.items, name)->column);
    }
    for (const Column* column : found_.columns) {
      if (with_role_.count(column) == 0) continue;
      const bool is_alike = column->shape == arrangement_.shape;
      add(*column, is_alike ? arrangement_.axes : axes_of(*column).value_or(Axes()));
      belongs_[top_of(*column)] = true;
    }
    find_roles();
    for (const Column* column : found_.columns) {
      if (survey_.is_free(*column)) consider(*column);
    }
    add_labels();
    if (found_.columns.front()->path != path_) return;
    for (const Column* other : survey_.in(parent_of(path_))) {
      if (!other->is_compound && other->path != path_) caution_if_alike(*other);
    }
  }

 private:
  /// The dataset itself, or the subgroup of the set that it lies in.
  std::string top_of(const Column& column) const {
    const auto names = split_path(relative_to(column.path, path_));
    return names.empty() ? path_ : join(path_, names.front());
  }

  std::optional<Axes> axes_of(const Column& column) const {
    return arrangement_.axes_of(column.path, column.shape, with_role_.count(&column) > 0);
  }

  /// Notes the datasets that are masses or velocities if their rows, or else their axes that are
  /// like those of the positions, are particles.
  void find_roles() {
    std::vector<Field> arranged;
    for (const Item& item : found_.items) {
      const Shape& shape = item.column->shape;
      const auto axes = arrangement_.axes_of(item.column->path, shape, /*has_role=*/true);
      if (item.is_label || !axes) continue;
      arranged.push_back(item.field);
      arranged.back().components *= components_in(shape, *axes);
    }
    for (const auto& fields : {as_rows(found_.items), arranged}) {
      for (const Role role : {Role::mass, Role::velocity}) {
        for (const Candidate& names : candidates_for(role, fields)) {
          for (const std::string& name : names) {
            with_role_.insert(item_named(found_.items, name)->column);
          }
        }
      }
    }
  }

  /// Whether a subgroup holds columns of this set, and not particles or data of its own.
  bool is_part_of_set(const std::string& subgroup) const {
    const Columns columns = survey_.free_within(subgroup);
    const auto own = positions_among(items_of(columns, subgroup));
    const bool is_vector = own.size() == 1 && own[0].size() == columns.size() && own[0].size() > 1;
    return (own.empty() || is_vector) &&
           std::all_of(columns.begin(), columns.end(), [&](const Column* column) {
             return (axes_of(*column) || arrangement_.is_per_frame(column->shape)) &&
                    !(column->is_compound &&
                      !positions_among(items_of({column}, column->path)).empty());
           });
  }

  void consider(const Column& column) {
    const std::string top = top_of(column);
    if (belongs_.count(top) == 0) belongs_[top] = top == column.path || is_part_of_set(top);
    const bool has_role = with_role_.count(&column) > 0 && column.shape[0] != 1;
    if (!belongs_[top] && !has_role) {
      if (axes_of(column) && considered_.insert(top).second &&
          positions_among(items_of(survey_.free_within(top), top)).empty()) {
        caution_if_alike(column);
      }
    } else if (const auto axes = axes_of(column)) {
      add(column, *axes);
    } else if (arrangement_.is_per_frame(column.shape)) {
      note_per_frame(column, has_role);
    } else if (has_role || top != column.path) {
      add(column, {});  // which reports the unequal lengths
    } else if (column.is_block) {
      set_.move_problem = column.path + " holds columns of " + path_ +
                          " but has no rows that could move with them; pandas stores text in rows "
                          "with format='table'";
    } else if (column.shape[0] != 1) {
      set_.cautions.push_back(column.path + " has " + std::to_string(column.shape[0]) +
                              " rows, not one per particle, and is copied as it is");
    }
  }

  void note_per_frame(const Column& column, bool has_role) {
    const std::string name = lower_case(field_name(column, path_));
    if (has_role && !found_.reading.doubt.empty()) {
      throw Error(column.path + " is " + shape_text(column.shape) +
                  ", which does not fit: " + found_.reading.doubt);
    }
    if (arrangement_.count() == arrangement_.frames() && !is_name_of_frames(name)) {
      set_.cautions.push_back(column.path +
                              " may be per frame or per particle, since there are as many of "
                              "each, and keeps its order");
    }
    if ((name == "time" || name == "times") && column.shape.size() == 1 && !column.is_compound &&
        column.parts.front().components == 1) {
      double time = 0;
      const std::int64_t frame = *set_.info.frame;
      Array(root_.at(column.path)).read(0, {frame, frame + 1}, H5T_NATIVE_DOUBLE, &time);
      set_.set_time(time);
    }
  }

  void add(const Column& column, const Axes& axes) {
    survey_.take(column);
    const std::string name = field_name(column, path_);
    const auto array = std::make_shared<Array>(root_.at(column.path), axes.particles);
    if (!column.labels.empty() && name.find('/') == std::string::npos) {
      labelled_.emplace_back(&column, set_.fields.size());
    }
    set_.add_column(array, name, axes.frames, set_.info.frame.value_or(0));

    const auto alike = std::count(column.shape.begin(), column.shape.end(), arrangement_.count());
    if (alike > (axes.frames && arrangement_.count() == arrangement_.frames() ? 2 : 1) &&
        arrangement_.count() > 3 && column.labels.empty()) {
      set_.cautions.push_back(column.path + " is " + shape_text(column.shape) +
                              ", and only its axis " + std::to_string(axes.particles) +
                              " moves with the particles");
    }
  }

  /// Makes a field of each column with a label, unless another field has its name. That is the bare
  /// label where the positions have one or lie in the same dataset, and dataset/label elsewhere.
  void add_labels() {
    const Item& positions = *item_named(found_.items, found_.positions.front().front());
    std::set<std::string> names = {""};
    for (const Quantity& quantity : set_.fields) names.insert(quantity.field.name);
    for (const auto& [column, place] : labelled_) {
      const Quantity whole = set_.fields[place];
      if (whole.field.components != static_cast<std::int64_t>(column->labels.size())) continue;
      for (std::int64_t i = 0; i < whole.field.components; ++i) {
        std::string label = column->labels[i];
        if (!positions.is_label && positions.column != column)
          label.insert(0, whole.field.name + "/");
        if (names.insert(label).second) set_.fields.push_back(component_of(whole, i, label));
      }
    }
  }

  void caution_if_alike(const Column& column) {
    if (!axes_of(column) || arrangement_.count() < 2) return;
    set_.cautions.push_back(column.path + " has as many rows as " + path_ +
                            " but is no part of it, and keeps its order");
  }

  const Node& root_;
  const PlainSet& found_;
  const Arrangement& arrangement_;
  Survey& survey_;
  SetLayout& set_;
  std::string path_;
  std::set<const Column*> with_role_;
  std::map<std::string, bool> belongs_;  ///< by what `top_of` gives
  std::set<std::string> considered_;
  std::vector<std::pair<const Column*, std::size_t>> labelled_;  ///< with their place in the fields
};

}  // namespace

void describe_plain_set(const Node& root, const Request& request, const PlainSet& found,
                        Survey& survey, SetLayout& set) {
  const Reading& reading = found.reading;
  if (!reading.arrangement) throw Error(reading.problem);
  const Axes& axes = reading.arrangement->axes;
  if (reading.needs_axis) set.info.particle_axis = axes.particles;
  if (!reading.doubt.empty()) set.doubts.push_back(reading.doubt);
  if (axes.frames)
    set.choose_frame(request, static_cast<std::int64_t>(reading.arrangement->frames()));

  Gatherer(root, found, survey, set).gather();
  if (found.is_named) {
    set.assign_positions(found.positions.front());
  } else {
    assign_found_positions(set, found.positions, request);
  }
  assign_mass_and_velocity(set);
  if (axes.frames && set.field("id") == nullptr) set.caution_of_row_numbers();
}

}  // namespace binnacle::hdf5::detail
