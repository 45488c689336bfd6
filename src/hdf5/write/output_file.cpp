#include "hdf5/write/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "hdf5/base/text.hpp"
#include "hdf5/data/array.hpp"
#include "hdf5/data/storage.hpp"

namespace binnacle::hdf5::detail {
namespace {

std::string read_user_block(const Node& root) {
  hsize_t size = 0;
  check(H5Pget_userblock(Handle(H5Fget_create_plist(Handle(H5Iget_file_id(root)))), &size));
  std::string block(size, '\0');
  std::ifstream file(root.file(), std::ios::binary);
  if (!file.read(block.data(), static_cast<std::streamsize>(size))) {
    throw Error("cannot read the user block of " + root.file());
  }
  return block;
}

void create_groups(hid_t location, const std::string& path) {
  std::string reached = ".";
  for (const std::string& name : split_path(path)) {
    reached += "/" + name;
    if (check(H5Lexists(location, reached.c_str(), H5P_DEFAULT)) > 0) continue;
    Handle(H5Gcreate2(location, reached.c_str(), H5P_DEFAULT, creation_list(H5P_GROUP_CREATE),
                      H5P_DEFAULT))
        .close();
  }
}

[[maybe_unused]] hsize_t end_of(hid_t file) {
  hsize_t end = 0;
  check(H5Fget_filesize(file, &end));
  return end;
}

void require_room(hid_t file, hsize_t bytes) {
  constexpr hsize_t for_metadata = hsize_t{1} << 16;
  const int descriptor = descriptor_of(file).value_or(-1);
#if _POSIX_ADVISORY_INFO > 0
  struct stat before {};
  if (fstat(descriptor, &before) != 0) throw CallFailed(std::strerror(errno));
  const int fault = posix_fallocate(descriptor, static_cast<off_t>(end_of(file)),
                                    static_cast<off_t>(bytes + for_metadata));
  if (ftruncate(descriptor, before.st_size) != 0) throw CallFailed(std::strerror(errno));
#else
  // macOS has no posix_fallocate. The free space tells less, since it leaves out quotas.
  struct statvfs disk {};
  const bool is_full = fstatvfs(descriptor, &disk) == 0 &&
                       hsize_t{disk.f_bavail} * disk.f_frsize < bytes + for_metadata;
  const int fault = is_full ? ENOSPC : 0;
#endif
  if (fault == ENOSPC || fault == EDQUOT || fault == EFBIG) throw CallFailed(std::strerror(fault));
}

}  // namespace

OutputFile::OutputFile(const std::string& path, const WriteOptions& options, const Node* model)
    : pending_(path, options) {
  in_context("cannot write " + path, [&] {
    const Handle creation = creation_list(H5P_FILE_CREATE, model);
    if (model != nullptr) user_block_ = read_user_block(*model);
    check(H5Pset_userblock(creation, user_block_.size()));
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_fapl_sec2(access));
    // 1.8 is the oldest format that holds attributes of any size.
    check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST));
    pending_.open_with([&](const std::string& name) {
      file_ = Handle(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, creation, access));
      return descriptor_of(file_).value_or(-1);
    });
  });
}

void OutputFile::expect([[maybe_unused]] std::uint64_t bytes) const {
#ifdef FALLOC_FL_KEEP_SIZE
  // Any fault shows again when the bytes are written.
  [[maybe_unused]] const int ignored =
      fallocate(descriptor_of(file_).value_or(-1), FALLOC_FL_KEEP_SIZE, 0,
                static_cast<off_t>(end_of(file_) + bytes));
#endif
}

void OutputFile::commit() {
  writing([&] {
    const MayRunFilters flushing;
    check(H5Fflush(file_, H5F_SCOPE_LOCAL));
    file_.close();
  });
  pending_.write(user_block_);
  pending_.commit();
}

Handle creation_list(hid_t kind, const Node* model) {
  Handle list(H5Pcreate(kind));
  check(H5Pset_obj_track_times(list, false));
  if (kind == H5P_DATASET_CREATE) return list;
  if (model == nullptr) {
    check(H5Pset_link_creation_order(list, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    return list;
  }
  const Handle original(H5Gget_create_plist(*model));
  unsigned order = 0;
  check(H5Pget_link_creation_order(original, &order));
  check(H5Pset_link_creation_order(list, order));
  check(H5Pget_attr_creation_order(original, &order));
  check(H5Pset_attr_creation_order(list, order));
  return list;
}

void copy_encoded(const Node& source, hid_t file, const std::string& path, hid_t options,
                  hid_t link_creation) {
  hsize_t bytes = 0;
  const auto add = [&](const Node& node) {
    if (!node.is_dataset()) return true;
    if (!is_external(Handle(H5Dget_create_plist(node)))) bytes += H5Dget_storage_size(node);
    // HDF5 decodes and encodes variable-length values again.
    if (!is_portable(node.type())) note_filters(node);
    return true;
  };
  add(source);
  walk(source, ExternalLinks::skip, add);
  require_room(file, bytes);
  monitor().expect(Monitor::Work::anything, static_cast<double>(bytes));
  const MayRunFilters recoding;
  check(H5Ocopy(source, ".", file, path.c_str(), options, link_creation));
}

Handle create_group(hid_t location, const std::string& path) {
  create_groups(location, path);
  return Handle(H5Gopen2(location, path.c_str(), H5P_DEFAULT));
}

void write_table_rows(hid_t location, const std::string& path, std::int64_t all_rows, hid_t type,
                      Table<const void> table, std::int64_t first_row) {
  create_groups(location, parent_of("/" + path));
  if (check(H5Lexists(location, path.c_str(), H5P_DEFAULT)) == 0) {
    Handle(H5Dcreate2(location, path.c_str(), type,
                      make_space(table_shape(all_rows, table.columns)), H5P_DEFAULT,
                      creation_list(H5P_DATASET_CREATE), H5P_DEFAULT))
        .close();
  }
  if (table.rows == 0) return;
  RowAccess dataset(location, path, 0);
  dataset.write(0, {first_row, first_row + table.rows}, type, table.data);
  dataset.close();
}

void write_attribute(hid_t object, const std::string& name, hid_t type, const Shape& shape,
                     const void* values) {
  Handle attribute(
      H5Acreate2(object, name.c_str(), type, make_space(shape), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, values));
  attribute.close();
}

void write_text(hid_t object, const std::string& name, const std::string& text) {
  const Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, H5T_VARIABLE));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  const char* const characters = text.c_str();
  write_attribute(object, name, type, {}, &characters);
}

void write_fixed_text(hid_t object, const std::string& name, const std::string& text) {
  const Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, text.size() + 1));
  write_attribute(object, name, type, {}, text.c_str());
}

}  // namespace binnacle::hdf5::detail
