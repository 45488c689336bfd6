// Sorting a file's sets along a curve, and adding them up per cell. This is what `binnacle sort`
// and `binnacle cells` do.
#pragma once

#include <Kokkos_Core.hpp>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binnacle/hdf5/file.hpp"
#include "binnacle/hdf5/writer.hpp"
#include "binnacle/space/curve_keys.hpp"

namespace binnacle::hdf5 {

namespace detail {
class Binning;
struct Sorting;
}  // namespace detail

/// Says how sort_set() and bin_set() cut a set into cells.
struct SetOptions {
  /// The curve that orders the cells, and the rows of a sort.
  Curve curve = Curve::morton;
  /// The level of the cells, at which the box has 2^level of them per axis. It is at most 21 in
  /// 3-D, and 31 in 2-D. The default is the finest level with at least 64 particles per cell on
  /// average, or else 0.
  std::optional<int> level = std::nullopt;
  /// Is told how the work goes. When a phase such as "read" or "sort" begins, it is called with a
  /// share of 0. During a read, it is called with the share that is done. It must not throw or
  /// communicate. A result keeps this function, and calls it during its own work.
  std::function<void(const std::string& phase, double share)> progress = nullptr;
  /// The bounds of the cells in place of the box, as X0, X1, Y0, Y1 and so on. The cells span [X0,
  /// X1) on each axis, and other particles are in no cell. With X0 > X1, they cross a periodic
  /// edge. Only bin_set() takes a region.
  std::vector<double> region = {};
  /// The field by which BinnedSet::mean() is weighted, or "mass" for the masses. Only bin_set()
  /// takes a weight.
  std::string weight = {};
};

/// The occupied cells of a set, in the order of the curve.
///
/// Cell i has the sorted rows from `offsets(i)` up to `offsets(i + 1)`. Over MPI, each rank has the
/// cells that begin in its part of the sorted rows, and rows are counted through all ranks:
///
///                                rank 0      rank 1
///     cell of each sorted row    3 3 4 4     4 9 9 9
///     keys                       3 4         9
///     offsets                    0 2 5       5 8
///     first_row                  0           4
struct CellIndex {
  Domain domain;                ///< The box or region that the cells divide.
  Curve curve = Curve::morton;  ///< The curve that numbers the cells.
  int level = 0;                ///< The domain has 2^level cells per axis.
  std::int64_t num_cells = 0;   ///< The number of occupied cells on all ranks.
  /// The key of each of this rank's cells, which is its number along the curve.
  Kokkos::View<const std::uint64_t*> keys;
  /// The sorted row at which each cell begins, and then the one at which the last cell ends.
  Kokkos::View<const std::int64_t*> offsets;
  std::int64_t first_row = 0;  ///< Where this rank's part of the sorted rows begins.
};

/// The result of sort_set(): the order of a set's rows along a curve. Copies share it.
class SortedSet {
 public:
  /// The occupied cells, and the sorted rows of each.
  const CellIndex& index() const;

  /// Returns the row in the file of each of this rank's sorted rows, on the host.
  ///
  /// The call is collective over MPI. There, each call sends the row numbers between the ranks
  /// anew, and allocates 8 B per row for the result.
  Kokkos::View<const std::int64_t*, Kokkos::HostSpace> permutation() const;

 private:
  friend struct detail::Sorting;
  explicit SortedSet(std::shared_ptr<detail::Sorting> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::Sorting> state_;
};

/// The result of bin_set(): a set's particles, grouped by cell.
///
/// A quantity is read from the file and added up when it is asked for, so that memory holds one
/// field at a time. The members that return quantities have finished when they return. They and
/// visit() are collective over MPI, where a cell's sums cover its particles on every rank. Copies
/// share their state.
class BinnedSet {
 public:
  /// A quantity, with a row for each cell of index() and a column per component. It is in the
  /// memory of the default execution space.
  using Table = Kokkos::View<const double**, Kokkos::LayoutRight>;

  /// The result of velocity().
  struct Velocity {
    Table mean;        ///< The mean velocity, weighted by mass.
    Table dispersion;  ///< One column with sqrt(sum m |v - mean|^2 / sum m).
  };

  /// The occupied cells.
  const CellIndex& index() const;

  /// The number of particles that are dead or outside the region, and so in no cell. It covers all
  /// ranks.
  std::int64_t left_out() const;

  /// The number of particles in each cell.
  Table count() const;
  /// The middle of each cell, with a column per axis.
  Table center() const;

  /// The mass in each cell. It throws Error if the set lacks Role::mass.
  Table mass() const;
  /// The mass in each cell, divided by its volume. It throws Error if the set lacks Role::mass.
  Table density() const;
  /// The center of mass of each cell. Positions are first wrapped into the box or region. It throws
  /// Error if the set lacks Role::mass.
  Table center_of_mass() const;
  /// The mean velocity in each cell, and its dispersion. It throws Error if the set lacks
  /// Role::mass or Role::velocity.
  Velocity velocity() const;

