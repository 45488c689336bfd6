#include "hdf5/write/swift_cells.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "hdf5/write/cut.hpp"
#include "hdf5/write/output_file.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// The table has a row for every cell, occupied or not, so it stops at 32^3 cells.
constexpr int finest_table_level = 5;

/// Where one type's particles are, with an entry per cell.
struct Tally {
  std::vector<std::int64_t> offsets;
  std::vector<std::int64_t> counts;
  std::vector<double> lowest;  ///< three coordinates per cell, as in `highest`
  std::vector<double> highest;
};

struct SwiftTable {
  std::array<std::int32_t, 3> sides{};  ///< the cells along each axis
  std::array<double, 3> size{};
  std::vector<double> centres;
  std::vector<Tally> tallies;  ///< one per type

  std::size_t num_cells() const { return centres.size() / 3; }
};

/// Fills in the cell of each of some rows, given their coordinates. A row in no cell gets -1.
using Locator = std::function<void(Rows, const double*, std::int64_t*)>;

/// The cells, from the one of the least rank to that of the greatest.
template <class Rank>
std::vector<std::int64_t> cells_by(const std::vector<Rank>& ranks) {
  std::vector<std::int64_t> cells(ranks.size());
  std::iota(cells.begin(), cells.end(), 0);
  std::stable_sort(cells.begin(), cells.end(), [&](auto a, auto b) { return ranks[a] < ranks[b]; });
  return cells;
}

/// Adds a type to the table. False unless its rows visit the cells in this `order`, and those in no
/// cell come last.
bool add_tally(SwiftTable& table, const CopiedType& type, const std::vector<std::int64_t>& order,
               const Locator& locate) {
  const std::vector<std::int64_t> zeros(table.num_cells());
  Tally tally{zeros, zeros, table.centres, table.centres};
  auto current = order.begin();
  std::vector<double> points;
  std::vector<std::int64_t> cells;
  for (std::int64_t first = 0; first < type.rows; first += block_rows) {
    const Rows rows{first, std::min(first + block_rows, type.rows)};
    cells.resize(static_cast<std::size_t>(rows.size()));
    points.resize(3 * cells.size());
    type.read_coordinates(rows, points.data());
    locate(rows, points.data(), cells.data());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      current = std::find(current, order.end(), cells[i]);
      if (cells[i] < 0) continue;
      if (current == order.end()) return false;
      const bool is_first = tally.counts[cells[i]]++ == 0;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const double x = points[3 * i + axis];
        const std::size_t at = 3 * cells[i] + axis;
        if (is_first || x < tally.lowest[at]) tally.lowest[at] = x;
        if (is_first || x > tally.highest[at]) tally.highest[at] = x;
      }
    }
  }
  std::int64_t end = 0;
  for (const auto cell : order) tally.offsets[cell] = std::exchange(end, end + tally.counts[cell]);
  table.tallies.push_back(std::move(tally));
  return true;
}

/// The cells of `grid`, without tallies. A flat axis gets one cell, as wide as the `stated` box.
SwiftTable empty_table(const CellGrid& grid, const Domain& stated) {
  SwiftTable table;
  std::array<double, 3> lower{};
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_flat = grid.domain.lower[axis] == grid.domain.upper[axis];
    const Domain& box = is_flat ? stated : grid.domain;
    lower[axis] = box.lower[axis];
    table.sides[axis] = is_flat ? 1 : 1 << grid.level;
    table.size[axis] = (box.upper[axis] - box.lower[axis]) / table.sides[axis];
  }
  const auto [nx, ny, nz] = table.sides;
  for (int cell = 0; cell < nx * ny * nz; ++cell) {
    const std::array<int, 3> place = {cell / (ny * nz), cell / nz % ny, cell % nz};
    for (int axis = 0; axis < 3; ++axis) {
      table.centres.push_back(lower[axis] + (place[axis] + 0.5) * table.size[axis]);
    }
  }
  return table;
}

/// None unless every type's rows are in the order of the grid's cells.
std::optional<SwiftTable> table_on(const CellGrid& grid, const std::vector<CopiedType>& types) {
  const SetLayout& set = *types.front().set;
  SwiftTable table = empty_table(grid, set.replaced_box.value_or(set.box));
  std::vector<std::uint64_t> keys(table.num_cells());
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = key_in(grid, &table.centres[3 * i]);
  const std::vector<std::int64_t> order = cells_by(keys);
  const auto locate = [&](Rows rows, const double* points, std::int64_t* cells) {
    std::fill_n(cells, rows.size(), 0);
    if (grid.level > 0) number_cells(grid, table.sides, points, rows.size(), cells);
  };
  for (const CopiedType& type : types) {
    if (!add_tally(table, type, order, locate)) return std::nullopt;
  }
  return table;
}

SwiftTable table_on_index(const std::vector<CopiedType>& types) {
  // A sort orders the rows by their whole keys, so the finest index serves for all the types.
  CellGrid grid;
  for (const CopiedType& type : types) {
    if (!type.grid || type.grid->domain.dimension != 3) continue;
    const int level = std::clamp(type.grid->level, 1, finest_table_level);
    if (level > grid.level) grid = {type.grid->domain, type.grid->hilbert, level};
  }
  // At level 0 every order fits.
  for (;; --grid.level) {
    if (auto table = table_on(grid, types)) return *table;
  }
}

/// The numbers of a dataset of the input; none if it is missing.
std::vector<double> numbers_at(const Node& root, const std::string& path) {
  const auto node = root.find(path);
  return node && has_rows(*node) ? node->contents() : std::vector<double>();
}

