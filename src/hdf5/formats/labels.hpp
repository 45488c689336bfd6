// The names that a file gives to the columns of an array.
#pragma once

#include <string>
#include <vector>

#include "hdf5/base/node.hpp"

namespace binnacle::hdf5::detail {

/// A label for each column of a dataset in `group`; none if it has none. They come from an
/// attribute such as `columns`, or from the dataset <stem>_items beside <stem>_values.
std::vector<std::string> labels_of(const Node& group, const Node& dataset);

/// Whether the dataset of that name in `group` lists labels, and so is not per particle even if it
/// has the length for it.
bool lists_labels(const Node& group, const std::string& name);

/// Whether the dataset of that name is one of several blocks of columns that make up one table.
bool is_block_of_table(const Node& group, const std::string& name);

}  // namespace binnacle::hdf5::detail
