// Plain columns and compound tables, with what AMUSE, Phantom and PyTables add to them.
#include <algorithm>
#include <cmath>
#include <set>

#include "hdf5/base/text.hpp"
#include "hdf5/base/values.hpp"
#include "hdf5/formats/layout.hpp"
#include "hdf5/formats/names.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// A dataset with rows, described without reading it.
struct Column {
  std::string path;
  std::int64_t rows = 0;
  Field field;
  std::vector<Field> members;
};

Column column_of(const Node& dataset) {
  const Shape shape = dataset.shape();
  const Handle type = dataset.type();
  hsize_t width = 1;
  for (std::size_t axis = 1; axis < shape.size(); ++axis) width *= shape[axis];
  const auto field_of = [&](const std::string& name, hid_t of) {
    return Field{name, type_name(of), static_cast<std::int64_t>(width * numbers_in(of))};
  };
  Column column{dataset.path(), static_cast<std::int64_t>(shape[0]), field_of("", type), {}};
  if (class_of(type) != H5T_COMPOUND) return column;
  for (const Member& member : members_of(type)) {
    column.members.push_back(field_of(member.name, member.type));
  }
  return column;
}

/// AMUSE keeps a set's columns in a subgroup, which is no part of their names.
std::string field_name(const std::string& path, const std::string& set) {
  const std::string amuse = join(set, "attributes");
  return relative_to(path, is_within(parent_of(path), amuse) ? amuse : set);
}

bool holds_all(const std::vector<Field>& fields, const Candidate& names) {
  return !names.empty() && std::all_of(names.begin(), names.end(), [&](const std::string& name) {
    return std::any_of(fields.begin(), fields.end(),
                       [&](const Field& field) { return field.name == name; });
  });
}

class Finder {
 public:
  Finder(const Node& root, Request request) : root_(root), request_(std::move(request)) {
    layout_.format = "plain";
    survey(root);
  }

  Layout find() {
    find_sets();
    if (layout_.sets.empty() && request_.options.positions.empty()) {
      request_.options.positions = {only_candidate()};
      find_sets();
      if (layout_.sets.size() == 1 && layout_.sets[0].problem.empty()) {
        layout_.sets[0].assign_positions({name_of(request_.options.positions[0])});
      }
    }
    return layout_;
  }

 private:
  void survey(const Node& root) {
    std::set<ObjectId> seen;
    const auto note = [&](const Node& node) {
      if (node.path() == "/binnacle" || name_of(node.path()).rfind("_i_", 0) == 0) return false;
      if (has_rows(node)) columns_[parent_of(node.path())].push_back(column_of(node));
      if (!node.is_group() || !seen.insert(node.id()).second) return false;
      groups_.push_back(node.path());
      for (const Link& link : node.links()) {
        if (link.type > H5L_TYPE_SOFT) note_external(node, link.name);
      }
      return true;
    };
    note(root);
    walk(root, ExternalLinks::skip, note);
    for (const std::string& path : request_.options.sets) {
      const auto named = root.find(path);
      if (named && named->is_group() && note(*named)) walk(*named, ExternalLinks::skip, note);
    }
  }

  /// An external dataset may be a column. External groups are not searched.
  void note_external(const Node& group, const std::string& name) {
    try {
      const Node node = group.at(name);
      if (has_rows(node)) columns_[group.path()].push_back(column_of(node));
    } catch (const Error& error) {
      layout_.warnings.emplace_back(error.what());
    }
  }

  /// The columns in a group and below it that no set has taken.
  std::vector<Column> columns_within(const std::string& group) const {
    std::vector<Column> found;
    for (auto at = columns_.lower_bound(group); at != columns_.end(); ++at) {
      if (at->first.rfind(group, 0) != 0) break;
      if (!is_within(at->first, group)) continue;
      for (const Column& column : at->second) {
        if (taken_.count(column.path) == 0) found.push_back(column);
      }
    }
    return found;
  }

  static std::vector<Field> fields_of(const std::vector<Column>& columns, const std::string& set) {
    std::vector<Field> fields;
    for (const Column& column : columns) {
      fields.push_back(column.field);
      fields.back().name = field_name(column.path, set);
    }
    return fields;
  }

  /// The fields that make `path` a set; none if it is not one.
  Candidate positions_in(const std::string& path, const std::vector<Field>& fields) const {
    const auto found = candidates_for(Role::positions, fields);
    Candidate named = request_.positions_of(path);
    // A full path names the set that holds it, and not each group above that.
    const bool is_from_above = !named.empty() && request_.options.positions[0].rfind('/', 0) == 0 &&
                               named[0].find('/') != std::string::npos;
    if (holds_all(fields, named) && !is_from_above) return named;
    return found.empty() ? Candidate() : found.front();
  }

  void find_sets() {
    for (const std::string& group : groups_) {
      for (const Column& column : columns_[group]) {
        if (taken_.count(column.path) == 0 && !positions_in(column.path, column.members).empty()) {
          add_table(column.path);
        }
      }
      const auto columns = columns_within(group);
      const auto positions = positions_in(group, fields_of(columns, group));
      if (positions.empty()) continue;
      layout_.add_set(group, [&](SetLayout& set) { describe_group(columns, positions, set); });
    }
  }

  void add_table(const std::string& path) {
    taken_.insert(path);
    if (!tables_.insert(root_.at(path).id()).second) return;
    layout_.add_set(path, [&](SetLayout& set) {
      set.add_column(std::make_shared<Array>(root_.at(path)), "");
      assign_by_names(set, request_);
      set.stale = {join(parent_of(path), "_i_" + name_of(path))};
      for (const Column& other : columns_[parent_of(path)]) {
        if (other.members.empty()) caution_if_alike(other, set);
      }
    });
    layout_.counters.push_back(count_of(path, path, "NROWS"));
  }

