// What an Output corrects or writes anew once all its rows are in place.
#include <algorithm>

#include "hdf5/base/text.hpp"
#include "hdf5/write/corrections.hpp"
#include "hdf5/write/output.hpp"
#include "hdf5/write/swift_cells.hpp"
#include "hdf5/write/vertices.hpp"

namespace binnacle::hdf5::detail {

const std::string* Output::place_of(const std::string& path) const {
  if (const auto object = root_.find(path)) return places_.find(object->id());
  for (std::size_t i = 1; i < layout_.files.size(); ++i) {
    const auto object = Node::open(layout_.files[i]).find(path);
    if (object) return places_.find(object->id());
  }
  return nullptr;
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
      if (counter.counts_datasets) {
        const auto& arrays = layout_.sets[set].arrays;
        count = std::count_if(arrays.begin(), arrays.end(),
                              [&](const ArrayPtr& array) { return plan_.fields.keeps(*array); });
        if (count == arrays.size()) continue;
      }
    }
    if (const std::string* path = place_of(counter.path)) set_counter(file_, *path, counter, count);
  }
}

void Output::correct_row_numbers(std::size_t index) {
  const SetLayout& set = layout_.sets[index];
  if (kind_ == Kind::reorder && set.selected) {
    for (const std::string& list : set.row_lists) {
      if (const std::string* path = place_of(list)) renumber(file_, *path, sets_[index].new_rows);
    }
  }
  if (kind_ == Kind::cut && !set.vertices.empty()) {
    if (const std::string* path = place_of(set.vertices)) {
      write_vertices(root_.at(set.vertices), sets_[index].old_rows, create_group(file_, *path));
    }
  }
}

void Output::rebuild_swift_cells() {
  std::vector<CopiedType> types;
  for (std::size_t index = 0; index < sets_.size(); ++index) {
    const SetLayout& set = layout_.sets[index];
    const Quantity* coordinates = set.field("Coordinates");
    const bool has_points = coordinates != nullptr && coordinates->field.components == 3;
    const bool is_listed_empty = set.info.count == 0 && root_.find("Cells/Counts" + set.info.path);
    if (!has_points && !is_listed_empty) continue;

    CopiedType& type = types.emplace_back();
    type.set = &set;
    type.rows = plan_.rows[index].value_or(set.info.count);
    if (!set.replaced_box) type.grid = sets_[index].grid;
    if (kind_ == Kind::cut) type.taken = &sets_[index].old_rows;
    if (!plan_.rows[index]) {
      type.read_coordinates = [=](Rows rows, double* to) { read_rows(*coordinates, rows, to); };
    } else if (type.rows > 0) {
      RowAccess copy(file_, join(set.info.path, "Coordinates"), 0);
      type.read_coordinates = [copy = std::move(copy)](Rows rows, double* to) {
        copy.read(0, rows, H5T_NATIVE_DOUBLE, to);
      };
    }
  }
  write_swift_cells(file_, layout_, types, warnings_);
}

}  // namespace binnacle::hdf5::detail
