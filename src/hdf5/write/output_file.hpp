// A new HDF5 file, and the small things that are written to one.
#pragma once

#include <string>
#include <vector>

#include "binnacle/hdf5/detail/host.hpp"
#include "hdf5/base/node.hpp"
#include "hdf5/base/pending_file.hpp"
#include "hdf5/base/values.hpp"

namespace binnacle::hdf5::detail {

/// It gets its name in `commit`, by which time its objects must all be closed.
class OutputFile {
 public:
  /// `model`, a root group, lends it its user block and its order of links.
  OutputFile(const std::string& path, const WriteOptions& options, const Node* model = nullptr);
  ~OutputFile() { file_.abandon_if_unsafe(); }

  operator hid_t() const { return file_; }
  const std::string& path() const { return pending_.path(); }

  /// A hint that the file will grow by at least this much. Blocks are quicker to reserve at once.
  void expect(std::uint64_t bytes) const;

  void commit();

  /// Runs `work`, and blames a failed HDF5 call on this file.
  template <class Work>
  auto writing(const Work& work) const {
    if (!file_.is_open()) throw std::logic_error("binnacle::hdf5: " + path() + " is committed");
    return in_context("cannot write " + path(), work);
  }

 private:
  PendingFile pending_;
  std::string user_block_;
  Handle file_;
};

/// A creation list of this class that stores no times, so that equal runs give equal bytes. It
/// keeps links and attributes in the order of their creation if the group `model` does. Without a
/// model a group keeps its links so, since netCDF cannot write to a file with any group that does
/// not.
Handle creation_list(hid_t kind, const Node* model = nullptr);

/// H5Ocopy, after a check that the disk has room: HDF5 1.10 crashes if a write fails within it.
void copy_encoded(const Node& source, hid_t file, const std::string& path,
                  hid_t options = H5P_DEFAULT, hid_t link_creation = H5P_DEFAULT);

/// Makes the groups above it too.
Handle create_group(hid_t location, const std::string& path);

/// One axis for a single column.
inline Shape table_shape(std::int64_t rows, std::int64_t columns) {
  Shape shape = {static_cast<hsize_t>(rows)};
  if (columns != 1) shape.push_back(static_cast<hsize_t>(columns));
  return shape;
}

/// Writes a range of a dataset of `all_rows` rows, which the first call creates.
void write_table_rows(hid_t location, const std::string& path, std::int64_t all_rows, hid_t type,
                      Table<const void> table, std::int64_t first_row);

template <class T>
void write_table_rows(hid_t location, const std::string& path, std::int64_t all_rows,
                      Table<const T> table, std::int64_t first_row) {
  write_table_rows(location, path, all_rows, native_type(table.data),
                   {table.data, table.rows, table.columns}, first_row);
}

/// Writes a whole new dataset of `columns` numbers per row.
template <class T>
void write_table(hid_t location, const std::string& path, const std::vector<T>& values,
                 std::int64_t columns = 1) {
  const std::int64_t rows = static_cast<std::int64_t>(values.size()) / columns;
  write_table_rows(location, path, rows, Table<const T>{values.data(), rows, columns}, 0);
}

void write_attribute(hid_t object, const std::string& name, hid_t type, const Shape& shape,
                     const void* values);
void write_text(hid_t object, const std::string& name, const std::string& text);
/// The same as a string of fixed length, which is the only kind that some readers take.
void write_fixed_text(hid_t object, const std::string& name, const std::string& text);

template <class T>
void write_number(hid_t object, const std::string& name, T value) {
  write_attribute(object, name, native_type(&value), {}, &value);
}

template <class T>
void write_numbers(hid_t object, const std::string& name, const std::vector<T>& values) {
  write_attribute(object, name, native_type(values.data()), {values.size()}, values.data());
}

}  // namespace binnacle::hdf5::detail
