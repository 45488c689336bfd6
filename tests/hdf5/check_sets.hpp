// Checks of sort_set, bin_set and grid_sets, for a process on its own and for ranks. Every rank
// makes all the particles from one seed, and so knows the whole answer.
#pragma once

#include <array>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>

#include "binnacle/hdf5/hdf5.hpp"
#include "support/data.hpp"

namespace test::sets {

namespace hdf5 = binnacle::hdf5;
using Table = Kokkos::View<double**, Kokkos::LayoutRight>;

/// The processes that share the files.
struct Crew {
  int rank = 0;
  int size = 1;
  std::function<hdf5::File(const std::string&)> open = [](const std::string& path) {
    return hdf5::File(path);
  };
  std::function<void()> wait_for_all = [] {};

  /// Where the part of rank `of` begins among n rows.
  Size begin(Size n, int of) const { return n / size * of + std::min<Size>(of, n % size); }
};

/// Particles in a periodic cube of side 16. All their numbers are small multiples of 1/4, so that
/// sums are exact. Half of them share one point, so its cell is split among ranks.
struct Particles {
  Particles(Random& random, Size count) : n(count) {
    for (Size i = 0; i < n; ++i) {
      const bool is_crowded = random() % 2 == 0;
      for (int axis = 0; axis < 3; ++axis) {
        // A third of the others lie below the box, and a third above it.
        x.push_back(is_crowded ? 9 : static_cast<double>(random() % 192) / 4 - 16);
        v.push_back(static_cast<double>(random() % 9) - 4);
      }
      mass.push_back(static_cast<double>(1 + random() % 4));
    }
  }

  double image(Size i, int axis) const { return std::fmod(x[3 * i + axis] + 16, 16); }

  /// The Morton key of a particle's cell, bit by bit. At level 6 it tells all points apart.
  std::uint64_t key(Size i, int level) const {
    std::uint64_t bits = 0;
    for (int bit = 5; bit > 5 - level; --bit) {
      for (int axis = 0; axis < 3; ++axis)
        bits = 2 * bits + (static_cast<int>(4 * image(i, axis)) >> bit & 1);
    }
    return bits;
  }

  /// The ids are the row numbers.
  void write(const Crew& crew, const std::string& path) const {
    std::vector<std::int64_t> ids(n);
    std::iota(ids.begin(), ids.end(), 0);
    const auto positions = to_device(x);
    const auto velocities = to_device(v);
    crew.wait_for_all();
    if (crew.rank == 0) {
      hdf5::write_snapshot(Exec(), path, Table(positions.data(), n, 3),
                           Table(velocities.data(), n, 3), to_device(mass), to_device(ids),
                           {{{0, 0, 0}}, {{16, 16, 16}}, {{true, true, true}}}, {true});
    }
    crew.wait_for_all();
  }

  Size n;
  std::vector<double> x;
  std::vector<double> v;
  std::vector<double> mass;
};

struct Cell {
  std::uint64_t key;
  Size begin;
  std::vector<Size> rows;
};

/// The cells that begin in this rank's part of the sorted rows. It checks the index against them.
inline std::vector<Cell> checked_cells(const Crew& crew, const Particles& all,
                                       const hdf5::CellIndex& index, int level) {
  std::map<std::uint64_t, std::vector<Size>> rows;
  for (Size i = 0; i < all.n; ++i) rows[all.key(i, level)].push_back(i);
  std::vector<Cell> own;
  Size begin = 0;
  for (const auto& [key, members] : rows) {
    if (crew.begin(all.n, crew.rank) <= begin && begin < crew.begin(all.n, crew.rank + 1))
      own.push_back({key, begin, members});
    begin += static_cast<Size>(members.size());
  }
  CHECK((index.level == level && index.num_cells == static_cast<Size>(rows.size())));
  CHECK(index.first_row == crew.begin(all.n, crew.rank));
  CHECK((index.domain.upper[2] == 16 && index.domain.periodic[2]));
  const auto keys = to_host(index.keys);
  const auto offsets = to_host(index.offsets);
  REQUIRE((keys.size() == own.size() && offsets.size() == own.size() + 1));
  for (std::size_t c = 0; c < own.size(); ++c) {
    CHECK((keys[c] == own[c].key && offsets[c] == own[c].begin &&
           offsets[c + 1] == own[c].begin + static_cast<Size>(own[c].rows.size())));
  }
  return own;
}

inline std::vector<std::int64_t> ids_in(const Crew& crew, const std::string& path) {
  const hdf5::File file = crew.open(path);
  const auto ids = poisoned<std::int64_t>(file.sets()[0].count);
  hdf5::read(Exec(), file, file.sets()[0], "ParticleIDs", ids);
  return to_host(ids);
}

inline void check_sort(const Crew& crew, const Particles& all,
                       const std::filesystem::path& folder) {
  std::vector<std::int64_t> order(all.n);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Size a, Size b) { return all.key(a, 6) < all.key(b, 6); });
  const std::vector<std::int64_t> own(order.begin() + crew.begin(all.n, crew.rank),
                                      order.begin() + crew.begin(all.n, crew.rank + 1));

  const hdf5::File file = crew.open(folder / "in");
  const hdf5::Set& set = file.sets()[0];
  const hdf5::SortedSet sorted = hdf5::sort_set(Exec(), file, set);
  const auto permutation = sorted.permutation();
  CHECK(std::vector(permutation.data(), permutation.data() + permutation.size()) == own);
  checked_cells(crew, all, sorted.index(), all.n < 512 ? 0 : 1);

  // The result and its plain permutation write the same rows.
  for (const bool is_plain : {false, true}) {
    hdf5::Writer writer(file, folder / "sorted", hdf5::Writer::Contents::everything, {true});
    is_plain ? hdf5::write_rows(Exec(), writer, set, to_device(own))
             : hdf5::write_set(writer, sorted);
    writer.commit();
    CHECK(ids_in(crew, folder / "sorted") == order);
  }
}

