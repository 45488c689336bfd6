// Finds where to cut each rank's sorted keys, so that every rank gets exactly its share.
//
// The boundary between two ranks has a target, which is the total weight that belongs before it.
// The boundary's key is the highest key that has less than that weight below it. It is built from
// the top, a few bits per round, for all boundaries at once. In a round, each rank weighs its keys
// below some candidates, and one reduction adds that up. The elements that have the boundary's key
// itself are then shared out in rank order.
#pragma once

#include <cmath>
#include <vector>

#include "binnacle/core/key_codec.hpp"
#include "binnacle/mpi/detail/weights.hpp"

namespace binnacle::detail {

/// A question to one rank's sorted keys. It asks for the first element whose key is above `bits`,
/// or equals `bits` and has at least `weight` before it. The answer is that element's `position`,
/// and `weight` is overwritten with the weight before it.
struct CutProbe {
  std::uint64_t bits;
  Count weight;
  Count position;
};

template <class Key>
struct AnswerProbes {
  const Key* keys;
  Count n;
  KeyOrder<Key> order;
  /// The weight before each element, or null if each weighs 1.
  const Count* before;
  CutProbe* probes;

  BINNACLE_INLINE void operator()(Count index) const {
    CutProbe& probe = probes[index];
    const auto weight_before = [&](Count i) { return before == nullptr ? i : before[i]; };
    probe.position = first_where<Count>(0, n, [&](Count i) {
      const std::uint64_t bits = order(keys[i]);
      return bits > probe.bits || (bits == probe.bits && weight_before(i) >= probe.weight);
    });
    probe.weight = weight_before(probe.position);
  }
};

/// Collective. The weight that belongs before each rank, from the second up to the last one that
/// has a share. The ranks after that get no boundary, since particles of no weight could lie past
/// it.
template <class Exec>
std::vector<Count> cut_targets(const Call<Exec>& call, const mpi::Communicator& comm, double share,
                               Count total) {
  const std::vector<double> shares = all_gather(comm, share);
  long double sum = 0;
  int last = -1;
  for (int rank = 0; rank < comm.size(); ++rank) {
    call.require(is_finite(shares[rank]) && shares[rank] >= 0, "the share of rank ", rank, " is ",
                 shares[rank]);
    sum += shares[rank];
    if (shares[rank] > 0) last = rank;
  }
  call.require(last >= 0, "the share of every rank is 0");
  const bool even = std::count(shares.begin(), shares.end(), share) == comm.size();
  std::vector<Count> targets;
  long double below = 0;
  for (int rank = 1; rank <= last; ++rank) {
    below += shares[rank - 1];
    targets.push_back(even ? share_begin(total, comm.size(), rank)
                           : min<Count>(total, std::llround(total * (below / sum))));
  }
  return targets;
}

template <class Exec, class Key>
class CutSearch {
 public:
  /// Each round costs a reduction. With few ranks there are few boundaries, so a round can try more
  /// candidates for each.
  static int bits_per_round(int ranks) { return max(1, min(8, 11 - bit_width(ranks))); }
  static Count most_probes(int ranks) { return Count{ranks} << bits_per_round(ranks); }

  CutSearch(const Call<Exec>& call, const mpi::Communicator& comm, const AnswerProbes<Key>& sorted)
      : call_(call), comm_(comm), sorted_(sorted) {}

