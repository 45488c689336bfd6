#pragma once

#include "binnacle/mesh/detail/depositor.hpp"

namespace binnacle {

/// Sets each sample of `field` to the total weight that the particles give it.
///
/// `weights` has a number per particle, or several components as a View of rank 2 or as
/// Kokkos::Arrays. `field` has an axis for each of the grid's, or one axis that is numbered like
/// the grid's cells. With several components, it has one more axis for them, the last.
///
/// Weight that hangs over an end of an axis wraps, or goes to the last sample, so the total is
/// conserved. A particle is skipped if it is not finite, or if it is beyond the box and its ghost
/// layers along an axis that does not wrap, unless the grid clamps. Any order works, and cell or
/// curve order is the fastest.
///
/// With a warm workspace, the call does not fence. It uses the workspace to go faster, and needs it
/// only if `reproducible` is set. Computed positions must then be pure.
template <class On, class Positions, class Weights, int D, class Field>
void deposit(On&& on, const Positions& positions, const Weights& weights, const Grid<D>& grid,
             const Field& field, const DepositOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  constexpr bool several = has_components<Weights>;
  static_assert(are_positions<Exec, Positions, D>(),
                "binnacle::deposit: positions must be an (n, D) View, columns() or computed(n, f), "
                "of floats or doubles that the execution space can read, with the grid's D");
  static_assert(are_values<Exec, Weights> && std::is_arithmetic_v<ComponentOf<Weights>>,
                "binnacle::deposit: weights must be a View of rank 1 or 2 that the execution space "
                "can read, or computed(n, f), of numbers or of Kokkos::Arrays of them");
  static_assert(
      is_field<Exec, Field, D, several>() && is_writable_view<Exec, Field, rank_of<Field>()>(),
      "binnacle::deposit: the field must be a writable View of floats or doubles that the "
      "execution space can reach, of rank 1 or D, or one more if weights have components");
  Call<Exec> call("deposit", on);
  const auto points = points_of<D>(call.name(), positions);
  call.require_size("weights", rows_of(weights), "positions", points.n);
  const Mesh<D> mesh(call.name(), grid, options, width_of(options.scheme));
  const FieldLayout<D> layout = layout_of<several>(call, field, grid, mesh);
  const Clouds<decltype(values_of<double>(weights))> clouds{values_of<double>(weights)};
  call.require(clouds.components() == layout.components, "weights have ", clouds.components(),
               " components, but the field has ", layout.components);
  require_apart(call, "field", field, "positions", positions, "weights", weights);
  run_deposit<TuningOf<On>>(call, points, clouds, mesh, layout, elements_of(field), options);
}

/// A deposit whose terms come from your function. For each particle i that is not skipped,
/// `stencil(i, around)` is called with a `const Stencil<D>&`, and adds what it likes through that.
/// It may add to the samples that are at most `reach` steps from the particle's cell on every axis.
///
/// `field` is as for deposit, but its rank alone tells whether it has components. It has one if its
/// rank is 1 or D, and otherwise its last axis counts them. The function takes the place of
/// `options.scheme`, which must not be set.
///
/// The function is called once per particle, in no fixed order. With `reproducible` it is called
/// more often and must be pure, and one particle may add to one element at most 128 times.
template <class On, class Positions, class F, int D, class Field>
void deposit_stencil(On&& on, const Positions& positions, int reach, const F& stencil,
                     const Grid<D>& grid, const Field& field, const DepositOptions& options = {}) {
  using namespace detail;
  using Exec = ExecOf<On>;
  constexpr bool several = rank_of<Field>() != 1 && rank_of<Field>() != D;
  static_assert(are_positions<Exec, Positions, D>(),
                "binnacle::deposit_stencil: positions must be an (n, D) View, columns() or "
                "computed(n, f), of floats or doubles that the execution space can read, with the "
                "grid's D");
  static_assert(std::is_invocable_v<const F&, std::int64_t, const Stencil<D>&>,
                "binnacle::deposit_stencil: the stencil must be callable with a particle's number "
                "and a const Stencil<D>&");
  static_assert(
      is_field<Exec, Field, D, several>() && is_writable_view<Exec, Field, rank_of<Field>()>(),
      "binnacle::deposit_stencil: the field must be a writable View of floats or doubles "
      "that the execution space can reach, of rank 1 or D, or one more for components");
  Call<Exec> call("deposit_stencil", on);
  const auto points = points_of<D>(call.name(), positions);
  constexpr int most_reach = 1024;
  call.require(reach >= 0 && reach <= most_reach, "the reach is ", reach,
               ", but must be from 0 to ", most_reach);
  call.require(options.scheme == DepositOptions{}.scheme,
               "takes no scheme, since the stencil shares out the weights");
  const Mesh<D> mesh(call.name(), grid, options, Mesh<D>::by_cell);
  const FieldLayout<D> layout = layout_of<several>(call, field, grid, mesh);
  require_apart(call, "field", field, "positions", positions);
  run_deposit<TuningOf<On>>(call, points, OwnStencil<F>{stencil, reach}, mesh, layout,
                            elements_of(field), options);
}

}  // namespace binnacle
