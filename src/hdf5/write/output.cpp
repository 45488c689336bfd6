#include "hdf5/write/output.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "hdf5/write/corrections.hpp"
#include "hdf5/write/index.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// `path`, once it is known to be none of the files that are read.
const std::string& apart_from_inputs(const std::string& path, const Layout& layout) {
  const auto id = file_id(path);
  if (!id) return path;
  std::set<std::string> inputs(layout.files.begin(), layout.files.end());
  for (const SetLayout& set : layout.sets) {
    for (const ArrayPtr& array : set.arrays) {
      inputs.insert(array->files().begin(), array->files().end());
    }
  }
  for (const std::string& input : inputs) {
    if (file_id(input) == id) throw Error("the output " + path + " is the same file as an input");
  }
  return path;
}

void append(std::vector<std::string>& list, const std::vector<std::string>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

/// The rows of the input that a selection's picks stand for. Picks ascend if there are several
/// spans.
std::vector<std::uint64_t> rows_of(const Selection& selection) {
  std::vector<std::uint64_t> rows;
  auto span = selection.spans.begin();
  std::int64_t before = 0;
  for (std::int64_t i = 0; i < selection.size(); ++i) {
    const auto pick = static_cast<std::int64_t>(selection.picks.data[i]);
    for (; pick >= before + span->size(); ++span) before += span->size();
    rows.push_back(static_cast<std::uint64_t>(span->begin + pick - before));
  }
  return rows;
}

}  // namespace

Output::Output(std::shared_ptr<Input> input, const std::string& path, Kind kind,
               WriteOptions options)
    : input_(std::move(input)),
      layout_(input_->layout()),
      kind_(kind),
      options_(std::move(options)),
      root_(Node::open(layout_.files.front())),
      file_(apart_from_inputs(path, layout_), options_.replace,
            kind == Kind::cells ? nullptr : &root_),
      places_(file_, warnings_),
      sets_(layout_.sets.size()) {}

void Output::begin(const std::map<std::size_t, std::int64_t>& rows) {
  if (kind_ == Kind::cells) {
    create_entries();
    return;
  }
  stored_ = stored_entries(root_);
  plan_copy(rows);
  targets_ = copy_tree(layout_, plan_, file_, places_, warnings_);
  create_entries();
  for (std::size_t set = 0; set < sets_.size(); ++set) {
    for (const Target& target : targets_[set]) {
      bytes_to_write_ += static_cast<double>(row_bytes(*target.array)) *
                         static_cast<double>(*plan_.rows[set] * target.array->frames());
    }
  }
  for (std::size_t set = 0; set < sets_.size(); ++set) {
    if (plan_.rows[set] && !layout_.sets[set].selected) {
      move_arrays(set, {{{0, *plan_.rows[set]}}, {}}, 0);
    }
  }
}

void Output::plan_copy(const std::map<std::size_t, std::int64_t>& rows) {
  const bool is_cut = kind_ == Kind::cut;
  const bool recounts = is_cut || layout_.is_distributed;
  for (std::size_t index = 0; index < sets_.size(); ++index) {
    const SetLayout& set = layout_.sets[index];
    if (recounts && !set.problem.empty()) throw Error(set.problem);
    std::optional<std::int64_t>& planned = plan_.rows.emplace_back();
    if (layout_.files.size() > 1) planned = set.info.count;
    if (is_cut && set.info.has(Role::positions)) planned = 0;
    if (set.selected) planned = rows.at(index);
    if (!set.selected && !(is_cut && planned)) continue;

    append(warnings_, set.cautions);
    append(plan_.left_out, set.stale);
    append(is_cut ? plan_.left_out : plan_.edited, set.row_lists);
    for (const ArrayPtr& array : set.arrays) {
      if (is_cut) break;
      const auto bytes = static_cast<double>(row_bytes(*array) + sizeof(std::uint64_t));
      require_memory(bytes * static_cast<double>(set.info.count), "moving " + array->path());
    }
  }
  for (const Counter& counter : layout_.counters) {
    if (recounts) plan_.edited.push_back(counter.path);
  }
  for (auto* paths : {&plan_.left_out, &plan_.edited}) {
    std::sort(paths->begin(), paths->end());
    paths->erase(std::unique(paths->begin(), paths->end()), paths->end());
  }
  for (const std::string& path : plan_.left_out) {
    if (root_.find(path)) {
      warnings_.push_back(path + " describes the old order of the rows, and is left out");
    }
  }
}

