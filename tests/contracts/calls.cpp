#include "contracts/calls.hpp"

#include "binnacle/binnacle.hpp"
#include "support/reference_sort.hpp"

namespace test {
namespace {

using binnacle::Sum;
constexpr bool returns = true;
constexpr bool checks = true;
constexpr std::nullopt_t any_size = std::nullopt;

struct ByLowHalf {
  KOKKOS_FUNCTION bool operator()(std::uint64_t a, std::uint64_t b) const {
    return a << 32 < b << 32;
  }
};

auto points(const Data& d) {
  return Kokkos::View<double* [3], Kokkos::LayoutRight, Memory>(d.x.data(), d.n);
}
const binnacle::Box<3> box{{0, 0, 0}, {1, 1, 1}, {true, false, false}};

Array<int> segments(const Data& d) {
  return first(d.offsets, std::min<Size>(d.n / Data::segment + 1, d.offsets.size()));
}

void add_sorts(std::vector<PublicCall>& calls) {
  for (const binnacle::Algorithm algorithm : algorithms) {
    binnacle::SortOptions options;
    options.algorithm = algorithm;
    options.nearly_sorted = algorithm == binnacle::Algorithm::onesweep;
    const std::string variant = "algorithm " + std::to_string(static_cast<int>(algorithm));
    calls.push_back({"sort", variant, 8, !returns, checks, on_either([=](auto&& on, Data& d) {
                       binnacle::SortOptions given = options;
                       given.end_bit = d.short_argument ? 65 : -1;
                       binnacle::sort(on, first(d.keys, d.n), given);
                     })});
    calls.push_back(
        {"sort_by_key", variant, 12, !returns, checks, on_either([=](auto&& on, Data& d) {
           binnacle::sort_by_key(on, first(d.keys, d.n), checked(d, d.values, d.n), options);
         })});
    calls.push_back(
        {"sort_permutation", variant, 20, !returns, checks, on_either([=](auto&& on, Data& d) {
           binnacle::sort_permutation(on, first(d.keys, d.n), checked(d, d.indices, d.n), options);
         })});
    calls.push_back({"bin", variant, 12, !returns, checks, on_either([=](auto&& on, Data& d) {
                       binnacle::bin(on, first(d.ids, d.n), checked(d, d.indices, d.n), d.counts,
                                     options);
                     })});
  }
  calls.push_back({"merge_sort", "", 8, !returns, !checks, on_either([](auto&& on, Data& d) {
                     binnacle::merge_sort(on, first(d.keys, d.n), ByLowHalf{});
                   })});
  calls.push_back({"merge_sort_by_key", "", 12, !returns, checks, on_either([](auto&& on, Data& d) {
                     binnacle::merge_sort_by_key(on, first(d.keys, d.n), checked(d, d.values, d.n),
                                                 ByLowHalf{});
                   })});
  calls.push_back(
      {"segmented_sort_by_key", "", 12, !returns, checks, on_either([](auto&& on, Data& d) {
         binnacle::segmented_sort_by_key(on, segments(d), first(d.keys, d.n),
                                         checked(d, d.values, d.n));
       })});
  calls.push_back(
      {"digit_histogram", "", any_size, !returns, checks, on_either([](auto&& on, Data& d) {
         binnacle::digit_histogram(
             on, first(d.keys, d.n),
             Kokkos::View<int**, Memory>(d.counts.data(), d.short_argument ? 7 : 8, 256));
       })});
  calls.push_back({"runs", "", any_size, returns, checks, on_either([](auto&& on, Data& d) {
                     const auto found =
                         binnacle::runs(on, first(d.ascending, d.n), d.short_argument ? 33 : 2);
                     d.returned = [found] { return bytes_of(found.keys, found.offsets); };
                   })});
}

void add_moves(std::vector<PublicCall>& calls) {
  calls.push_back({"bin", "Bins", any_size, !returns, checks, on_either([](auto&& on, Data& d) {
                     binnacle::bin(on, first(d.ids, d.n), d.short_argument ? -1 : 2 * Data::groups,
                                   d.bins);
                   })});
  calls.push_back({"num_kept", "", any_size, returns, !checks, on_either([](auto&& on, Data& d) {
                     const std::string kept = std::to_string(d.bins.num_kept(on));
                     d.returned = [kept] { return Snapshot(kept.begin(), kept.end()); };
                   })});
  calls.push_back({"bin_ranks", "", any_size, !returns, checks, on_either([](auto&& on, Data& d) {
                     binnacle::bin_ranks(on, d.bins,
                                         checked(d, d.indices, d.bins.permutation.size()));
                   })});
  calls.push_back({"interleave", "", any_size, !returns, checks, on_either([](auto&& on, Data& d) {
                     binnacle::interleave(on, d.bins,
                                          checked(d, d.indices, d.bins.permutation.size()));
                   })});
  calls.push_back({"permute", "", 64, !returns, checks, on_either([](auto&& on, Data& d) {
                     binnacle::permute(on, first(d.shuffle, d.n), points(d), first(d.keys, d.n),
                                       checked(d, d.values, d.n));
                   })});
  calls.push_back({"permute", "from-to", 64, !returns, checks, on_either([](auto&& on, Data& d) {
                     binnacle::Fields<Memory> fields;
                     fields.add(first(d.mass, d.n), first(d.x, d.n))
                         .add(first(d.ids, d.n), checked(d, d.indices, d.n));
                     binnacle::permute(on, first(d.shuffle, d.n), fields);
                   })});
  calls.push_back({"unpermute", "", 64, !returns, checks, on_either([](auto&& on, Data& d) {
                     binnacle::unpermute(on, first(d.shuffle, d.n), first(d.mass, d.n),
                                         checked(d, d.values, d.n));
                   })});
}

void add_reductions(std::vector<PublicCall>& calls) {
  calls.push_back(
      {"group_count", "", any_size, !returns, !checks, on_either([](auto&& on, Data& d) {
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
        {"group_reduce", variant, any_size, !returns, checks, on_either([=](auto&& on, Data& d) {
           binnacle::group_reduce(on, ids(d), checked(d, d.mass, d.n), first(d.sums, Data::groups),
                                  Sum{}, options);
         })});
    calls.push_back(
        {"group_by", variant, any_size, returns, checks, on_either([=](auto&& on, Data& d) {
           const auto found =
               binnacle::group_by(on, ids(d), checked(d, d.mass, d.n), Sum{}, options);
           d.returned = [found] { return bytes_of(found.keys, found.counts, found.results); };
         })});
    if (strategy > 1) continue;
    calls.push_back({"segmented_reduce", variant, any_size, !returns, checks,
                     on_either([=](auto&& on, Data& d) {
                       binnacle::segmented_reduce(on, segments(d), first(d.mass, d.n),
                                                  checked(d, d.sums, d.n / Data::segment), Sum{},
                                                  options);
                     })});
  }
}

void add_space(std::vector<PublicCall>& calls) {
  calls.push_back({"bounding_box", "", any_size, returns, checks, on_either([](auto&& on, Data& d) {
                     const auto found = binnacle::bounding_box(
                         on, binnacle::columns(first(d.x, d.n), checked(d, d.mass, d.n)));
                     d.returned = [found] {
                       return bytes_of(to_device(std::vector{found.lower, found.upper}));
                     };
                   })});
  calls.push_back({"curve_keys", "", any_size, !returns, checks, on_either([](auto&& on, Data& d) {
                     binnacle::curve_keys(on, points(d), box, checked(d, d.keys, d.n));
                   })});
  for (const bool hint : {false, true}) {
    calls.push_back({"spatial_sort", hint ? "nearly sorted" : "", 20, !returns, checks,
                     on_either([=](auto&& on, Data& d) {
                       binnacle::spatial_sort(on, points(d), box, first(d.keys, d.n),
                                              checked(d, d.indices, d.n),
                                              {binnacle::Curve::morton, -1, hint});
                     })});
  }
  calls.push_back({"deposit", "", any_size, !returns, checks, on_either([](auto&& on, Data& d) {
                     binnacle::deposit(on, points(d), checked(d, d.mass, d.n),
                                       binnacle::Grid<3>(box, {8, 8, 8}), first(d.sums, 512));
                   })});
}

}  // namespace

std::vector<PublicCall> all_calls() {
  std::vector<PublicCall> calls;
  for (const auto add : {add_sorts, add_moves, add_reductions, add_space}) add(calls);
  return calls;
}

Data::Data(Size size) : n(size), memory(poisoned<char>(65 * size + 16 * groups + 4096)) {
  Random random(31);
  char* next = memory.data();
  const auto piece = [&](const auto& given) {
    using T = std::decay_t<decltype(given[0])>;
    upload(next, given.data(), given.size() * sizeof(T));
    Array<T> array(reinterpret_cast<T*>(next), given.size());
    next += given.size() * sizeof(T) / 64 * 64 + 128;  // the gap shows a stray write
    return array;
  };
  keys = piece(random_bits<std::uint64_t>(random, n, 1));
  x = piece(tabulate(3 * n, [&](Size) { return static_cast<double>(random() % 1100) / 1024; }));
  mass = piece(random_below<double>(random, n, 9));
  sums = piece(std::vector<double>(groups + n / segment, -1));
  values = piece(iota(n));
  ids = piece(random_below(random, n, groups + 2, -2));
  ascending = piece(tabulate(n, [](Size i) { return static_cast<int>(i / 5); }));
  indices = piece(std::vector<int>(n, -1));
  counts = piece(std::vector<int>(groups, -1));
  // One long segment, and then empty and short ones.
  offsets = piece(tabulate(n / segment + 1, [&](Size s) {
    return static_cast<int>(s < n / segment / 4 ? 0 : s * segment);
  }));
  // Every prefix that the calls take is a permutation too.
  std::vector<int> order = iota(n);
  std::shuffle(order.begin() + std::min(n, few), order.begin() + std::max(std::min(n, few), n / 2),
               random);
  std::shuffle(order.begin() + std::max(std::min(n, few), n / 2), order.end(), random);
  shuffle = piece(order);
  binnacle::bin(Exec(), ids, groups, bins);
  Kokkos::fence();
}

Snapshot Data::snapshot() const {
  Kokkos::fence();
  Snapshot bytes = bytes_of(memory, bins.permutation, bins.offsets);
  const Snapshot more = returned ? returned() : Snapshot();
  bytes.insert(bytes.end(), more.begin(), more.end());
  return bytes;
}

}  // namespace test
