// Finding the positions among plain datasets.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hdf5/formats/arrangement.hpp"
#include "hdf5/formats/names.hpp"
#include "hdf5/formats/survey.hpp"

namespace binnacle::hdf5::detail {

/// The items as fields of a set whose particles are on the first axis.
std::vector<Field> as_rows(const std::vector<Item>& items);

/// The positions that the items' names show. It tries datasets with a row per particle, then other
/// shapes, then the labels of columns, and last numbered names, and stops at the first that has
/// any.
std::vector<Candidate> positions_among(const std::vector<Item>& items,
                                       std::optional<int> particle_axis = std::nullopt);

/// The item that a name means, by itself or as one of its columns; null if there is none.
const Item* item_named(const std::vector<Item>& items, const std::string& name);

/// How the datasets of some positions are read.
struct Reading {
  /// None if they cannot be read, and `problem` then says why and what to give.
  std::optional<Arrangement> arrangement;
  std::string problem;
  /// Whether the shape alone would not do, or might not after a cut.
  bool needs_axis = false;
  /// Says what was assumed, if another reading is as likely.
  std::string doubt;
};

/// `names` are among the items. Without a `particle_axis`, the shape must tell it.
Reading reading_of(const std::vector<Item>& items, const Candidate& names,
                   std::optional<int> particle_axis);

/// The path of the one dataset of the file that is shaped like positions, whatever its name. If
/// there is not just one, the Error gives options that choose.
std::string only_shaped_like_positions(const Columns& columns, const std::string& file);

}  // namespace binnacle::hdf5::detail
