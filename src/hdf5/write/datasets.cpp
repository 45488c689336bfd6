#include "hdf5/write/datasets.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "hdf5/read/storage.hpp"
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

/// `size` is a number or an integral_constant, which lets the compiler unroll the copy.
template <class Size>
void gather(const std::byte* from, const std::uint64_t* picks, std::size_t count, Size size,
            std::byte* to) {
  constexpr std::size_t ahead = 32;
  for (std::size_t i = 0; i < count; ++i) {
    if (i + ahead < count) {
      const std::byte* soon = from + picks[i + ahead] * size;
      __builtin_prefetch(soon);
      if (size > 8) __builtin_prefetch(soon + size - 1);
    }
    std::memcpy(to + i * size, from + picks[i] * size, size);
  }
}

template <std::size_t... Common>
void gather_any(const std::byte* from, const std::uint64_t* picks, std::size_t count,
                std::size_t size, std::byte* to) {
  const auto gather_if = [&](auto common) {
    if (size == common) gather(from, picks, count, common, to);
    return size == common;
  };
  if (!(gather_if(std::integral_constant<std::size_t, Common>()) || ...)) {
    gather(from, picks, count, size, to);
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
      if (!chunk.empty()) chunk[axis] = std::clamp<hsize_t>(limits[axis], 1, chunk[axis]);
    }
    const auto rank = static_cast<int>(shape.size());
    if (!chunk.empty()) check(H5Pset_chunk(creation, rank, chunk.data()));
    space = Handle(H5Screate_simple(rank, shape.data(), limits.data()));
  }
  return Handle(
      H5Dcreate2(group, name.c_str(), model.type(), space, link_creation, creation, H5P_DEFAULT));
}

std::size_t row_bytes(const Array& array) {
  return static_cast<std::size_t>(array.row_elements()) * size_of(array.type());
}

void move_rows(const Array& from, const Selection& selection, const RowAccess& to,
               std::int64_t first_row, const MoveHooks& hooks) {
  const std::size_t size = row_bytes(from);
  if (size == 0 || selection.size() == 0) return;
  Values source(from.type(), static_cast<std::size_t>(selection.rows_read() * from.row_elements()),
                from.path());
  // Small enough to stay in the cache between the gather and the write.
  constexpr std::size_t block_bytes = std::size_t{1} << 20;
  const auto rows_at_once =
      std::min(static_cast<std::int64_t>(block_bytes / size + 1), selection.size());
  std::vector<std::byte> gathered(static_cast<std::size_t>(rows_at_once) * size);

  for (std::int64_t frame = 0; frame < from.frames(); ++frame) {
    std::byte* next = source.data();
    for (const Rows& span : selection.spans) {
      from.read(frame, span, from.type(), next);
      next += static_cast<std::size_t>(span.size()) * size;
    }
    if (hooks.mend) hooks.mend(source);
    const auto write_block = [&](Rows rows) {
      const auto count = static_cast<std::size_t>(rows.size());
      const std::byte* block = source.data() + static_cast<std::size_t>(rows.begin) * size;
      if (selection.picks.data != nullptr) {
        gather_any<4, 8, 12, 24>(source.data(), selection.picks.data + rows.begin, count, size,
                                 gathered.data());
        block = gathered.data();
      }
      to.write(frame, {first_row + rows.begin, first_row + rows.end}, from.type(), block);
      if (hooks.wrote) hooks.wrote(static_cast<double>(count * size));
    };
    for_each_block({0, selection.size()}, write_block, rows_at_once);
    source.reclaim();
  }
  from.release();
}

}  // namespace binnacle::hdf5::detail
