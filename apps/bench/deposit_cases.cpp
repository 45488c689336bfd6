// Particles to a mesh and back, beside the plain kernels that a user would write.
#include <Kokkos_ScatterView.hpp>

#include "binnacle/mesh/deposit.hpp"
#include "binnacle/mesh/interpolate.hpp"
#include "binnacle/space/morton.hpp"
#include "by_hand.hpp"

namespace bench {
namespace {

using Points = decltype(StepParticles::x);
/// Three components per particle or per cell.
using Vectors = Points;

/// A share is rounded relative to its whole weight. So a cell that gets only tiny shares has few
/// correct digits.
constexpr double deposit_slack = 1e-11;

/// The cells that a point touches along each axis of a periodic unit cube, and their shares. A
/// `Side` that is not 0 is the cube's, and a power of two.
template <int Width, int Side = 0>
struct PlainCloud {
  int side;
  int cells[3][Width];
  double shares[3][Width];

  KOKKOS_FUNCTION PlainCloud(const Points& x, int i, int cube_side)
      : side(Side > 0 ? Side : cube_side) {
    for (int d = 0; d < 3; ++d) {
      // A point is less than a cell outside the box, so this is positive.
      const double t = x(i, d) * side + (Width == 2 ? 1.5 : 1);
      const int whole = static_cast<int>(t);
      const double f = t - whole;
      if constexpr (Width == 2) {
        shares[d][0] = 1 - f;
        shares[d][1] = f;
      } else {
        shares[d][0] = 0.5 * (1 - f) * (1 - f);
        shares[d][1] = 0.5 + f * (1 - f);
        shares[d][2] = 0.5 * f * f;
      }
      for (int k = 0; k < Width; ++k) {
        const int cell = whole - 2 + k;
        cells[d][k] = Side > 0                    ? cell & (Side - 1)
                      : k < Width - 1 && cell < 0 ? cell + side
                      : k > 0 && cell >= side     ? cell - side
                                                  : cell;
      }
    }
  }

  /// Calls `body(cell id, share)`.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(const Body& body) const {
    for (int a = 0; a < Width; ++a) {
      for (int b = 0; b < Width; ++b) {
        for (int c = 0; c < Width; ++c) {
          body((cells[0][a] * side + cells[1][b]) * side + cells[2][c],
               shares[0][a] * shares[1][b] * shares[2][c]);
        }
      }
    }
  }
};

struct EightAtomics {
  Points x;
  Array<double> weights;
  Array<double> field;
  int side;
  KOKKOS_FUNCTION void operator()(int i) const {
    const double weight = weights(i);
    PlainCloud<2>(x, i, side).for_each([&](int id, double share) {
      Kokkos::atomic_add(&field(id), weight * share);
    });
  }
};

/// The same for a side that is a power of two and known to the compiler.
template <int Side>
struct EightAtomicsOnSide {
  Points x;
  Array<double> weights;
  Array<double> field;

  KOKKOS_FUNCTION void operator()(Size i) const {
    int first[3];
    double beyond[3];
    for (int axis = 0; axis < 3; ++axis) {
      const double t = x(i, axis) * Side - 0.5;
      first[axis] = static_cast<int>(::floor(t));
      beyond[axis] = t - first[axis];
    }
    const double weight = weights(i);
    for (int corner = 0; corner < 8; ++corner) {
      int id = 0;
      double share = weight;
      for (int axis = 0; axis < 3; ++axis) {
        const int step = corner >> axis & 1;
        id = id * Side + ((first[axis] + step) & (Side - 1));
        share *= step != 0 ? beyond[axis] : 1 - beyond[axis];
      }
      Kokkos::atomic_add(&field(id), share);
    }
  }
};

template <int Side>
struct CurrentByAtomics {
  Points x;
  Vectors weights;
  Vectors field;
  int side;
  KOKKOS_FUNCTION void operator()(int i) const {
    const double weight[] = {weights(i, 0), weights(i, 1), weights(i, 2)};
    PlainCloud<3, Side>(x, i, side).for_each([&](int id, double share) {
      for (int c = 0; c < 3; ++c) Kokkos::atomic_add(&field(id, c), weight[c] * share);
    });
  }
};

/// The same triangular cloud, as a stencil of the user's.
struct CurrentStencil {
  Vectors weights;
  KOKKOS_FUNCTION void operator()(Size i, const binnacle::Stencil<3>& around) const {
    const double weight[] = {weights(i, 0), weights(i, 1), weights(i, 2)};
    const auto share = [&](int d, int step) {
      const double f = around.within[d];
      return step < 0 ? 0.5 * (1 - f) * (1 - f) : step == 0 ? 0.5 + f * (1 - f) : 0.5 * f * f;
    };
    for (int a = -1; a <= 1; ++a) {
      for (int b = -1; b <= 1; ++b) {
        for (int e = -1; e <= 1; ++e) {
          for (int c = 0; c < 3; ++c)
            around.add({a, b, e}, c, weight[c] * (share(0, a) * share(1, b) * share(2, e)));
        }
      }
    }
  }
};

struct PlainInterpolation {
  Points x;
  Vectors field;
  Vectors values;
  int side;
  KOKKOS_FUNCTION void operator()(int i) const {
    double sums[3] = {};
    PlainCloud<2>(x, i, side).for_each([&](int id, double share) {
      for (int c = 0; c < 3; ++c) sums[c] += share * field(id, c);
    });
    for (int c = 0; c < 3; ++c) values(i, c) = sums[c];
  }
};

/// Uniform points in a cube of 2^bits cells per axis, in the order of their cells or of the curve.
struct InSortedCells {
  Points x;
  Array<std::uint32_t> ids;
  int bits;
  bool morton;
  KOKKOS_FUNCTION void operator()(Size i) const {
    const int side = 1 << bits;
    for (int d = 0; d < 3; ++d) {
      const std::uint32_t cell =
          morton ? binnacle::morton_decode<3>(ids(i))[d] : ids(i) >> (2 - d) * bits & (side - 1);
      x(i, d) = (cell + RandomReal{20U + d}(i)) / side;
    }
  }
};

struct Input {
  binnacle::Grid<3> grid;
  Points x;
  std::string name;

