#pragma once

#include "binnacle/space/detail/deposit_tiles.hpp"
#include "binnacle/space/detail/tuning.hpp"

namespace binnacle {

struct DepositOptions {
  Scheme scheme = Scheme::cloud_in_cell;
  /// Adds to `field` and does not overwrite it.
  bool accumulate = false;
};

namespace detail {

template <class T, int D>
struct ClearField {
  FieldCells<T, D> field;
  Kokkos::Array<int, D> cells;
  BINNACLE_INLINE void operator()(Count id) const {
    Count at = 0;
    for (int axis = D - 1; axis >= 0; id /= cells[axis--])
      at += id % cells[axis] * field.strides[axis];
    field.data[at] = 0;
  }
};

template <class Exec, class Field, int D>
FieldCells<ValueOf<Field>, D> cells_of(const Call<Exec>& call, const Field& field,
                                       const Grid<D>& grid) {
  FieldCells<ValueOf<Field>, D> cells{field.data(), {}};
  if constexpr (rank_of<Field>() == 1) {
    call.require_size("field", field.size(), "the grid", grid.num_cells());
    auto stride = static_cast<Count>(field.stride(0));
    for (int axis = D - 1; axis >= 0; stride *= grid.cells()[axis--]) cells.strides[axis] = stride;
  } else {
    for (int axis = 0; axis < D; ++axis) {
      call.require_size("an axis of the field", field.extent(axis), "that of the grid",
                        grid.cells()[axis]);
      cells.strides[axis] = static_cast<Count>(field.stride(axis));
    }
  }
  return cells;
}

}  // namespace detail

/// Sets each cell of `field` to the total weight that the particles give it. The field has one axis
/// for each of the grid's, or one axis indexed by cell id. Weight that hangs over an open edge goes
/// to the edge cell, so the total is conserved; particles whose cell id is -1 are skipped. Any
/// order works, and cell or curve order is the fast one.
template <class On, class Positions, class Weights, int D, class Field>
void deposit(On&& on, const Positions& positions, const Weights& weights, const Grid<D>& grid,
             const Field& field, const DepositOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  using Tuning = TuningOf<On>;
  using T = ValueOf<Field>;
  static_assert(are_positions<Exec, Positions, D>(),
                "binnacle::deposit: positions must be an (n, D) View, columns() or computed(n, f), "
                "of floats or doubles that the execution space can read, with the grid's D");
  static_assert(is_input<Exec, Weights> && std::is_arithmetic_v<ValueOf<Weights>>,
                "binnacle::deposit: weights must be a rank-1 View that the execution space can "
                "read, or computed(n, f), of numbers");
  static_assert(
      (is_writable_view<Exec, Field, 1>() || is_writable_view<Exec, Field, D>()) && is_real<T>,
      "binnacle::deposit: the field must be a writable View of rank 1 or D, of floats or "
      "doubles, that the execution space can reach");
  const Call<Exec> call("deposit", on);
  const auto points = points_of<D>(call.name(), positions);
  call.require_size("weights", weights.size(), "positions", points.n);
  const FieldCells<T, D> cells = cells_of(call, field, grid);
  require_apart(call, "field", field, "positions", positions, "weights", weights);
  if (!options.accumulate)
    call.for_each("clear", grid.num_cells(), ClearField<T, D>{cells, grid.cells()});
  call.teams(
      "tiles", ceil_div(points.n, DepositTuning<Tuning>::deposit_share),
      DepositTiles<Tuning, std::decay_t<decltype(points)>, decltype(reader_of(weights)), T, D>{
          points, reader_of(weights), Stencils<D>(grid, options.scheme), cells});
}

}  // namespace binnacle
