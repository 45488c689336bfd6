// What a copy holds of the per-particle data, if only some fields are asked for.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "hdf5/formats/layout.hpp"

namespace binnacle::hdf5::detail {

class FieldChoice {
 public:
  /// Keeps everything.
  FieldChoice() = default;

  /// Keeps the data of the named fields, and those that the format needs. A name that no set with
  /// positions has is an Error. Sets without positions stay whole.
  FieldChoice(const Layout& layout, const std::vector<std::string>& names);

  bool keeps(const Array& array) const { return dropped_.count(&array) == 0; }

  /// The array's type in the copy. A compound may have fewer members there.
  const Handle& type_of(const Array& array) const;

  /// The datasets that are not kept, or the groups above them that hold nothing else of a set.
  const std::vector<std::string>& left_out() const { return left_out_; }

 private:
  std::set<const Array*> dropped_;
  std::map<ObjectId, Handle> narrowed_;
  std::vector<std::string> left_out_;
};

}  // namespace binnacle::hdf5::detail
