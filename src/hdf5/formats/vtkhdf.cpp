// VTKHDF: the points of PolyData and of an UnstructuredGrid, alone or as the blocks of a
// collection.
#include "hdf5/base/text.hpp"
#include "hdf5/formats/layout.hpp"
#include "hdf5/formats/names.hpp"

namespace binnacle::hdf5::detail {
namespace {

bool has_points(const Node& node) {
  return node.is_group() && node.find("Points") && node.find("NumberOfPoints");
}

/// Whether the group has a dataset of this name that is not empty.
bool has_entries(const Node& group, const std::string& name) {
  const auto node = group.find(name);
  return node && has_rows(*node) && node->shape().front() > 0;
}

void add_point_data(const Node& block, SetLayout& set) {
  set.add_column(std::make_shared<Array>(block.at("Points")), "Points");
  const auto data = block.find("PointData");
  for (const Link& link : data ? data->links() : std::vector<Link>()) {
    const auto node = data->find(link.name);
    if (node && has_rows(*node)) {
      set.add_column(std::make_shared<Array>(*node), "PointData/" + link.name);
    }
  }
  set.assign_positions({"Points"});

  std::vector<Field> bare;
  for (const Quantity& quantity : set.fields) {
    bare.push_back(quantity.field);
    bare.back().name = name_of(quantity.field.name);
  }
  for (const Role role : {Role::mass, Role::velocity}) {
    const auto found = candidates_for(role, bare);
    if (found.size() != 1 || found.front().size() != 1) continue;
    set.assign(role, {"PointData/" + found.front().front()}, role == Role::mass ? 1 : 3);
  }
}

/// PolyData has a group for each kind of cell, and an UnstructuredGrid one list for all kinds.
void add_topology(const Node& block, SetLayout& set) {
  for (const std::string kind : {"", "Vertices", "Lines", "Polygons", "Strips"}) {
    const auto cells = kind.empty() ? block : block.find(kind);
    if (!cells || !has_entries(*cells, "Connectivity")) continue;
    set.row_lists.push_back(join(cells->path(), "Connectivity"));
    if (kind.empty() || kind == "Vertices") {
      set.vertices = cells->path();
    } else {
      set.cut_problem =
          cells->path() + " has cells that join its points, and an extract would cut them";
    }
  }
  if (has_entries(block, "FaceConnectivity")) {
    set.row_lists.push_back(join(block.path(), "FaceConnectivity"));
  }
  const auto data = block.find("CellData");
  if (data && !data->links().empty() && !set.vertices.empty()) {
    set.cut_problem = data->path() + " has a row per cell, and an extract cuts only data per point";
  }
}

void describe_block(const Node& block, SetLayout& set) {
  const auto steps = block.find("Steps");
  if (steps && steps->number("NSteps", 1) > 1) {
    throw Error(block.path() + " holds several time steps in each dataset: save one step alone");
  }
  add_point_data(block, set);
  add_topology(block, set);
  if (block.at("NumberOfPoints").contents().size() > 1) {
    set.move_problem =
        block.path() + " has several partitions, and its points cannot move between them";
  }
}

}  // namespace

std::optional<Layout> describe_vtkhdf(const Node& root, const Request&) {
  const auto top = root.find("VTKHDF");
  if (!top || !top->is_group()) return std::nullopt;
  Layout layout;
  layout.format = "VTKHDF";
  const auto add = [&](const Node& block) {
    if (!has_points(block)) return;
    layout.add_set(block.path(), [&](SetLayout& set) { describe_block(block, set); });
    layout.counters.push_back(count_of(block.path(), join(block.path(), "NumberOfPoints"), ""));
  };
  add(*top);
  for (const Link& link : top->links()) {
    if (link.type == H5L_TYPE_HARD) add(top->at(link.name));
  }
  if (layout.sets.empty()) return std::nullopt;
  return layout;
}

}  // namespace binnacle::hdf5::detail
