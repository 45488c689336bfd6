// The datasets of a file of no known format, described without reading them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "hdf5/base/node.hpp"

namespace binnacle::hdf5::detail {

/// A dataset with at least one axis.
struct Column {
  std::string path;
  Shape shape;
  std::vector<Field> parts;  ///< what `fields_in` finds in one value
  std::vector<std::string> labels;
  bool is_compound = false;
  bool is_block = false;  ///< whether it must move if the datasets beside it do
};

using Columns = std::vector<const Column*>;

/// Something that the options can name in a set: a dataset, a member, or a column with a label.
struct Item {
  Field field;  ///< its components are those of one value of the dataset
  const Column* column = nullptr;
  bool is_label = false;
};

/// The name of a dataset as a field of the set at `set`, which may be the dataset itself.
std::string field_name(const Column& column, const std::string& set);

/// The items of the columns. Members count only if the dataset is the set itself, and labels only
/// if it is that or lies directly in it.
std::vector<Item> items_of(const Columns& columns, const std::string& set);

class Survey {
 public:
  /// Looks at the whole file, and behind external links at the groups that are `named`.
  Survey(const Node& root, const std::vector<std::string>& named);

  /// Each before those below it.
  const std::vector<std::string>& groups() const { return groups_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// All the columns directly in a group.
  Columns in(const std::string& group) const;
  /// The columns in a group and below it that no set has taken.
  Columns free_within(const std::string& group) const;

  bool is_free(const Column& column) const { return taken_.count(column.path) == 0; }
  void take(const Column& column) { taken_.insert(column.path); }

 private:
  void add_group(const Node& group);
  void add_column(const Node& group, const Node& dataset);

  std::vector<std::string> groups_;
  std::map<std::string, std::vector<Column>> columns_;  ///< by their group
  std::set<std::string> taken_;
  std::vector<std::string> warnings_;
};

}  // namespace binnacle::hdf5::detail
