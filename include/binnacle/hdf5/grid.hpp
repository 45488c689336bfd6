// Depositing a file's sets onto one dense grid. This is what `binnacle grid` does.
//
// These calls are compiled for Kokkos's default execution space, and have finished when they
// return. If the File was opened on a communicator, they are collective. Each rank then reads an
// equal part of every set, and all ranks get the whole grid.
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

struct GriddingOptions {
  /// The cells along x, y and z, or along each axis that the file has. One number stands for all
  /// the axes that have an extent. An axis of one cell is projected.
  std::vector<int> cells;
  Scheme scheme = Scheme::cloud_in_cell;
  /// X0, X1, Y0, ... The grid spans [X0, X1) on each axis, and other particles are left out. X0 >
  /// X1 crosses a periodic edge. If it is empty, the grid spans the box.
  std::vector<double> region = {};
  std::vector<std::string> sums = {};   ///< fields whose sums are wanted
  std::vector<std::string> means = {};  ///< fields whose means are wanted
  /// A field by which the means are weighted, or "mass" for the masses; empty for no weights.
  std::string weight = {};
  /// As in SetOptions.
  std::function<void(const std::string& phase, double share)> progress = nullptr;
};

/// The result of `grid_sets`, in host memory. Copies share it.
class GriddedSets {
 public:
  /// Indexed as (z, y, x).
  using Values = Kokkos::View<const double***, Kokkos::LayoutRight, Kokkos::HostSpace>;

  /// What the grid spans, and its cells, by x, y and z. An axis that the file lacks has no extent.
  const Domain& domain() const;
  const std::array<int, 3>& cells() const;

  /// The sets that are on the grid.
  const std::vector<Set>& sets() const;

  /// The particles that were deposited, and those that are dead or outside the region.
  std::int64_t deposited() const;
  std::int64_t left_out() const;

  /// The sets and steps that some or all quantities leave out.
  const std::vector<std::string>& warnings() const;

  /// A quantity, by one of the names that `check_grid_sets` returns. A mean is NaN in an empty
  /// cell.
  Values values(const std::string& name) const;

  /// The same as it would be on a grid that has one cell along `axis`, which is 0 for x.
  Values projected(const std::string& name, int axis) const;

 private:
  friend struct detail::Gridding;
  explicit GriddedSets(std::shared_ptr<const detail::Gridding> state) : state_(std::move(state)) {}
  std::shared_ptr<const detail::Gridding> state_;
};

/// Deposits the live particles of the selected sets together. Of several steps it takes the last.
/// No bit of the result depends on the order of the rows, the back end or the number of ranks.
///
/// The file is read in blocks, at least twice. Memory is one block, and 24 bytes per cell for the
/// count, the mass, and each sum that the other quantities need.
GriddedSets grid_sets(const Kokkos::DefaultExecutionSpace& exec, const File& file,
                      const GriddingOptions& options);

/// Throws the Error that `grid_sets` would begin with, if the options do not fit the file or the
/// grid cannot fit in memory. It reads no particles. It returns the names of the quantities:
/// "count", "mass" and "density" if there are masses, and "sum_<F>" and "mean_<F>" for fields.
std::vector<std::string> check_grid_sets(const File& file, const GriddingOptions& options);

/// A file with all the quantities of a grid, which VTK, netCDF and yt can each read. It never
/// replaces a part of `file`, and without `commit` nothing is left.
class GridWriter {
 public:
  GridWriter(const File& file, const std::string& path, const WriteOptions& options = {});

  /// Writes the whole file, and names it. Of several ranks, the first does that.
  void commit(const GriddedSets& grid);

 private:
  File file_;
  std::shared_ptr<detail::OutputFile> output_;
};

}  // namespace binnacle::hdf5
