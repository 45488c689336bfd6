#include "hdf5/read/input.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "hdf5/base/text.hpp"
#include "hdf5/base/values.hpp"
#include "hdf5/read/entries.hpp"

namespace binnacle::hdf5::detail {
namespace {

bool has_full_positions(const ReadOptions& options) {
  return !options.positions.empty() && options.positions.front().rfind('/', 0) == 0;
}

/// Whether `name`, one of the options' `sets`, means this set: by its path, a group above it, or a
/// link to it.
bool means(const Node& root, const std::string& name, const std::string& set) {
  if (is_within(set, join(name, ""))) return true;
  const auto named = root.find(name);
  const auto own = named ? root.find(set) : std::nullopt;
  return own && own->id() == named->id();
}

bool is_asked_for(const Node& root, const Request& request, const std::string& set) {
  const auto& names = request.options.sets;
  if (has_full_positions(request.options) && request.positions_of(set).empty()) return false;
  return names.empty() || std::any_of(names.begin(), names.end(), [&](const std::string& name) {
           return means(root, name, set);
         });
}

Layout describe(const Node& root, Request request) {
  // The walk finds link cycles and unreadable objects before any work is done.
  walk(root, ExternalLinks::skip, [](const Node&) { return true; });
  for (const Format format :
       {describe_openpmd, describe_h5md, describe_gadget, describe_h5part, describe_vtkhdf}) {
    auto layout = format(root, request);
    if (!layout) continue;
    const bool is_asked = std::any_of(layout->sets.begin(), layout->sets.end(), [&](auto& set) {
      return is_asked_for(root, request, set.info.path);
    });
    // Positions named outside the format's sets, such as a halo catalogue's, are plain columns.
    const bool is_elsewhere = has_full_positions(request.options) ||
                              (!request.options.positions.empty() && !request.options.sets.empty());
    if (!is_asked && is_elsewhere) break;
    if (request.options.particle_axis) {
      throw Error("ReadOptions::particle_axis is for plain columns, and " + root.file() + " is " +
                  layout->format + ", which fixes that axis");
    }
    return *layout;
  }
  request.particle_axes = stored_particle_axes(root);
  return describe_plain(root, request);
}

/// Drops the sets that are only another name for an earlier one.
void drop_aliases(const Node& root, std::vector<SetLayout>& sets) {
  std::set<ObjectId> seen;
  const auto is_alias = [&](const SetLayout& set) {
    const auto node = root.find(set.info.path);
    return node && !seen.insert(node->id()).second;
  };
  sets.erase(std::remove_if(sets.begin(), sets.end(), is_alias), sets.end());
}

std::optional<std::int64_t> chosen_step(const Layout& layout, const ReadOptions& options,
                                        const std::string& file) {
  if (!options.frame || layout.has_time_axis) return std::nullopt;
  std::set<std::int64_t> steps;
  for (const SetLayout& set : layout.sets) steps.insert(set.info.step);
  const auto count = static_cast<std::int64_t>(steps.size());
  return *std::next(steps.begin(), frame_index(*options.frame, count, file));
}

}  // namespace

Input::Input(const std::string& path, const Request& request, std::shared_ptr<const Ranks> ranks)
    : path_(path),
      request_(request),
      ranks_(std::move(ranks)),
      root_(Node::open(path)),
      layout_(describe(root_, request)) {
  if (layout_.files.empty()) layout_.files = {path};
  drop_aliases(root_, layout_.sets);
  select();
}

std::shared_ptr<Input> Input::open(const std::string& path, const ReadOptions& options,
                                   std::shared_ptr<const Ranks> ranks) {
  return in_context("cannot read " + path, [&] {
    return std::make_shared<Input>(path, Request{options, {}}, std::move(ranks));
  });
}

void Input::select() {
  const ReadOptions& options = request_.options;
  if (layout_.sets.empty()) {
    throw Error(path_ + (options.positions.empty() ? " holds no particles"
                                                   : " has no " + listing(options.positions)));
  }
  std::vector<std::string> paths;
  paths.reserve(layout_.sets.size());
  for (const SetLayout& set : layout_.sets) paths.push_back(set.info.path);
  for (const std::string& name : options.sets) {
    if (std::none_of(paths.begin(), paths.end(),
                     [&](const std::string& set) { return means(root_, name, set); })) {
      throw Error(path_ + " has no set " + name + "; it has " + listing(paths));
    }
  }

  const auto step = chosen_step(layout_, options, path_);
  for (std::size_t index = 0; index < layout_.sets.size(); ++index) {
    SetLayout& set = layout_.sets[index];
    indices_[set.info.path] = index;
    set.selected =
        is_asked_for(root_, request_, set.info.path) && (!step || set.info.step == *step);
    if (set.selected && !set.problem.empty()) throw Error(set.problem);
    apply_overrides(set);
    for (const Quantity& quantity : set.fields) set.info.fields.push_back(quantity.field);
    for (std::size_t i = 0; i < set.roles.size(); ++i) set.info.roles[i] = set.roles[i].field;
    if (set.selected && !set.info.has(Role::positions)) {
      set.selected = false;
      if (set.info.count == 0) continue;
      layout_.warnings.push_back(set.info.path + " has no positions, and its rows are left alone");
    }
    if (!set.selected) continue;
    selected_.push_back(set.info);
    layout_.warnings.insert(layout_.warnings.end(), set.doubts.begin(), set.doubts.end());
    if (options.mass.empty() && !set.mass_doubt.empty()) layout_.warnings.push_back(set.mass_doubt);
  }
  if (selected_.empty()) {
    throw Error("no chosen set of " + path_ +
                " has positions: give ReadOptions::positions, and ReadOptions::sets from " +
                listing(paths));
  }
}

void Input::apply_overrides(SetLayout& set) const {
  // An empty type may have no datasets at all.
  if (set.fields.empty()) return;
  const auto positions = request_.positions_of(set.info.path);
  for (const std::string& name : positions) set.split_field_of(name);
  const bool has_them = std::all_of(positions.begin(), positions.end(),
                                    [&](const std::string& name) { return set.field(name); });
  if (!positions.empty() && (set.selected || has_them)) set.replace_positions(positions);

  const std::string& mass = request_.options.mass;
  if (mass.empty() || !set.selected || !set.role(Role::positions).exists()) return;
  const std::string name = is_within(mass, set.info.path) && mass.front() == '/'
                               ? relative_to(mass, set.info.path)
                               : mass;
  set.split_field_of(name);
  const double number = parse_number(mass).value_or(NAN);
  const bool is_number = std::isfinite(number) && set.field(name) == nullptr;
  set.role(Role::mass) = is_number ? constant_quantity(mass, number) : set.require_field(name);
  if (set.role(Role::mass).field.components != 1) {
    throw Error("ReadOptions::mass " + mass + " is not one number per particle" +
                (set.role(Role::mass).field.components > 1
                     ? ": name one of its columns, such as " + mass + ":0"
                     : ""));
  }
}

std::size_t Input::index_of(const Set& set, const std::string& call) const {
  const auto found = indices_.find(set.path);
  if (found != indices_.end() && layout_.sets[found->second].selected) return found->second;
  throw std::invalid_argument("binnacle::hdf5::" + call + ": " + set.path + " is not a set of " +
                              path_);
}

const std::map<std::string, std::string>& Input::entries() {
  if (!entries_) entries_ = stored_entries(Node::open(layout_.files.front()));
  return *entries_;
}

ArrayPtr Input::stored_permutation(std::size_t index) {
  const Set& set = layout_.sets[index].info;
  const auto entry = entries().find(set.path);
  if (entry == entries().end()) return nullptr;
  const auto stored = Node::open(layout_.files.front()).find(entry->second + "/permutation");
  const bool fits = stored && stored->is_dataset() && class_of(stored->type()) == H5T_INTEGER &&
                    stored->shape() == Shape{static_cast<hsize_t>(set.count)};
  return fits ? std::make_shared<Array>(*stored) : nullptr;
}

std::optional<Domain> Input::sorted_domain(std::size_t index) {
  const Set& set = layout_.sets[index].info;
  const auto entry = entries().find(set.path);
  if (entry == entries().end()) return std::nullopt;
  const auto grid = stored_grid(Node::open(layout_.files.front()).at(entry->second));
  if (!grid || grid->domain.dimension != set.dimension) return std::nullopt;
  return grid->domain;
}

std::vector<ArrayPtr> Input::moving_arrays(std::size_t index) {
  std::vector<ArrayPtr> arrays;
  std::set<ObjectId> seen;
  for (const ArrayPtr& array : layout_.sets[index].arrays) {
    if (seen.insert(array->id()).second) arrays.push_back(array);
  }
  if (const ArrayPtr earlier = stored_permutation(index)) arrays.push_back(earlier);
  return arrays;
}

void Input::read(std::size_t index, const Selector& what, std::int64_t first_row,
                 const Destination& destination) {
  const SetLayout& set = layout_.sets[index];
  const Role* role = std::get_if<Role>(&what);
  const Quantity& quantity =
      role != nullptr ? set.role(*role) : set.require_field(std::get<std::string>(what));
  if (!quantity.exists()) throw Error(set.info.path + " has no data for that role");
  if (quantity.field.components == 0) {
    throw Error(quantity.field.name + " in " + set.info.path + " is not numeric");
  }
  const auto fill = [&](const auto& table) {
    require_rows("read", first_row, table.rows, set.info.count);
    if (table.columns != quantity.field.components) {
      throw std::invalid_argument("binnacle::hdf5::read: " + quantity.field.name + " has " +
                                  std::to_string(quantity.field.components) + " components, not " +
                                  std::to_string(table.columns));
    }
    const Rows rows{first_row, first_row + table.rows};
    if constexpr (!std::is_same_v<decltype(table.data), double*>) {
      read_exactly(quantity, rows, native_type(table.data), table.data);
    } else if (&quantity == &set.role(Role::positions)) {
      read_positions(index, rows, table.data);
    } else {
      read_rows(quantity, rows, table.data);
    }
  };
  std::visit(fill, destination);
}

}  // namespace binnacle::hdf5::detail