void Output::create_entries() {
  create_index(file_);
  std::size_t number = 0;
  auto untouched = stored_;
  for (std::size_t index = 0; index < sets_.size(); ++index) {
    const SetLayout& set = layout_.sets[index];
    if (kind_ != Kind::cells && plan_.rows[index]) untouched.erase(set.info.path);
    if (!set.selected) continue;
    sets_[index].entry = entry_path(number);
    create_entry(file_, number++, set.info);
    if (kind_ == Kind::cells) continue;
    create_dataset(file_, sets_[index].entry + "/permutation", H5T_NATIVE_UINT64,
                   table_shape(*plan_.rows[index], 1))
        .close();
  }
  for (const auto& entry : untouched) {
    copy_encoded(root_.at(entry.second), file_, entry_path(number++));
  }
}

void Output::move_arrays(std::size_t set, const Selection& selection, std::int64_t first_row) {
  Room room;
  for (const Target& target : targets_[set]) {
    const Array& array = *target.array;
    MoveHooks hooks;
    if (holds_references(array.type())) {
      if (array.is_joined()) throw Error(array.path() + " holds references into several files");
      hooks.mend = [&](Values& values) { places_.translate(values, array.prototype()); };
    }
    hooks.wrote = [&](double bytes) {
      bytes_written_ += bytes;
      if (options_.progress) options_.progress(bytes_written_ / bytes_to_write_);
    };
    RowAccess to(file_, target.path, array.row_axis());
    move_rows(array, selection, to, first_row, room, hooks);
    to.close();
  }
}

void Output::write_permutation(std::size_t set, const Selection& selection,
                               std::int64_t first_row) {
  const Set& info = layout_.sets[set].info;
  const auto entry = stored_.find(info.path);
  auto earlier = entry == stored_.end() ? std::nullopt : root_.find(entry->second + "/permutation");
  if (earlier && !(earlier->is_dataset() && earlier->shape() == table_shape(info.count, 1) &&
                   class_of(earlier->type()) == H5T_INTEGER)) {
    warnings_.push_back("the stored permutation of " + info.path +
                        " does not fit its rows; the new one counts from this file");
    earlier.reset();
  }
  RowAccess to(file_, sets_[set].entry + "/permutation", 0);
  const Rows rows{first_row, first_row + selection.size()};
  if (earlier) {
    Room room;
    move_rows(Array(*earlier), selection, to, first_row, room);
  } else if (rows.size() > 0) {
    to.write(0, rows, H5T_NATIVE_UINT64,
             kind_ == Kind::cut ? rows_of(selection).data() : selection.picks.data);
  }
  to.close();
}

void Output::note_permutation(std::size_t set, Indices permutation, std::int64_t first_row) {
  const auto count = static_cast<std::size_t>(layout_.sets[set].info.count);
  Progress& progress = sets_[set];
  progress.taken.resize(count);
  if (!layout_.sets[set].row_lists.empty()) progress.new_rows.resize(count);
  for (std::int64_t i = 0; i < permutation.rows; ++i) {
    const std::uint64_t row = permutation.data[i];
    if (row >= count || progress.taken[row]) {
      throw std::invalid_argument("binnacle::hdf5::write_rows: row " + std::to_string(row) +
                                  " is repeated, or is not among the " + std::to_string(count));
    }
    progress.taken[row] = true;
    if (!progress.new_rows.empty()) progress.new_rows[row] = first_row + i;
  }
}

