// The rows of an Output, which output.cpp prepares for and commits.
#include <algorithm>
#include <cstdlib>

#include "hdf5/write/output.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// The rows of the input that a selection's picks stand for.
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

RowAccess Output::take_target(std::size_t set, const Array& array) {
  std::vector<Target>& targets = targets_[set];
  const auto target = std::find_if(targets.begin(), targets.end(), [&](const Target& other) {
    return other.array->id() == array.id();
  });
  RowAccess access(file_, target->path, array.row_axis());
  targets.erase(target);
  return access;
}

void Output::note_written(double bytes) {
  bytes_written_ += bytes;
  if (options_.progress) options_.progress(bytes_written_ / bytes_to_write_);
}

void Output::move_array(const Target& target, const Selection& selection, std::int64_t first_row,
                        Room& room) {
  const Array& array = *target.array;
  const Handle& type = plan_.fields.type_of(array);
  MoveHooks hooks;
  if (holds_references(type)) {
    if (array.is_joined()) throw Error(array.path() + " holds references into several files");
    hooks.mend = [&](Values& values) { places_.translate(values, array.prototype()); };
  }
  hooks.wrote = [&](double bytes) { note_written(bytes); };
  RowAccess to(file_, target.path, array.row_axis());
  move_rows(array, type, selection, to, first_row, room, hooks);
  to.close();
}

void Output::claim_rows(std::size_t set, Indices permutation, std::int64_t first_row) {
  sets_[set].written.require_free("write_rows", {first_row, first_row + permutation.rows});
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
  for_each_part(selection, block_rows, [&](const Selection& part, std::int64_t) {
    std::vector<std::int64_t> kinds(static_cast<std::size_t>(part.rows_read()));
    std::int64_t* next = kinds.data();
    for (const Rows& span : part.spans) {
      read_exactly(field, span, H5T_NATIVE_INT64, next);
      next += span.size();
    }
    for (std::int64_t i = 0; i < part.size(); ++i) {
      ++sets_[index].kinds[static_cast<std::size_t>(std::abs(kinds[part.picks.data[i]]))];
    }
  });
}

void Output::write_rows(std::size_t set, const Selection& selection, std::int64_t first_row) {
  if (kind_ == Kind::cut) count_kinds(set, selection);
  Room room;
  for (const Target& target : targets_[set]) move_array(target, selection, first_row, room);
  room = {};  // the system can use it for the writes that follow
  finish_rows(set, selection, first_row);
}

void Output::finish_rows(std::size_t set, const Selection& selection, std::int64_t first_row) {
  Progress& progress = sets_[set];
  const std::int64_t count = *plan_.rows[set];
  const Indices picks = selection.picks;
  std::vector<std::uint64_t>& rows = progress.old_rows;
  if (kind_ == Kind::cut) rows = rows_of(selection);
  if (!progress.earlier) {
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

}  // namespace binnacle::hdf5::detail
