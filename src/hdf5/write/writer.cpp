#include "binnacle/hdf5/writer.hpp"

#include <algorithm>

#include "hdf5/write/output.hpp"

namespace binnacle::hdf5 {

using detail::Output;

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
  const std::size_t index = output.input().index_of(set);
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
  Output& output = Output::of(writer);
  output.file().writing(
      [&] { output.write_cells(output.input().index_of(set), grid, keys, offsets); });
}

void detail::write_quantity(Writer& writer, const Set& set, const std::string& name,
                            Table<const double> values) {
  Output& output = Output::of(writer);
  output.file().writing([&] { output.write_quantity(output.input().index_of(set), name, values); });
}

}  // namespace binnacle::hdf5
