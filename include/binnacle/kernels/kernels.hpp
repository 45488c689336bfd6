// binnacle::kernels: bins and deposits as the sparse structures of Kokkos Kernels.
#pragma once

#include <KokkosSparse_CrsMatrix.hpp>

#include "binnacle/group/bin.hpp"
#include "binnacle/space/detail/stencil.hpp"

namespace binnacle {
namespace detail {

/// Entry e of a deposit is corner `e % corners` of particle `e / corners`.
template <class Points, int D>
struct DepositEntries {
  Points points;
  Stencils<D> stencils;

  /// The entry's cell id, or -1.
  BINNACLE_INLINE Count operator()(Count entry) const {
    Stencil<D> stencil;
    if (!stencils.find(points(entry / stencils.corners()), stencil)) return -1;
    const int corner = static_cast<int>(entry % stencils.corners());
    Count id = 0;
    for (int axis = 0; axis < D; ++axis) {
      id = id * stencils.cells(axis) +
           stencils.inside(axis, stencil.first[axis] + stencil.step(corner, axis));
    }
    return id;
  }
};

template <class Points, int D, class Matrix>
struct FillDepositMatrix {
  DepositEntries<Points, D> entries;
  const typename Matrix::non_const_size_type* order;
  typename Matrix::non_const_ordinal_type* columns;
  typename Matrix::non_const_value_type* values;

  BINNACLE_INLINE void operator()(Count i) const {
    const int corners = entries.stencils.corners();
    const auto entry = static_cast<Count>(order[i]);
    Stencil<D> stencil;
    entries.stencils.find(entries.points(entry / corners), stencil);
    columns[i] = static_cast<typename Matrix::non_const_ordinal_type>(entry / corners);
    values[i] = static_cast<typename Matrix::non_const_value_type>(
        stencil.share(static_cast<int>(entry % corners), 1));
  }
};

}  // namespace detail

namespace kernels {

template <class Scalar, class Index, class Exec>
using Matrix = KokkosSparse::CrsMatrix<Scalar, Index, typename Exec::device_type, void, Index>;

/// The bins as a graph whose row b lists the particles of bin b. It shares the bins' memory, so the
/// next bin() into them changes it. Fences the instance, to leave the stray particles out.
template <class On, class MemorySpace, class Index>
auto bin_graph(On&& on, const Bins<MemorySpace, Index>& bins) {
  using Device = Kokkos::Device<detail::ExecOf<On>, MemorySpace>;
  using Graph =
      typename KokkosSparse::CrsMatrix<double, Index, Device, void, Index>::staticcrsgraph_type;
  return Graph(Kokkos::subview(bins.permutation,
                               std::pair<std::int64_t, std::int64_t>(0, bins.num_kept(on))),
               bins.offsets);
}

/// The deposit as a matrix with a row for each cell id and a column for each particle:
/// `spmv("N", ...)` deposits any number of fields, and `spmv("T", ...)` interpolates them back. The
/// columns of a row ascend; one may come twice where a cloud hangs over an open edge, or an axis
/// has one cell. Computed positions must be pure. Fences the instance.
template <class Scalar = double, class Index = int, class On, class Positions, int D>
auto deposit_matrix(On&& on, const Positions& positions, const Grid<D>& grid,
                    Scheme scheme = Scheme::cloud_in_cell) {
  using namespace detail;
  using Exec = ExecOf<On>;
  using Result = Matrix<Scalar, Index, Exec>;
  using Indices = Kokkos::View<Index*, typename Exec::memory_space>;
  static_assert(
      are_positions<Exec, Positions, D>(),
      "binnacle::kernels::deposit_matrix: positions must be an (n, D) View, columns() or "
      "computed(n, f), of floats or doubles that the execution space can read, with the grid's D");
  Call<Exec> call("deposit_matrix", on);
  const auto points = points_of<D>(call.name(), positions);
  using Points = std::decay_t<decltype(points)>;
  const DepositEntries<Points, D> entries{points, Stencils<D>(grid, scheme)};
  const Count most = points.n * entries.stencils.corners();
  require_num_bins(call, grid.num_cells());
  call.template require_holds<Index>("the matrix", max(most, grid.num_cells()));

  const auto order = call.template allocate<Indices>("order", most);
  const auto row_map = call.template allocate<Indices>("row_map", grid.num_cells() + 1);
  bin_into<TuningOf<On>>(call, computed(most, entries), order, row_map, {});
  const Count size = call.fetch(row_map.data() + grid.num_cells());
  const auto columns = call.template allocate<typename Result::index_type>("columns", size);
  const auto values = call.template allocate<typename Result::values_type>("values", size);
  call.for_each(
      "fill", size,
      FillDepositMatrix<Points, D, Result>{entries, order.data(), columns.data(), values.data()});
  fence(call.exec(), call.label("order"));  // which is freed here
  return Result(call.label("matrix"), static_cast<Index>(grid.num_cells()),
                static_cast<Index>(points.n), static_cast<Index>(size), values, row_map, columns);
}

}  // namespace kernels
}  // namespace binnacle
