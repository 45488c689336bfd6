// A set's rows in curve order, which both `sort` and `cells` start from.
#pragma once

#include <functional>

#include "binnacle/hdf5/views.hpp"
#include "commands.hpp"
#include "kernels.hpp"

namespace cli {

struct OrderOptions {
  binnacle::Curve curve = binnacle::Curve::morton;
  int level = 0;
  /// Whether only the grouping by cell matters. Dead particles are then in no cell.
  bool cells_only = false;
};

struct Order {
  hdf5::Domain box;
  Numbers permutation;
  /// The occupied cells. Rows from the last offset on are in none.
  Numbers keys;
  Offsets offsets;
};

/// Refuses a level that the set does not have, or a set too large for `bytes_a_particle`.
void require_feasible(const hdf5::Set& set, int level, double bytes_a_particle);

/// The bytes a particle that `find_order` needs.
constexpr double bytes_to_order = 33;

/// Reads a field or a role block by block, and calls `use(block, first_row)` for each.
void read_blocks(const Exec& exec, const hdf5::File& file, const hdf5::Set& set,
                 const hdf5::detail::Selector& what, std::int64_t components, Report& report,
                 const std::function<void(const Table&, std::int64_t)>& use);

/// Orders the set, and stores its cells with `writer`.
Order find_order(const Exec& exec, const hdf5::File& file, const hdf5::Set& set,
                 const OrderOptions& options, hdf5::Writer& writer, Report& report);

}  // namespace cli
