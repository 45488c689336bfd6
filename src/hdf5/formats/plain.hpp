// What the files that read plain columns share.
#pragma once

#include <vector>

#include "hdf5/formats/layout.hpp"
#include "hdf5/formats/positions.hpp"

namespace binnacle::hdf5::detail {

/// A group or a dataset that has been found to be a set.
struct PlainSet {
  Columns columns;  ///< all that may belong to it
  std::vector<Item> items;
  std::vector<Candidate> positions;  ///< the first is read; more than one is an Error
  bool is_named = false;             ///< whether the options name the positions
  Reading reading;
};

/// Fills `set`, and takes from the survey the columns that belong to it.
void describe_plain_set(const Node& root, const Request& request, const PlainSet& found,
                        Survey& survey, SetLayout& set);

/// Adds the counters and the masses of a Phantom dump, if the file is one.
void add_phantom(const Node& root, SetLayout& set, std::vector<Counter>& counters);

}  // namespace binnacle::hdf5::detail
