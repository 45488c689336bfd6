// Where the objects of a file are in its copy.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "hdf5/base/node.hpp"
#include "hdf5/base/values.hpp"

namespace binnacle::hdf5::detail {

/// The paths that it holds run through hard links alone, so a write by one stays in the copy.
class Places {
 public:
  Places(hid_t copy, std::vector<std::string>& warnings) : copy_(copy), warnings_(warnings) {}

  void add(const ObjectId& id, const std::string& path) { paths_.emplace(id, path); }
  void add_moved(const ObjectId& id, const std::string& path);

  /// Null if the object has no copy.
  const std::string* find(const ObjectId& id) const;

  /// Points the references among values read from `source` at the copies of their targets.
  void translate(Values& values, const Node& source) const;

  /// Copies an object's attributes and comment.
  void copy_attributes(const Node& source, const std::string& path) const;

 private:
  void translate(hid_t type, void* reference, const Node& source) const;

  /// Copies the attribute in which a dimension scale lists the datasets that use it, without those
  /// that have no copy. False if it has not the usual form.
  bool copy_scale_users(const Node& scale, hid_t attribute, hid_t to) const;

  hid_t copy_;
  std::vector<std::string>& warnings_;
  std::map<ObjectId, std::string> paths_;
  std::set<ObjectId> moved_;
};

}  // namespace binnacle::hdf5::detail