  /// The sum of `field` in each cell. It throws Error unless the set has such a numeric field.
  Table sum(const std::string& field) const;
  /// The mean of `field` in each cell. It throws Error unless the set has such a numeric field.
  ///
  /// The mean is weighted if SetOptions::weight is given, and then throws Error if the set lacks
  /// that weight. Without a weight, a mean right after the sum() of its field does not read the
  /// field again.
  Table mean(const std::string& field) const;

  /// Calls a function on the host for each occupied cell, in the order of the curve. Over MPI, rank
  /// 0 calls it for the cells of all ranks.
  ///
  /// @param values A quantity of one column.
  /// @param use Is called as `use(center, value)`, with the middle of the cell and its value.
  void visit(const Table& values,
             const std::function<void(const std::array<double, 3>&, double)>& use) const;

 private:
  friend class detail::Binning;
  explicit BinnedSet(std::shared_ptr<detail::Binning> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::Binning> state_;
};

/// Finds the order of a set's rows along a curve. write_set() then copies the rows in that order.
///
/// The rows are ordered by their whole 64-bit keys, and ties keep their order. The level only
/// decides the cells of the index. Rows whose position is not finite come last, and are in no cell.
///
/// The call takes 33 B per particle, and more over MPI. The result keeps 8 B per particle, or 16 B
/// over MPI, and 16 B per cell. The call has finished when it returns.
///
/// It is collective over MPI. Each rank then gets an equal part of the sorted rows, and the order
/// is the same at any number of ranks.
///
/// @param exec An instance of the default execution space.
/// @param file The file.
/// @param set One of its sets.
/// @param options The curve, the level and the progress function. A region or a weight throws
///   `std::invalid_argument`.
SortedSet sort_set(const Kokkos::DefaultExecutionSpace& exec, const File& file, const Set& set,
                   const SetOptions& options = {});

/// Groups a set's live particles by cell, so that the result can add up their fields.
///
/// No bit of any sum depends on the order of the file's rows, or on the number of ranks.
///
/// The call takes as much memory as sort_set(). Later, a quantity takes 16 B per particle, and 8 B
/// more per component of its field. Ranks need more for their exchange. The call has finished when
/// it returns. It is collective over MPI, where each rank holds an equal part of the set.
///
/// @param exec An instance of the default execution space. The result keeps it for its own work.
/// @param file The file.
/// @param set One of its sets.
/// @param options The cells, the weight of means, and the progress function.
BinnedSet bin_set(const Kokkos::DefaultExecutionSpace& exec, const File& file, const Set& set,
                  const SetOptions& options = {});

/// Checks a call of sort_set() ahead of time. It throws Error if the set has no such level, or
/// cannot fit in memory, and std::invalid_argument for options that sort_set() refuses.
///
/// It reads no particles, so a program can refuse a file before it works on the first set. It is
/// collective over MPI.
///
/// @param file The file.
/// @param set One of its sets.
/// @param options Those that sort_set() will get.
void check_sort_set(const File& file, const Set& set, const SetOptions& options = {});
/// Checks a call of bin_set() ahead of time. It throws Error if the set has no such level, or
/// cannot fit in memory. It also throws if the region does not fit the set's axes, or if the set
/// lacks the weight.
///
/// It reads no particles, so a program can refuse a file before it works on the first set. It is
/// collective over MPI.
///
/// @param file The file.
/// @param set One of its sets.
/// @param options Those that bin_set() will get.
/// @param fields The fields that will be added up, of which the widest decides the memory. Any that
///   the set lacks are passed over.
void check_bin_set(const File& file, const Set& set, const SetOptions& options = {},
                   const std::vector<std::string>& fields = {});

/// Writes a set's rows in their sorted order, with the permutation and the index.
///
/// The call holds one frame of one dataset at a time, and has finished when it returns. It is
/// collective over MPI.
///
/// @param writer A writer with Writer::Contents::everything, made from the same File as `sorted`.
///   It must have no rows or cells of this set yet.
/// @param sorted The result of sort_set().
void write_set(Writer& writer, const SortedSet& sorted);

/// Writes a set's occupied cells, with their keys, counts and centers. If the set has masses, it
/// also writes the mass, the density and the center of mass. If it has velocities too, it writes
/// their mean and dispersion. write_quantity() can add other quantities.
///
/// The call computes these as the members of BinnedSet do, and has finished when it returns. It is
/// collective over MPI.
///
/// @param writer A writer with Writer::Contents::cells, made from the same File as `binned`. It
///   must have no cells of this set yet.
/// @param binned The result of bin_set().
void write_set(Writer& writer, const BinnedSet& binned);

}  // namespace binnacle::hdf5
