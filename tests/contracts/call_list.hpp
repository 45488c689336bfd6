// A row for every public call that takes an instance. Each row gives `bind` a function of the
// call's first argument and the data, so that one list serves any kind of first argument.
#pragma once

#include "binnacle/binnacle.hpp"
#include "contracts/calls.hpp"
#include "support/reference_sort.hpp"

namespace test {
namespace rows {

using binnacle::Sum;
inline constexpr bool returns = true;
inline constexpr bool checks = true;
inline constexpr std::nullopt_t any_size = std::nullopt;

struct ByLowHalf {
  KOKKOS_FUNCTION bool operator()(std::uint64_t a, std::uint64_t b) const {
    return a << 32 < b << 32;
  }
};

/// Adds 1 to a neighbor of the particle's cell. A flag above 2 makes the step or the component
/// wrong. It holds no View, because on SYCL a kernel with one makes Kokkos allocate and wait.
struct Hop {
  const int* flags;
  KOKKOS_FUNCTION void operator()(Size i, const binnacle::Stencil<3>& around) const {
    around.add({0, 0, flags[i] % 4 - 1}, flags[i] / 4, 1);
  }
};

inline auto points(const Data& d) {
  return Kokkos::View<double* [3], Kokkos::LayoutRight, Memory>(d.x.data(), d.n);
}
inline const binnacle::Box<3> box{{0, 0, 0}, {1, 1, 1}, {true, false, false}};

inline Array<int> segments(const Data& d) {
  return first(d.offsets, std::min<Size>(d.n / Data::segment + 1, d.offsets.size()));
}

inline void note_count(Data& d, Size count) {
  d.returned = [text = std::to_string(count)] { return Snapshot(text.begin(), text.end()); };
}

template <class Bind>
void add_sorts(std::vector<PublicCall>& calls, const Bind& bind) {
  for (const binnacle::Algorithm algorithm : algorithms) {
    binnacle::SortOptions options;
    options.algorithm = algorithm;
    options.nearly_sorted = algorithm == binnacle::Algorithm::onesweep;
    const std::string variant = "algorithm " + std::to_string(static_cast<int>(algorithm));
    calls.push_back({"sort", variant, 8, !returns, checks, bind([=](auto&& on, Data& d) {
                       binnacle::SortOptions given = options;
                       given.end_bit = d.short_argument ? 65 : -1;
                       binnacle::sort(on, first(d.keys, d.n), given);
                     })});
    calls.push_back({"sort_by_key", variant, 12, !returns, checks, bind([=](auto&& on, Data& d) {
                       binnacle::sort_by_key(on, first(d.keys, d.n), checked(d, d.values, d.n),
                                             options);
                     })});
    calls.push_back(
        {"sort_permutation", variant, 20, !returns, checks, bind([=](auto&& on, Data& d) {
           binnacle::sort_permutation(on, first(d.keys, d.n), checked(d, d.indices, d.n), options);
         })});
    calls.push_back({"bin", variant, 12, !returns, checks, bind([=](auto&& on, Data& d) {
                       binnacle::bin(on, first(d.ids, d.n), checked(d, d.indices, d.n), d.counts,
                                     options);
                     })});
  }
  calls.push_back({"merge_sort", "", 8, !returns, !checks, bind([](auto&& on, Data& d) {
                     binnacle::merge_sort(on, first(d.keys, d.n), ByLowHalf{});
                   })});
  calls.push_back({"merge_sort_by_key", "", 12, !returns, checks, bind([](auto&& on, Data& d) {
                     binnacle::merge_sort_by_key(on, first(d.keys, d.n), checked(d, d.values, d.n),
                                                 ByLowHalf{});
                   })});
  calls.push_back({"segmented_sort_by_key", "", 12, !returns, checks, bind([](auto&& on, Data& d) {
                     binnacle::segmented_sort_by_key(on, segments(d), first(d.keys, d.n),
                                                     checked(d, d.values, d.n));
                   })});
  calls.push_back({"digit_histogram", "", any_size, !returns, checks, bind([](auto&& on, Data& d) {
                     binnacle::digit_histogram(on, first(d.keys, d.n),
                                               Kokkos::View<int**, Memory>(
                                                   d.counts.data(), d.short_argument ? 7 : 8, 256));
                   })});
  calls.push_back({"runs", "", any_size, returns, checks, bind([](auto&& on, Data& d) {
                     const auto found =
                         binnacle::runs(on, first(d.ascending, d.n), d.short_argument ? 33 : 2);
                     d.returned = [found] { return bytes_of(found.keys, found.offsets); };
                   })});
}

template <class Bind>
void add_moves(std::vector<PublicCall>& calls, const Bind& bind) {
  calls.push_back({"bin", "Bins", any_size, !returns, checks, bind([](auto&& on, Data& d) {
                     binnacle::bin(on, first(d.ids, d.n), d.short_argument ? -1 : 2 * Data::groups,
                                   d.bins);
                   })});
  calls.push_back({"num_kept", "", any_size, returns, !checks,
                   bind([](auto&& on, Data& d) { note_count(d, d.bins.num_kept(on)); })});
  calls.push_back({"bin_ranks", "", any_size, !returns, checks, bind([](auto&& on, Data& d) {
                     binnacle::bin_ranks(on, d.bins,
                                         checked(d, d.indices, d.bins.permutation.size()));
                   })});
  calls.push_back({"interleave", "", any_size, !returns, checks, bind([](auto&& on, Data& d) {
                     binnacle::interleave(on, d.bins,
                                          checked(d, d.indices, d.bins.permutation.size()));
                   })});
  calls.push_back({"permute", "", 64, !returns, checks, bind([](auto&& on, Data& d) {
                     binnacle::permute(on, first(d.shuffle, d.n), points(d), first(d.keys, d.n),
                                       checked(d, d.values, d.n));
                   })});
  calls.push_back({"permute", "from-to", 64, !returns, checks, bind([](auto&& on, Data& d) {
                     binnacle::Fields<Memory> fields;
                     fields.add(first(d.mass, d.n), first(d.x, d.n))
                         .add(first(d.ids, d.n), checked(d, d.indices, d.n));
                     binnacle::permute(on, first(d.shuffle, d.n), fields);
                   })});
  calls.push_back({"unpermute", "", 64, !returns, checks, bind([](auto&& on, Data& d) {
                     binnacle::unpermute(on, first(d.shuffle, d.n), first(d.mass, d.n),
                                         checked(d, d.values, d.n));
                   })});
  calls.push_back({"sort_by_key", "fields", 36, !returns, checks, bind([](auto&& on, Data& d) {
                     binnacle::sort_by_key(on, first(d.keys, d.n), points(d),
                                           checked(d, d.values, d.n));
                   })});
  for (const Size bins : {Data::groups - 1, Size{9}}) {
    calls.push_back(
        {"regroup", std::to_string(bins), any_size, !returns, checks, bind([=](auto&& on, Data& d) {
           binnacle::regroup(on, first(d.ids, d.n), first(d.counts, bins + 1), points(d),
                             first(d.ids, d.n), checked(d, d.values, d.n));
         })});
  }
  calls.push_back({"select", "", 1, returns, checks, bind([](auto&& on, Data& d) {
                     note_count(
                         d, binnacle::select(on, first(d.flags, d.n), checked(d, d.indices, d.n)));
                   })});
  // Every back end leaves the rows past the kept ones as they were, so snapshots can be compared.
  calls.push_back({"compact", "", 37, returns, checks, bind([](auto&& on, Data& d) {
                     note_count(d, binnacle::compact(on, first(d.flags, d.n), points(d),
                                                     checked(d, d.values, d.n)));
                   })});
}

template <class Bind>
void add_reductions(std::vector<PublicCall>& calls, const Bind& bind) {
  calls.push_back({"group_count", "", any_size, !returns, !checks, bind([](auto&& on, Data& d) {
                     binnacle::group_count(on, first(d.ids, d.n), d.counts);
                   })});
  for (int strategy = 0; strategy <= 4; ++strategy) {
    binnacle::GroupOptions options;
    options.strategy = static_cast<binnacle::Strategy>(strategy % 4);
    options.reproducible = strategy == 1;
    options.sorted = strategy == 4;
    const std::string variant = options.sorted ? "sorted" : "strategy " + std::to_string(strategy);
    const auto ids = [=](const Data& d) {
      return first(options.sorted ? d.ascending : d.ids, d.n);
    };
    calls.push_back(
        {"group_reduce", variant, any_size, !returns, checks, bind([=](auto&& on, Data& d) {
           binnacle::group_reduce(on, ids(d), checked(d, d.mass, d.n), first(d.sums, Data::groups),
                                  Sum{}, options);
         })});
    calls.push_back({"group_by", variant, any_size, returns, checks, bind([=](auto&& on, Data& d) {
                       const auto found =
                           binnacle::group_by(on, ids(d), checked(d, d.mass, d.n), Sum{}, options);
                       d.returned = [found] {
                         return bytes_of(found.keys, found.counts, found.results);
                       };
                     })});
    if (strategy > 1) continue;
    calls.push_back(
        {"segmented_reduce", variant, any_size, !returns, checks, bind([=](auto&& on, Data& d) {
           binnacle::segmented_reduce(on, segments(d), first(d.mass, d.n),
                                      checked(d, d.sums, d.n / Data::segment), Sum{}, options);
         })});
  }
}

template <class Bind>
void add_space(std::vector<PublicCall>& calls, const Bind& bind) {
  calls.push_back({"bounding_box", "", any_size, returns, checks, bind([](auto&& on, Data& d) {
                     const auto found = binnacle::bounding_box(
                         on, binnacle::columns(first(d.x, d.n), checked(d, d.mass, d.n)));
                     d.returned = [found] {
                       return bytes_of(to_device(std::vector{found.lower, found.upper}));
                     };
                   })});
  calls.push_back({"curve_keys", "", any_size, !returns, checks, bind([](auto&& on, Data& d) {
                     binnacle::curve_keys(on, points(d), box, checked(d, d.keys, d.n));
                   })});
  for (const bool hint : {false, true}) {
    calls.push_back({"spatial_sort", hint ? "nearly sorted" : "", 20, !returns, checks,
                     bind([=](auto&& on, Data& d) {
                       binnacle::spatial_sort(on, points(d), box, first(d.keys, d.n),
                                              checked(d, d.indices, d.n),
                                              {binnacle::Curve::morton, -1, hint});
                     })});
  }
}

template <class Bind>
void add_mesh(std::vector<PublicCall>& calls, const Bind& bind) {
  const binnacle::Grid<3> grid(box, {8, 8, 8});
  for (const bool reproducible : {false, true}) {
    binnacle::DepositOptions options;
    options.reproducible = reproducible;
    const std::string variant = reproducible ? "reproducible" : "";
    calls.push_back({"deposit", variant, any_size, !returns, checks, bind([=](auto&& on, Data& d) {
                       binnacle::deposit(on, points(d), checked(d, d.mass, d.n), grid,
                                         first(d.sums, 512), options);
                     })});
    calls.push_back(
        {"deposit_stencil", variant, any_size, !returns, checks, bind([=](auto&& on, Data& d) {
           binnacle::deposit_stencil(on, points(d), 1, Hop{d.flags.data()}, grid,
                                     checked(d, d.sums, 512), options);
         })});
  }
  calls.push_back({"interpolate", "", any_size, !returns, checks, bind([=](auto&& on, Data& d) {
                     binnacle::interpolate(on, points(d), grid, first(d.sums, 512),
                                           checked(d, d.mass, d.n));
                   })});
  calls.push_back(
      {"interpolate_gradient", "", any_size, !returns, checks, bind([](auto&& on, Data& d) {
         binnacle::interpolate_gradient(on, first(d.x, d.n), binnacle::Grid<1>({{0}, {1}}, {8}),
                                        first(d.sums, 8), checked(d, d.mass, d.n));
       })});
}

/// A sum over a particle's neighbors that depends on their order.
struct HashNeighbors {
  binnacle::CellList<2, Memory> cells;
  Array<std::uint64_t> hashes;
  KOKKOS_FUNCTION void operator()(Size i) const {
    std::uint64_t hash = 0;
    cells.for_each_neighbor(i, [&](int j, const Kokkos::Array<double, 2>& /*d*/, double /*r2*/) {
      hash = 31 * hash + j + 1;
    });
    hashes(i) = hash;
  }
};

template <class Bind>
void add_searches(std::vector<PublicCall>& calls, const Bind& bind) {
  const binnacle::Box<2> square{{0, 0}, {1, 1}, {true, false}};
  const auto flat = [](const Data& d) {
    return Kokkos::View<double* [2], Kokkos::LayoutRight, Memory>(d.x.data(), d.n);
  };
  const auto radius = [](const Data& d) { return d.short_argument ? 0.5 : 0.008; };
  calls.push_back({"cell_list", "", 12, !returns, checks, bind([=](auto&& on, Data& d) {
                     binnacle::cell_list(on, flat(d), square, radius(d), d.cells);
                     d.returned = [&cells = d.cells] {
                       const auto hashes = poisoned<std::uint64_t>(cells.size());
                       Kokkos::parallel_for(Kokkos::RangePolicy<Exec>(0, cells.size()),
                                            HashNeighbors{cells, hashes});
                       return bytes_of(hashes);
                     };
                   })});
  calls.push_back({"neighbor_list", "", 113, returns, checks, bind([=](auto&& on, Data& d) {
                     binnacle::neighbor_list(on, flat(d), square, radius(d), d.neighbors);
                     d.returned = [list = d.neighbors] { return bytes_of(list.indices); };
                   })});
}

}  // namespace rows

template <class Bind>
std::vector<PublicCall> list_calls(const Bind& bind) {
  std::vector<PublicCall> calls;
  rows::add_sorts(calls, bind);
  rows::add_moves(calls, bind);
  rows::add_reductions(calls, bind);
  rows::add_space(calls, bind);
  rows::add_mesh(calls, bind);
  rows::add_searches(calls, bind);
  return calls;
}

}  // namespace test
