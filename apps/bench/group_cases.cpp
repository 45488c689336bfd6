#include <cmath>

#include "binnacle/group/group_reduce.hpp"
#include "inputs.hpp"
#include "kokkos_peers.hpp"
#include "shared_cases.hpp"

namespace bench {
namespace {

using Ids = Array<std::uint32_t>;

/// A copy that moves so many bytes per row, read plus written.
Timing time_copy(Size n, int bytes) {
  const Array<char> from("from", bytes / 2 * n);
  const Array<char> to("to", bytes / 2 * n);
  return {"copy of " + std::to_string(bytes) + " B per row",
          time_ms([&] { Kokkos::deep_copy(Exec(), to, from); })};
}

/// Times binnacle's sum of random doubles by `ids`, and then the peers that are asked for.
class GroupRace {
 public:
  GroupRace(const Ids& ids, int bits, bool reproducible = false)
      : n_(static_cast<Size>(ids.size())),
        bits_(bits),
        input_{ids, tabulate<double>(n_, RandomReal{})},
        sums_(array<double>(Size{1} << bits)) {
    Workspace workspace;
    binnacle::GroupOptions options;
    options.reproducible = reproducible;
    ms_ = time_ms([&] {
      binnacle::group_reduce(workspace, ids, input_.values, sums_, binnacle::Sum{}, options);
    });
  }

  Timing scatter_view() const {
    const auto theirs = array<double>(Size{1} << bits_);
    Timing timing = time_scatter_view(input_.keys, input_.values, theirs);
    require_close(sums_, theirs);
    return timing;
  }

  /// The sums are checked against one untimed sort.
  Timing copy() const {
    sorted_sums(true,
                [](const Action& run, const Action& restore) { return restore(), run(), 0.0; });
    return time_copy(n_, 12);
  }

  template <class Time>
  Timing sorted_sums(bool sort_first, const Time& time) const {
    PeerPairs<std::uint32_t, double> pairs(n_);
    PeerRunSums<std::uint32_t> runs(Size{1} << bits_);
    const double ms = time(
        [&] {
          if (sort_first) pairs.radix_sort(bits_);
          runs.run(pairs.data, 0);
        },
        [&] { pairs.data.assign(input_); });
    require_close(sums_, dense_sums(runs, Size{1} << bits_));
    return {vendor + (sort_first ? " sort, reduce by key" : " reduce by key"), ms};
  }

  Row row(const std::vector<Timing>& peers) const { return against(n_, ms_, peers); }

 private:
  Size n_;
  int bits_;
  Pairs<std::uint32_t, double> input_;
  Array<double> sums_;
  double ms_;
};

Case copy_speed_case(const std::string& name, int bits, bool reproducible) {
  return {name, full_size, [=](Size n) -> std::vector<Row> {
            const GroupRace race(tabulate<std::uint32_t>(n, RandomBits{bits}), bits, reproducible);
            return {race.row({race.copy()})};
          }};
}

Case scatter_view_case(const std::string& name, int bits) {
  return {name, full_size, [=](Size n) -> std::vector<Row> { return {group_race(n, bits)}; }};
}

constexpr int group_bits = 21;

/// Rank r has probability in proportion to 1 / r, and a random id.
struct Zipf {
  Array<double> cumulative;
  Ids id_of_rank;
  KOKKOS_FUNCTION std::uint32_t operator()(Size i) const {
    int high = static_cast<int>(cumulative.size()) - 1;
    const double drawn = RandomReal{6}(i)*cumulative(high);
    for (int low = 0; low < high;) {
      const int middle = (low + high) / 2;
      (cumulative(middle) <= drawn ? low : high) =
          cumulative(middle) <= drawn ? middle + 1 : middle;
    }
    return id_of_rank(high);
  }
};

std::vector<Row> skewed_case(Size n) {
  constexpr Size groups = Size{1} << group_bits;
  const auto cumulative = array<double>(groups);
  const auto on_host = Kokkos::create_mirror_view(cumulative);
  for (Size r = 0; r < groups; ++r)
    on_host(r) = (r > 0 ? on_host(r - 1) : 0) + 1.0 / static_cast<double>(r + 1);
  Kokkos::deep_copy(cumulative, on_host);
  const GroupRace race(tabulate<std::uint32_t>(n, Zipf{cumulative, random_permutation(groups)}),
                       group_bits);
  return {race.row({race.scatter_view(), race.sorted_sums(true, time_ms)})};
}

std::vector<Row> sorted_case(Size n) {
  const GroupRace race(sorted_ids(n, group_bits), group_bits);
  return {race.row({race.scatter_view(), race.sorted_sums(false, time_ms)})};
}

using FourColumns = Kokkos::View<double* [4], Exec::memory_space>;

struct FourAtomics {
  Ids ids;
  FourColumns values;
  FourColumns sums;
  KOKKOS_FUNCTION void operator()(Size i) const {
    for (int c = 0; c < 4; ++c) Kokkos::atomic_add(&sums(ids(i), c), values(i, c));
  }
};

/// Sums four components. The fast sum races a copy, and the reproducible one races the fast one.
Row components_race(const Ids& ids, int bits, bool reproducible, const std::string& input) {
  const auto n = static_cast<Size>(ids.size());
  const auto numbers = tabulate<double>(4 * n, RandomReal{});
  const FourColumns values(numbers.data(), n);
  const Array<double> ours("ours", Size{4} << bits);
  const Array<double> theirs("theirs", Size{4} << bits);
  Kokkos::parallel_for("bench::sums", Range(0, n),
                       FourAtomics{ids, values, FourColumns(theirs.data(), 1 << bits)});
  Workspace workspace;
  const auto time_sum = [&](bool exact) {
    binnacle::GroupOptions options;
    options.reproducible = exact;
    const FourColumns sums(ours.data(), 1 << bits);
    const double ms = time_ms(
        [&] { binnacle::group_reduce(workspace, ids, values, sums, binnacle::Sum{}, options); });
    require_close(ours, theirs);
    return ms;
  };
  const double ms = time_sum(reproducible);
  return {n, ms, reproducible ? Timing{"binnacle's fast sum", time_sum(false)} : time_copy(n, 36),
          input};
}

Case components_case(const std::string& name, bool reproducible) {
  return {name, full_size, [=](Size n) -> std::vector<Row> {
            return {components_race(tabulate<std::uint32_t>(n, RandomBits{11}), 11, reproducible,
                                    "2048 groups at random"),
                    components_race(sorted_ids(n, group_bits), group_bits, reproducible,
                                    "2^21 groups, sorted")};
          }};
}

}  // namespace

Row group_race(Size n, int bits) {
  const GroupRace race(tabulate<std::uint32_t>(n, RandomBits{bits}), bits);
  return race.row({race.scatter_view()});
}

void add_group_cases(std::vector<Case>& cases) {
  cases.push_back(copy_speed_case("scratch.16", 4, false));
  cases.push_back(copy_speed_case("scratch.2048", 11, false));
  cases.push_back(scatter_view_case("group.64k", 16));
  cases.push_back(scatter_view_case("group.2m", 21));
  cases.push_back(scatter_view_case("group.16m", 24));
  cases.push_back({"group.skewed", full_size, skewed_case});
  cases.push_back({"group.sorted", full_size, sorted_case});
  cases.push_back(copy_speed_case("group.reproducible", 11, true));
  cases.push_back(components_case("group.components", false));
  cases.push_back(components_case("group.exact", true));
}

}  // namespace bench
