#include <cmath>

#include "binnacle/group/group_reduce.hpp"
#include "inputs.hpp"
#include "kokkos_peers.hpp"
#include "shared_cases.hpp"

namespace bench {
namespace {

using Ids = Array<std::uint32_t>;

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

  /// A copy that moves 12 bytes an element, read plus written. The sums are checked against
  /// one untimed sort.
  Timing copy() const {
    const Array<char> from("from", 6 * n_);
    const Array<char> to("to", 6 * n_);
    sorted_sums(true,
                [](const Action& run, const Action& restore) { return restore(), run(), 0.0; });
    return {"copy of 12 B an element", time_ms([&] { Kokkos::deep_copy(Exec(), to, from); })};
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
}

}  // namespace bench
