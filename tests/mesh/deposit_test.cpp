// The header of version 1.0.0, which must keep working.
#include "binnacle/space/deposit.hpp"

#include <sys/mman.h>

#include <memory>

#include "mesh/mesh_cases.hpp"
#include "support/tunings.hpp"

using namespace test;

namespace {

template <int D>
using Positions = Kokkos::View<double* [D], Kokkos::LayoutRight, Memory>;

template <int D, class On>
std::vector<double> deposited(On&& on, const MeshCase<D>& given, const std::vector<double>& weights,
                              const std::vector<double>& before) {
  const DeviceRows x(given.points, D);
  const DeviceRows w(weights, given.components);
  const StridedField<D> field(given.mesh, before, given.layout);
  binnacle::deposit(on, x.view, w.view, given.mesh.grid, field.view, given.mesh.options);
  return field.content();
}

/// The fast deposit is right but for rounding. So is the reproducible one, which also has the same
/// bits with the particles in another order and the field in another layout.
template <int D, class On>
void check_deposit(On&& on, Random& random, MeshCase<D> given) {
  DepositOptions& options = given.mesh.options;
  const int components = given.components;
  CAPTURE(D, given.n(), given.mesh.size(), components, given.layout, options.scheme,
          options.ghosts);
  const auto weights = random_reals(random, given.n() * components, -1, 3);
  const auto before = random_reals(random, given.mesh.size() * components, -1, 1);
  const auto expected =
      onto(given.mesh.deposit(given.points, weights, components), before, options);
  REQUIRE(distance(deposited(on, given, weights, before), expected) < 1e-8);

  options.reproducible = true;
  const auto exact = deposited(on, given, weights, before);
  REQUIRE(distance(exact, expected) < 1e-8);
  const auto order = random_permutation(random, given.n());
  const auto shuffled = [&](const std::vector<double>& table, int columns) {
    return tabulate(given.n() * columns, [&](Size i) {
      return table[Size{order[i / columns]} * columns + i % columns];
    });
  };
  given.points = shuffled(given.points, D);
  given.layout ^= 1 + random() % 3;
  REQUIRE(first_difference(deposited(on, given, shuffled(weights, components), before), exact) ==
          -1);
}

/// With points on eighths and whole weights, neither kind of deposit may round at all.
template <int D, class On>
void check_unrounded(On&& on, Random& random, MeshCase<D> given) {
  DepositOptions& options = given.mesh.options;
  if (!is_exact_on_eighths(options.scheme)) return;
  const int components = given.components;
  CAPTURE(D, given.n(), given.mesh.size(), components, given.layout, options.scheme,
          options.ghosts);
  const auto weights = random_below<double>(random, given.n() * components, 9, -2);
  const auto before = random_below<double>(random, given.mesh.size() * components, 9, 1);
  const auto expected =
      onto(given.mesh.deposit(given.points, weights, components), before, options);
  for (const bool reproducible : {false, true}) {
    CAPTURE(reproducible);
    options.reproducible = reproducible;
    REQUIRE(first_difference(deposited(on, given, weights, before), expected) == -1);
  }
}

template <int D, class On>
void check_unrounded_in_any_order(On&& on, Random& random, Size n, const Grid<D>& grid) {
  MeshCase<D> given(random, 0, 0, 1);
  given.components = 1;
  given.points = eighths(random, n, grid);
  for (const bool sorted : {false, true}) {
    CAPTURE(sorted);
    auto* const rows = reinterpret_cast<std::array<double, D>*>(given.points.data());
    if (sorted) std::sort(rows, rows + n);
    if (sorted && n > 0) given.points[n / 2 * D] = NAN;
    for (const Scheme scheme : schemes) {
      given.mesh = {grid, {scheme}};
      check_unrounded(on, random, given);
    }
  }
}

/// A product that no compiler fuses with a sum.
double times(double a, double b) {
  const volatile double product = a * b;
  return product;
}

/// The arithmetic of a reproducible deposit, operation by operation, for points inside a periodic
/// cube with cell-centered samples. Every back end must match it, and so each other.
std::vector<double> exact_deposit(const std::vector<double>& points,
                                  const std::vector<double>& weights, double scale, int side,
                                  int width) {
  const auto shares_at = [&](double f) -> std::vector<double> {
    const double g = 1 - f;
    const auto end = [](double u) { return times(times(u, u), times(u, 1.0 / 6)); };
    const auto middle = [](double u) { return 2.0 / 3 - times(times(u, u), 1 - u / 2); };
    if (width == 4) return {end(g), middle(f), middle(g), end(f)};
    if (width == 3) return {times(g, g) / 2, times(f, g) + 0.5, times(f, f) / 2};
    return width == 2 ? std::vector{g, f} : std::vector{1.0};
  };
  int top = -2000;
  for (const double weight : weights) top = std::max(top, std::ilogb(weight));
  __extension__ std::vector<__int128> steps(Size{side} * side * side);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    std::vector<double> shares[3];
    int first[3];
    for (int axis = 0; axis < 3; ++axis) {
      const double t = times(points[3 * i + axis], scale) + (width % 2 == 0 ? 0.5 : 0);
      shares[axis] = shares_at(t - std::floor(t));
      first[axis] = static_cast<int>(t) - width / 2 + side;
    }
    for (int k = 0; k < width * width * width; ++k) {
      const int step[] = {k / width / width, k / width % width, k % width};
      const double term = times(times(shares[0][step[0]], shares[2][step[2]]),
                                times(shares[1][step[1]], weights[i]));
      int id = 0;
      for (int axis = 0; axis < 3; ++axis) id = id * side + (first[axis] + step[axis]) % side;
      steps[id] += static_cast<Size>(std::nearbyint(std::ldexp(term, 59 - top)));
    }
  }
  return tabulate(static_cast<Size>(steps.size()),
                  [&](Size id) { return std::ldexp(static_cast<double>(steps[id]), top - 59); });
}

