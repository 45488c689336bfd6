// What stands behind a File: its layout, with the caller's overrides applied.
#pragma once

#include <map>

#include "binnacle/hdf5/detail/host.hpp"
#include "hdf5/formats/layout.hpp"
#include "hdf5/read/points.hpp"

namespace binnacle::hdf5::detail {

using Interval = std::pair<double, double>;

class Input {
 public:
  Input(const std::string& path, const Request& request);

  static const std::shared_ptr<Input>& of(const File& file) { return file.input_; }

  const std::string& path() const { return path_; }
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

  /// `measure` is asked once for the extent of each set that an open axis must span.
  Domain domain(std::size_t set, const std::function<Extent(const Set&)>& measure);

  /// `stated` with --box and --periodic applied.
  Domain overridden(const Set& set, Domain stated) const;

  /// Row-major. A non-finite position of a live particle in a selected set is an Error.
  /// Returns the extent of the finite ones.
  Extent read_positions(std::size_t set, Rows rows, double* to) const;

  void read(std::size_t set, const Selector& what, std::int64_t first_row,
            const Destination& destination) const;

 private:
  void select();
  void apply_overrides(SetLayout& set) const;
  /// By the axes x, y and z.
  const Extent& extent_of_step(std::int64_t step, const std::function<Extent(const Set&)>& measure);

  std::string path_;
  Request request_;
  Node root_;  ///< keeps the file and its cached metadata open
  Layout layout_;
  std::vector<Set> selected_;
  std::map<std::string, std::size_t> indices_;
  std::map<std::int64_t, Extent> extents_;
  std::optional<std::map<std::string, std::string>> entries_;
};

/// The interval that a list X0, X1, Y0, ... gives each axis of a set. The list has a pair for each
/// axis that the file has, or for each of x, y and z. `flag` names it in an Error.
std::vector<Interval> intervals_for(const Set& set, const std::vector<double>& list,
                                    const std::string& flag);

}  // namespace binnacle::hdf5::detail
