// From the totals of the amounts to the quantities.
#include "hdf5/grid/gridding.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "hdf5/base/system.hpp"

namespace binnacle::hdf5 {
namespace detail {
namespace {

using NewValues = Kokkos::View<double***, Kokkos::LayoutRight, Kokkos::HostSpace>;

/// The far tail of a particle's cloud is lost in the rounding of the totals. So a cell that holds
/// less than this part of a particle has no mean.
constexpr double least_count_for_mean = 0x1p-30;

const GridQuantity& quantity_named(const Gridding& grid, const std::string& name) {
  for (const GridQuantity& quantity : grid.plan.quantities) {
    if (quantity.name == name) return quantity;
  }
  throw std::invalid_argument("binnacle::hdf5::GriddedSets: there is no quantity " + name);
}

/// `joined` says how many of the grid's cells along each axis make one cell of the result.
NewValues values_of(const Gridding& grid, const GridQuantity& quantity,
                    const std::array<int, 3>& joined) {
  std::array<std::int64_t, 3> cells{};
  double volume = 1;
  for (int axis = 0; axis < 3; ++axis) {
    cells[axis] = grid.plan.cells[axis] / joined[axis];
    const double extent = grid.domain.upper[axis] - grid.domain.lower[axis];
    if (extent > 0) volume *= extent / static_cast<double>(cells[axis]);
  }
  const auto value_at = [&](std::int64_t z, std::int64_t y, std::int64_t x) {
    const auto total = [&](std::size_t amount) {
      double sum = 0;
      for (int k = 0; k < joined[2]; ++k) {
        for (int j = 0; j < joined[1]; ++j) {
          for (int i = 0; i < joined[0]; ++i) sum += grid.totals(amount, z + k, y + j, x + i);
        }
      }
      return sum;
    };
    if (quantity.kind == GridQuantity::Kind::total) return total(quantity.amount);
    if (quantity.kind == GridQuantity::Kind::density) return total(quantity.amount) / volume;
    const double weight = total(quantity.weights);
    const bool is_empty = weight == 0 || total(quantity.particles) < least_count_for_mean;
    return is_empty ? std::numeric_limits<double>::quiet_NaN() : total(quantity.amount) / weight;
  };

  NewValues values(Kokkos::view_alloc(Kokkos::WithoutInitializing, "binnacle::hdf5::grid"),
                   cells[2], cells[1], cells[0]);
  const auto fill_lines = [&](Rows lines) {
    for (std::int64_t line = lines.begin; line < lines.end; ++line) {
      const std::int64_t z = line / cells[1];
      const std::int64_t y = line % cells[1];
      for (std::int64_t x = 0; x < cells[0]; ++x) values(z, y, x) = value_at(z, y, x);
    }
  };
  for_each_block_at_once({0, cells[2] * cells[1]}, fill_lines, block_rows / cells[0] + 1);
  return values;
}

}  // namespace
}  // namespace detail

const Domain& GriddedSets::domain() const { return state_->domain; }
const std::array<int, 3>& GriddedSets::cells() const { return state_->plan.cells; }
std::vector<std::string> GriddedSets::names() const { return state_->plan.names(); }
const std::vector<Set>& GriddedSets::sets() const { return state_->plan.sets; }
std::int64_t GriddedSets::deposited() const { return state_->deposited; }
std::int64_t GriddedSets::left_out() const { return state_->left_out; }
const std::vector<std::string>& GriddedSets::warnings() const { return state_->plan.warnings; }

GriddedSets::Values GriddedSets::values(const std::string& name) const {
  return detail::values_of(*state_, detail::quantity_named(*state_, name), {1, 1, 1});
}

GriddedSets::Values GriddedSets::projected(const std::string& name, int axis) const {
  if (axis < 0 || axis > 2) {
    throw std::invalid_argument("binnacle::hdf5::GriddedSets: there is no axis " +
                                std::to_string(axis));
  }
  std::array<int, 3> joined{1, 1, 1};
  joined[axis] = cells()[axis];
  return detail::values_of(*state_, detail::quantity_named(*state_, name), joined);
}

}  // namespace binnacle::hdf5
