#include "hdf5/write/cut.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "binnacle/hdf5/detail/boxes.hpp"
#include "binnacle/space/detail/region.hpp"
#include "binnacle/space/detail/sphere.hpp"
#include "hdf5/base/text.hpp"
#include "hdf5/read/entries.hpp"

namespace binnacle::hdf5::detail {
namespace {

using binnacle::detail::CurveCells;
using binnacle::detail::Region;
using binnacle::detail::Sphere;
using Numbers = std::vector<std::uint64_t>;

CurveCells curve_cells(const CellGrid& grid) {
  return cells_of(grid.domain, grid.hilbert ? Curve::hilbert : Curve::morton, grid.level);
}

bool is_finite_at(const double* point, int dimension) {
  return std::all_of(point, point + dimension, [](double x) { return std::isfinite(x); });
}

Error misfit(const Set& set, const Node& entry) {
  const std::string sorted_by = entry.text("positions");
  return Error("the cell index does not fit " + set.path +
               (sorted_by.empty() ? "" : ", which was sorted by " + sorted_by) +
               ": give the ReadOptions::positions and ReadOptions::frame that it was sorted with, "
               "or sort it again");
}

/// Calls `visit(row, point)` for each row of the span. It holds one block of positions at a time.
template <class Visit>
void for_each_point(Input& input, const Set& set, Rows span, const Visit& visit) {
  std::vector<double> points;
  for_each_block(span, [&](Rows rows) {
    points.resize(static_cast<std::size_t>(rows.size() * set.dimension));
    input.read_positions(input.index_of(set), rows, points.data());
    const double* point = points.data();
    for (std::int64_t row = rows.begin; row < rows.end; ++row, point += set.dimension) {
      visit(static_cast<std::uint64_t>(row), point);
    }
  });
}

Numbers read_column(const Node& entry, const std::string& name, const Set& set) {
  const Array array(entry.at(name));
  if (array.row_elements() != 1 || array.rows() > set.count) throw misfit(set, entry);
  Numbers numbers(static_cast<std::size_t>(array.rows()));
  array.read(0, {0, array.rows()}, H5T_NATIVE_UINT64, numbers.data());
  return numbers;
}

OccupiedCells read_cells(Input& input, const Node& entry, const SetLayout& set) {
  OccupiedCells cells{read_column(entry, "cells/key", set.info),
                      read_column(entry, "cells/offset", set.info)};
  const Numbers counts = read_column(entry, "cells/count", set.info);
  const auto rows = static_cast<std::uint64_t>(set.info.count);
  if (counts.size() != cells.keys.size() || counts.size() != cells.offsets.size()) {
    throw misfit(set.info, entry);
  }
  std::uint64_t end = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (cells.offsets[i] != end || counts[i] > rows - end) throw misfit(set.info, entry);
    end += counts[i];
  }
  // The rows after the last cell are dead. Where no field says so, their positions must show it.
  if (!set.info.has(Role::alive)) {
    const Rows rest{static_cast<std::int64_t>(end), set.info.count};
    for_each_point(input, set.info, rest, [&](std::uint64_t /*row*/, const double* point) {
      if (is_finite_at(point, set.info.dimension)) throw misfit(set.info, entry);
    });
  }
  cells.offsets.push_back(end);
  return cells;
}

void require_same_box(const Input& input, const Set& set, const Node& entry, const Domain& box) {
  if (box.dimension != set.dimension ||
      entry.number("frame", -1) != static_cast<double>(set.frame.value_or(-1))) {
    throw misfit(set, entry);
  }
  const Domain asked = input.overridden(set, box);
  if (asked.lower != box.lower || asked.upper != box.upper || asked.periodic != box.periodic) {
    throw Error(set.path +
                " was sorted in another box: sort it again with this ReadOptions::box and "
                "ReadOptions::periodic");
  }
}

/// Whether the entry records other positions than the set has now. Version 1.0.0 recorded none.
bool records_other_positions(const Node& entry, const Set& set) {
  if (!entry.has("positions")) return false;
  return entry.text("positions") != without_trailing_blanks(set.role(Role::positions).name) ||
         entry.number("particle_axis", -1) != set.particle_axis.value_or(-1);
}

Region region_in(const CellGrid& grid, const Set& set, const std::vector<double>& bounds) {
  return {curve_cells(grid),
          region_for(set, grid.domain.periodic, bounds, "ExtractOptions::region")};
}

Sphere sphere_in(const CellGrid& grid, const Set& set, const std::vector<double>& numbers) {
  if (numbers.size() != set.axes.size() + 1) {
    throw Error(set.path + " has the axes " + set.axes + ", so ExtractOptions::sphere takes " +
                std::to_string(set.axes.size() + 1) + " numbers: the centre and the radius");
  }
  if (!is_finite_at(numbers.data(), static_cast<int>(set.axes.size())) || !(numbers.back() >= 0)) {
    throw Error("ExtractOptions::sphere needs a finite centre, and a radius of 0 or more");
  }
  return {curve_cells(grid), {numbers.begin(), numbers.end() - 1}, numbers.back()};
}

template <class Volume>
void sift_all(Input& input, const Set& set, const Volume& volume, Cut& cut) {
  cut.spans = {{0, set.count}};
  for_each_point(input, set, cut.spans.back(), [&](std::uint64_t row, const double* point) {
    if (is_finite_at(point, set.dimension) && volume.contains(point)) cut.picks.push_back(row);
  });
}

/// Reads each run of consecutive cells that touch the volume, and checks it against the index.
/// An index of other positions may have a particle of the volume in any cell, so all are read.
template <class Volume>
void sift_cells(Input& input, const Set& set, const Volume& volume, const Node& entry, Cut& cut) {
  const OccupiedCells cells = read_cells(input, entry, input.layout().sets[input.index_of(set)]);
  const bool reads_all = records_other_positions(entry, set);
  std::uint64_t place = 0;
  std::size_t cell = 0;
  // An index of level 0 fits any positions. But a sort also orders the rows within that one cell.
  const CurveCells finer = curve_cells({cut.grid->domain, cut.grid->hilbert, 3});
  std::uint64_t last_finer_key = 0;
  const auto is_in_order = [&](const double* point) {
    if (cut.grid->level > 0) return true;
    const std::uint64_t before = std::exchange(last_finer_key, finer.key_of(point));
    return before <= last_finer_key;
  };
  const auto sift = [&](std::uint64_t row, const double* point) {
    while (row >= cells.offsets[cell + 1]) ++cell;
    const std::uint64_t key = cells.keys[cell];
    if (!is_finite_at(point, set.dimension) || volume.cells().key_of(point) != key ||
        !is_in_order(point)) {
      throw misfit(set, entry);
    }
    ++place;
    if (!volume.contains(point)) return;
    if (cut.cells.keys.empty() || cut.cells.keys.back() != key) {
      cut.cells.keys.push_back(key);
      cut.cells.offsets.push_back(0);
    }
    cut.picks.push_back(place - 1);
    cut.cells.offsets.back() = cut.picks.size();
  };
  for (std::size_t first = 0; first < cells.keys.size(); ++first) {
    std::size_t end = first;
    while (end < cells.keys.size() && (reads_all || volume.touches(cells.keys[end]))) ++end;
    if (end == first) continue;
    cut.spans.push_back({static_cast<std::int64_t>(cells.offsets[first]),
                         static_cast<std::int64_t>(cells.offsets[end])});
    for_each_point(input, set, cut.spans.back(), sift);
    first = end;
  }
}

}  // namespace

