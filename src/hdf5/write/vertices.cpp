#include "hdf5/write/vertices.hpp"

#include <algorithm>

#include "hdf5/base/text.hpp"
#include "hdf5/data/array.hpp"
#include "hdf5/write/output_file.hpp"

namespace binnacle::hdf5::detail {
namespace {

// VTK's numbers for a cell of one point, and for one of several.
constexpr std::uint8_t vtk_vertex = 1;
constexpr std::uint8_t vtk_poly_vertex = 2;

/// Calls `visit(place, value)` for each integer of a dataset.
template <class Visit>
void for_each_integer(const Node& dataset, const Visit& visit) {
  const Array array(dataset);
  if (array.row_elements() != 1) throw Error(dataset.path() + " is not a list of integers");
  std::vector<std::int64_t> values;
  for_each_block({0, array.rows()}, [&](Rows rows) {
    values.resize(static_cast<std::size_t>(rows.size()));
    array.read(0, rows, H5T_NATIVE_INT64, values.data());
    for (std::int64_t i = 0; i < rows.size(); ++i) visit(rows.begin + i, values[i]);
  });
}

}  // namespace

std::vector<std::string> vertex_datasets(const std::string& group) {
  return {join(group, "Connectivity"), join(group, "Offsets"), join(group, "Types"),
          join(group, "NumberOfCells"), join(group, "NumberOfConnectivityIds")};
}

void write_vertices(const Node& source, const std::vector<std::uint64_t>& taken, hid_t copy) {
  const auto old_types = source.find("Types");
  if (old_types) {
    for_each_integer(*old_types, [&](std::int64_t, std::int64_t type) {
      if (type == vtk_vertex || type == vtk_poly_vertex) return;
      throw Error(source.path() + " has cells that join its points, and an extract would cut them");
    });
  }

  std::vector<std::int64_t> old_places;
  std::vector<std::int64_t> connectivity;
  for_each_integer(source.at("Connectivity"), [&](std::int64_t place, std::int64_t point) {
    const auto row = static_cast<std::uint64_t>(point);
    const auto found = std::lower_bound(taken.begin(), taken.end(), row);
    if (found == taken.end() || *found != row) return;
    old_places.push_back(place);
    connectivity.push_back(found - taken.begin());
  });
  std::vector<std::int64_t> offsets = {0};
  std::vector<std::uint8_t> types;
  for_each_integer(source.at("Offsets"), [&](std::int64_t, std::int64_t old_end) {
    const std::int64_t end =
        std::lower_bound(old_places.begin(), old_places.end(), old_end) - old_places.begin();
    if (end <= offsets.back()) return;
    types.push_back(end - offsets.back() == 1 ? vtk_vertex : vtk_poly_vertex);
    offsets.push_back(end);
  });

  write_table(copy, "Connectivity", connectivity);
  write_table(copy, "Offsets", offsets);
  if (old_types) write_table(copy, "Types", types);
  write_table(copy, "NumberOfCells", std::vector{static_cast<std::int64_t>(types.size())});
  write_table(copy, "NumberOfConnectivityIds",
              std::vector{static_cast<std::int64_t>(connectivity.size())});
}

}  // namespace binnacle::hdf5::detail