void Output::count_kinds(std::size_t index, const Selection& selection) {
  const SetLayout& set = layout_.sets[index];
  const auto counter =
      std::find_if(layout_.counters.begin(), layout_.counters.end(), [&](const Counter& other) {
        return other.set == set.info.path && !other.kind_field.empty();
      });
  if (counter == layout_.counters.end()) return;
  const Quantity& field = set.require_field(counter->kind_field);
  if (field.field.components != 1) return;
  std::vector<std::int64_t> kinds(static_cast<std::size_t>(selection.rows_read()));
  std::int64_t* next = kinds.data();
  for (const Rows& span : selection.spans) {
    read_exactly(field, span, H5T_NATIVE_INT64, next);
    next += span.size();
  }
  for (std::int64_t i = 0; i < selection.size(); ++i) {
    ++sets_[index].kinds[static_cast<std::size_t>(std::abs(kinds[selection.picks.data[i]]))];
  }
}

void Output::write_rows(std::size_t set, const Selection& selection, std::int64_t first_row) {
  const Rows rows{first_row, first_row + selection.size()};
  sets_[set].written.require_free("write_rows", rows);
  if (kind_ == Kind::cut) {
    count_kinds(set, selection);
  } else {
    note_permutation(set, selection.picks, first_row);
  }
  move_arrays(set, selection, first_row);
  write_permutation(set, selection, first_row);
  sets_[set].written.add(rows);
  if (sets_[set].written.size() == *plan_.rows[set]) sets_[set].taken = std::vector<bool>();
}

void Output::write_cells(std::size_t set, const CellGrid& grid, Indices keys, Indices offsets) {
  write_entry_cells(create_group(file_, sets_[set].entry), grid, keys, offsets,
                    kind_ != Kind::cells);
  sets_[set].num_cells = keys.rows;
}

void Output::write_quantity(std::size_t set, const std::string& name, Table<const double> values) {
  if (values.rows != sets_[set].num_cells) {
    throw std::invalid_argument("binnacle::hdf5::write_quantity: " + name + " has " +
                                std::to_string(values.rows) +
                                " rows, not one for each cell given to write_cells");
  }
  write_dataset(file_, sets_[set].entry + "/cells/" + name, values);
}

const std::string* Output::place_of(const std::string& path) const {
  const auto object = root_.find(path);
  return object ? places_.find(object->id()) : nullptr;
}

void Output::correct_counters() {
  std::map<std::string, std::size_t> indices;
  for (std::size_t set = 0; set < sets_.size(); ++set) indices[layout_.sets[set].info.path] = set;
  for (const Counter& counter : layout_.counters) {
    std::uint64_t count = counter.constant;
    if (const auto found = indices.find(counter.set); found != indices.end()) {
      const std::size_t set = found->second;
      count = counter.kind_field.empty() ? plan_.rows[set].value_or(layout_.sets[set].info.count)
                                         : sets_[set].kinds[counter.element + 1];
    }
    if (const std::string* path = place_of(counter.path)) set_counter(file_, *path, counter, count);
  }
}

std::vector<std::string> Output::commit() {
  for (std::size_t index = 0; index < sets_.size() && kind_ != Kind::cells; ++index) {
    const SetLayout& set = layout_.sets[index];
    if (!set.selected) continue;
    sets_[index].written.require_whole(set.info.path, *plan_.rows[index]);
    for (const std::string& list : set.row_lists) {
      if (const std::string* path = place_of(list)) renumber(file_, *path, sets_[index].new_rows);
    }
  }
  if (kind_ == Kind::cut || (kind_ == Kind::reorder && layout_.is_distributed)) correct_counters();
  file_.commit();

  std::set<std::string> seen;
  const auto is_repeat = [&](const std::string& text) { return !seen.insert(text).second; };
  warnings_.erase(std::remove_if(warnings_.begin(), warnings_.end(), is_repeat), warnings_.end());
  return warnings_;
}

}  // namespace binnacle::hdf5::detail