Cut cut_set(Input& input, const Set& set, const std::optional<Node>& entry,
            const ExtractOptions& options) {
  const std::size_t index = input.index_of(set);
  const SetLayout& layout = input.layout().sets[index];
  Cut cut;
  if (entry) cut.grid = stored_grid(*entry);
  if (cut.grid) require_same_box(input, set, *entry, cut.grid->domain);
  const CellGrid grid = cut.grid ? *cut.grid : CellGrid{input.domain(index)};
  const auto sift = [&](const auto& volume) {
    if (cut.grid) {
      sift_cells(input, set, volume, *entry, cut);
    } else {
      sift_all(input, set, volume, cut);
    }
  };
  if (options.sphere.empty()) {
    sift(region_in(grid, set, options.region));
  } else {
    sift(sphere_in(grid, set, options.sphere));
  }
  release(layout.role(Role::positions));
  return cut;
}

std::uint64_t key_in(const CellGrid& grid, const double* point) {
  return curve_cells(grid).key_of(point);
}

void number_cells(const CellGrid& grid, const std::array<std::int32_t, 3>& sides,
                  const double* points, std::int64_t count, std::int64_t* numbers) {
  const CurveCells cells = curve_cells(grid);
  const int finest = cells.finest_level();
  for (std::int64_t i = 0; i < count; ++i, points += 3) {
    numbers[i] = is_finite_at(points, 3) ? 0 : -1;
    for (int axis = 0; axis < 3 && numbers[i] >= 0; ++axis) {
      const std::uint32_t fine = cells.box.quantise(axis, points[axis], finest);
      numbers[i] = numbers[i] * sides[axis] + (fine >> (finest - grid.level));
    }
  }
}

}  // namespace binnacle::hdf5::detail
