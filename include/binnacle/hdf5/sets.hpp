// Sorting a file's sets along a curve, and adding them up per cell. This is what `binnacle sort`
// and `binnacle cells` do.
//
// These calls are compiled for Kokkos's default execution space, and have finished when they
// return. If the File was opened on a communicator, they are collective, and each rank holds an
// equal part of the set. The results are the same at any number of ranks, to the last bit.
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

struct SetOptions {
  Curve curve = Curve::morton;
  /// The box is cut into 2^level cells per axis. The default is the finest level that has 64
  /// particles per cell on average.
  std::optional<int> level = std::nullopt;
  /// Is told when a phase such as "read" or "sort" begins, with a share of 0, and during a read how
  /// much of it is done. It must not throw or communicate. A result keeps this function, and calls
  /// it during its own work.
  std::function<void(const std::string& phase, double share)> progress = nullptr;
  /// For `bin_set` alone: X0, X1, Y0, ... The cells span [X0, X1) on each axis in place of the box,
  /// and other particles are in none. X0 > X1 crosses a periodic edge.
  std::vector<double> region = {};
  /// For `bin_set` alone: a field by which `mean` is weighted, or "mass" for the masses.
  std::string weight = {};
};

/// The occupied cells of a set, in the order of the curve. Of several ranks, each has the cells
/// that begin in its part of the sorted rows.
struct CellIndex {
  Domain domain;
  Curve curve = Curve::morton;
  int level = 0;
  std::int64_t total = 0;  ///< the cells of all ranks
  Kokkos::View<const std::uint64_t*> keys;
  /// Cell i has the sorted rows [offsets(i), offsets(i + 1)), which are counted through all ranks.
  Kokkos::View<const std::int64_t*> offsets;
  std::int64_t first_row = 0;  ///< where this rank's part of the sorted rows begins
};

/// The result of `sort_set`. Copies share it.
class SortedSet {
 public:
  const CellIndex& index() const;

  /// The row in the file of each of this rank's sorted rows. Over MPI it is collective, and
  /// each call sends the row numbers between the ranks anew.
  Kokkos::View<const std::int64_t*, Kokkos::HostSpace> permutation() const;

 private:
  friend struct detail::Sorting;
  explicit SortedSet(std::shared_ptr<detail::Sorting> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::Sorting> state_;
};

/// The result of `bin_set`: a set's particles, grouped by cell. A quantity is read from the file
/// and added up when it is asked for, so that memory holds one field at a time. It has a row for
/// each cell of `index()`, and a column for each component. Copies share their state.
class BinnedSet {
 public:
  using Table = Kokkos::View<const double**, Kokkos::LayoutRight>;

  struct Velocity {
    Table mean;        ///< weighted by mass
    Table dispersion;  ///< sqrt(sum m |v - mean|^2 / sum m)
  };

  const CellIndex& index() const;

  /// The particles of all ranks that are in no cell, because they are dead or outside the region.
  std::int64_t left_out() const;

  Table count() const;
  Table center() const;  ///< the middle of each cell

  /// These four need Role::mass, and the last Role::velocity too. They throw an Error without.
  Table mass() const;
  Table density() const;
  Table center_of_mass() const;  ///< of positions that are wrapped into the box or region
  Velocity velocity() const;

  /// Of a numeric field. A mean is weighted if the options name a weight, and then throws an Error
  /// if the set lacks that. Otherwise, a mean right after the sum does not read the field again.
  Table sum(const std::string& field) const;
  Table mean(const std::string& field) const;

  /// Calls `use(center, value)` on the first rank for the cells of all ranks, in order. `values` is
  /// a quantity of one column.
  void visit(const Table& values,
             const std::function<void(const std::array<double, 3>&, double)>& use) const;

 private:
  friend class detail::Binning;
  explicit BinnedSet(std::shared_ptr<detail::Binning> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::Binning> state_;
};

/// Orders a set's rows by their whole 64-bit keys; ties keep their order. The level sets only the
/// index. It takes 33 bytes per particle. The result keeps 8 of them, or 16 over MPI, and 16 per
/// cell.
SortedSet sort_set(const Kokkos::DefaultExecutionSpace& exec, const File& file, const Set& set,
                   const SetOptions& options = {});

/// Groups a set's live particles by cell. The order of the file's rows changes no bit of any sum.
BinnedSet bin_set(const Kokkos::DefaultExecutionSpace& exec, const File& file, const Set& set,
                  const SetOptions& options = {});

/// These throw the Error that `sort_set` or `bin_set` would begin with, if the set has no such
/// level or cannot fit in memory. They read no particles, so a program can refuse a file before it
/// works on the first set. `fields` are those that it will add up; any that the set lacks are
/// passed over. `check_bin_set` also throws if the set lacks the options' weight.
void check_sort_set(const File& file, const Set& set, const SetOptions& options = {});
void check_bin_set(const File& file, const Set& set, const SetOptions& options = {},
                   const std::vector<std::string>& fields = {});

/// Writes the set's rows in their new order, with the permutation and the index. The writer is made
/// from the same File, with Contents::everything.
void write_set(Writer& writer, const SortedSet& sorted);

/// Writes the index, the cells' centers, and those of the mass, density, center of mass, mean
/// velocity and dispersion that the set has data for. `write_quantity` can add others. The writer
/// has Contents::cells.
void write_set(Writer& writer, const BinnedSet& binned);

}  // namespace binnacle::hdf5
