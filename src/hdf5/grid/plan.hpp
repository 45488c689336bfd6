// What a grid is made of. This is worked out from the options before any particle is read.
//
// An *amount* is a number per particle that is deposited. A *quantity* is what the user gets, and
// is made from the totals of one or more amounts. For a mean of T that is weighted by mass:
//
//   amounts       0: 1        1: mass       2: mass * T
//   quantities    count = [0]     mass = [1]     density = [1] / volume     mean_T = [2] / [1]
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binnacle/hdf5/detail/host.hpp"
#include "binnacle/hdf5/grid.hpp"

namespace binnacle::hdf5::detail {

struct Amount {
  std::optional<Selector> what;  ///< none for the number 1
  std::int64_t component = 0;
  bool is_weighted = false;   ///< whether it is multiplied by the plan's weight
  std::vector<bool> has_set;  ///< for each set of the plan; the other sets give 0
};

struct GridQuantity {
  enum class Kind { total, density, mean };

  std::string name;
  std::string description;
  Kind kind = Kind::total;
  std::size_t amount = 0;
  // For a mean: the amounts that hold the weights and the number of the particles that it covers.
  std::size_t weights = 0;
  std::size_t particles = 0;
};

struct GridPlan {
  /// Throws an Error if the options do not fit the file.
  GridPlan(const File& file, const GriddingOptions& options);

  /// The names of the quantities.
  std::vector<std::string> names() const;

  /// The axes that have more than one cell, in order. 0 stands for x.
  std::vector<int> long_axes() const;

  /// Those of the last step that have particles; or one set, if none has any.
  std::vector<Set> sets;
  /// By x, y and z. If the options give one number, it is cut to 1 later for a flat axis.
  std::array<int, 3> cells{1, 1, 1};
  std::optional<Selector> weight;
  std::vector<Amount> amounts;
  std::vector<GridQuantity> quantities;
  std::vector<std::string> warnings;

 private:
  void choose_sets(const File& file);
  void choose_cells(const std::vector<int>& list);
  void add_masses();
  void add_field(const std::string& field, bool is_mean);
  /// The place of this amount, which is added if it is new.
  std::size_t place_of(const Amount& amount);
  /// Which sets have this field or role. A warning names those that do not, if any do.
  std::vector<bool> sets_with(const Selector& what, const std::string& lack);
};

}  // namespace binnacle::hdf5::detail
