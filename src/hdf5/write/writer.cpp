#include "hdf5/write/writer.hpp"

#include "hdf5/data/sources.hpp"

namespace binnacle::hdf5 {
namespace detail {
namespace {

void require(bool holds, const std::string& call, const std::string& otherwise) {
  if (!holds) throw std::invalid_argument("binnacle::hdf5::" + call + ": " + otherwise);
}

/// Runs `work` on the leader, and blames a failed HDF5 call on the output.
void with_output(const Ranks& ranks, const Output* output, const std::function<void()>& work) {
  ranks.on_leader([&] { output->file().writing(work); });
}

/// Fills the dataset cells/<name> with each rank's rows of it.
template <class T>
void write_cell_table(const Ranks& ranks, Output* output, std::size_t set, const std::string& name,
                      Table<const T> own) {
  const auto write = [&](Rows rows, const std::byte* block) {
    const Table<const T> table{reinterpret_cast<const T*>(block), rows.size(), own.columns};
    output->file().writing([&] { output->entry(set).write_cell_rows(name, table, rows.begin); });
  };
  ranks.in_turn(own.data, own.rows, sizeof(T) * own.columns, write, /*in_one_block=*/false);
}

}  // namespace

void write_index(const Ranks& ranks, Output* output, std::size_t set, const CellGrid& grid,
                 Indices keys, Indices offsets, bool with_offsets) {
  std::int64_t num_cells = keys.rows;
  ranks.add_up(&num_cells, 1);
  std::vector<std::uint64_t> counts;
  ranks.together([&] { counts.resize(static_cast<std::size_t>(keys.rows)); });
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = offsets.data[i + 1] - offsets.data[i];
  with_output(ranks, output, [&] { output->begin_cells(set, grid, num_cells); });
  write_cell_table(ranks, output, set, "key", keys);
  write_cell_table(ranks, output, set, "count", Indices{counts.data(), keys.rows});
  if (with_offsets)
    write_cell_table(ranks, output, set, "offset", Indices{offsets.data, keys.rows});
}

void write_exchanged(const Writer& writer, std::size_t set,
                     const std::function<void(std::byte*, std::size_t)>& reorder) {
  Input& input = Output::input_of(writer);
  Output* const output = Output::of(writer);
  const Ranks& ranks = input.ranks();
  const Set& info = input.layout().sets[set].info;
  const Rows share = ranks.share(info.count);
  const auto reading = [&](const std::function<void()>& work) {
    ranks.together([&] { in_context("cannot read " + info.path, work); });
  };
  std::vector<ArrayPtr> arrays;
  reading([&] {
    for (const ArrayPtr& array : input.moving_arrays(set)) {
      if (is_portable(array->type()) && array->row_bytes() > 0 && info.count > 0)
        arrays.push_back(array);
    }
  });

  Room room;
  for (const ArrayPtr& array : arrays) {
    const std::size_t size = array->row_bytes();
    RowAccess target;  // stays open from the first row to the last, for its chunk cache
    with_output(ranks, output, [&] { target = output->take_target(set, *array); });
    for (std::int64_t frame = 0; frame < array->frames(); ++frame) {
      std::byte* rows = nullptr;
      reading([&] {
        rows = room.at_least(size * static_cast<std::size_t>(share.size()));
        array->read(frame, share, array->type(), rows);
        if (frame + 1 == array->frames()) array->release();
      });
      reorder(rows, size);
      const auto write = [&](Rows range, const std::byte* block) {
        output->file().writing([&] { target.write(frame, range, array->type(), block); });
        output->note_written(static_cast<double>(size) * static_cast<double>(range.size()));
      };
      ranks.in_turn(rows, share.size(), size, write, /*in_one_block=*/false);
    }
    with_output(ranks, output, [&] { target.close(); });
  }
}

void write_permuted(const Writer& writer, std::size_t set, Indices permutation,
                    std::int64_t first_row, bool is_trusted) {
  const Input& input = Output::input_of(writer);
  Output* const output = Output::of(writer);
  const std::int64_t count = input.layout().sets[set].info.count;
  const auto write = [&](Rows range, const std::byte* block) {
    const Indices part{reinterpret_cast<const std::uint64_t*>(block), range.size()};
    const std::int64_t first = first_row + range.begin;
    require_rows("write_rows", first, part.rows, count);
    if (part.rows == 0) return;
    output->file().writing([&] {
      if (!is_trusted) output->claim_rows(set, part, first);
      output->write_rows(set, {{{0, count}}, part}, first);
    });
  };
  input.ranks().in_turn(permutation.data, permutation.rows, sizeof(std::uint64_t), write,
                        /*in_one_block=*/true);
}

void write_rows(Writer& writer, const Set& set, Indices permutation, std::int64_t first_row) {
  const std::size_t index = Output::input_of(writer).index_of(set, "write_rows");
  require(Output::contents_of(writer) == Writer::Contents::everything, "write_rows",
          "the writer is for cells alone");
  write_permuted(writer, index, permutation, first_row, /*is_trusted=*/false);
}

void write_cells(Writer& writer, const Set& set, const CellGrid& grid, Indices keys,
                 Indices offsets) {
  const std::string call = "write_cells";
  const Input& input = Output::input_of(writer);
  Output* const output = Output::of(writer);
  const std::size_t index = input.index_of(set, call);
  input.ranks().together([&] {
    const int dimension = grid.domain.dimension;
    const std::string level = "level " + std::to_string(grid.level);
    require(dimension == set.dimension, call, "the box and the set differ in dimension");
    require(grid.level >= 0 && grid.level <= finest_level(dimension), call, "there is no " + level);
    require(offsets.rows == keys.rows + 1, call,
            std::to_string(keys.rows) + " keys need one offset more, not " +
                std::to_string(offsets.rows));
    require(keys.rows == 0 || keys.data[keys.rows - 1] >> (dimension * grid.level) == 0, call,
            "the last key is no cell of " + level);
    require(output == nullptr || output->entry(index).num_cells() < 0, call,
            "the cells of " + set.path + " have been written already");
  });
  write_index(input.ranks(), output, index, grid, keys, offsets,
              Output::contents_of(writer) == Writer::Contents::everything);
}

void write_quantity(Writer& writer, const Set& set, const std::string& name,
                    Table<const double> values) {
  const std::string call = "write_quantity";
  const Input& input = Output::input_of(writer);
  Output* const output = Output::of(writer);
  const std::size_t index = input.index_of(set, call);
  std::int64_t rows = values.rows;
  input.ranks().add_up(&rows, 1);
  const std::vector<std::int64_t> columns = input.ranks().all(values.columns);
  with_output(input.ranks(), output, [&] {
    require(columns == std::vector(columns.size(), values.columns), call,
            "the ranks differ in the columns of " + name);
    require(rows == output->entry(index).num_cells(), call,
            name + " has " + std::to_string(rows) +
                " rows, not one for each cell given to write_cells");
    require(!output->entry(index).has_cells(name), call, name + " exists already");
  });
  write_cell_table(input.ranks(), output, index, name, values);
}

}  // namespace detail

Writer::Writer(const File& file, const std::string& path, Contents contents,
               const WriteOptions& options)
    : file_(file), contents_(contents) {
  using detail::Output;
  const auto& input = detail::Input::of(file);
  const auto kind = contents == Contents::cells ? Output::Kind::cells : Output::Kind::reorder;
  std::map<std::size_t, std::int64_t> rows;
  for (const Set& set : file.sets()) rows[input->index_of(set)] = set.count;
  input->ranks().on_leader([&] {
    output_ = std::make_shared<Output>(input, path, kind, options);
    output_->file().writing([&] { output_->begin(rows); });
  });
}

std::vector<std::string> Writer::commit() {
  std::vector<std::string> warnings;
  detail::with_output(detail::Input::of(file_)->ranks(), output_.get(),
                      [&] { warnings = output_->commit(); });
  return warnings;
}

std::vector<std::string> Writer::notes() const {
  return output_ ? output_->notes() : std::vector<std::string>();
}

BytesWriter::BytesWriter(const File& file, const std::string& path, const WriteOptions& options)
    : file_(file), progress_(options.progress) {
  const detail::Input& input = *detail::Input::of(file);
  input.ranks().on_leader([&] {
    detail::require_not_a_source(path, options.replace, input.layout().files);
    pending_ = std::make_shared<detail::PendingFile>(path, options);
  });
}

void BytesWriter::commit(const std::function<std::string()>& make_bytes) {
  detail::Input::of(file_)->ranks().on_leader([&] {
    if (!pending_) throw std::logic_error("binnacle::hdf5::BytesWriter: the file is committed");
    const auto pending = std::exchange(pending_, nullptr);
    pending->write(make_bytes());
    if (progress_) progress_(1);
    pending->commit();
  });
}

}  // namespace binnacle::hdf5