inline void check_bin(const Crew& crew, const Particles& all, const std::filesystem::path& folder,
                      int level) {
  CAPTURE(level);
  const hdf5::File file = crew.open(folder / "in");
  const hdf5::BinnedSet binned =
      hdf5::bin_set(Exec(), file, file.sets()[0], {binnacle::Curve::morton, level});
  const std::vector<Cell> cells = checked_cells(crew, all, binned.index(), level);

  // They are asked for in another order than write_set's.
  const auto mean = to_host(binned.mean("Velocities"));
  const auto center = to_host(binned.center_of_mass());
  const auto sum = to_host(binned.sum("Velocities"));
  const auto velocity = binned.velocity();
  const auto flow = to_host(velocity.mean);
  const auto dispersion = to_host(velocity.dispersion);
  const auto density = to_host(binned.density());
  const auto mass = to_host(binned.mass());
  const auto count = to_host(binned.count());
  for (const auto* table : {&mean, &center, &sum, &flow})
    REQUIRE(table->size() == 3 * cells.size());
  for (const auto* table : {&dispersion, &density, &mass, &count})
    REQUIRE(table->size() == cells.size());
  for (std::size_t c = 0; c < cells.size(); ++c) {
    const auto total = [&](const auto& term) {
      double result = 0;
      for (const Size i : cells[c].rows) result += term(i);
      return result;
    };
    const double m = total([&](Size i) { return all.mass[i]; });
    const auto members = static_cast<double>(cells[c].rows.size());
    bool agrees = count[c] == members && mass[c] == m && density[c] == m / std::pow(16 >> level, 3);
    double squares = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const auto v = [&](Size i) { return all.v[3 * i + axis]; };
      const double u = total([&](Size i) { return all.mass[i] * v(i); }) / m;
      const std::size_t at = 3 * c + axis;
      agrees = agrees && sum[at] == total(v) && mean[at] == total(v) / members && flow[at] == u &&
               center[at] == total([&](Size i) { return all.mass[i] * all.image(i, axis); }) / m;
      squares += total([&](Size i) { return all.mass[i] * (v(i) - u) * (v(i) - u); });
    }
    CHECK((agrees && std::abs(dispersion[c] - std::sqrt(squares / m)) < 1e-12));
  }
}

/// The first rank sees each occupied cell of a Hilbert curve once, at its center.
inline void check_visit(const Crew& crew, const Particles& all,
                        const std::filesystem::path& folder) {
  using Masses = std::map<std::array<double, 3>, double>;
  Masses expected;
  for (Size i = 0; i < all.n && crew.rank == 0; ++i) {
    const auto middle = [&](int axis) { return 4 * std::floor(all.image(i, axis) / 4) + 2; };
    expected[{middle(0), middle(1), middle(2)}] += all.mass[i];
  }
  const hdf5::File file = crew.open(folder / "in");
  const auto binned = hdf5::bin_set(Exec(), file, file.sets()[0], {binnacle::Curve::hilbert, 2});
  Masses seen;
  binned.visit(binned.mass(), [&](const auto& center, double mass) { seen[center] += mass; });
  CHECK(seen == expected);
}

/// Every rank gets the whole grid, of 4 by 2 by 8 cells.
inline void check_grid(const Crew& crew, const Particles& all,
                       const std::filesystem::path& folder) {
  std::vector<double> mass(64);
  std::vector<double> along_x(16);
  for (Size i = 0; i < all.n; ++i) {
    const auto cell = [&](int axis, int width) {
      return static_cast<Size>(all.image(i, axis)) / width;
    };
    const Size line = 2 * cell(2, 2) + cell(1, 8);
    mass[4 * line + cell(0, 4)] += all.mass[i];
    along_x[line] += all.mass[i] / (16 * 8 * 2);
  }
  const hdf5::File file = crew.open(folder / "in");
  const hdf5::GriddingOptions options{{4, 2, 8}, binnacle::Scheme::nearest_cell};
  CHECK(hdf5::check_grid_sets(file, options) ==
        std::vector<std::string>{"count", "mass", "density"});
  const hdf5::GriddedSets grid = hdf5::grid_sets(Exec(), file, options);
  const auto flat = [](const auto& values) {
    return std::vector<double>(values.data(), values.data() + values.size());
  };
  CHECK((grid.deposited() == all.n && grid.left_out() == 0));
  CHECK(grid.names() == hdf5::check_grid_sets(file, options));
  CHECK(flat(grid.values("mass")) == mass);
  CHECK(flat(grid.projected("density", 0)) == along_x);
  CHECK_THROWS_WITH(grid.values("heat"), mentions("no quantity heat"));
  CHECK_THROWS_WITH(grid.projected("mass", 3), mentions("no axis 3"));
  CHECK_THROWS_WITH(hdf5::grid_sets(Exec(), file, {}), mentions("GriddingOptions::cells"));
}

inline void check_all(const Crew& crew, const std::filesystem::path& folder) {
  Random random(14);
  // Two particles leave some ranks with none.
  for (const Size n : {0, 2, 700}) {
    CAPTURE(n);
    const Particles all(random, n);
    all.write(crew, folder / "in");
    check_sort(crew, all, folder);
    check_bin(crew, all, folder, 3);
    check_grid(crew, all, folder);
  }
  // At level 0, one cell lies on all ranks.
  const Particles all(random, 90);
  all.write(crew, folder / "in");
  check_bin(crew, all, folder, 0);
  check_visit(crew, all, folder);
}

}  // namespace test::sets
