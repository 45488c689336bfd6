// What a format says about a file. Reading and writing know nothing else of formats.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hdf5/data/quantity.hpp"

namespace binnacle::hdf5::detail {

struct Request;

struct SetLayout {
  Set info;
  std::vector<ArrayPtr> arrays;  ///< all that a permutation must move
  std::vector<Quantity> fields;
  std::array<Quantity, 4> roles;
  Domain box;  ///< as the file states it; an axis with no extent is open
  /// The box of the file's own positions, if the options have put others in their place.
  std::optional<Domain> replaced_box;
  /// If the file does not say whether the box is periodic, but has a sign that it may be, this is
  /// the sign. An axis is then periodic if the particles reach near both of its faces.
  std::string periodic_hint;

  std::vector<std::string> stale;      ///< objects that describe the order of the rows
  std::vector<std::string> row_lists;  ///< datasets whose values are row numbers
  std::vector<std::string> cautions;   ///< warnings for whoever moves the rows
  std::vector<std::string> notes;   ///< the same, where nothing in this file gives cause for them
  std::vector<std::string> doubts;  ///< warnings for whoever reads the set
  std::string mass_doubt;           ///< another, unless the options give the masses
  std::vector<std::string> essential;  ///< fields that a copy keeps, whichever others it leaves out
  std::string vertices;  ///< a VTKHDF group of cells whose row lists an extract writes anew

  // Faults are kept until they matter, so that an option can steer round them.
  std::string problem;
  std::string box_problem;
  std::string move_problem;  ///< why the rows can be neither sorted nor cut
  std::string cut_problem;
  bool selected = false;

  Quantity& role(Role which) { return roles[static_cast<std::size_t>(which)]; }
  const Quantity& role(Role which) const { return roles[static_cast<std::size_t>(which)]; }

  /// A time that is not finite is none.
  void set_time(double time);

  /// Notes that the datasets have that many frames, and chooses the one that is read.
  void choose_frame(const Request& request, std::int64_t num_frames);
  /// Adds the caution for a set whose particles are known by their rows alone.
  void caution_of_row_numbers();

  /// If `name` is F:k, this makes fields F:0, F:1 and so on of the components of the field F.
  void split_field_of(const std::string& name);
  /// Null if there is none.
  const Quantity* field(const std::string& name) const;
  /// An Error that lists the fields if there is none.
  const Quantity& require_field(const std::string& name) const;

  /// The first array gives the count, and the others must agree.
  void add_array(const ArrayPtr& array);
  /// The same, and its contents become fields. If it has a `frame_axis`, they are of one frame.
  void add_column(const ArrayPtr& array, const std::string& name,
                  std::optional<int> frame_axis = std::nullopt, std::int64_t frame = 0);

  /// Gives the role to the first of these fields that exists with that many components.
  void assign(Role which, const std::vector<std::string>& names, std::int64_t components);
  /// Takes the positions from one field or from a field an axis.
  void assign_positions(const std::vector<std::string>& names);
  /// The same from quantities; `axes` has a letter for each component, or is empty for x, y, z.
  void assign_positions(std::vector<Quantity> parts, const std::string& axes,
                        const std::string& name = "");
  /// Puts these fields in place of the positions that the format found. A field that is one of
  /// those coordinates takes its part of the box along to its new axis.
  void replace_positions(const std::vector<std::string>& names);
};

/// A number in the file that must be corrected when rows are cut or files are joined.
struct Counter {
  enum class Part { whole, low_word, high_word };

  std::string path;
  std::string attribute;  ///< empty if the object is a dataset of counts
  std::size_t element = 0;
  std::string set;  ///< the path of the set whose rows it counts; empty for `constant`
  std::uint64_t constant = 0;
  Part part = Part::whole;
  std::string kind_field;        ///< if given, only rows count in which this field is `element` + 1
  bool counts_datasets = false;  ///< whether it counts the set's datasets, and not its rows
};

Counter count_of(const std::string& set, const std::string& path, const std::string& attribute,
                 std::size_t element = 0);

struct Request {
  ReadOptions options;
  std::map<std::string, std::int64_t> frames;     ///< by set, where the options name none
  std::map<std::string, int> particle_axes = {};  ///< likewise

  std::optional<int> particle_axis(const std::string& set) const;

  /// The fields that the options name as this set's positions; none if they leave it alone.
  std::vector<std::string> positions_of(const std::string& set) const;
};

struct Layout {
  std::string format;
  std::vector<std::string> files;  ///< the pieces of a snapshot in order, or the one file
  std::vector<SetLayout> sets;
  std::vector<Counter> counters;
  std::vector<std::string> warnings;
  bool is_distributed = false;   ///< whether a copy gathers several files into one
  bool has_swift_cells = false;  ///< whether a copy gets SWIFT's index, /Cells
  bool has_time_axis = false;    ///< whether frames are within datasets, not sets of their own

  /// Adds a set for `describe` to fill. An Error from it becomes the set's problem.
  void add_set(const std::string& path, const std::function<void(SetLayout&)>& describe);
};

/// A format gives the layout of a file, or none if the file is not of that format.
using Format = std::optional<Layout> (*)(const Node& root, const Request& request);

std::optional<Layout> describe_gadget(const Node& root, const Request& request);
std::optional<Layout> describe_openpmd(const Node& root, const Request& request);
std::optional<Layout> describe_h5md(const Node& root, const Request& request);
std::optional<Layout> describe_h5part(const Node& root, const Request& request);
std::optional<Layout> describe_vtkhdf(const Node& root, const Request& request);

/// Columns and tables, wherever they are: the layout of a file of no other format.
Layout describe_plain(const Node& root, const Request& request);

/// Options that take the positions, and perhaps the mass, from the `count` columns of a field.
std::string columns_option(const std::string& field, std::int64_t count);

/// ReadOptions::positions with these names, quoted if a shell needs that.
std::string positions_option(const std::vector<std::string>& names);

/// Whether the node is a dataset with at least one axis.
bool has_rows(const Node& node);

/// The groups in `parent` named `prefix`, a number and `suffix`, in the order of the numbers.
std::vector<std::pair<std::int64_t, std::string>> numbered_groups(const Node& parent,
                                                                  const std::string& prefix,
                                                                  const std::string& suffix = "");

/// The place of the options' `frame` among `count` frames.
std::int64_t frame_index(std::int64_t frame, std::int64_t count, const std::string& owner);

}  // namespace binnacle::hdf5::detail