struct CountedPoint {
  Counted<float> x;
  KOKKOS_FUNCTION float operator()(Size i) const { return x(i); }
};

struct Powers {
  KOKKOS_FUNCTION Kokkos::Array<int, 5> operator()(Size i) const {
    const int k = static_cast<int>(i % 3);
    return {1, k, k * k, -k, 2};
  }
};

}  // namespace

TUNED_TEST_CASE("deposit follows the B-splines with any options and layout") {
  FIXTURE(f);
  const Size n = std::min<Size>(f.many / 2, 1500);
  for (int number = 0; number < 16; ++number) {
    check_deposit(f.on, f.random, MeshCase<1>(f.random, number, n, 900));
    check_deposit(f.on, f.random, MeshCase<2>(f.random, number, n, 50));
    check_deposit(f.on, f.random, MeshCase<3>(f.random, number, n, 14));
  }
  for (const Size few : {0, 1}) check_deposit(f.on, f.random, MeshCase<2>(f.random, 3, few, 50));
}

TUNED_TEST_CASE("deposit is exact on eighths of a cell in any order") {
  FIXTURE(f);
  const Size n = std::min<Size>(f.many, 20'000);
  check_unrounded_in_any_order(f.on, f.random, n, unit_grid<3>({20, 9, 33}, 5));
  check_unrounded_in_any_order(f.on, f.random, n, unit_grid<3>({1, 2, 1}, 3));
  check_unrounded_in_any_order(f.on, f.random, n, unit_grid<2>({7, 90}, 0));
  check_unrounded_in_any_order(f.on, f.random, 0, unit_grid<2>({2, 2}, 0));
  for (int number = 0; number < 8; ++number) {
    check_unrounded(f.on, f.random, MeshCase<1>(f.random, number, 500, 900).on_eighths());
    check_unrounded(f.on, f.random, MeshCase<2>(f.random, number, 500, 50).on_eighths());
    check_unrounded(f.on, f.random, MeshCase<3>(f.random, number, 500, 14).on_eighths());
  }
}

TEST_CASE("deposit shares many particles among threads on small and large fields") {
  Fixture<Usual> f;
  for (int number = 0; number < 8; ++number) {
    MeshCase<2> given(f.random, number, 0, 1);
    const int side = number % 4 == 0 ? 5 : 331 + number;
    given.mesh.grid = unit_grid<2>({side, 2 * side}, number / 2);
    given.components = 1;
    given.points = eighths(f.random, 17'000, given.mesh.grid, 12);
    check_deposit(f.on, f.random, given);
    if (number < 4) check_unrounded(f.on, f.random, given);
  }
}

TUNED_TEST_CASE("deposit brings scattered particles together within any workspace") {
  FIXTURE(f);
  using Tuned = detail::MeshTuning<TestType>;
  const Size cells = Tuned::cached_field_bytes(false) / sizeof(float) / 5 + 7;
  const Size n = 3 * Tuned::least_gathered + 1;
  const Grid<1> grid = unit_grid<1>({static_cast<int>(cells)}, 1);
  // A float holds these points and every total exactly.
  const auto x = random_below<float>(f.random, n, 2 * cells + 4, -4);
  std::vector<float> expected(cells * 5);
  for (Size i = 0; i < n; ++i) {
    for (const Size sample : {static_cast<Size>(x[i]) - 1, static_cast<Size>(x[i])}) {
      for (int c = 0; c < 5; ++c)
        expected[(sample + cells) % cells * 5 + c] += static_cast<float>(Powers{}(i)[c]) / 2;
    }
  }
  std::size_t limit = detail::largest<std::size_t>;
  for (int round = 0; round < 3; ++round) {
    CAPTURE(limit);
    binnacle::Workspace<Exec> workspace(Exec(), limit);
    const CountedPoint points{{to_device(x)}};
    const auto memory = poisoned<float>(cells * 5);
    binnacle::deposit(detail::Tuned<TestType, Exec>{workspace}, binnacle::computed(n, points),
                      binnacle::computed(n, Powers{}), grid,
                      Kokkos::View<float* [5], Kokkos::LayoutRight, Memory>(memory.data(), cells));
    REQUIRE_HOLDS(memory, expected);
    REQUIRE(points.x.each_once());
    if (round == 0) REQUIRE(workspace.bytes() > 0);
    limit = round == 0 ? workspace.bytes() / 8 * 7 : 0;
  }
}

TUNED_TEST_CASE("deposit stays warm for a smaller field") {
  FIXTURE(f);
  using Tuned = detail::MeshTuning<TestType>;
  const Size n = Tuned::least_gathered;
  const DeviceRows x(random_reals(f.random, n, 0, 64), 1);
  const DeviceRows weights(std::vector<double>(n, 1), 1);
  const auto check = [&](const std::vector<Size>& sizes, bool reproducible, std::size_t limit) {
    const Array<double> memory(Kokkos::view_alloc(Kokkos::WithoutInitializing, "test"), sizes[0]);
    binnacle::Workspace<Exec> workspace(Exec(), limit);
    detail::Tuned<TestType, Exec> on{workspace};
    std::size_t warm = 0;
    for (const Size cells : sizes) {
      CAPTURE(reproducible, cells);
      const StridedField<1>::View field(memory.data(), Kokkos::LayoutStride(cells, 1, 1, 1));
      binnacle::deposit(on, x.view, weights.view, unit_grid<1>({static_cast<int>(cells)}, 1), field,
                        {Scheme::nearest_cell, false, reproducible});
      if (cells == sizes[0]) warm = workspace.bytes();
      REQUIRE(workspace.bytes() == warm);
      const auto sums = to_host(Array<double>(memory.data(), 64));
      REQUIRE(std::accumulate(sums.begin(), sums.end(), 0.0) == static_cast<double>(n));
    }
  };
  // The particles are too few to be gathered for the first field, but not for the second. Several
  // threads of a CPU would make copies of the last two.
  check({(n + 1) * Tuned::sparsest_gathered / 8, Tuned::cached_field_bytes(false) / 8 + 1, 1 << 18,
         64},
        false, detail::largest<std::size_t>);
  // The first field takes two slices, and the second takes one that is larger.
  check({1000, 700}, true, 13'000);
}

TUNED_TEST_CASE("a reproducible deposit has the documented bits under any limit") {
  FIXTURE(f);
  const Size n = 1000;
  MeshCase<3> given(f.random, 0, 0, 1);
  given.mesh = {{{{0, 0, 0}, {0.9, 0.9, 0.9}, {true, true, true}}, {7, 7, 7}}, {}};
  given.mesh.options.reproducible = true;
  given.components = 1;
  given.points = random_reals(f.random, 3 * n, 0, 0.9);
  const auto weights = random_reals(f.random, n, -5, 5);
  const std::vector<double> zeros(given.mesh.size());
  for (const Scheme scheme : schemes) {
    CAPTURE(scheme);
    given.mesh.options.scheme = scheme;
    const auto expected =
        exact_deposit(given.points, weights, 7 / 0.9, 7, static_cast<int>(scheme) + 1);
    REQUIRE(first_difference(deposited(f.on, given, weights, zeros), expected) == -1);
    binnacle::Workspace<Exec> limited(Exec(), zeros.size() * 16 / 3);
    REQUIRE(
        first_difference(deposited(detail::Tuned<TestType, Exec>{limited}, given, weights, zeros),
                         expected) == -1);
  }
}

TUNED_TEST_CASE("a reproducible deposit keeps what is not finite to its own samples") {
  FIXTURE(f);
  MeshCase<1> given(f.random, 0, 0, 1);
  given.mesh = {unit_grid<1>({6}, 0), {Scheme::nearest_cell, false, true}};
  given.components = 2;
  // Neither the stray particle nor the other component may coarsen the steps of the first.
  given.points = {0.5, 0.5, 1.5, 2.5, 3.5, 3.5, 4.5, 4.5, 9};
  const std::vector<double> weights{HUGE_VAL, 0x1p900, 1,        0, -HUGE_VAL, 0,
                                    NAN,      0,       HUGE_VAL, 0, -HUGE_VAL, 0,
                                    0x1p-50,  0,       1,        0, 1e300,     0};
  const std::vector<double> expected{HUGE_VAL, 0x1p900, -HUGE_VAL,   0, NAN, 0,
                                     NAN,      0,       1 + 0x1p-50, 0, 0,   0};
  REQUIRE(first_difference(deposited(f.on, given, weights, std::vector<double>(12)), expected) ==
          -1);
}

TEST_CASE("deposit numbers a flat field like its grid") {
  const Grid<2> grid = unit_grid<2>({2, 3}, 0, {binnacle::Numbering::x_fastest});
  const DeviceRows x({1, 2.5}, 2);
  const auto field = poisoned<double>(9);
  DepositOptions options;
  options.centering[0] = Centering::node;
  binnacle::deposit(Exec(), x.view, to_device(std::vector<double>{5}), grid, field, options);
  REQUIRE_HOLDS(field, std::vector<double>{0, 0, 0, 0, 0, 0, 0, 5, 0});
}

TEST_CASE("deposit refuses wrong extents and options") {
  const Grid<2> grid = unit_grid<2>({2, 3}, 0);
  const DeviceRows x({1, 1}, 2);
  const auto refusal = [&](const DepositOptions& options, int components) {
    const DeviceRows field(std::vector<double>(6 * components), components);
    const Kokkos::View<double***, Kokkos::LayoutRight, Memory> by_axis(field.memory.data(), 2, 3,
                                                                       components);
    binnacle::deposit(Exec(), x.view, x.view, grid, by_axis, options);
  };
  REQUIRE_THROWS_WITH(refusal({}, 3),
                      "binnacle::deposit: weights have 2 components, but the field has 3");
  REQUIRE_THROWS_WITH(refusal({static_cast<Scheme>(4)}, 2), mentions("there is no scheme 4"));
  DepositOptions options;
  options.ghosts = -1;
  REQUIRE_THROWS_WITH(refusal(options, 2), mentions("ghost layers is -1"));
  options.ghosts = 1;
  REQUIRE_THROWS_WITH(
      refusal(options, 2),
      mentions("has 2 elements, but that of the grid with its nodes and ghost layers has 4"));
  options.ghosts = 1 << 30;
  REQUIRE_THROWS_WITH(refusal(options, 2), mentions("axis 0 would have 2147483650 samples"));
}

TEST_CASE("deposit conserves the total into a field with an axis a dimension") {
  Random random(14);
  const Size n = 30'000;
  const Grid<2> grid{{{{-0.3, 0.1}}, {{0.7, 1.1}}, {{true, false}}}, {{13, 7}}};
  const auto memory = to_device(tabulate(2 * n, [&](Size i) {
    return std::uniform_real_distribution(i % 2 == 0 ? -9 : 0.1, 1.1)(random);
  }));
  const Kokkos::View<double**, Kokkos::LayoutLeft, Memory> field("field", 13, 7);
  const auto ones = to_device(std::vector<double>(n, 1));
  binnacle::DepositOptions options;
  options.accumulate = true;
  for (int round = 0; round < 2; ++round)
    binnacle::deposit(Exec(), Positions<2>(memory.data(), n), ones, grid, field, options);
  const auto cells = to_host(field);
  REQUIRE(std::abs(std::accumulate(cells.begin(), cells.end(), 0.0) - 2 * n) < 1e-8);
  REQUIRE_THROWS_WITH(
      binnacle::deposit(Exec(), Positions<2>(memory.data(), n), ones, grid, poisoned<double>(90)),
      "binnacle::deposit: field has 90 elements, but the grid has 91");
}

TEST_CASE("deposit keeps its weight on an axis of 2^31 - 1 cells") {
  if (on_gpu && !large_tests_run("9 GB")) return;
  const Size cells = detail::largest<int>;
  // Only a few cells are touched, so on the host the others need no memory behind them.
  const auto unmap = [&](void* address) { munmap(address, cells * sizeof(float)); };
  const std::unique_ptr<void, decltype(unmap)> mapped(
      mmap(nullptr, cells * sizeof(float), PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
      unmap);
  REQUIRE(mapped.get() != MAP_FAILED);
  const auto field = on_gpu ? Array<float>("field", cells)
                            : Array<float>(static_cast<float*>(mapped.get()), cells);

  const auto end = static_cast<double>(cells);
  const std::vector<Size> touched{0, cells / 2 - 1, cells / 2, cells - 1};
  binnacle::DepositOptions options;
  options.accumulate = true;
  for (const bool periodic : {true, false}) {
    const Grid<2> grid{{{{0, 0}}, {{end, 1}}, {{periodic, false}}}, {{detail::largest<int>, 1}}};
    const DeviceRows x({0.25, 0.5, std::floor(end / 2), 0.5, end - 0.25, 0.5}, 2);
    binnacle::deposit(Exec(), x.view, to_device(std::vector<double>(3, 12)), grid, field, options);
  }
  const auto found =
      tabulate(4, [&](Size i) { return to_host(Array<float>(field.data() + touched[i], 1))[0]; });
  REQUIRE(found == std::vector<float>{24, 12, 12, 24});
}