  int n() const { return x.extent_int(0); }
  int side() const { return grid.cells()[0]; }

  static Input drifted(Size n, double per_cell, Drift drift) {
    const auto grid = cube_for(n, per_cell);
    return {grid, particles_for(n, grid, drift).x, name_of(drift)};
  }

  static Input sorted(Size n, double per_cell, bool morton) {
    const int bits = std::max(1, binnacle::detail::bit_width(cube_for(n, per_cell).cells()[0]) - 1);
    const Points x("x", n);
    Kokkos::parallel_for("bench::points", Range(0, n),
                         InSortedCells{x, sorted_ids(n, 3 * bits), bits, morton});
    return {cube_for(Size{1} << 3 * bits, 1), x, morton ? "Morton order" : "cell order"};
  }
};

Array<double> flat(const Vectors& vectors) { return Array<double>(vectors.data(), vectors.size()); }

Vectors random_vectors(Size n) {
  Vectors vectors("vectors", n);
  Kokkos::deep_copy(flat(vectors), tabulate<double>(3 * n, RandomReal{}));
  return vectors;
}

/// Times binnacle's deposit by cloud-in-cell, and then a peer.
template <class Space>
class MassRace {
 public:
  explicit MassRace(const Input& input)
      : input_(input), weights_(tabulate<double>(input.n(), RandomReal{})) {}

  Row against_atomics() {
    std::vector<Action> peers{[&] {
      Kokkos::deep_copy(Space(), theirs_, 0.0);
      Kokkos::parallel_for("bench::deposit", Rows<Space>(0, input_.n()),
                           EightAtomics{input_.x, weights_, theirs_, input_.side()});
    }};
    // The cases have the larger two sides at their full size, and the smallest in the tests.
    if (input_.side() == 16) peers.push_back(atomics_on_side<16>());
    if (input_.side() == 128) peers.push_back(atomics_on_side<128>());
    if (input_.side() == 512) peers.push_back(atomics_on_side<512>());
    return race("8 atomic adds", peers);
  }

  Row against_scatter_view() {
    Kokkos::View<double*, Space> field = theirs_;
    auto scatter = Kokkos::Experimental::create_scatter_view(field);
    const Action peer = [&, x = input_.x, weights = weights_, side = input_.side()] {
      Kokkos::deep_copy(Space(), field, 0.0);
      scatter.reset_except(field);
      Kokkos::parallel_for("bench::deposit", Rows<Space>(0, x.extent(0)), [=](int i) {
        auto to = scatter.access();
        const double weight = weights(i);
        PlainCloud<2>(x, i, side).for_each([&](int id, double share) { to(id) += weight * share; });
      });
      Kokkos::Experimental::contribute(field, scatter);
    };
    return race("ScatterView", {peer});
  }

  Row reproducibly() {
    return race("binnacle's fast deposit", {[&] { deposit(theirs_, false); }}, true);
  }

 private:
  void deposit(const Array<double>& field, bool reproducible) {
    binnacle::DepositOptions options;
    options.reproducible = reproducible;
    binnacle::deposit(workspace_, input_.x, weights_, input_.grid, field, options);
  }

  template <int Side>
  Action atomics_on_side() const {
    return [this] {
      Kokkos::deep_copy(Exec(), theirs_, 0.0);
      Kokkos::parallel_for("bench::deposit", Range(0, input_.n()),
                           EightAtomicsOnSide<Side>{input_.x, weights_, theirs_});
    };
  }

  /// The fastest of the peer's `forms` counts.
  Row race(const std::string& peer, const std::vector<Action>& forms, bool reproducible = false) {
    const auto ours = array<double>(input_.grid.num_cells());
    const double ms = time_ms([&] { deposit(ours, reproducible); });
    double peer_ms = HUGE_VAL;
    for (const Action& form : forms) {
      peer_ms = std::min(peer_ms, time_ms(form));
      require_close(ours, theirs_, deposit_slack);
    }
    return {input_.n(), ms, {peer, peer_ms}, input_.name};
  }

