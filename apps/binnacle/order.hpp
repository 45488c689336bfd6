// A set's rows in curve order, which both `sort` and `cells` start from.
#pragma once

#include <memory>

#include "job.hpp"

namespace cli {

struct OrderOptions {
  binnacle::Curve curve = binnacle::Curve::morton;
  int level = 0;
  /// Whether only the grouping by cell matters. Dead particles are then in no cell.
  bool cells_only = false;
};

/// This rank's part of the order. A cell is the own of the rank where it begins.
struct Order {
  hdf5::Domain box;
  std::unique_ptr<Shuffle> shuffle;

  /// The cells that have rows here. Rows from the last offset on are in none.
  OnHost<Numbers> keys;
  Offsets offsets;
  std::vector<std::uint64_t> counts;  ///< over all ranks

  SharedCell first;  ///< the first cell, if it is not this rank's own
  SharedCell last;   ///< the last cell, if it is, and goes on in the next

  std::int64_t num_cells() const { return static_cast<std::int64_t>(keys.size()); }
  std::int64_t first_own() const { return first.rows.size() > 0 ? 1 : 0; }

  /// The rows of the own cells, of a table that has one for each cell.
  template <class T>
  hdf5::detail::Table<const T> own(const T* table, std::int64_t columns = 1) const {
    return {table + first_own() * columns, num_cells() - first_own(), columns};
  }
};

/// The bytes a particle that `find_order` needs.
constexpr double bytes_to_order = 33;

/// Orders the set, and writes its cells' keys, counts and, unless `cells_only`, offsets.
Order find_order(Job& job, const hdf5::Set& set, const OrderOptions& options);

}  // namespace cli
