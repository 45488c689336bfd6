#include "hdf5/formats/survey.hpp"

#include "hdf5/base/text.hpp"
#include "hdf5/base/values.hpp"
#include "hdf5/data/fields.hpp"
#include "hdf5/formats/labels.hpp"
#include "hdf5/formats/layout.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// Whether the node is binnacle's own index or one of PyTables'.
bool is_index(const Node& node) {
  return node.path() == "/binnacle" || name_of(node.path()).rfind("_i_", 0) == 0;
}

}  // namespace

std::string field_name(const Column& column, const std::string& set) {
  // AMUSE keeps a set's columns in a subgroup, which is no part of their names.
  const std::string amuse = join(set, "attributes");
  if (column.path == set && !column.is_compound) return name_of(set);
  return relative_to(column.path, is_within(parent_of(column.path), amuse) ? amuse : set);
}

std::vector<Item> items_of(const Columns& columns, const std::string& set) {
  std::vector<Item> items;
  for (const Column* column : columns) {
    if (column->path == set && column->is_compound) {
      for (const Field& member : column->parts) items.push_back({member, column});
      continue;
    }
    Field field = column->is_compound ? Field{"", "compound", 0} : column->parts.front();
    field.name = field_name(*column, set);
    items.push_back({field, column});
    if (field.components != 1 || field.name.find('/') != std::string::npos) continue;
    for (const std::string& label : column->labels) {
      items.push_back({{label, field.type, 1}, column, /*is_label=*/true});
    }
  }
  return items;
}

Survey::Survey(const Node& root, const std::vector<std::string>& named) {
  std::set<ObjectId> seen;
  const auto note = [&](const Node& node) {
    if (is_index(node) || !node.is_group() || !seen.insert(node.id()).second) return false;
    add_group(node);
    return true;
  };
  note(root);
  walk(root, ExternalLinks::skip, note);
  for (const std::string& path : named) {
    const auto group = root.find(path);
    if (group && note(*group)) walk(*group, ExternalLinks::skip, note);
  }
}

void Survey::add_group(const Node& group) {
  groups_.push_back(group.path());
  for (const Link& link : group.links()) {
    // An external dataset may be a column, but a broken link need not concern any set.
    std::optional<Node> node;
    try {
      node = group.find(link.name);
    } catch (const Error& error) {
      if (link.type <= H5L_TYPE_SOFT) throw;
      warnings_.emplace_back(error.what());
    }
    if (node && has_rows(*node) && !is_index(*node)) add_column(group, *node);
  }
}

void Survey::add_column(const Node& group, const Node& dataset) {
  const std::string name = name_of(dataset.path());
  Column column;
  column.path = dataset.path();
  column.shape = dataset.shape();
  column.parts = fields_in(dataset.type());
  column.is_compound = class_of(dataset.type()) == H5T_COMPOUND;
  try {
    if (lists_labels(group, name)) return;
    column.is_block = is_block_of_table(group, name);
    column.labels = labels_of(group, dataset);
  } catch (const Error& error) {
    warnings_.push_back("cannot read the labels of " + column.path + ": " + error.what());
  }
  columns_[group.path()].push_back(column);
}

Columns Survey::in(const std::string& group) const {
  Columns found;
  if (const auto at = columns_.find(group); at != columns_.end()) {
    for (const Column& column : at->second) found.push_back(&column);
  }
  return found;
}

Columns Survey::free_within(const std::string& group) const {
  Columns found;
  for (auto at = columns_.lower_bound(group); at != columns_.end(); ++at) {
    if (at->first.rfind(group, 0) != 0) break;
    if (!is_within(at->first, group)) continue;
    for (const Column& column : at->second) {
      if (is_free(column)) found.push_back(&column);
    }
  }
  return found;
}

}  // namespace binnacle::hdf5::detail
