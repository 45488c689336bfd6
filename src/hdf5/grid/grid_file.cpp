// The file of a grid. Each quantity is stored once, and hard links show it to three kinds of
// reader:
//
//   /density                          netCDF, with /x, /y and /z as dimension scales
//   /VTKHDF/CellData/density          VTK and ParaView, as image data
//   /data/grid_0000000000/density     yt, in its grid data format
//
// netCDF reads the whole file, and so sets the rules for all of it. Strings have a fixed length,
// attributes have at most one axis, and every group tracks the order of creation.
#include <algorithm>
#include <utility>

#include "hdf5/data/sources.hpp"
#include "hdf5/grid/gridding.hpp"
#include "hdf5/read/entries.hpp"
#include "hdf5/read/input.hpp"
#include "hdf5/write/entry.hpp"
#include "hdf5/write/output_file.hpp"

namespace binnacle::hdf5 {
namespace detail {
namespace {

constexpr const char* axis_names[] = {"x", "y", "z"};

/// Where the cells lie. The readers need a width on every axis, so an axis of no extent gets 1.
/// That also keeps the mass equal to the density times their volume.
struct Geometry {
  explicit Geometry(const Gridding& grid) {
    for (int axis = 0; axis < 3; ++axis) {
      const double margin = grid.domain.upper[axis] > grid.domain.lower[axis] ? 0 : 0.5;
      cells.push_back(grid.plan.cells[axis]);
      lower.push_back(grid.domain.lower[axis] - margin);
      upper.push_back(grid.domain.upper[axis] + margin);
      spacing.push_back((upper[axis] - lower[axis]) / grid.plan.cells[axis]);
    }
  }

