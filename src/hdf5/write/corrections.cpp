#include "hdf5/write/corrections.hpp"

#include <algorithm>

#include "hdf5/base/blocks.hpp"
#include "hdf5/write/output_file.hpp"

namespace binnacle::hdf5::detail {
namespace {

bool is_number(hid_t type) { return class_of(type) == H5T_INTEGER || class_of(type) == H5T_FLOAT; }

bool can_hold(hid_t type, std::uint64_t value) {
  if (class_of(type) == H5T_FLOAT) return size_of(type) >= 8 || value < std::uint64_t{1} << 24;
  const std::size_t bits = 8 * size_of(type) - (check(H5Tget_sign(type)) == H5T_SGN_NONE ? 0 : 1);
  return bits >= 64 || value >> bits == 0;
}

/// Reads a dataset as `T`, lets `change` alter the values, and writes them back.
template <class T, class Change>
void edit_dataset(hid_t file, const std::string& path, const Change& change) {
  Handle dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
  const Handle stored(H5Dget_type(dataset));
  if (!is_number(stored)) return;
  std::vector<T> values(element_count(Handle(H5Dget_space(dataset))));
  if (values.empty()) return;
  const hid_t type = native_type(values.data());
  read_whole(dataset, type, values.data());
  change(values);
  // HDF5 would clamp a value that is too large.
  const T most = *std::max_element(values.begin(), values.end());
  if (class_of(stored) == H5T_INTEGER && most > 0 && !can_hold(stored, most)) {
    throw Error(path + " would have to hold " + std::to_string(most) +
                ", but its integers have only " + std::to_string(8 * size_of(stored)) +
                " bits: store it in a wider type");
  }
  write_block(dataset, Chunking::of(dataset), Block::whole(dataset), type, values.data());
  dataset.close();
}

void edit_attribute(hid_t object, const std::string& name, std::size_t element,
                    std::uint64_t value) {
  if (check(H5Aexists(object, name.c_str())) == 0) return;
  Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  const Handle space(H5Aget_space(attribute));
  std::vector<std::uint64_t> values(element_count(space));
  if (!is_number(type) || element >= values.size()) return;
  check(H5Aread(attribute, H5T_NATIVE_UINT64, values.data()));
  values[element] = value;

  const bool fits = can_hold(type, value);
  if (fits) check(H5Awrite(attribute, H5T_NATIVE_UINT64, values.data()));
  attribute.close();
  if (fits) return;
  check(H5Adelete(object, name.c_str()));
  write_attribute(object, name, H5T_NATIVE_UINT64, shape_of(space), values.data());
}

}  // namespace

void set_counter(hid_t file, const std::string& path, const Counter& counter, std::uint64_t count) {
  if (counter.part == Counter::Part::low_word) count &= 0xffffffff;
  if (counter.part == Counter::Part::high_word) count >>= 32;
  const Handle object(H5Oopen(file, path.c_str(), H5P_DEFAULT));
  if (!counter.attribute.empty()) {
    edit_attribute(object, counter.attribute, counter.element, count);
  } else if (check(H5Iget_type(object)) == H5I_DATASET) {
    edit_dataset<std::uint64_t>(file, path, [&](std::vector<std::uint64_t>& values) {
      if (counter.element < values.size()) values[counter.element] = count;
    });
  }
}

void renumber(hid_t file, const std::string& path, const std::vector<std::int64_t>& new_rows) {
  const auto change = [&](auto& rows) {
    for (auto& row : rows) {
      if (static_cast<std::uint64_t>(row) < new_rows.size()) row = new_rows[row];
    }
  };
  // Fill values survive only in a type of their own sign.
  const Handle type(H5Dget_type(Handle(H5Dopen2(file, path.c_str(), H5P_DEFAULT))));
  if (check(H5Tget_sign(type)) == H5T_SGN_NONE) {
    edit_dataset<std::uint64_t>(file, path, change);
  } else {
    edit_dataset<std::int64_t>(file, path, change);
  }
}

}  // namespace binnacle::hdf5::detail
