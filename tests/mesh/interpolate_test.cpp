#include "binnacle/mesh/interpolate.hpp"

#include "binnacle/mesh/deposit.hpp"
#include "mesh/mesh_cases.hpp"
#include "support/tunings.hpp"

using namespace test;

namespace {

/// With `exact`, the points move to eighths and the other numbers are whole, so nothing may round.
template <int D>
void check_interpolations(Random& random, MeshCase<D> given, bool exact = false) {
  if (exact) given = given.on_eighths();
  const double tolerance = exact ? 0 : 1e-12;
  const auto numbers = [&](Size count) {
    return exact ? random_below<double>(random, count, 9, -8) : random_reals(random, count, -1, 1);
  };
  given.mesh.options.reproducible = random() % 3 == 0;
  const ReferenceMesh<D>& mesh = given.mesh;
  const std::vector<double>& points = given.points;
  const int components = given.components;
  CAPTURE(D, mesh.size(), components, given.layout, mesh.options.scheme, mesh.options.ghosts,
          exact);
  const Size size = given.n() * components;
  const auto samples = numbers(mesh.size() * components);
  const StridedField<D> field(mesh, samples, given.layout);
  const DeviceRows x(points, D);
  const auto before = numbers(size);
  const DeviceRows values(before, components);
  binnacle::interpolate(Exec(), x.view, mesh.grid, field.view, values.view, mesh.options);
  const auto expected = mesh.interpolate(points, samples, components);
  REQUIRE(distance(to_host(values.memory), onto(expected, before, mesh.options)) <= tolerance);

  const auto old_slopes = numbers(size * D);
  const auto memory = to_device(old_slopes);
  const Kokkos::View<double***, Kokkos::LayoutRight, Memory> gradients(memory.data(), given.n(),
                                                                       components, D);
  binnacle::interpolate_gradient(Exec(), x.view, mesh.grid, field.view, gradients, mesh.options);
  std::vector<double> slopes(size * D);
  for (int axis = 0; axis < D; ++axis) {
    const auto along = mesh.interpolate(points, samples, components, axis);
    for (Size i = 0; i < size; ++i) slopes[i * D + axis] = along[i];
  }
  REQUIRE(distance(to_host(memory), onto(slopes, old_slopes, mesh.options)) <= tolerance);
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

TEST_CASE("interpolate and its gradient follow the B-splines with any options and layout") {
  Random random(41);
  for (int number = 0; number < 88; ++number) {
    const bool exact = number >= 64 && is_exact_on_eighths(schemes[number % 4]);
    check_interpolations(random, MeshCase<1>(random, number, 300, 40), exact);
    check_interpolations(random, MeshCase<2>(random, number, 150, 9), exact);
    check_interpolations(random, MeshCase<3>(random, number, 60, 5), exact);
  }
  check_interpolations(random, MeshCase<3>(random, 0, 0, 5));
}

TEST_CASE("interpolate is the transpose of a deposit that conserves the total") {
  Random random(42);
  const Size n = 2000;
  const Grid<3> grid{{{-0.3, 0.1, 2}, {0.7, 1.3, 2.1}, {true, false, true}}, {6, 2, 1}};
  auto points = random_reals(random, 3 * n, 0, 1);
  for (Size i = 0; i < 3 * n; ++i) {
    const double lower = grid.box().lower[i % 3];
    const double upper = grid.box().upper[i % 3];
    points[i] = i % 7 == 0 ? lower : i % 11 == 0 ? upper : lower + points[i] * (upper - lower);
  }
  const DeviceRows x(points, 3);
  const auto weights = random_reals(random, n, 0, 1);
  for (int number = 0; number < 24; ++number) {
    ReferenceMesh<3> mesh{grid, {schemes[number % 4]}};
    for (int axis = 0; axis < 3; ++axis)
      mesh.options.centering[axis] = static_cast<Centering>(random() % 2);
    mesh.options.ghosts = number / 4 % 3;
    const auto samples = random_reals(random, mesh.size(), 0, 1);
    const auto field = poisoned<double>(mesh.size());
    const auto values = poisoned<double>(n);
    binnacle::deposit(Exec(), x.view, to_device(weights), grid, field, mesh.options);
    binnacle::interpolate(Exec(), x.view, grid, to_device(samples), values, mesh.options);
    REQUIRE(std::abs(dot(to_host(field), samples) - dot(to_host(values), weights)) < 1e-10);
    REQUIRE(std::abs(dot(to_host(field), std::vector<double>(mesh.size(), 1)) -
                     dot(weights, std::vector<double>(n, 1))) < 1e-10);
  }
}

TUNED_TEST_CASE("interpolate reproduces a linear field and its gradient") {
  FIXTURE(f);
  const Size n = 500;
  const Grid<2> grid{{{-1, 2}, {2, 2.5}}, {6, 5}};
  const auto linear = [](double x, double y) { return 3 * x - 7 * y + 2; };
  auto points = random_reals(f.random, 2 * n, 0, 1);
  for (Size i = 0; i < 2 * n; ++i) points[i] = i % 2 == 0 ? 3 * points[i] - 1 : points[i] / 2 + 2;
  std::copy_n(std::vector{-1.0, 2.0, 2.0, 2.5}.begin(), 4, points.begin());
  const DeviceRows x(points, 2);
  for (int number = 0; number < 12; ++number) {
    ReferenceMesh<2> mesh{grid, {schemes[1 + number % 3]}};
    mesh.options.centering = {static_cast<Centering>(number % 2),
                              static_cast<Centering>(number / 6)};
    mesh.options.ghosts = 2;
    const int columns = mesh.samples(1);
    const DeviceRows field(tabulate(mesh.size(),
                                    [&](Size id) {
                                      return linear(
                                          mesh.place(0, static_cast<int>(id / columns)) * 0.5 - 1,
                                          mesh.place(1, static_cast<int>(id % columns)) * 0.1 + 2);
                                    }),
                           columns);
    const auto values = poisoned<double>(n);
    binnacle::interpolate(f.on, x.view, grid, field.view, values, mesh.options);
    REQUIRE(distance(to_host(values), tabulate(n, [&](Size i) {
                       return linear(points[2 * i], points[2 * i + 1]);
                     })) < 1e-12);

    const Array<Kokkos::Array<double, 2>> gradients("gradients", n);
    binnacle::interpolate_gradient(f.on, x.view, grid, field.view, gradients, mesh.options);
    std::vector<double> found(2 * n);
    download(found.data(), gradients.data(), found.size() * sizeof(double));
    REQUIRE(distance(found, tabulate(2 * n, [](Size i) { return i % 2 == 0 ? 3.0 : -7.0; })) <
            1e-11);
    REQUIRE_THROWS_WITH(
        binnacle::interpolate_gradient(f.on, x.view, grid, field.view, values, mesh.options),
        "binnacle::interpolate_gradient: gradients have 1 axes, but the grid has 2");
  }
}

TEST_CASE("the gradient of a deposited density points to the particle") {
  const DeviceRows one({0.5, 0.5, 0.5}, 3);
  const auto mass = to_device(std::vector{1.0});
  const auto x = one.view;
  const Size n = 1;
  // [mesh]
  binnacle::Workspace ws{Exec()};
  const binnacle::Grid<3> grid{{{0, 0, 0}, {1, 1, 1}, {true, true, true}}, {8, 8, 8}};
  binnacle::DepositOptions options;
  options.scheme = binnacle::Scheme::triangular_cloud;

  const Kokkos::View<double***> density("density", 8, 8, 8);
  binnacle::deposit(ws, x, mass, grid, density, options);

  const Kokkos::View<double* [3]> slope("slope", n);
  binnacle::interpolate_gradient(ws, x, grid, density, slope, options);
  // [mesh]
  REQUIRE(distance(to_host(slope), {0, 0, 0}) == 0);

  // One cell away along x, the two nearest samples hold 1/8 and 0, and are 1/8 apart.
  const DeviceRows beside({0.625, 0.5, 0.5}, 3);
  binnacle::interpolate_gradient(ws, beside.view, grid, density, slope, options);
  REQUIRE(distance(to_host(slope), {-1, 0, 0}) == 0);
}
