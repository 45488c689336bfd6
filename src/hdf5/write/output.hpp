// What stands behind a Writer and behind extract.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hdf5/read/input.hpp"
#include "hdf5/write/datasets.hpp"
#include "hdf5/write/entry.hpp"
#include "hdf5/write/output_file.hpp"
#include "hdf5/write/tree_copy.hpp"

namespace binnacle::hdf5::detail {

/// Sets are named by their place in the layout. Callers wrap each call in `file().writing`.
class Output {
 public:
  enum class Kind {
    cells,    ///< /binnacle alone
    reorder,  ///< every row, those of the selected sets in a new order
    cut       ///< some rows of the selected sets, and none of the others
  };

  Output(std::shared_ptr<Input> input, const std::string& path, Kind kind, WriteOptions options);

  /// Null on the ranks that do not write.
  static Output* of(const Writer& writer) { return writer.output_.get(); }
  static Writer::Contents contents_of(const Writer& writer) { return writer.contents_; }
  static Input& input_of(const Writer& writer) { return *Input::of(writer.file_); }

  const OutputFile& file() const { return file_; }

  /// Makes the copy hold these fields alone, as FieldChoice says. It comes before `begin`.
  void keep_only(const std::vector<std::string>& fields) { plan_.fields = {layout_, fields}; }

  /// Writes all but the rows of the selected sets. `rows` has their counts, by set.
  void begin(const std::map<std::size_t, std::int64_t>& rows);

  /// Throws unless the rows of the output, and those of the input that the permutation names, are
  /// all unused. The latter count as used from then on.
  void claim_rows(std::size_t set, Indices permutation, std::int64_t first_row);

  /// Whether neither rows nor cells of the set have been written.
  bool is_untouched(std::size_t set) const {
    return sets_[set].written.size() == 0 && sets_[set].entry.num_cells() < 0;
  }

  /// Moves the selected rows of all the set's arrays to the output's rows from `first_row` on.
  void write_rows(std::size_t set, const Selection& selection, std::int64_t first_row);

  /// Opens the output's copy of an array, for a caller that fills it. `write_rows` then skips it.
  RowAccess take_target(std::size_t set, const Array& array);
  void note_written(double bytes);

  Entry& entry(std::size_t set) { return sets_[set].entry; }
  void begin_cells(std::size_t set, const CellGrid& grid, std::int64_t num_cells);

  std::vector<std::string> commit();
  std::vector<std::string> notes() const { return {notes_.begin(), notes_.end()}; }

 private:
  struct Progress {
    Entry entry;
    ArrayPtr earlier;  ///< the input's own permutation, which moves like its rows
    Coverage written;
    std::vector<bool> taken;              ///< rows of the input that have been written
    std::vector<std::int64_t> new_rows;   ///< kept only where row lists need it
    std::vector<std::uint64_t> old_rows;  ///< the rows of the input that a cut has taken
    std::map<std::size_t, std::uint64_t> kinds;
    std::optional<CellGrid> grid;
  };

  void plan_copy(const std::map<std::size_t, std::int64_t>& rows);
  void create_entries();
  void move_array(const Target& target, const Selection& selection, std::int64_t first_row,
                  Room& room);
  void finish_rows(std::size_t set, const Selection& selection, std::int64_t first_row);
  void count_kinds(std::size_t set, const Selection& selection);
  void correct_counters();
  void correct_row_numbers(std::size_t set);
  void rebuild_swift_cells();
  const std::string* place_of(const std::string& path) const;

  std::shared_ptr<Input> input_;
  const Layout& layout_;
  Kind kind_;
  WriteOptions options_;
  Node root_;
  OutputFile file_;
  std::vector<std::string> warnings_;
  std::set<std::string> notes_;
  Places places_;
  CopyPlan plan_;
  std::vector<std::vector<Target>> targets_;
  std::vector<Progress> sets_;
  double bytes_to_write_ = 0;
  double bytes_written_ = 0;
};

}  // namespace binnacle::hdf5::detail
