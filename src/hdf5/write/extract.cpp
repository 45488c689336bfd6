#include <algorithm>
#include <cmath>

#include "binnacle/hdf5/detail/boxes.hpp"
#include "binnacle/hdf5/writer.hpp"
#include "binnacle/space/detail/region.hpp"
#include "hdf5/read/entries.hpp"
#include "hdf5/write/writer.hpp"

namespace binnacle::hdf5 {
namespace detail {
namespace {

using binnacle::detail::Region;
using Numbers = std::vector<std::uint64_t>;

Indices table_of(const Numbers& numbers) {
  return {numbers.data(), static_cast<std::int64_t>(numbers.size())};
}

/// The occupied cells of a set; `offsets` has one more entry than `keys`.
struct Cells {
  Numbers keys;
  Numbers offsets = {0};
};

/// What is taken from one set.
struct Cut {
  CellGrid grid;
  std::vector<Rows> spans;
  Numbers picks;
  Cells cells;
};

Error misfit(const Set& set) {
  return Error("the cell index does not fit " + set.path +
               ": give the ReadOptions::positions and ReadOptions::frame that it was sorted with, "
               "or sort it again");
}

Numbers read_column(const Node& entry, const std::string& name, const Set& set) {
  const Array array(entry.at(name));
  if (array.row_elements() != 1 || array.rows() > set.count) throw misfit(set);
  Numbers numbers(static_cast<std::size_t>(array.rows()));
  array.read(0, {0, array.rows()}, H5T_NATIVE_UINT64, numbers.data());
  return numbers;
}

Cells read_cells(const Node& entry, const SetLayout& set) {
  Cells cells{read_column(entry, "cells/key", set.info),
              read_column(entry, "cells/offset", set.info)};
  const Numbers counts = read_column(entry, "cells/count", set.info);
  const auto rows = static_cast<std::uint64_t>(set.info.count);
  if (counts.size() != cells.keys.size() || counts.size() != cells.offsets.size()) {
    throw misfit(set.info);
  }
  std::uint64_t end = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (cells.offsets[i] != end || counts[i] > rows - end) throw misfit(set.info);
    end += counts[i];
  }
  // Only dead particles, whose positions may be anything, can be in no cell.
  if (end != rows && !set.info.has(Role::alive)) throw misfit(set.info);
  cells.offsets.push_back(end);
  return cells;
}

Region region_in(const CellGrid& grid, const Set& set, const std::vector<double>& bounds) {
  const auto intervals = intervals_for(set, bounds, "hdf5::extract's region");
  for (std::size_t axis = 0; axis < intervals.size(); ++axis) {
    const auto [begin, end] = intervals[axis];
    if (std::isnan(begin) || std::isnan(end)) throw Error("hdf5::extract's region holds a NaN");
    if (begin > end && !grid.domain.periodic[axis]) {
      throw Error(std::string("hdf5::extract's region runs backwards along ") + set.axes[axis] +
                  ", which is not periodic in the sorted file");
    }
  }
  return {cells_of(grid.domain, grid.hilbert ? Curve::hilbert : Curve::morton, grid.level),
          intervals};
}

/// Reads the positions of consecutive cells, from `cell` on, and picks those in the region.
void sift(Input& input, const Set& set, const Region& region, const Cells& cells, std::size_t cell,
          Rows span, std::uint64_t& place, Cut& cut) {
  std::vector<double> points;
  for_each_block(span, [&](Rows rows) {
    points.resize(static_cast<std::size_t>(rows.size() * set.dimension));
    input.read_positions(input.index_of(set), rows, points.data());
    const double* point = points.data();
    for (std::int64_t row = rows.begin; row < rows.end; ++row, ++place, point += set.dimension) {
      while (static_cast<std::uint64_t>(row) >= cells.offsets[cell + 1]) ++cell;
      const std::uint64_t key = cells.keys[cell];
      const bool is_finite =
          std::all_of(point, point + set.dimension, [](double x) { return std::isfinite(x); });
      if (!is_finite || region.cells().key_of(point) != key) throw misfit(set);
      if (!region.contains(point)) continue;
      if (cut.cells.keys.empty() || cut.cells.keys.back() != key) {
        cut.cells.keys.push_back(key);
        cut.cells.offsets.push_back(0);
      }
      cut.picks.push_back(place);
      cut.cells.offsets.back() = cut.picks.size();
    }
  });
}

Cut cut_set(Input& input, const Set& set, const Node& entry, const CellGrid& grid,
            const std::vector<double>& bounds) {
  if (grid.domain.dimension != set.dimension ||
      entry.number("frame", -1) != static_cast<double>(set.frame.value_or(-1))) {
    throw misfit(set);
  }
  const Domain asked = input.overridden(set, grid.domain);
  if (asked.lower != grid.domain.lower || asked.upper != grid.domain.upper ||
      asked.periodic != grid.domain.periodic) {
    throw Error(set.path +
                " was sorted in another box: sort it again with this ReadOptions::box and "
                "ReadOptions::periodic");
  }
  const Region region = region_in(grid, set, bounds);
  const SetLayout& layout = input.layout().sets[input.index_of(set)];
  const Cells cells = read_cells(entry, layout);

  Cut cut;
  cut.grid = grid;
  std::uint64_t place = 0;
  for (std::size_t first = 0; first < cells.keys.size(); ++first) {
    std::size_t end = first;
    while (end < cells.keys.size() && region.touches(cells.keys[end])) ++end;
    if (end == first) continue;
    cut.spans.push_back({static_cast<std::int64_t>(cells.offsets[first]),
                         static_cast<std::int64_t>(cells.offsets[end])});
    sift(input, set, region, cells, first, cut.spans.back(), place, cut);
    first = end;
  }
  release(layout.role(Role::positions));
  return cut;
}

/// A request for the frames by which the sets were sorted.
Request indexed_request(const Node& root, const ReadOptions& options) {
  Request request{options, {}};
  for (const auto& [path, entry] : stored_entries(root)) {
    const double frame = root.at(entry).number("frame", -1);
    if (frame >= 0 && frame < 0x1p63) request.frames[path] = static_cast<std::int64_t>(frame);
  }
  return request;
}

Extraction run(const std::string& from, const std::string& to, const std::vector<double>& bounds,
               const ReadOptions& read, const WriteOptions& write) {
  const Node root = Node::open(from);
  const auto entries = stored_entries(root);
  const auto input =
      std::make_shared<Input>(from, indexed_request(root, read), std::make_shared<Ranks>());
  Output output(input, to, Output::Kind::cut, write);

  std::map<std::size_t, Cut> cuts;
  std::map<std::size_t, std::int64_t> counts;
  for (const Set& set : input->selected()) {
    const std::size_t index = input->index_of(set);
    const auto entry = entries.find(set.path);
    const auto grid = entry == entries.end() ? std::nullopt : stored_grid(root.at(entry->second));
    if (grid) {
      cuts[index] = cut_set(*input, set, root.at(entry->second), *grid, bounds);
    } else if (set.count > 0) {
      throw Error(set.path + " has no cell index: run hdf5::sort_set on " + from + " first" +
                  (entries.empty() ? "" : ", or choose a sorted set with ReadOptions::sets"));
    }
    counts[index] = grid ? static_cast<std::int64_t>(cuts[index].picks.size()) : 0;
  }

  Extraction result;
  result.warnings = input->layout().warnings;
  output.file().writing([&] {
    output.begin(counts);
    for (const auto& [index, cut] : cuts) {
      const Selection selection{cut.spans, table_of(cut.picks)};
      if (!cut.picks.empty()) output.write_rows(index, selection, 0);
      write_index(input->ranks(), &output, index, cut.grid, table_of(cut.cells.keys),
                  table_of(cut.cells.offsets), /*with_offsets=*/true);
      result.rows_read += selection.rows_read();
      result.rows_written += counts[index];
    }
    for (const std::string& warning : output.commit()) result.warnings.push_back(warning);
  });
  return result;
}

}  // namespace
}  // namespace detail

Extraction extract(const std::string& input, const std::string& output,
                   const std::vector<double>& region, const ReadOptions& read,
                   const WriteOptions& write) {
  return detail::in_context("cannot read " + input,
                            [&] { return detail::run(input, output, region, read, write); });
}

}  // namespace binnacle::hdf5