  std::vector<std::int64_t> cells;
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> spacing;
};

template <class T>
Handle new_dataset(hid_t parent, const std::string& name, const Shape& shape, const T* values) {
  Handle dataset(H5Dcreate2(parent, name.c_str(), native_type(values), make_space(shape),
                            H5P_DEFAULT, creation_list(H5P_DATASET_CREATE), H5P_DEFAULT));
  check(H5Dwrite(dataset, native_type(values), H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  return dataset;
}

void link(hid_t file, const std::string& name, hid_t group) {
  check(H5Lcreate_hard(file, name.c_str(), group, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

hobj_ref_t reference_to(hid_t file, const std::string& name) {
  hobj_ref_t reference = 0;
  check(H5Rcreate(&reference, file, name.c_str(), H5R_OBJECT, -1));
  return reference;
}

// A dimension scale and its users name each other in two attributes. HDF5's calls for that are in
// its high-level library, which not every installation has.
void name_scales(hid_t file, hid_t quantity) {
  hobj_ref_t scales[3];
  hvl_t lists[3];
  for (int place = 0; place < 3; ++place) {
    scales[place] = reference_to(file, axis_names[2 - place]);
    lists[place] = {1, &scales[place]};
  }
  write_attribute(quantity, "DIMENSION_LIST", Handle(H5Tvlen_create(H5T_STD_REF_OBJ)), {3}, lists);
}

void name_users(hid_t file, int axis, const std::vector<GridQuantity>& quantities) {
  struct Use {
    hobj_ref_t dataset;
    std::int32_t dimension;
  };
  const Handle type(H5Tcreate(H5T_COMPOUND, sizeof(Use)));
  check(H5Tinsert(type, "dataset", offsetof(Use, dataset), H5T_STD_REF_OBJ));
  check(H5Tinsert(type, "dimension", offsetof(Use, dimension), H5T_NATIVE_INT32));
  std::vector<Use> uses(quantities.size());
  for (std::size_t i = 0; i < uses.size(); ++i) {
    uses[i].dataset = reference_to(file, quantities[i].name);
    uses[i].dimension = 2 - axis;
  }
  const Handle scale(H5Dopen2(file, axis_names[axis], H5P_DEFAULT));
  write_attribute(scale, "REFERENCE_LIST", type, {uses.size()}, uses.data());
}

void write_quantities(hid_t file, const GriddedSets& gridded, const Geometry& geometry,
                      const std::function<void(double)>& progress) {
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> centers(geometry.cells[axis]);
    for (std::size_t i = 0; i < centers.size(); ++i)
      centers[i] = geometry.lower[axis] + (static_cast<double>(i) + 0.5) * geometry.spacing[axis];
    Handle scale = new_dataset(file, axis_names[axis], {centers.size()}, centers.data());
    write_fixed_text(scale, "CLASS", "DIMENSION_SCALE");
    write_fixed_text(scale, "NAME", axis_names[axis]);
    scale.close();
  }
  const std::vector<GridQuantity>& quantities = Gridding::of(gridded).plan.quantities;
  double written = 0;
  for (const GridQuantity& quantity : quantities) {
    const GriddedSets::Values values = gridded.values(quantity.name);
    Handle dataset = new_dataset(
        file, quantity.name, {values.extent(0), values.extent(1), values.extent(2)}, values.data());
    write_fixed_text(dataset, "long_name", quantity.description);
    name_scales(file, dataset);
    dataset.close();
    if (progress) progress(++written / static_cast<double>(quantities.size()));
  }
  for (int axis = 0; axis < 3; ++axis) name_users(file, axis, quantities);
}

void describe_for_vtk(hid_t file, const Gridding& grid, const Geometry& geometry) {
  const Handle image = create_group(file, "VTKHDF");
  const std::vector<std::int64_t>& cells = geometry.cells;
  write_numbers<std::int64_t>(image, "Version", {1, 0});
  // Some versions of VTK take a terminating null for a part of the name.
  const std::string kind = "ImageData";
  const Handle letters(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(letters, kind.size()));
  check(H5Tset_strpad(letters, H5T_STR_NULLPAD));
  write_attribute(image, "Type", letters, {}, kind.data());
  write_numbers<std::int64_t>(image, "WholeExtent", {0, cells[0], 0, cells[1], 0, cells[2]});
  write_numbers(image, "Origin", geometry.lower);
  write_numbers(image, "Spacing", geometry.spacing);
  write_numbers<double>(image, "Direction", {1, 0, 0, 0, 1, 0, 0, 0, 1});
  const Handle data = create_group(image, "CellData");
  for (const GridQuantity& quantity : grid.plan.quantities) link(file, quantity.name, data);
}

void describe_for_yt(hid_t file, const Gridding& grid, const Geometry& geometry) {
  const Handle format = create_group(file, "gridded_data_format");
  write_number(format, "format_version", 1.0);
  write_fixed_text(format, "data_software", "binnacle");

  // The format's codes are 0 for a periodic face and 2 for an open one.
  std::vector<std::int32_t> faces;
  for (const bool periodic : grid.domain.periodic) faces.insert(faces.end(), 2, periodic ? 0 : 2);
  const Handle parameters = create_group(file, "simulation_parameters");
  write_numbers(parameters, "domain_left_edge", geometry.lower);
  write_numbers(parameters, "domain_right_edge", geometry.upper);
  write_numbers(parameters, "domain_dimensions", geometry.cells);
  write_numbers(parameters, "boundary_conditions", faces);
  write_number(parameters, "current_time", grid.plan.sets.front().time.value_or(0));
  write_fixed_text(parameters, "unique_identifier", "binnacle");
  for (const auto& [name, value] : {std::pair("dimensionality", 3),
                                    {"refine_by", 2},
                                    {"cosmological_simulation", 0},
                                    {"num_ghost_zones", 0},
                                    {"field_ordering", 1}}) {
    write_number<std::int32_t>(parameters, name, value);
  }

  // The format lists the patches of a refined mesh. Here there is one, with no parent.
  const std::int64_t zeros[3] = {};
  const std::int64_t none = -1;
  new_dataset(file, "grid_dimensions", {1, 3}, geometry.cells.data()).close();
  new_dataset(file, "grid_left_index", {1, 3}, zeros).close();
  new_dataset(file, "grid_level", {1}, zeros).close();
  new_dataset(file, "grid_parent_id", {1}, &none).close();
  new_dataset(file, "grid_particle_count", {1, 1}, zeros).close();

  const Handle types = create_group(file, "field_types");
  const Handle data = create_group(file, "data/grid_0000000000");
  for (const GridQuantity& quantity : grid.plan.quantities) {
    const Handle type = create_group(types, quantity.name);
    write_fixed_text(type, "field_name", quantity.description);
    write_number<std::int32_t>(type, "staggering", 0);
    const bool is_mass = quantity.name == "mass";
    if (is_mass || quantity.kind == GridQuantity::Kind::density)
      write_fixed_text(type, "field_units", is_mass ? "code_mass" : "code_mass/code_length**3");
    link(file, quantity.name, data);
  }
}

void describe_run(hid_t file, const Gridding& grid) {
  write_time(file, grid.plan.sets.front());
  const Handle index = create_group(file, "binnacle");
  write_number(index, "format_version", format_version);
  const Handle run = create_group(index, "grid");
  write_box(run, grid.domain);
  constexpr const char* schemes[] = {"ngp", "cic", "tsc", "pcs"};
  write_fixed_text(run, "scheme", schemes[static_cast<int>(grid.options.scheme)]);
  if (grid.plan.weight) write_fixed_text(run, "weight", grid.options.weight);
  std::string paths;
  for (const Set& set : grid.plan.sets) paths += (paths.empty() ? "" : "\n") + set.path;
  write_fixed_text(run, "sets", paths);
  write_number(run, "left_out", grid.left_out);
}

}  // namespace
}  // namespace detail

GridWriter::GridWriter(const File& file, const std::string& path, const WriteOptions& options)
    : file_(file), progress_(options.progress) {
  const detail::Input& input = *detail::Input::of(file);
  input.ranks().on_leader([&] {
    detail::require_not_a_source(path, options.replace, input.layout().files);
    output_ = std::make_shared<detail::OutputFile>(path, options);
  });
}

void GridWriter::commit(const GriddedSets& grid) {
  detail::Input::of(file_)->ranks().on_leader([&] {
    if (!output_) throw std::logic_error("binnacle::hdf5::GridWriter: the file is committed");
    const auto output = std::exchange(output_, nullptr);
    const detail::Gridding& state = detail::Gridding::of(grid);
    const detail::Geometry geometry(state);
    output->writing([&] {
      detail::write_quantities(*output, grid, geometry, progress_);
      detail::describe_for_vtk(*output, state, geometry);
      detail::describe_for_yt(*output, state, geometry);
      detail::describe_run(*output, state);
    });
    output->commit();
  });
}

}  // namespace binnacle::hdf5
