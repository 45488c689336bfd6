#include "hdf5/write/fields.hpp"

#include <algorithm>

#include "hdf5/base/text.hpp"
#include "hdf5/base/values.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// The outermost members that are kept of each dataset. An empty name stands for the whole value.
using Uses = std::map<ObjectId, std::set<std::string>>;

void use(const Quantity& quantity, Uses& uses) {
  for (const Term& term : quantity.terms) {
    if (term.array) uses[term.array->id()].insert(term.members.empty() ? "" : term.members.front());
  }
}

/// Keeps the field or dataset at `path`, or all those below it. Tells whether the set has any.
bool use_within(const SetLayout& set, const std::string& path, Uses& uses) {
  bool has_any = false;
  for (const Quantity& quantity : set.fields) {
    if (!is_within(join(set.info.path, quantity.field.name), path)) continue;
    use(quantity, uses);
    has_any = true;
  }
  for (const ArrayPtr& array : set.arrays) {
    if (!is_within(array->path(), path)) continue;
    uses[array->id()].insert("");
    has_any = true;
  }
  return has_any;
}

/// Returns the paths that must stay: the set's own, and those that were asked for.
std::vector<std::string> use_set(const SetLayout& set, const std::vector<std::string>& names,
                                 std::set<std::string>& found, Uses& uses) {
  std::vector<std::string> paths = {set.info.path};
  const auto use_name = [&](const std::string& name) {
    const std::string path = join(name.rfind('/', 0) == 0 ? "/" : set.info.path, name);
    if (split_path(name).empty() || !use_within(set, path, uses)) return false;
    paths.push_back(path);
    return true;
  };
  for (const std::string& name : names) {
    if (use_name(name)) found.insert(name);
  }
  for (const std::string& name : set.essential) use_name(name);
  use(set.role(Role::positions), uses);
  use(set.role(Role::alive), uses);
  for (const ArrayPtr& array : set.arrays) {
    // The other datasets name it as their axis.
    if (array->prototype().text("CLASS") == "DIMENSION_SCALE") uses[array->id()].insert("");
  }
  return paths;
}

Error unknown_field(const Layout& layout, const std::string& name) {
  std::set<std::string> known;
  for (const SetLayout& set : layout.sets) {
    if (!set.info.has(Role::positions)) continue;
    for (const Field& field : set.info.fields) known.insert(field.name);
  }
  return Error("ExtractOptions::fields names \"" + name + "\", which no set has; the fields are " +
               listing({known.begin(), known.end()}));
}

/// A compound of these members alone; closed if that would be the whole type.
Handle narrow(hid_t type, const std::set<std::string>& names) {
  if (names.count("") > 0) return {};
  std::vector<Member> members = members_of(type);
  const auto is_unused = [&](const Member& member) { return names.count(member.name) == 0; };
  const auto end = std::remove_if(members.begin(), members.end(), is_unused);
  if (end == members.end()) return {};
  members.erase(end, members.end());

  std::size_t size = 0;
  for (Member& member : members) member.offset = std::exchange(size, size + size_of(member.type));
  Handle narrowed(H5Tcreate(H5T_COMPOUND, size));
  for (const Member& member : members) {
    check(H5Tinsert(narrowed, member.name.c_str(), member.offset, member.type));
  }
  return narrowed;
}

/// pandas and PyTables list a table's columns in attributes, and cannot read it with fewer.
void require_separable(const Array& array) {
  const Node dataset = array.prototype();
  const Node group = Node::open(dataset.file()).at(parent_of(array.path()));
  if (dataset.text("CLASS") != "TABLE" && !group.has("pandas_type")) return;
  throw Error("ExtractOptions::fields cannot leave out columns of " + array.path() +
              ", because pandas or PyTables has listed them in attributes");
}

/// `path`, or the highest group above it that holds none of the paths that stay.
std::string widest_unused(std::string path, const std::set<std::string>& staying) {
  const auto is_unused = [&](const std::string& group) {
    const auto below = staying.lower_bound(group + "/");
    return group != "/" && staying.count(group) == 0 &&
           (below == staying.end() || !is_within(*below, group));
  };
  while (is_unused(parent_of(path))) path = parent_of(path);
  return path;
}

}  // namespace

FieldChoice::FieldChoice(const Layout& layout, const std::vector<std::string>& names) {
  Uses uses;
  std::set<std::string> found;
  std::set<std::string> staying;
  for (const SetLayout& set : layout.sets) {
    if (set.info.has(Role::positions)) {
      for (const std::string& path : use_set(set, names, found, uses)) staying.insert(path);
    } else {
      use_within(set, "/", uses);
    }
  }
  for (const std::string& name : names) {
    if (found.count(name) == 0) throw unknown_field(layout, name);
  }

  for (const SetLayout& set : layout.sets) {
    for (const ArrayPtr& array : set.arrays) {
      const auto used = uses.find(array->id());
      if (used == uses.end()) {
        require_separable(*array);
        dropped_.insert(array.get());
        continue;
      }
      staying.insert(array->path());
      if (const Handle type = narrow(array->type(), used->second); type.is_open()) {
        require_separable(*array);
        narrowed_[array->id()] = type;
      }
    }
  }
  for (const Array* array : dropped_) left_out_.push_back(widest_unused(array->path(), staying));
}

const Handle& FieldChoice::type_of(const Array& array) const {
  const auto found = narrowed_.find(array.id());
  return found == narrowed_.end() ? array.type() : found->second;
}

}  // namespace binnacle::hdf5::detail