  /// Collective. The positions at which the keys for each rank begin, and then n.
  std::vector<Count> run(double share, bool keep_equal_keys_together) const {
    const Count own = ask({{largest<std::uint64_t>, largest<Count>, 0}})[0].weight;
    const std::vector<Count> targets =
        cut_targets(call_, comm_, share, all_reduce(comm_, {own}, MPI_SUM)[0]);
    const std::vector<std::uint64_t> keys = boundary_keys(targets);

    // Both ends of each boundary key's run.
    std::vector<CutProbe> probes;
    for (const std::uint64_t key : keys)
      probes.insert(probes.end(), {{key, 0, 0}, {key, largest<Count>, 0}});
    const std::vector<Count> local = weights_of(ask(probes));
    const std::vector<Count> lower_ranks = sums_before(comm_, local);
    const std::vector<Count> global = all_reduce(comm_, local, MPI_SUM);

    probes.clear();
    for (std::size_t cut = 0, begin = 0, end = 1; cut < keys.size(); ++cut, begin += 2, end += 2) {
      const Count wanted = targets[cut] - global[begin];
      const Count whole_run = wanted <= global[end] - targets[cut] ? 0 : largest<Count>;
      const Count part = local[begin] + wanted - (lower_ranks[end] - lower_ranks[begin]);
      probes.push_back({keys[cut], keep_equal_keys_together ? whole_run : part, 0});
    }
    std::vector<Count> cuts{0};
    for (const CutProbe& probe : ask(probes)) cuts.push_back(probe.position);
    cuts.resize(comm_.size() + 1, sorted_.n);
    return cuts;
  }

 private:
  std::vector<std::uint64_t> boundary_keys(const std::vector<Count>& targets) const {
    std::vector<std::uint64_t> keys(targets.size());
    for (int top = sorted_.order.end_bit; top > sorted_.order.begin_bit && !keys.empty();) {
      const int bits = min(bits_per_round(comm_.size()), top - sorted_.order.begin_bit);
      top -= bits;
      const auto digits = low_bits<std::size_t>(bits);
      std::vector<CutProbe> probes;
      for (const std::uint64_t key : keys) {
        for (std::uint64_t digit = 1; digit <= digits; ++digit)
          probes.push_back({key | digit << top, 0, 0});
      }
      const std::vector<Count> below = all_reduce(comm_, weights_of(ask(probes)), MPI_SUM);
      for (std::size_t i = 0; i < probes.size(); ++i) {
        if (below[i] < targets[i / digits]) keys[i / digits] = probes[i].bits;
      }
    }
    return keys;
  }

  std::vector<CutProbe> ask(std::vector<CutProbe> probes) const {
    const auto count = static_cast<Count>(probes.size());
    call_.template copy<typename Exec::memory_space, Kokkos::HostSpace>(sorted_.probes,
                                                                        probes.data(), count);
    call_.for_each("cuts", count, sorted_);
    call_.fetch(probes.data(), sorted_.probes, count);
    return probes;
  }

  static std::vector<Count> weights_of(const std::vector<CutProbe>& probes) {
    std::vector<Count> weights;
    weights.reserve(probes.size());
    for (const CutProbe& probe : probes) weights.push_back(probe.weight);
    return weights;
  }

  const Call<Exec>& call_;
  const mpi::Communicator& comm_;
  AnswerProbes<Key> sorted_;
};

/// Collective. Cuts `n` sorted keys. The weight of key i is `balance.weights(permutation[i])`.
template <class Tuning, class Exec, class Key, class Index, class Weights>
std::vector<Count> find_cuts(Call<Exec>& call, const mpi::Communicator& comm, const Key* keys,
                             Count n, const KeyOrder<Key>& order,
                             [[maybe_unused]] const Index* permutation,
                             const mpi::Balance<Weights>& balance) {
  require_same(call, comm, "keys or options",
               {bits_of<Key>, order.begin_bit, order.end_bit, static_cast<Count>(order.flip),
                is_weighted<Weights>, balance.keep_equal_keys_together});
  std::optional<int> exponent;
  if constexpr (is_weighted<Weights>)
    exponent = weight_exponent<Tuning>(call, comm, balance.weights, n);
  AnswerProbes<Key> sorted{keys, n, order, nullptr, nullptr};
  comm.together([&] {
    Count* const before = call.carve([&](Arena& arena) {
      sorted.probes = arena.take<CutProbe>(CutSearch<Exec, Key>::most_probes(comm.size()));
      return exponent ? arena.take<Count>(n + 1) : nullptr;
    });
    sorted.before = before;
    if constexpr (is_weighted<Weights>) {
      if (exponent) add_up_weights(call, balance.weights, permutation, *exponent, before);
    }
  });
  return CutSearch<Exec, Key>(call, comm, sorted)
      .run(balance.share, balance.keep_equal_keys_together);
}

}  // namespace binnacle::detail
