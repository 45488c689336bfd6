// What stands behind a File: its layout, with the caller's overrides applied.
#pragma once

#include <map>

#include "binnacle/hdf5/detail/host.hpp"
#include "hdf5/base/ranks.hpp"
#include "hdf5/formats/layout.hpp"

namespace binnacle::hdf5::detail {

using Interval = std::pair<double, double>;

class Input {
 public:
  Input(const std::string& path, const Request& request, std::shared_ptr<const Ranks> ranks);

  static std::shared_ptr<Input> open(const std::string& path, const ReadOptions& options,
                                     std::shared_ptr<const Ranks> ranks);
  static const std::shared_ptr<Input>& of(const File& file) { return file.input_; }

  const std::string& path() const { return path_; }
  const ReadOptions& options() const { return request_.options; }
  const Ranks& ranks() const { return *ranks_; }
  const Layout& layout() const { return layout_; }
  const std::vector<Set>& selected() const { return selected_; }

  /// The place of a set in the layout.
  std::size_t index_of(const Set& set) const { return indices_.at(set.path); }
  /// The same for a set that a user gives to `call`, which must be among the selected ones.
  std::size_t index_of(const Set& set, const std::string& call) const;

  /// What `stored_entries` finds in the first file.
  const std::map<std::string, std::string>& entries();

  /// The permutation that an earlier sort stored, if there is one and it fits the set.
  ArrayPtr stored_permutation(std::size_t set);

  /// The arrays whose rows a sort moves: the set's own, each once, and its stored permutation.
  std::vector<ArrayPtr> moving_arrays(std::size_t set);

  /// These are collective.
  Domain domain(std::size_t set);
  std::string why_periodic(std::size_t set);
  Strays strays(std::size_t set);

  /// The box of the stored cell index, if there is one and it has the set's dimension.
  std::optional<Domain> sorted_domain(std::size_t set);

  /// `stated` with the options' `box` and `periodic` applied.
  Domain overridden(const Set& set, Domain stated) const;

  /// Fills `to` row by row, and remembers the points for `domain` and `strays`. A non-finite
  /// position of a live particle in a selected set is an Error, unless the options skip those.
  void read_positions(std::size_t set, Rows rows, double* to);

  void read(std::size_t set, const Selector& what, std::int64_t first_row,
            const Destination& destination);

 private:
  void select();
  void apply_overrides(SetLayout& set) const;

  /// Collective. The letters of the axes that the set's `periodic_hint` makes periodic.
  std::string hinted_axes(std::size_t set);

  /// What is known of where the points lie. Its type needs Kokkos's headers, so domain.cpp has it.
  class Extents;
  Extents& extents();

  std::string path_;
  Request request_;
  std::shared_ptr<const Ranks> ranks_;
  Node root_;  ///< keeps the file and its cached metadata open
  Layout layout_;
  std::vector<Set> selected_;
  std::map<std::string, std::size_t> indices_;
  std::shared_ptr<Extents> extents_;
  std::optional<std::map<std::string, std::string>> entries_;
};

/// The interval that a list X0, X1, Y0, ... gives each axis of a set. The list has a pair for each
/// axis that the file has, or for each of x, y and z. `what` names it in an Error.
std::vector<Interval> intervals_for(const Set& set, const std::vector<double>& list,
                                    const std::string& what);

/// The same for a region. It refuses a NaN, and bounds that run backwards along an open axis.
std::vector<Interval> region_for(const Set& set, const std::array<bool, 3>& periodic,
                                 const std::vector<double>& list, const std::string& what);

}  // namespace binnacle::hdf5::detail
