#pragma once

#include <cmath>

#include "binnacle/space/grid.hpp"
#include "support/data.hpp"

namespace test {

/// Points that are multiples of 1/8 of a unit cell, so that every sum is exact. They reach past the
/// box on both sides.
template <int D>
std::vector<double> eighths(Random& random, Size n, const binnacle::Grid<D>& grid) {
  return tabulate(n * D, [&](Size i) {
    return static_cast<double>(random() % (8 * grid.cells()[i % D] + 9)) / 8 - 0.5;
  });
}

/// The deposit on a grid of unit cells from 0. A cell's share on an axis is its overlap with the
/// particle's cloud.
template <int D>
std::vector<double> reference_deposit(const std::vector<double>& points,
                                      const std::vector<double>& weights,
                                      const binnacle::Grid<D>& grid, bool cloud) {
  std::vector<double> field(grid.num_cells());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    std::vector<std::pair<Size, double>> shares{{0, weights[i]}};
    for (int axis = 0; axis < D; ++axis) {
      const double x = points[i * D + axis];
      const int cells = grid.cells()[axis];
      const bool periodic = grid.box().periodic[axis];
      std::vector<std::pair<Size, double>> next;
      if (std::isfinite(x) && (periodic || (x >= 0 && x <= cells))) {
        const int own = static_cast<int>(std::floor(x));
        for (int cell = own - 1; cell <= own + 1; ++cell) {
          const double overlap =
              cloud ? std::min(x + 0.5, cell + 1.0) - std::max(x - 0.5, cell + 0.0) : cell == own;
          const int index = periodic ? (cell + 9 * cells) % cells : std::clamp(cell, 0, cells - 1);
          for (const auto& [id, share] : shares) {
            if (overlap > 0) next.emplace_back(id * cells + index, share * overlap);
          }
        }
      }
      shares = next;
    }
    for (const auto& [id, share] : shares) field[id] += share;
  }
  return field;
}

}  // namespace test