  Input input_;
  Array<double> weights_;
  Array<double> theirs_ = array<double>(input_.grid.num_cells());
  binnacle::Workspace<Space> workspace_;
};

Row mass_race(const Input& input) { return MassRace<Exec>(input).against_atomics(); }

Row current_race(const Input& input, bool own_stencil) {
  const Vectors weights = random_vectors(input.n());
  const Vectors ours("ours", input.grid.num_cells());
  const Vectors theirs("theirs", input.grid.num_cells());
  Workspace workspace;
  const double ms = time_ms([&] {
    if (own_stencil) {
      binnacle::deposit_stencil(workspace, input.x, 1, CurrentStencil{weights}, input.grid, ours);
    } else {
      binnacle::deposit(workspace, input.x, weights, input.grid, ours,
                        {binnacle::Scheme::triangular_cloud});
    }
  });
  const auto time_peer = [&](const auto& kernel) {
    const double taken = time_ms([&] {
      Kokkos::deep_copy(Exec(), theirs, 0.0);
      Kokkos::parallel_for("bench::deposit", Rows<Exec>(0, input.n()), kernel);
    });
    require_close(flat(ours), flat(theirs), deposit_slack);
    return taken;
  };
  double peer_ms = time_peer(CurrentByAtomics<0>{input.x, weights, theirs, input.side()});
  // This is the only power of two among the sides of these cases at their full size.
  if (input.side() == 16)
    peer_ms = std::min(peer_ms, time_peer(CurrentByAtomics<16>{input.x, weights, theirs, 16}));
  return {input.n(), ms, {"81 atomic adds", peer_ms}, input.name};
}

template <class Space>
Row interpolation_race(const Input& input) {
  const Vectors field = random_vectors(input.grid.num_cells());
  const Vectors ours("ours", input.n());
  const Vectors theirs("theirs", input.n());
  const double ms =
      time_ms([&] { binnacle::interpolate(Space(), input.x, input.grid, field, ours); });
  const double peer_ms = time_ms([&] {
    Kokkos::parallel_for("bench::interpolate", Rows<Space>(0, input.n()),
                         PlainInterpolation{input.x, field, theirs, input.side()});
  });
  require_close(flat(ours), flat(theirs));
  return {input.n(), ms, {"one plain kernel", peer_ms}, input.name};
}

/// A row for each size, after the small move and in random order.
template <class Race>
std::vector<Row> warm_and_random(const std::vector<Size>& sizes, double per_cell,
                                 const Race& race) {
  std::vector<Row> rows;
  for (const Size n : sizes) {
    for (const Drift drift : {small_drift, Drift()})
      rows.push_back(race(Input::drifted(n, per_cell, drift)));
  }
  return rows;
}

}  // namespace

void add_deposit_cases(std::vector<Case>& cases) {
  using Table = std::vector<Row>;
  constexpr Size quarter = full_size / 4;
  cases.push_back({"deposit.cic", full_size,
                   [](Size n) { return Table{mass_race(Input::sorted(n, 64, false))}; }});
  cases.push_back(
      {"deposit.sparse", full_size, [](Size n) {
         return Table{mass_race(Input::sorted(n, 1, false)), mass_race(Input::sorted(n, 1, true))};
       }});
  cases.push_back({"deposit.random", full_size,
                   [](Size n) { return Table{mass_race(Input::drifted(n, 1, {}))}; }});
  cases.push_back({"deposit.small", 1'000'000,
                   [](Size n) { return warm_and_random(two_sizes(n, 10), 8, mass_race); }});
  cases.push_back({"deposit.current", quarter, [](Size n) {
                     return Table{current_race(Input::drifted(n, 32, small_drift), false)};
                   }});
  cases.push_back({"deposit.stencil", quarter, [](Size n) {
                     return warm_and_random(two_sizes(n, 256), 32, [](const Input& input) {
                       return current_race(input, true);
                     });
                   }});
  cases.push_back({"deposit.reproducible", full_size, [](Size n) {
                     return Table{MassRace<Exec>(Input::sorted(n, 64, false)).reproducibly()};
                   }});
  cases.push_back({"interpolate.cic", quarter,
                   [](Size n) { return warm_and_random({n}, 32, interpolation_race<Exec>); }});

#ifdef BINNACLE_BENCH_HOST
  const auto add_host = [&](const std::string& name, double per_cell, const auto& race) {
    cases.push_back({name, 10'000'000, [=](Size n) {
                       return on_one_thread_and_all([&](auto space) {
                         return warm_and_random(
                             two_sizes(n, 100), per_cell,
                             [&](const Input& input) { return race(space, input); });
                       });
                     }});
  };
  const auto scatter_race = [](auto space, const Input& input) {
    return MassRace<decltype(space)>(input).against_scatter_view();
  };
  add_host("host.deposit", 32, scatter_race);
  add_host("host.sparse", 1, scatter_race);
  add_host("host.interpolate", 32, [](auto space, const Input& input) {
    return interpolation_race<decltype(space)>(input);
  });
#endif
}

}  // namespace bench
