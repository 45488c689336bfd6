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
void check_request(const Arguments& arguments, const Job& job) {
  const std::vector<hdf5::Set>& sets = job.file.sets();
  Report& report = job.report;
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
    job.require_feasible(set, *arguments.level, 8 * (2 + static_cast<double>(widest)));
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
  Aggregation(Job& job, const hdf5::Set& set, const Order& order)
      : job_(job), set_(set), order_(order), sums_(job.ranks, order) {}

  Table counts() const { return sums_.counts(); }

  /// Writes the mass-weighted quantities, and returns the cells' masses.
  Table add_masses(double volume) {
    const Table masses = read(Role::mass, 1);
    Table total = sums_.sum(masses, 1);
    write("mass", total);
    {
      const auto density = allocate<Table>("density", total.extent(0), 1);
      Kokkos::deep_copy(density, total);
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
    const std::int64_t first_row = job_.ranks.share(set_.count).begin;
    Table values = order_.shuffle->arrange(components, [&](const Table& block, std::int64_t first) {
      job_.report.begin("read");
      hdf5::read(Exec(), job_.file, set_, what, block, first_row + first);
      job_.report.begin("permute");
    });
    job_.report.begin("reduce");
    return values;
  }

  void write(const std::string& name, const Table& values) {
    const auto on_host = to_host(values);
    job_.report.begin("write");
    job_.write_cells(set_, name,
                     order_.own(on_host.data(), static_cast<std::int64_t>(values.extent(1))));
    job_.report.begin("reduce");
  }

  Table weighted_mean(const Table& values, const Table& masses, const Table& total) {
    Table mean = sums_.sum(values, values.extent(1), masses);
    sums_.divide(mean, total);
    return mean;
  }

  Job& job_;
  const hdf5::Set& set_;
  const Order& order_;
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

/// Adds the cells to the leader's image, in the order of their keys.
void draw(const Ranks& ranks, const Order& order, int level, const Table& weights,
          std::optional<Image>& image) {
  struct Blot {
    std::array<double, 3> centre{};
    double amount = 0;
  };
  const hdf5::Domain& box = order.box;
  const auto amounts = to_host(weights);
  std::vector<Blot> blots;
  blots.reserve(order.keys.size());
  for (std::int64_t cell = order.first_own(); cell < order.num_cells(); ++cell) {
    Blot& blot = blots.emplace_back();
    blot.amount = amounts(cell, 0);
    for (int axis = 0; axis < box.dimension; ++axis) {
      const std::uint64_t key = order.keys(cell);
      const std::uint32_t place = box.dimension == 2 ? binnacle::morton_decode<2>(key)[axis]
                                                     : binnacle::morton_decode<3>(key)[axis];
      blot.centre[axis] =
          box.lower[axis] + std::ldexp(place + 0.5, -level) * (box.upper[axis] - box.lower[axis]);
    }
  }
  const auto add = [&](Rows rows, const std::byte* block) {
    image->frame(box, level);
    std::for_each_n(reinterpret_cast<const Blot*>(block), rows.size(),
                    [&](const Blot& blot) { image->add(blot.centre, blot.amount); });
  };
  ranks.in_turn(blots.data(), static_cast<std::int64_t>(blots.size()), sizeof(Blot), add);
}

void require_own_name(const Arguments& arguments, const hdf5::File& input) {
  namespace fs = std::filesystem;
  hdf5::detail::require_not_a_source(arguments.image, arguments.force, input);
  if (fs::weakly_canonical(fs::absolute(arguments.image)) ==
      fs::weakly_canonical(fs::absolute(arguments.output))) {
    throw hdf5::Error("the image " + arguments.image + " is the same file as " + arguments.output);
  }
}

}  // namespace

void cells(const Arguments& arguments, const Ranks& ranks, Report& report) {
  Job job(arguments, ranks, report);
  check_request(arguments, job);
  job.begin_output(arguments, hdf5::Writer::Contents::cells);
  const bool has_image = !arguments.image.empty();
  std::optional<Image> image;
  ranks.on_leader([&] {
    if (!has_image) return;
    require_own_name(arguments, job.file);
    image.emplace(arguments.image, arguments.force);
  });

  const int level = *arguments.level;
  for (const hdf5::Set& set : job.file.sets()) {
    const Order order = find_order(job, set, {binnacle::Curve::morton, level, true});
    report.begin("permute");
    Aggregation aggregation(job, set, order);
    const Table weights = set.has(Role::mass)
                              ? aggregation.add_masses(cell_volume(order.box, level))
                              : aggregation.counts();
    for (const std::string& name : asked_fields(arguments)) {
      if (const hdf5::Field* field = find_field(set, name))
        aggregation.add_field(*field, arguments);
    }
    if (has_image && is_drawn(set, job.file.sets())) {
      report.begin("image");
      draw(ranks, order, level, weights, image);
    }
  }
  ranks.on_leader([&] {
    if (!image) return;
    report.note(image->write());
    image->commit();
  });
  job.commit();
}

}  // namespace cli
