#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>
#include <tuple>

#include "binnacle/space/morton.hpp"
#include "cell_sums.hpp"
#include "image.hpp"

namespace cli {
namespace {

using hdf5::Role;

const hdf5::Field* find_field(const hdf5::Set& set, const std::string& name) {
  const auto found = std::find_if(set.fields.begin(), set.fields.end(),
                                  [&](const hdf5::Field& field) { return field.name == name; });
  return found == set.fields.end() || found->components == 0 ? nullptr : &*found;
}

std::set<std::string> asked_fields(const Arguments& arguments) {
  std::set<std::string> names(arguments.sums.begin(), arguments.sums.end());
  names.insert(arguments.means.begin(), arguments.means.end());
  return names;
}

/// Refuses what cannot be done before any of it is begun, and warns of what will be left out.
void check_request(const Arguments& arguments, const hdf5::File& file, Report& report) {
  const std::vector<hdf5::Set>& sets = file.sets();
  for (const std::string& name : asked_fields(arguments)) {
    if (std::none_of(sets.begin(), sets.end(),
                     [&](const hdf5::Set& set) { return find_field(set, name) != nullptr; })) {
      throw hdf5::Error("no set has a numeric field " + name + "; binnacle info lists the fields");
    }
  }
  std::vector<std::string> massless;
  for (const hdf5::Set& set : sets) {
    std::int64_t widest = 3;
    for (const std::string& name : asked_fields(arguments)) {
      if (const hdf5::Field* field = find_field(set, name)) {
        widest = std::max(widest, field->components);
      } else {
        report.warn({set.path + " has no numeric field " + name + ", which is left out there"});
      }
    }
    // A place, a mass and the widest field.
    require_feasible(set, *arguments.level, 8 * (2 + static_cast<double>(widest)));
    if (!set.has(Role::mass) && set.count > 0) massless.push_back(set.path);
  }
  if (massless.empty()) return;
  report.warn({massless.front() + (massless.size() > 1 ? " and other sets have" : " has") +
               " no masses, so mass-weighted quantities are left out: give --mass FIELD or "
               "--mass 1"});
}

double cell_volume(const hdf5::Domain& box, int level) {
  double volume = 1;
  for (int axis = 0; axis < box.dimension; ++axis) {
    const double extent = box.upper[axis] - box.lower[axis];
    if (extent > 0) volume *= std::ldexp(extent, -level);
  }
  return volume;
}

/// The quantities of one set. It holds the masses and one other field at a time.
class Aggregation {
 public:
  Aggregation(const Exec& exec, const hdf5::File& file, const hdf5::Set& set, const Order& order,
              hdf5::Writer& writer, Report& report)
      : exec_(exec), file_(file), set_(set), writer_(writer), report_(report), sums_(exec, order) {}

  Table counts() const { return sums_.counts(); }

  /// Writes the mass-weighted quantities, and returns the cells' masses.
  Table add_masses(double volume) {
    const Table masses = read(Role::mass, 1);
    Table total = sums_.sum(masses, 1);
    write("mass", total);
    {
      const auto density = allocate<Table>("density", total.extent(0), 1);
      Kokkos::deep_copy(exec_, density, total);
      sums_.divide(density, volume);
      write("density", density);
    }
    {
      const Table positions = read(Role::positions, set_.dimension);
      sums_.wrap(positions);
      write("center_of_mass", weighted_mean(positions, masses, total));
    }
    if (set_.has(Role::velocity)) {
      const Table velocities = read(Role::velocity, set_.role(Role::velocity).components);
      const Table mean = weighted_mean(velocities, masses, total);
      write("mean_velocity", mean);
      write("velocity_dispersion", sums_.dispersion(velocities, mean, masses, total));
    }
    return total;
  }

  void add_field(const hdf5::Field& field, const Arguments& arguments) {
    const auto is_in = [&](const std::vector<std::string>& names) {
      return std::find(names.begin(), names.end(), field.name) != names.end();
    };
    const Table values = read(field.name, field.components);
    const Table total = sums_.sum(values, values.extent(1));
    if (is_in(arguments.sums)) write("sum/" + field.name, total);
    if (!is_in(arguments.means)) return;
    sums_.divide(total, counts());
    write("mean/" + field.name, total);
  }

