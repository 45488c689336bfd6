#include "hdf5/write/datasets.hpp"

#include <algorithm>
#include <array>

#include "hdf5/data/storage.hpp"
#include "hdf5/write/gather.hpp"
#include "hdf5/write/output_file.hpp"

namespace binnacle::hdf5::detail {
namespace {

bool is_lossy(const Filter& filter) {
  if (filter.id == H5Z_FILTER_SCALEOFFSET) {
    // On integers, and left to choose the number of bits, it loses nothing.
    return filter.parameters.size() < 2 || filter.parameters[0] != H5Z_SO_INT ||
           filter.parameters[1] != H5Z_SO_INT_MINBITS_DEFAULT;
  }
  // The registered numbers of ZFP, fpzip, SZ, JPEG, BitGroom, BitRound, SZ3 and SPERR.
  constexpr std::array<int, 8> lossy = {32013, 32014, 32017, 32019, 32022, 32023, 32024, 32028};
  return std::find(lossy.begin(), lossy.end(), filter.id) != lossy.end();
}

void drop_lossy_filters(hid_t creation, const std::string& path,
                        std::vector<std::string>& warnings) {
  const auto filters = filters_of(creation);
  if (std::none_of(filters.begin(), filters.end(), is_lossy)) return;
  check(H5Premove_filter(creation, H5Z_FILTER_ALL));
  for (const Filter& filter : filters) {
    if (is_lossy(filter)) {
      warnings.push_back(path + " is written without its lossy filter " + filter.name +
                         ", which would change the values again");
    } else {
      check(H5Pset_filter(creation, filter.id, filter.flags, filter.parameters.size(),
                          filter.parameters.data()));
    }
  }
}

}  // namespace

Handle create_like(const Node& model, const Shape& shape, hid_t group, const std::string& name,
                   hid_t link_creation, std::vector<std::string>& warnings) {
  require_filters(model);
  Handle creation(H5Dget_create_plist(model));
  Handle space(H5Dget_space(model));
  const Shape old_shape = shape_of(space);
  const bool outgrows_header = check(H5Pget_layout(creation)) == H5D_COMPACT && shape > old_shape;
  if (is_virtual(creation) || is_external(creation) || outgrows_header) {
    creation = creation_list(H5P_DATASET_CREATE);
  }
  check(H5Pset_obj_track_times(creation, false));
  drop_lossy_filters(creation, model.path(), warnings);

  Shape chunk = chunk_of(creation);
  if (!shape.empty()) {
    Shape limits(shape.size());
    check(H5Sget_simple_extent_dims(space, nullptr, limits.data()));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (chunk.empty() || (limits[axis] != H5S_UNLIMITED && shape[axis] != old_shape[axis])) {
        limits[axis] = shape[axis];
      }
      if (!chunk.empty() && limits[axis] > 0) chunk[axis] = std::min(chunk[axis], limits[axis]);
    }
    const auto rank = static_cast<int>(shape.size());
    if (!chunk.empty()) check(H5Pset_chunk(creation, rank, chunk.data()));
    space = Handle(H5Screate_simple(rank, shape.data(), limits.data()));
  }
  const MayRunFilters filling;
  return Handle(
      H5Dcreate2(group, name.c_str(), model.type(), space, link_creation, creation, H5P_DEFAULT));
}

void move_rows(const Array& from, const Selection& selection, const RowAccess& to,
               std::int64_t first_row, Room& room, const MoveHooks& hooks) {
  const std::size_t size = from.row_bytes();
  if (size == 0 || selection.size() == 0) return;
  Values source(from.type(), static_cast<std::size_t>(selection.rows_read() * from.row_elements()),
                from.path(), &room);
  for (std::int64_t frame = 0; frame < from.frames(); ++frame) {
    std::byte* next = source.data();
    for (const Rows& span : selection.spans) {
      from.read(frame, span, from.type(), next);
      next += static_cast<std::size_t>(span.size()) * size;
    }
    if (hooks.mend) hooks.mend(source);
    const auto write = [&](Rows rows, const std::byte* block) {
      to.write(frame, {first_row + rows.begin, first_row + rows.end}, from.type(), block);
    };
    const auto wrote = [&](Rows rows) {
      if (hooks.wrote) hooks.wrote(static_cast<double>(size) * static_cast<double>(rows.size()));
    };
    if (selection.picks.data == nullptr) {
      write({0, selection.size()}, source.data());
      wrote({0, selection.size()});
    } else {
      gather_blocks(source.data(), selection.picks, size, write, wrote);
    }
    source.reclaim();
  }
  from.release();
}

}  // namespace binnacle::hdf5::detail
