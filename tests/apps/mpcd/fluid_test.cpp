#include "../../../apps/mpcd/fluid.hpp"

#include <cmath>

#include "support/data.hpp"
#include "support/tool_log.hpp"

using namespace test;

namespace {

/// The mean of a power of the velocity along one axis.
double moment(const mpcd::Fluid& fluid, int axis, int power) {
  const auto v = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), fluid.velocities());
  double sum = 0;
  for (std::size_t i = 0; i < v.extent(0); ++i) sum += std::pow(v(i, axis), power);
  return sum / static_cast<double>(v.extent(0));
}

double energy(const mpcd::Fluid& fluid) {
  return moment(fluid, 0, 2) + moment(fluid, 1, 2) + moment(fluid, 2, 2);
}

}  // namespace

TEST_CASE("mpcd conserves momentum and energy and relaxes to a Maxwell distribution") {
  mpcd::Fluid fluid({});
  const auto momentum =
      tabulate(3, [&](Size axis) { return moment(fluid, static_cast<int>(axis), 1); });
  // One speed gives a component a fourth moment of 1.8, and a Maxwell distribution gives 3.
  REQUIRE(std::abs(moment(fluid, 0, 4) - 1.8) < 0.1);
  for (int step = 0; step < 30; ++step) fluid.step();
  REQUIRE(std::abs(energy(fluid) - 3) < 1e-11);
  for (int axis = 0; axis < 3; ++axis) {
    REQUIRE(std::abs(moment(fluid, axis, 1) - momentum[axis]) < 1e-13);
    REQUIRE(std::abs(moment(fluid, axis, 2) - 1) < 0.03);
    REQUIRE(std::abs(moment(fluid, axis, 4) - 3) < 0.2);
    REQUIRE(std::abs(moment(fluid, axis, 6) - 15) < 2);
  }
  auto ids = to_host(fluid.ids());
  std::sort(ids.begin(), ids.end());
  REQUIRE(ids == iota<Size>(16 * 16 * 16 * 10));
}

TEST_CASE("mpcd allocates nothing after its first step") {
  mpcd::Settings settings;
  settings.reproducible = true;
  mpcd::Fluid fluid(settings);
  const ToolLog log;
  fluid.step();
  const std::size_t in_first_step = log.allocations().size();
  REQUIRE(in_first_step > 0);
  for (int step = 0; step < 5; ++step) fluid.step();
  REQUIRE(log.allocations().size() == in_first_step);
}
