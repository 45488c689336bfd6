#include "hdf5/write/output.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "hdf5/base/system.hpp"
#include "hdf5/write/corrections.hpp"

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
  plan_copy(rows);
  targets_ = copy_tree(layout_, plan_, file_, places_, warnings_);
  create_entries();
  std::uint64_t contiguous = 0;
  for (std::size_t set = 0; set < sets_.size(); ++set) {
    for (const Target& target : targets_[set]) {
      const std::uint64_t bytes =
          row_bytes(*target.array) * *plan_.rows[set] * target.array->frames();
      bytes_to_write_ += static_cast<double>(bytes);
      const Handle dataset(H5Dopen2(file_, target.path.c_str(), H5P_DEFAULT));
      if (check(H5Pget_layout(Handle(H5Dget_create_plist(dataset)))) == H5D_CONTIGUOUS &&
          H5Dget_storage_size(dataset) == 0) {
        contiguous += bytes;
      }
    }
    if (layout_.sets[set].selected && !sets_[set].earlier) {
      contiguous += sizeof(std::uint64_t) * *plan_.rows[set];
    }
  }
  file_.expect(contiguous);

  Room room;
  for (std::size_t set = 0; set < sets_.size(); ++set) {
    if (layout_.sets[set].selected) continue;
    for (const Target& target : targets_[set]) {
      move_array(set, *target.array, {{{0, *plan_.rows[set]}}, {}}, 0, room);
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
  std::map<std::string, std::string> untouched;
  if (kind_ != Kind::cells) untouched = input_->entries();
  for (std::size_t index = 0; index < sets_.size(); ++index) {
    const SetLayout& set = layout_.sets[index];
    Progress& progress = sets_[index];
    if (set.selected) progress.entry = Entry(file_, number++, set.info);
    if (kind_ == Kind::cells || !plan_.rows[index]) continue;
    const auto stored = untouched.extract(set.info.path);
    if (!set.selected) continue;

    const std::string path = progress.entry.permutation_path();
    write_table_rows(file_, path, *plan_.rows[index], Indices{}, 0);
    progress.earlier = input_->stored_permutation(index);
    if (progress.earlier) {
      targets_[index].push_back({progress.earlier, path});
    } else if (stored && root_.find(stored.mapped() + "/permutation")) {
      warnings_.push_back("the stored permutation of " + set.info.path +
                          " does not fit its rows; the new one counts from this file");
    }
  }
  for (const auto& entry : untouched) {
    copy_encoded(root_.at(entry.second), file_, entry_path(number++));
  }
}

RowAccess Output::open_target(std::size_t set, const Array& array) const {
  const auto target =
      std::find_if(targets_[set].begin(), targets_[set].end(),
                   [&](const Target& other) { return other.array->id() == array.id(); });
  return {file_, target->path, array.row_axis()};
}

void Output::note_written(double bytes) {
  bytes_written_ += bytes;
  if (options_.progress) options_.progress(bytes_written_ / bytes_to_write_);
}

void Output::move_array(std::size_t set, const Array& array, const Selection& selection,
                        std::int64_t first_row, Room& room) {
  MoveHooks hooks;
  if (holds_references(array.type())) {
    if (array.is_joined()) throw Error(array.path() + " holds references into several files");
    hooks.mend = [&](Values& values) { places_.translate(values, array.prototype()); };
  }
  hooks.wrote = [&](double bytes) { note_written(bytes); };
  RowAccess to = open_target(set, array);
  move_rows(array, selection, to, first_row, room, hooks);
  to.close();
}

void Output::check_permutation(std::size_t set, Indices permutation) {
  const auto count = static_cast<std::size_t>(layout_.sets[set].info.count);
  std::vector<bool>& taken = sets_[set].taken;
  taken.resize(count);
  for (std::int64_t i = 0; i < permutation.rows; ++i) {
    const std::uint64_t row = permutation.data[i];
    if (row >= count || taken[row]) {
      while (i-- > 0) taken[permutation.data[i]] = false;
      throw std::invalid_argument("binnacle::hdf5::write_rows: row " + std::to_string(row) +
                                  " is repeated, or is not among the " + std::to_string(count));
    }
    taken[row] = true;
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
  sets_[set].written.require_free("write_rows", {first_row, first_row + selection.size()});
  if (kind_ == Kind::cut) {
    count_kinds(set, selection);
  } else {
    check_permutation(set, selection.picks);
  }
  Room room;
  for (const Target& target : targets_[set]) {
    move_array(set, *target.array, selection, first_row, room);
  }
  finish_rows(set, selection, first_row);
}

void Output::write_rest(std::size_t set, Indices permutation, std::int64_t first_row) {
  if (permutation.rows == 0) return;
  const Selection selection{{{0, layout_.sets[set].info.count}}, permutation};
  Room room;
  for (const Target& target : targets_[set]) {
    if (!is_portable(target.array->type()))
      move_array(set, *target.array, selection, first_row, room);
  }
  finish_rows(set, selection, first_row);
}

void Output::finish_rows(std::size_t set, const Selection& selection, std::int64_t first_row) {
  Progress& progress = sets_[set];
  const std::int64_t count = *plan_.rows[set];
  const Indices picks = selection.picks;
  if (!progress.earlier) {
    std::vector<std::uint64_t> rows;
    if (kind_ == Kind::cut) rows = rows_of(selection);
    write_table_rows(file_, progress.entry.permutation_path(), count,
                     Indices{rows.empty() ? picks.data : rows.data(), picks.rows}, first_row);
  }
  if (kind_ == Kind::reorder && !layout_.sets[set].row_lists.empty()) {
    progress.new_rows.resize(static_cast<std::size_t>(count));
    for (std::int64_t i = 0; i < picks.rows; ++i) progress.new_rows[picks.data[i]] = first_row + i;
  }
  progress.written.add({first_row, first_row + picks.rows});
  if (progress.written.size() == count) progress.taken = std::vector<bool>();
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
