// What stands behind a Writer and behind extract.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hdf5/read/input.hpp"
#include "hdf5/write/datasets.hpp"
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

  static Output& of(Writer& writer) { return *writer.output_; }

  const Input& input() const { return *input_; }
  const OutputFile& file() const { return file_; }
  Kind kind() const { return kind_; }

  /// Writes all but the rows of the selected sets. `rows` has their counts, by set.
  void begin(const std::map<std::size_t, std::int64_t>& rows);

  void write_rows(std::size_t set, const Selection& selection, std::int64_t first_row);
  void write_cells(std::size_t set, const CellGrid& grid, Indices keys, Indices offsets);
  void write_quantity(std::size_t set, const std::string& name, Table<const double> values);
  std::vector<std::string> commit();

 private:
  struct Progress {
    std::string entry;  ///< its group under /binnacle
    Coverage written;
    std::int64_t num_cells = -1;
    std::vector<bool> taken;             ///< rows of the input that have been written
    std::vector<std::int64_t> new_rows;  ///< kept only where row lists need it
    std::map<std::size_t, std::uint64_t> kinds;
  };

  void plan_copy(const std::map<std::size_t, std::int64_t>& rows);
  void create_entries();
  void move_arrays(std::size_t set, const Selection& selection, std::int64_t first_row);
  void write_permutation(std::size_t set, const Selection& selection, std::int64_t first_row);
  void note_permutation(std::size_t set, Indices permutation, std::int64_t first_row);
  void count_kinds(std::size_t set, const Selection& selection);
  void correct_counters();
  const std::string* place_of(const std::string& path) const;

  std::shared_ptr<Input> input_;
  const Layout& layout_;
  Kind kind_;
  WriteOptions options_;
  Node root_;
  std::map<std::string, std::string> stored_;  ///< the input's own entries
  OutputFile file_;
  std::vector<std::string> warnings_;
  Places places_;
  CopyPlan plan_;
  std::vector<std::vector<Target>> targets_;
  std::vector<Progress> sets_;
  double bytes_to_write_ = 0;
  double bytes_written_ = 0;
};

}  // namespace binnacle::hdf5::detail
