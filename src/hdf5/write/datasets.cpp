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

/// Some filters, such as bitshuffle, put numbers of their own before their parameters whenever a
/// dataset is created. This finds those by what became of `creation` in `dataset`, and takes as
/// many off the front. It tells whether there were any.
bool drop_added_parameters(hid_t creation, hid_t dataset) {
  const auto given = filters_of(creation);
  const auto stored = filters_of(Handle(H5Dget_create_plist(dataset)));
  bool has_dropped = false;
  for (std::size_t i = 0; i < std::min(given.size(), stored.size()); ++i) {
    const std::vector<unsigned>& own = given[i].parameters;
    const std::vector<unsigned>& grown = stored[i].parameters;
    if (grown.size() <= own.size() || grown.size() > 2 * own.size() ||
        !std::equal(own.rbegin(), own.rend(), grown.rbegin())) {
      continue;
    }
    const std::size_t added = grown.size() - own.size();
    check(H5Pmodify_filter(creation, given[i].id, given[i].flags, own.size() - added,
                           own.data() + added));
    has_dropped = true;
  }
  return has_dropped;
}

}  // namespace

Handle create_like(const Node& model, hid_t type, const Shape& shape, hid_t group,
                   const std::string& name, hid_t link_creation,
                   std::vector<std::string>& warnings) {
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
  const auto create = [&] {
    return Handle(
        H5Dcreate2(group, name.c_str(), type, space, link_creation, creation, H5P_DEFAULT));
  };
  Handle dataset = create();
  if (!drop_added_parameters(creation, dataset)) return dataset;
  dataset.close();
  check(H5Ldelete(group, name.c_str(), H5P_DEFAULT));
  return create();
}

void for_each_part(const Selection& selection, std::int64_t most_rows,
                   const std::function<void(const Selection&, std::int64_t)>& use) {
  if (!selection.ascends) return use(selection, 0);
  auto span = selection.spans.begin();
  std::int64_t before = 0;  // the rows of the spans before `span`
  std::vector<std::uint64_t> picks;
  for (std::int64_t next = 0; next < selection.size();) {
    const std::int64_t first = next;
    Selection part;
    std::int64_t rows_read = 0;
    picks.clear();
    for (; next < selection.size(); ++next) {
      const auto pick = static_cast<std::int64_t>(selection.picks.data[next]);
      const bool begins_span = part.spans.empty() || pick >= before + span->size();
      for (; pick >= before + span->size(); ++span) before += span->size();
      const std::int64_t row = span->begin + pick - before;
      const std::int64_t more = begins_span ? 1 : row + 1 - part.spans.back().end;
      if (rows_read > 0 && rows_read + more > most_rows) break;
      if (begins_span) part.spans.push_back({row, row});
      part.spans.back().end += more;
      rows_read += more;
      picks.push_back(static_cast<std::uint64_t>(rows_read - 1));
    }
    part.picks = {picks.data(), next - first};
    use(part, first);
  }
}

void move_rows(const Array& from, hid_t type, const Selection& selection, const RowAccess& to,
               std::int64_t first_row, Room& room, const MoveHooks& hooks) {
  const std::size_t size = size_of(type) * static_cast<std::size_t>(from.row_elements());
  if (size == 0 || selection.size() == 0) return;
  const auto wrote = [&](Rows rows) {
    if (hooks.wrote) hooks.wrote(static_cast<double>(size) * static_cast<double>(rows.size()));
  };
  const auto move_part = [&](std::int64_t frame, const Selection& part, std::int64_t first) {
    Values source(Handle(H5Tcopy(type)),
                  static_cast<std::size_t>(part.rows_read() * from.row_elements()), from.path(),
                  &room);
    std::byte* next = source.data();
    for (const Rows& span : part.spans) {
      from.read(frame, span, type, next);
      next += static_cast<std::size_t>(span.size()) * size;
    }
    if (hooks.mend) hooks.mend(source);
    const auto write = [&](Rows rows, const std::byte* block) {
      to.write(frame, {first + rows.begin, first + rows.end}, type, block);
    };
    if (part.picks.data == nullptr) {
      write({0, part.size()}, source.data());
      wrote({0, part.size()});
    } else {
      gather_blocks(source.data(), part.picks, size, write, wrote);
    }
  };
  constexpr std::size_t part_bytes = std::size_t{1} << 22;
  const auto part_rows = static_cast<std::int64_t>(part_bytes / std::max<std::size_t>(size, 8));
  for (std::int64_t frame = 0; frame < from.frames(); ++frame) {
    for_each_part(selection, part_rows, [&](const Selection& part, std::int64_t first) {
      move_part(frame, part, first_row + first);
    });
  }
  from.release();
}

}  // namespace binnacle::hdf5::detail