  static void caution_if_alike(const Column& column, SetLayout& set) {
    if (column.rows != set.info.count || column.rows < 2) return;
    set.cautions.push_back(column.path + " has as many rows as " + set.info.path +
                           " but is no part of it, and keeps its order");
  }

  /// Whether a subgroup holds columns of the set above it, and not particles or data of its own.
  bool belongs_above(const std::string& subgroup, std::int64_t count) const {
    const auto columns = columns_within(subgroup);
    const auto own = candidates_for(Role::positions, fields_of(columns, subgroup));
    const bool is_vector = own.size() == 1 && own[0].size() == columns.size() && own[0].size() > 1;
    return (own.empty() || is_vector) &&
           std::all_of(columns.begin(), columns.end(), [&](const Column& column) {
             return column.rows == count && candidates_for(Role::positions, column.members).empty();
           });
  }

  void describe_group(const std::vector<Column>& columns, const Candidate& positions,
                      SetLayout& set) {
    const std::string& path = set.info.path;
    const auto fields = fields_of(columns, path);
    const auto top_of = [&](const Column& column) {
      return join(path, split_path(relative_to(column.path, path)).front());
    };
    const auto add = [&](const Column& column) {
      if (!taken_.insert(column.path).second) return;
      set.add_column(std::make_shared<Array>(root_.at(column.path)), field_name(column.path, path));
    };

    // The positions give the count, and whatever else has a role must agree with it.
    std::map<std::string, bool> belongs;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (std::count(positions.begin(), positions.end(), fields[i].name) == 0) continue;
      add(columns[i]);
      belongs[top_of(columns[i])] = true;
    }
    std::set<std::string> considered;
    std::set<std::string> with_role;
    for (const Role role : {Role::mass, Role::velocity}) {
      for (const Candidate& names : candidates_for(role, fields)) {
        with_role.insert(names.begin(), names.end());
      }
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Column& column = columns[i];
      const std::string top = top_of(column);
      if (belongs.count(top) == 0) {
        belongs[top] =
            top == column.path ? column.rows == set.info.count : belongs_above(top, set.info.count);
      }
      if (belongs[top] || (with_role.count(fields[i].name) > 0 && column.rows != 1)) {
        add(column);
      } else if (top == column.path && column.rows != 1) {
        set.cautions.push_back(column.path + " has " + std::to_string(column.rows) +
                               " rows, not one a particle, and is copied as it is");
      } else if (column.rows == set.info.count && considered.insert(top).second &&
                 positions_in(top, fields_of(columns_within(top), top)).empty()) {
        caution_if_alike(column, set);
      }
    }
    assign_by_names(set, request_);
    layout_.counters.push_back(count_of(path, path, "number_of_particles"));
    if (const auto masses = root_.find("header/massoftype")) add_phantom(masses->contents(), set);
  }

  void add_phantom(const std::vector<double>& masses, SetLayout& set) {
    const std::string& path = set.info.path;
    if (path == "/sinks") layout_.counters.push_back(count_of(path, "/header/nptmass", ""));
    if (path != "/particles" || masses.empty()) return;
    const Quantity* types = set.field("itype");
    layout_.counters.push_back(count_of(path, "/header/nparttot", ""));
    for (std::size_t k = 0; k < (types != nullptr ? masses.size() : 1); ++k) {
      layout_.counters.push_back(count_of(path, "/header/npartoftype", "", k));
      if (types != nullptr) layout_.counters.back().kind_field = "itype";
    }
    Quantity& mass = set.role(Role::mass);
    if (mass.exists() || (types != nullptr && types->field.components != 1)) return;
    mass = mapped(types != nullptr ? *types : constant_quantity("", 1), [masses](double type) {
      // Phantom negates the type of a particle that is inactive in this step.
      const double place = std::abs(type) - 1;
      if (!(place >= 0 && place < static_cast<double>(masses.size()))) {
        throw Error("/particles/itype holds a type that /header/massoftype has no mass for");
      }
      return masses[static_cast<std::size_t>(place)];
    });
    mass.field = {"/header/massoftype", "f64", 1};
  }

  /// The path of the one dataset that is shaped like positions, whatever its name.
  std::string only_candidate() const {
    std::vector<std::string> shaped;
    std::vector<std::string> all;
    for (const Column& column : columns_within("/")) {
      Field field = column.field;
      field.name = name_of(column.path);
      if (field.components > 0) all.push_back(column.path);
      for (const Field& member : column.members) all.push_back(join(column.path, member.name));
      if ((field.components == 2 || field.components == 3) && field.type[0] == 'f' &&
          candidates_for(Role::velocity, {field}).empty()) {
        shaped.push_back(column.path);
      }
    }
    if (shaped.size() == 1) return shaped.front();
    if (all.empty()) throw Error(root_.file() + " holds no particles");
    throw Error("cannot tell the positions in " + root_.file() +
                ": give ReadOptions::positions with one (N, D) dataset or a column an axis, from " +
                listing(shaped.empty() ? all : shaped));
  }

  const Node& root_;
  Request request_;
  Layout layout_;
  std::vector<std::string> groups_;                     ///< each before those below it
  std::map<std::string, std::vector<Column>> columns_;  ///< by their group
  std::set<std::string> taken_;
  std::set<ObjectId> tables_;
};

}  // namespace

Layout describe_plain(const Node& root, const Request& request) {
  return Finder(root, request).find();
}

}  // namespace binnacle::hdf5::detail
