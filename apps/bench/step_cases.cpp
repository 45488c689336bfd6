// permute, and the whole step.
#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "binnacle/group/group_reduce.hpp"
#include "binnacle/group/permute.hpp"
#include "binnacle/space/spatial_sort.hpp"
#include "inputs.hpp"
#include "peers.hpp"

namespace bench {
namespace {

using Key = std::uint64_t;
using Order = Array<std::uint32_t>;

/// Position, velocity and mass.
struct Particles {
  std::array<Array<double>, 7> fields;

  explicit Particles(Size n) {
    std::uint64_t seed = 10;
    for (auto& field : fields) field = tabulate<double>(n, RandomReal{seed++});
  }
  auto positions() const { return binnacle::columns(fields[0], fields[1], fields[2]); }
  const Array<double>& mass() const { return fields[6]; }
};

struct Gather {
  Order order;
  Array<double> from;
  Array<double> to;
  KOKKOS_FUNCTION void operator()(Size i) const { to(i) = from(order(i)); }
};

void gather_each(const Order& order, const Particles& from, const Particles& to) {
  for (std::size_t f = 0; f < from.fields.size(); ++f) {
    Kokkos::parallel_for("bench::gather", Range(0, order.size()),
                         Gather{order, from.fields[f], to.fields[f]});
  }
}

struct FusedGather {
  Order order;
  Kokkos::Array<const double*, 7> from;
  Kokkos::Array<double*, 7> to;
  KOKKOS_FUNCTION void operator()(Size i) const {
    const Size source = order(i);
    double row[7];
    for (int f = 0; f < 7; ++f) row[f] = from[f][source];
    for (int f = 0; f < 7; ++f) to[f][i] = row[f];
  }
};

void gather_all(const Order& order, const Particles& from, const Particles& to) {
  FusedGather kernel{order, {}, {}};
  for (std::size_t f = 0; f < from.fields.size(); ++f) {
    kernel.from[f] = from.fields[f].data();
    kernel.to[f] = to.fields[f].data();
  }
  Kokkos::parallel_for("bench::gather", Range(0, order.size()), kernel);
}

binnacle::Fields<Exec> from_to(const Particles& from, const Particles& to) {
  binnacle::Fields<Exec> list;
  for (std::size_t f = 0; f < from.fields.size(); ++f) list.add(from.fields[f], to.fields[f]);
  return list;
}

void require_same_fields(const Particles& ours, const Particles& theirs) {
  for (std::size_t f = 0; f < ours.fields.size(); ++f)
    require_same(ours.fields[f], theirs.fields[f]);
}

std::vector<Row> permute_race(const Order& order) {
  const Size n = static_cast<Size>(order.size());
  const Particles from(n);
  const Particles ours(n);
  const Particles theirs(n);
  Workspace workspace;
  const auto fields = from_to(from, ours);
  const double ms = time_ms([&] { binnacle::permute(workspace, order, fields); });
  const double each_ms = time_ms([&] { gather_each(order, from, theirs); });
  const double fused_ms = time_ms([&] { gather_all(order, from, theirs); });
  require_same_fields(ours, theirs);
  return {against(n, ms, {{"one gather a field", each_ms}, {"a fused gather", fused_ms}})};
}

/// 5% of the rows, drawn at random, trade places with each other. The others are shuffled within
/// their block of 64.
std::vector<Row> local_case(Size n) {
  const auto order = array<std::uint32_t>(n);
  const auto rows = Kokkos::create_mirror_view(order);
  std::iota(rows.data(), rows.data() + n, 0);
  std::mt19937 random(7);
  for (Size block = 0; block + 64 <= n; block += 64)
    std::shuffle(&rows(block), &rows(block) + 64, random);
  std::vector<Size> far;
  for (Size i = 0; i < n; ++i) {
    if (random() % 20 != 0) continue;
    far.push_back(i);
    std::swap(rows(i), rows(far[random() % far.size()]));
  }
  Kokkos::deep_copy(order, rows);
  return permute_race(order);
}

/// The key kernel that a user of the peer would write.
struct KeysAndNumbers {
  Array<double> x, y, z;
  Pairs<Key, std::uint32_t> pairs;
  KOKKOS_FUNCTION static std::uint32_t cell(double coordinate) {
    constexpr double cells = 1 << 21;
    const double t =
        ::floor((coordinate + models::plummer_cut) * (cells / (2 * models::plummer_cut)));
    return static_cast<std::uint32_t>(t < 0 ? 0 : t < cells ? t : cells - 1);
  }
  KOKKOS_FUNCTION void operator()(Size i) const {
    pairs.keys(i) = binnacle::morton_encode<Key>(cell(x(i)), cell(y(i)), cell(z(i)));
    pairs.values(i) = static_cast<std::uint32_t>(i);
  }
};

constexpr int step_cell_bits = 21;
constexpr int cell_shift = 63 - step_cell_bits;

struct CellOfKey {
  Array<Key> keys;
  KOKKOS_FUNCTION int operator()(Size i) const { return static_cast<int>(keys(i) >> cell_shift); }
};

/// Moves a particle by a tenth of the spacing at its radius in a Plummer sphere of n.
struct Nudge {
  Array<double> x, y, z;
  KOKKOS_FUNCTION void operator()(Size i) const {
    const double square = x(i) * x(i) + y(i) * y(i) + z(i) * z(i);
    const double density = static_cast<double>(x.size()) * 0.238732 * ::pow(1 + square, -2.5);
    models::Random random(8, i);
    const models::Vector step = models::on_sphere(random, 0.1 / ::cbrt(density));
    x(i) += step[0];
    y(i) += step[1];
    z(i) += step[2];
  }
};

std::vector<Row> step_race(Size n, bool warm) {
  Particles from(n);
  Particles theirs(n);
  const Particles ours(n);
  {
    const Positions positions = positions_of(models::Model::plummer, n);
    for (int axis = 0; axis < 3; ++axis) {
      Kokkos::deep_copy(from.fields[axis], Kokkos::subview(positions, Kokkos::ALL, axis));
    }
  }
  PeerPairs<Key, std::uint32_t> pairs(n);
  PeerRunSums<Key> runs(Size{1} << step_cell_bits);
  const auto peer_step = [&](bool fused) {
    Kokkos::parallel_for(
        "bench::keys", Range(0, n),
        KeysAndNumbers{from.fields[0], from.fields[1], from.fields[2], pairs.data});
    pairs.radix_sort(63);
    (fused ? gather_all : gather_each)(pairs.data.values, from, theirs);
    runs.run({pairs.data.keys, theirs.mass()}, cell_shift);
  };
  if (warm) {
    peer_step(true);
    std::swap(from, theirs);
    Kokkos::parallel_for("bench::nudge", Range(0, n),
                         Nudge{from.fields[0], from.fields[1], from.fields[2]});
  }

  Workspace workspace;
  const auto keys = array<Key>(n);
  const auto order = array<std::uint32_t>(n);
  const auto masses = array<double>(Size{1} << step_cell_bits);
  const auto fields = from_to(from, ours);
  binnacle::SpatialOptions options;
  options.nearly_sorted = warm;
  const double ms = time_ms([&] {
    binnacle::spatial_sort(workspace, from.positions(), box_of(models::Model::plummer), keys, order,
                           options);
    binnacle::permute(workspace, order, fields);
    binnacle::group_reduce(workspace, binnacle::computed(n, CellOfKey{keys}), ours.mass(), masses,
                           binnacle::Sum{});
  });
  const double each_ms = time_ms([&] { peer_step(false); });
  const double fused_ms = time_ms([&] { peer_step(true); });
  require_same(keys, pairs.data.keys);
  require_same_fields(ours, theirs);
  require_close(masses, dense_sums(runs, Size{1} << step_cell_bits));
  const auto name = [](const char* gather) {
    return "keys, " + vendor + " sort, " + gather + ", reduce by key";
  };
  return {against(n, ms, {{name("gathers"), each_ms}, {name("a fused gather"), fused_ms}})};
}

}  // namespace

void add_step_cases(std::vector<Case>& cases) {
  cases.push_back(
      {"permute.random", full_size, [](Size n) { return permute_race(random_permutation(n)); }});
  cases.push_back({"permute.local", full_size, local_case});
  cases.push_back({"step.cold", full_size, [](Size n) { return step_race(n, false); }});
  cases.push_back({"step.warm", full_size, [](Size n) { return step_race(n, true); }});
}

}  // namespace bench
