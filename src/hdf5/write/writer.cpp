#include "binnacle/hdf5/writer.hpp"

#include "hdf5/stream.hpp"
#include "hdf5/write/output.hpp"

namespace binnacle::hdf5 {

using detail::Output;

namespace {

/// Runs `work` on the set's entry.
template <class Work>
void with_entry(Writer& writer, const Set& set, const char* call, const Work& work) {
  Output& output = Output::of(writer);
  output.file().writing([&] { work(output.entry(output.input().index_of(set, call))); });
}

}  // namespace

Writer::Writer(const File& file, const std::string& path, Contents contents,
               const WriteOptions& options)
    : output_(std::make_shared<Output>(
          detail::Input::of(file), path,
          contents == Contents::cells ? Output::Kind::cells : Output::Kind::reorder, options)) {
  std::map<std::size_t, std::int64_t> rows;
  for (const Set& set : file.sets()) rows[output_->input().index_of(set)] = set.count;
  output_->file().writing([&] { output_->begin(rows); });
}

std::vector<std::string> Writer::commit() {
  return output_->file().writing([&] { return output_->commit(); });
}

void detail::write_rows(Writer& writer, const Set& set, Indices permutation,
                        std::int64_t first_row) {
  Output& output = Output::of(writer);
  const std::size_t index = output.input().index_of(set, "write_rows");
  if (output.kind() == Output::Kind::cells) {
    throw std::invalid_argument("binnacle::hdf5::write_rows: the writer is for cells alone");
  }
  require_rows("write_rows", first_row, permutation.rows, set.count);
  if (permutation.rows == 0) return;
  output.file().writing([&] {
    output.write_rows(index, {{{0, set.count}}, permutation}, first_row);
  });
}

void detail::write_cells(Writer& writer, const Set& set, const CellGrid& grid, Indices keys,
                         Indices offsets) {
  const auto require = [](bool holds, const std::string& otherwise) {
    if (!holds) throw std::invalid_argument("binnacle::hdf5::write_cells: " + otherwise);
  };
  const int dimension = grid.domain.dimension;
  require(dimension == set.dimension, "the box and the set differ in dimension");
  require(grid.level >= 0 && grid.level <= finest_level(dimension),
          "there is no level " + std::to_string(grid.level));
  require(offsets.rows == keys.rows + 1, std::to_string(keys.rows) +
                                             " keys need one offset more, not " +
                                             std::to_string(offsets.rows));
  require(keys.rows == 0 || keys.data[keys.rows - 1] >> (dimension * grid.level) == 0,
          "the last key is no cell of level " + std::to_string(grid.level));
  with_entry(writer, set, "write_cells", [&](Entry& entry) {
    require(entry.num_cells() < 0, "the cells of " + set.path + " have been written already");
    entry.write_cells(grid, keys, offsets, Output::of(writer).kind() != Output::Kind::cells);
  });
}

void detail::write_quantity(Writer& writer, const Set& set, const std::string& name,
                            Table<const double> values) {
  const std::string call = "binnacle::hdf5::write_quantity: ";
  with_entry(writer, set, "write_quantity", [&](Entry& entry) {
    if (values.rows != entry.num_cells()) {
      throw std::invalid_argument(call + name + " has " + std::to_string(values.rows) +
                                  " rows, not one for each cell given to write_cells");
    }
    if (entry.has_cells(name)) throw std::invalid_argument(call + name + " exists already");
    entry.write_cell_rows(name, values, 0);
  });
}

void detail::begin_cells(Writer& writer, const Set& set, const CellGrid& grid,
                         std::int64_t num_cells) {
  with_entry(writer, set, "begin_cells", [&](Entry& entry) { entry.begin_cells(grid, num_cells); });
}

void detail::write_cell_rows(Writer& writer, const Set& set, const std::string& name,
                             const CellValues& values, std::int64_t first_cell) {
  with_entry(writer, set, "write_cell_rows",
             [&](Entry& entry) { entry.write_cell_rows(name, values, first_cell); });
}

}  // namespace binnacle::hdf5