 private:
  Table read(const hdf5::detail::Selector& what, std::int64_t components) {
    auto values = allocate<Table>("values", set_.count, components);
    const auto arrange = [&](const Table& block, std::int64_t first_row) {
      report_.begin("permute");
      sums_.arrange(block, first_row, values);
    };
    read_blocks(exec_, file_, set_, what, components, report_, arrange);
    report_.begin("reduce");
    return values;
  }

  void write(const std::string& name, const Table& values) {
    exec_.fence();
    report_.begin("write");
    hdf5::write_quantity(exec_, writer_, set_, name, values);
    report_.begin("reduce");
  }

  Table weighted_mean(const Table& values, const Table& masses, const Table& total) {
    Table mean = sums_.sum(values, values.extent(1), masses);
    sums_.divide(mean, total);
    return mean;
  }

  Exec exec_;
  const hdf5::File& file_;
  const hdf5::Set& set_;
  hdf5::Writer& writer_;
  Report& report_;
  CellSums sums_;
};

/// The image shows the last step, by mass if any of its sets has masses and otherwise by number.
bool is_drawn(const hdf5::Set& set, const std::vector<hdf5::Set>& sets) {
  const auto rank = [](const hdf5::Set& of) {
    return std::tuple(of.count > 0, of.step, of.has(Role::mass));
  };
  return std::none_of(sets.begin(), sets.end(),
                      [&](const hdf5::Set& other) { return rank(other) > rank(set); });
}

void draw(const Exec& exec, const Order& order, int level, const Table& weights, Image& image) {
  exec.fence();
  const auto keys = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), order.keys);
  const auto amounts = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), weights);
  const hdf5::Domain& box = order.box;
  image.frame(box, level);
  for (std::size_t cell = 0; cell < keys.size(); ++cell) {
    std::array<double, 3> centre{};
    for (int axis = 0; axis < box.dimension; ++axis) {
      const std::uint32_t place = box.dimension == 2 ? binnacle::morton_decode<2>(keys(cell))[axis]
                                                     : binnacle::morton_decode<3>(keys(cell))[axis];
      centre[axis] =
          box.lower[axis] + std::ldexp(place + 0.5, -level) * (box.upper[axis] - box.lower[axis]);
    }
    image.add(centre, amounts(cell, 0));
  }
}

void require_own_name(const Arguments& arguments) {
  namespace fs = std::filesystem;
  const fs::path image = fs::weakly_canonical(fs::absolute(arguments.image));
  for (const std::string& other : {arguments.input, arguments.output}) {
    if (image == fs::weakly_canonical(fs::absolute(other))) {
      throw hdf5::Error("the image " + arguments.image + " is the same file as " + other);
    }
  }
}

}  // namespace

void cells(const Arguments& arguments, Report& report) {
  const hdf5::File file = open_input(arguments, report);
  check_request(arguments, file, report);
  hdf5::Writer writer(file, arguments.output, hdf5::Writer::Contents::cells,
                      write_options(arguments, report));
  std::optional<Image> image;
  if (!arguments.image.empty()) {
    require_own_name(arguments);
    image.emplace(arguments.image, arguments.force);
  }

  const Exec exec;
  const int level = *arguments.level;
  for (const hdf5::Set& set : file.sets()) {
    Order order =
        find_order(exec, file, set, {binnacle::Curve::morton, level, true}, writer, report);
    report.begin("permute");
    Aggregation aggregation(exec, file, set, order, writer, report);
    order.permutation = Numbers();
    const Table weights = set.has(Role::mass)
                              ? aggregation.add_masses(cell_volume(order.box, level))
                              : aggregation.counts();
    for (const std::string& name : asked_fields(arguments)) {
      if (const hdf5::Field* field = find_field(set, name))
        aggregation.add_field(*field, arguments);
    }
    if (image && is_drawn(set, file.sets())) {
      report.begin("image");
      draw(exec, order, level, weights, *image);
    }
  }
  if (image) report.note(image->write());
  report.begin("write");
  report.warn(writer.commit());
  if (image) image->commit();
}

}  // namespace cli
