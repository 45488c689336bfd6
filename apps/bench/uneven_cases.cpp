// bin on ids that do not fill their bins evenly, and the cost of the hint `nearly_sorted`.
#include "binnacle/group/bin.hpp"
#include "binnacle/sort/sort.hpp"
#include "by_hand.hpp"

namespace bench {
namespace {

/// Ids in order, of which one in twenty has moved by up to a thousand bins.
struct UnevenIds {
  const char* name;
  double bins_per_row;
  /// The fraction of all rows, drawn at random, that are in the last bin.
  double in_last = 0;
  /// Above 1, the first bins are the fullest.
  double power = 1;
  Size n = 0;

  KOKKOS_FUNCTION Size bins() const {
    return static_cast<Size>(bins_per_row * static_cast<double>(n)) + 1;
  }
  KOKKOS_FUNCTION Size operator()(Size i) const {
    models::Random random(15, i);
    if (random.uniform() < in_last) return bins() - 1;
    const double place = ::pow(static_cast<double>(i) / static_cast<double>(n), power);
    const Size moved = random.uniform() < 0.05 ? static_cast<Size>(random.bits() % 1000) : 0;
    return (static_cast<Size>(place * static_cast<double>(bins())) + moved) % bins();
  }
};

template <class Space>
Row uneven_race(Size n, UnevenIds input) {
  input.n = n;
  const auto ids = tabulate<int>(n, input);
  binnacle::Workspace<Space> workspace;
  binnacle::Bins<Exec::memory_space> bins;
  const double ms = time_ms([&] { binnacle::bin(workspace, ids, input.bins(), bins); });
  BinsByHand<Space> hand(n, input.bins());
  Row row = against(n, ms,
                    hand.time(
                        ids, "", [] {}, [] {}));
  require_stable(ids, bins.permutation);
  require_same(bins.offsets, hand.offsets);
  row.input = input.name;
  return row;
}

template <class Space>
std::vector<Row> uneven_races(const std::vector<Size>& sizes) {
  std::vector<Row> rows;
  for (const Size n : sizes) {
    for (const UnevenIds& input : {UnevenIds{"nine in ten in one bin", 1.0 / 32, 0.9},
                                   UnevenIds{"clustered", 1.0 / 32, 0, 2},
                                   UnevenIds{"a bin per row", 1}, UnevenIds{"20 bins per row", 20}})
      rows.push_back(uneven_race<Space>(n, input));
  }
  return rows;
}

/// Ascending keys of `bits` bits, of which a fraction is replaced by random ones.
struct Disturbed {
  Size n;
  int bits;
  double fraction;
  KOKKOS_FUNCTION std::uint64_t operator()(Size i) const {
    if (RandomReal{16}(i) < fraction) return RandomBits{bits}(i);
    return (std::uint64_t{1} << bits) / n * i;
  }
};

template <class Key>
void add_hint_rows(std::vector<Row>& rows, Size n, int bits) {
  for (const int percent : {2, 12, 25, 100}) {
    const auto keys = tabulate<Key>(n, Disturbed{n, bits, percent / 100.0});
    Workspace workspace;
    const auto time_with = [&](bool hint, const Array<int>& permutation) {
      binnacle::SortOptions options;
      options.nearly_sorted = hint;
      options.end_bit = bits;
      return time_ms([&] { binnacle::sort_permutation(workspace, keys, permutation, options); });
    };
    const Array<int> results[] = {array<int>(n), array<int>(n)};
    rows.push_back({n,
                    time_with(true, results[0]),
                    {"binnacle without the hint", time_with(false, results[1])},
                    std::to_string(bits) + " bits, " + std::to_string(percent) + "% out of place"});
    require_same(results[0], results[1]);
  }
}

}  // namespace

void add_uneven_cases(std::vector<Case>& cases) {
  cases.push_back({"bin.uneven", 10'000'000, [](Size n) {
                     return uneven_races<Exec>({two_sizes(n, 100)[0], two_sizes(n, 10)[0], n});
                   }});
  cases.push_back({"sort.hint", full_size, [](Size most) {
                     std::vector<Row> rows;
                     for (const Size n : two_sizes(most, 8)) {
                       add_hint_rows<std::uint32_t>(rows, n, 31);
                       add_hint_rows<std::uint64_t>(rows, n, 63);
                     }
                     return rows;
                   }});
#ifdef BINNACLE_BENCH_HOST
  cases.push_back({"host.uneven", 1'000'000, [](Size n) {
                     return on_one_thread_and_all(
                         [&](auto space) { return uneven_races<decltype(space)>({n}); });
                   }});
#endif
}

}  // namespace bench
