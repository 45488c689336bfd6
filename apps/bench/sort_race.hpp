#pragma once

#include "inputs.hpp"
#include "peers.hpp"

namespace bench {

/// One input, which binnacle and then its peers sort.
template <class Key, class Value = std::uint32_t>
class SortRace {
 public:
  /// Times `sort(workspace, keys, values)`. The values start as the positions.
  template <class Sort>
  SortRace(const Array<Key>& keys, const Sort& sort)
      : n_(static_cast<Size>(keys.size())),
        input_{keys, tabulate<Value>(n_, Identity{})},
        ours_(input_.of_size(n_)) {
    Workspace workspace;
    ms_ =
        time_ms([&] { sort(workspace, ours_.keys, ours_.values); }, [&] { ours_.assign(input_); });
  }

  /// Times `sort(PeerPairs&)`. A stable peer must give the same pairs, and any other the same keys.
  template <class Sort>
  Timing peer(const std::string& name, const Sort& sort, bool stable = true) const {
    PeerPairs<Key, Value> theirs(n_);
    const double ms = time_ms([&] { sort(theirs); }, [&] { theirs.data.assign(input_); });
    require_same(ours_.keys, theirs.data.keys);
    if (stable) require_same(ours_.values, theirs.data.values);
    return {name, ms};
  }

  Timing radix_peer(int end_bit) const {
    return peer(vendor + " radix sort", [&](auto& pairs) { pairs.radix_sort(end_bit); });
  }
  Timing merge_peer() const {
    return peer(vendor + " merge sort", [](auto& pairs) { pairs.merge_sort(); });
  }

  Row row(const std::vector<Timing>& peers) const { return against(n_, ms_, peers); }

 private:
  Size n_;
  Pairs<Key, Value> input_;
  Pairs<Key, Value> ours_;
  double ms_;
};

}  // namespace bench
