// Depositing a file's sets onto one dense grid. This is what `binnacle grid` does.
#pragma once

#include <Kokkos_Core.hpp>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "binnacle/hdf5/file.hpp"
#include "binnacle/hdf5/writer.hpp"
#include "binnacle/mesh/options.hpp"

namespace binnacle::hdf5 {

namespace detail {
struct Gridding;
class OutputFile;
}  // namespace detail

/// Says which grid grid_sets() makes, and which quantities it has.
struct GriddingOptions {
  /// The numbers of cells along x, y and z, or along each axis that the file has. A single number
  /// stands for all the axes that have an extent. An axis of one cell is projected.
  std::vector<int> cells;
  /// How a particle is spread over the cells near it.
  Scheme scheme = Scheme::cloud_in_cell;
  /// The bounds of the grid, as X0, X1, Y0, Y1 and so on. The grid spans [X0, X1) on each axis, and
  /// other particles are left out. With X0 > X1, it crosses a periodic edge. If the list is empty,
  /// the grid spans the box.
  std::vector<double> region = {};
  std::vector<std::string> sums = {};   ///< The fields whose sums are wanted.
  std::vector<std::string> means = {};  ///< The fields whose means are wanted.
  /// The field by which the means are weighted, or "mass" for the masses. It needs some `means`. If
  /// it is empty, there are no weights.
  std::string weight = {};
  /// Is told the phase and the share that is done, as SetOptions::progress is.
  std::function<void(const std::string& phase, double share)> progress = nullptr;
};

/// The result of grid_sets(): quantities on a dense grid, in host memory. Copies share it. Every
/// rank has the whole grid, so no member is collective.
class GriddedSets {
 public:
  /// A quantity, which is indexed as (z, y, x).
  using Values = Kokkos::View<const double***, Kokkos::LayoutRight, Kokkos::HostSpace>;

  /// What the grid spans along x, y and z. An axis that the file lacks has no extent.
  const Domain& domain() const;
  /// The numbers of cells along x, y and z.
  const std::array<int, 3>& cells() const;

  /// The sets that are on the grid.
  const std::vector<Set>& sets() const;

  /// The number of particles that were deposited.
  std::int64_t deposited() const;
  /// The number of particles of sets() that are dead or outside the region.
  std::int64_t left_out() const;

  /// Says which sets and steps are left out of some or all quantities.
  const std::vector<std::string>& warnings() const;

  /// The names of the quantities, as check_grid_sets() gives them.
  std::vector<std::string> names() const;

  /// Returns a quantity in a new View, of 8 B per cell. A mean is NaN in an empty cell.
  ///
  /// @param name One of names(). Any other throws `std::invalid_argument`.
  Values values(const std::string& name) const;

  /// Returns a quantity in a new View, as it would be on a grid with one cell along an axis.
  ///
  /// @param name As for values().
  /// @param axis 0 for x, 1 for y, or 2 for z.
  Values projected(const std::string& name, int axis) const;

 private:
  friend struct detail::Gridding;
  explicit GriddedSets(std::shared_ptr<const detail::Gridding> state) : state_(std::move(state)) {}
  std::shared_ptr<const detail::Gridding> state_;
};

/// Deposits the live particles of the selected sets onto one dense grid. Of several steps, it takes
/// the last that has particles. The sets of that step must have the same axes and the same box.
///
/// No bit of the result depends on the order of the rows, the back end or the number of ranks.
///
/// The file is read in blocks, at least twice. Memory holds one block. It also holds 24 B per cell
/// for the count, for the mass, and for each sum that the other quantities need. The call has
/// finished when it returns.
///
/// It is collective over MPI. Each rank then reads an equal part of every set, and gets the whole
/// grid.
///
/// @param exec An instance of the default execution space.
/// @param file The file.
/// @param options The grid and its quantities.
GriddedSets grid_sets(const Kokkos::DefaultExecutionSpace& exec, const File& file,
                      const GriddingOptions& options);

/// Checks a call of grid_sets() ahead of time, and returns the names of its quantities. It throws
/// Error if the options do not fit the file, or if the grid cannot fit in memory. It reads no
/// particles, so if a single number gives the cells, it allows for one axis that has no extent. It
/// is collective over MPI.
///
/// The names are `count`, then `mass` and `density` if there are masses, and then `sum_F` and
/// `mean_F` for each field F that was asked for. Punctuation in F becomes `_`. A field of several
/// components gives a quantity per component, such as `sum_F_0`.
///
/// @param file The file.
/// @param options The grid and its quantities.
std::vector<std::string> check_grid_sets(const File& file, const GriddingOptions& options);

/// Writes all the quantities of a grid to a file that VTK, netCDF and yt can each read. It never
/// replaces a part of the input. Without commit(), nothing is left.
class GridWriter {
 public:
  /// Begins the file, and throws Error if it may not be written. The call is collective over MPI.
  ///
  /// @param file The input from which the grid is made.
  /// @param path The name that the file will get.
  /// @param options Whether to replace a file, whom to tell the progress, and when to name the
  ///   file.
  GridWriter(const File& file, const std::string& path, const WriteOptions& options = {});

  /// Writes `grid` as the whole file, and gives that its name. Call it only once. It is collective
  /// over MPI, where rank 0 writes.
  void commit(const GriddedSets& grid);

 private:
  File file_;
  std::shared_ptr<detail::OutputFile> output_;
  std::function<void(double)> progress_;
};

}  // namespace binnacle::hdf5
