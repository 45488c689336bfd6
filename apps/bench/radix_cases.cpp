#include "binnacle/sort/sort.hpp"
#include "sort_race.hpp"

namespace bench {
namespace {

using binnacle::Algorithm;
using Usual = binnacle::detail::DefaultTuning<Exec>;
using PublicKokkosAlone =
    std::conditional_t<Usual::for_host, Usual, binnacle::detail::PortableTuning>;

template <class Key, class Tuning = Usual>
Case radix_case(const std::string& name, int bits, Algorithm algorithm) {
  return {name, full_size, [=](Size n) -> std::vector<Row> {
            binnacle::SortOptions options;
            options.end_bit = bits;
            options.algorithm = algorithm;
            const SortRace<Key> race(tabulate<Key>(n, RandomBits{bits}),
                                     [&](Workspace& workspace, auto keys, auto values) {
                                       binnacle::sort_by_key(
                                           binnacle::detail::Tuned<Tuning, Exec>{workspace}, keys,
                                           values, options);
                                     });
            return {race.row({race.radix_peer(bits)})};
          }};
}

}  // namespace

void add_radix_cases(std::vector<Case>& cases) {
  cases.push_back(radix_case<std::uint32_t>("radix.u32", 32, Algorithm::onesweep));
  cases.push_back(radix_case<std::uint64_t>("radix.u64", 63, Algorithm::onesweep));
  cases.push_back(radix_case<std::uint32_t>("radix.portable", 32, Algorithm::reduce_then_scan));
  cases.push_back(radix_case<std::uint32_t, PublicKokkosAlone>("radix.counters", 32,
                                                               Algorithm::reduce_then_scan));
}

}  // namespace bench
