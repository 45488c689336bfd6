#include "hdf5/write/output.hpp"

#include <algorithm>
#include <set>

#include "hdf5/data/sources.hpp"
#include "hdf5/read/entries.hpp"
#include "hdf5/write/vertices.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// `path`, once it is known to be none of the files that the input is made of.
const std::string& apart_from_inputs(const std::string& path, bool replace, const Layout& layout) {
  require_not_a_source(path, replace, layout.files);
  return path;
}

void append(std::vector<std::string>& list, const std::vector<std::string>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

}  // namespace

Output::Output(std::shared_ptr<Input> input, const std::string& path, Kind kind,
               WriteOptions options)
    : input_(std::move(input)),
      layout_(input_->layout()),
      kind_(kind),
      options_(std::move(options)),
      root_(Node::open(layout_.files.front())),
      file_(apart_from_inputs(path, options_.replace, layout_), options_,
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
      const Array& array = *target.array;
      const std::uint64_t bytes = size_of(plan_.fields.type_of(array)) * array.row_elements() *
                                  *plan_.rows[set] * array.frames();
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
      move_array(target, {{{0, *plan_.rows[set]}}, {}}, 0, room);
    }
  }
}

void Output::plan_copy(const std::map<std::size_t, std::int64_t>& rows) {
  const bool is_cut = kind_ == Kind::cut;
  const bool recounts = is_cut || layout_.is_distributed;
  std::vector<std::string> rewritten;
  if (layout_.has_swift_cells) rewritten = {"/Cells"};
  for (std::size_t index = 0; index < sets_.size(); ++index) {
    const SetLayout& set = layout_.sets[index];
    if (recounts && !set.problem.empty()) throw Error(set.problem);
    std::optional<std::int64_t>& planned = plan_.rows.emplace_back();
    if (layout_.files.size() > 1) planned = set.info.count;
    if (is_cut && set.info.has(Role::positions)) planned = 0;
    if (set.selected) planned = rows.at(index);
    if (!set.selected && !(is_cut && planned)) continue;

    if (!set.move_problem.empty()) throw Error(set.move_problem);
    if (is_cut && !set.cut_problem.empty()) throw Error(set.cut_problem);
    notes_.insert(set.notes.begin(), set.notes.end());
    append(warnings_, set.cautions);
    append(plan_.left_out, set.stale);
    if (is_cut && !set.vertices.empty()) {
      plan_.edited.push_back(set.vertices);
      append(rewritten, vertex_datasets(set.vertices));
    } else {
      append(is_cut ? plan_.left_out : plan_.edited, set.row_lists);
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
  append(plan_.left_out, rewritten);
  append(plan_.left_out, plan_.fields.left_out());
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
  if (kind_ == Kind::cells) return;
  std::set<std::string> copied;
  for (const auto& entry : untouched) {
    copy_encoded(root_.at(entry.second), file_, entry_path(number++));
    copied.insert(entry.second);
  }
  for (const std::string& file : layout_.files) {
    for (const std::string& path : additions_to_index(Node::open(file), copied)) {
      warnings_.push_back(path +
                          " is left out, because a sort or an extract writes /binnacle anew");
    }
    copied.clear();
  }
}

void Output::begin_cells(std::size_t set, const CellGrid& grid, std::int64_t num_cells) {
  sets_[set].entry.begin_cells(grid, num_cells);
  sets_[set].grid = grid;
}

std::vector<std::string> Output::commit() {
  for (std::size_t index = 0; index < sets_.size() && kind_ != Kind::cells; ++index) {
    const SetLayout& set = layout_.sets[index];
    if (!set.selected) continue;
    sets_[index].written.require_whole("Writer::commit", set.info.path, *plan_.rows[index]);
  }
  for (std::size_t set = 0; set < sets_.size(); ++set) correct_row_numbers(set);
  if (kind_ != Kind::cells && layout_.has_swift_cells) rebuild_swift_cells();
  if (kind_ == Kind::cut || (kind_ == Kind::reorder && layout_.is_distributed)) correct_counters();
  file_.commit();

  std::set<std::string> seen;
  const auto is_repeat = [&](const std::string& text) { return !seen.insert(text).second; };
  warnings_.erase(std::remove_if(warnings_.begin(), warnings_.end(), is_repeat), warnings_.end());
  return warnings_;
}

}  // namespace binnacle::hdf5::detail