/// The rows that the input's table gives a type in each cell, as begin and end, counted through all
/// the snapshot's files. None if the table is malformed.
std::vector<std::pair<double, double>> old_runs(const Layout& layout, const std::string& type) {
  const Node root = Node::open(layout.files.front());
  const auto counts = numbers_at(root, "Cells/Counts" + type);
  const auto offsets = numbers_at(
      root, (root.find("Cells/OffsetsInFile") ? "Cells/OffsetsInFile" : "Cells/Offsets") + type);
  const auto files = layout.files.size() > 1 ? numbers_at(root, "Cells/Files" + type)
                                             : std::vector<double>(counts.size());
  if (offsets.size() != counts.size() || files.size() != counts.size()) return {};

  std::vector<double> first_rows = {0};
  for (const std::string& file : layout.files) {
    const auto piece = Node::open(file).find(type + "/Coordinates");
    const hsize_t rows = piece && has_rows(*piece) ? piece->shape().front() : 0;
    first_rows.push_back(first_rows.back() + static_cast<double>(rows));
  }
  std::vector<std::pair<double, double>> runs;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const bool is_valid = offsets[i] >= 0 && counts[i] >= 0 && files[i] >= 0 &&
                          files[i] < static_cast<double>(layout.files.size());
    if (!is_valid) return {};
    const double begin = first_rows[static_cast<std::size_t>(files[i])] + offsets[i];
    runs.emplace_back(begin, begin + counts[i]);
  }
  return runs;
}

/// Adds a type of an extract to the input's grid. False if the input's table does not fit the rows.
bool recount(SwiftTable& table, const Layout& layout, const CopiedType& type) {
  auto runs = old_runs(layout, type.set->info.path);
  if (type.rows == 0) runs.assign(table.num_cells(), {0, 0});
  if (runs.size() != table.num_cells() || type.taken == nullptr) return false;
  const std::vector<std::int64_t> order = cells_by(runs);
  double end = 0;
  for (const auto cell : order) {
    if (runs[cell].first == runs[cell].second) continue;
    if (runs[cell].first != end) return false;
    end = runs[cell].second;
  }
  if (type.rows > 0 && static_cast<double>(type.taken->back()) >= end) return false;

  auto current = order.begin();
  return add_tally(table, type, order, [&](Rows rows, const double*, std::int64_t* cells) {
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      while (runs[*current].second <= static_cast<double>((*type.taken)[row])) ++current;
      *cells++ = *current;
    }
  });
}

std::optional<SwiftTable> table_on_old_grid(const Layout& layout,
                                            const std::vector<CopiedType>& types) {
  const Node root = Node::open(layout.files.front());
  const auto description = root.find("Cells/Meta-data");
  if (!description || types.front().taken == nullptr) return std::nullopt;
  const auto sides = description->numbers("dimension");
  const auto size = description->numbers("size");
  SwiftTable table;
  table.centres = numbers_at(root, "Cells/Centres");
  if (sides.size() != 3 || size.size() != 3 ||
      3 * sides[0] * sides[1] * sides[2] != static_cast<double>(table.centres.size())) {
    return std::nullopt;
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (!(sides[axis] >= 1 && sides[axis] < 0x1p31)) return std::nullopt;
    table.sides[axis] = static_cast<std::int32_t>(sides[axis]);
    table.size[axis] = size[axis];
  }
  for (const CopiedType& type : types) {
    if (!recount(table, layout, type)) return std::nullopt;
  }
  return table;
}

}  // namespace

void write_swift_cells(hid_t file, const Layout& layout, const std::vector<CopiedType>& types,
                       std::vector<std::string>& warnings) {
  if (types.empty()) return;
  const auto recounted = table_on_old_grid(layout, types);
  const SwiftTable table = recounted ? *recounted : table_on_index(types);
  if (table.num_cells() == 1) {
    warnings.emplace_back(
        "/Cells has a single cell, so a read of any region gives every particle: sort all the sets "
        "for a finer one");
  }

  const Handle cells = create_group(file, "Cells");
  const Handle description = create_group(cells, "Meta-data");
  write_numbers(description, "nr_cells", std::vector{static_cast<std::int32_t>(table.num_cells())});
  write_numbers(description, "size", std::vector<double>(table.size.begin(), table.size.end()));
  write_numbers(description, "dimension",
                std::vector<std::int32_t>(table.sides.begin(), table.sides.end()));
  write_table(cells, "Centres", table.centres, 3);
  for (std::size_t i = 0; i < types.size(); ++i) {
    const std::string& type = types[i].set->info.path;
    const Tally& tally = table.tallies[i];
    write_table(cells, "Counts" + type, tally.counts);
    write_table(cells, "OffsetsInFile" + type, tally.offsets);
    write_table(cells, "Files" + type, std::vector<std::int32_t>(table.num_cells()));
    write_table(cells, "MinPositions" + type, tally.lowest, 3);
    write_table(cells, "MaxPositions" + type, tally.highest, 3);
  }

  const auto old = Node::open(layout.files.front()).find("Cells");
  for (const Link& link : old ? old->links() : std::vector<Link>()) {
    if (link.name == "Offsets") {
      // Older versions of SWIFT and of its readers know this name alone.
      check(H5Lcreate_hard(cells, "OffsetsInFile", cells, "Offsets", H5P_DEFAULT, H5P_DEFAULT));
    } else if (check(H5Lexists(cells, link.name.c_str(), H5P_DEFAULT)) == 0) {
      warnings.push_back("/Cells/" + link.name + " is left out, because /Cells is written anew");
    }
  }
}

}  // namespace binnacle::hdf5::detail
