// Chooses how to bin. Sizes decide on the host, and the order of the ids on the device.
#pragma once

#include <optional>

#include "binnacle/group/detail/bin_by_lists.hpp"
#include "binnacle/group/detail/bin_by_sorting.hpp"
#include "binnacle/group/detail/bin_on_host.hpp"
#include "binnacle/team/detail/probe.hpp"

namespace binnacle::detail {

template <class Exec>
void require_num_bins(const Call<Exec>& call, Count num_bins) {
  call.require(num_bins >= 0 && num_bins <= most_sorted_groups, "the number of bins is ", num_bins,
               ", but must be from 0 to ", most_sorted_groups);
}

/// Whether one of the few rows after row i is in the same bin or in one close by.
template <class Source, class Key>
struct HasCloseFollower {
  static constexpr int followers = 4;
  Source source;
  Span<Key> keys;
  Key most_bins_apart;
  BINNACLE_INLINE bool operator()(Count i) const {
    Key held[1 + followers];
    if constexpr (has_two_steps<Source>) {
      read_in_two_steps<Shape<OneLane, 1, 1 + followers>>(source.f, i, 1 + followers, 0, held);
    } else {
      BINNACLE_UNROLL
      for (int k = 0; k <= followers; ++k) held[k] = first_read(source, keys, i + k);
    }
    bool close = false;
    BINNACLE_UNROLL
    for (int k = 1; k <= followers; ++k)
      close |= !are_apart<Key>(held[0], held[k], most_bins_apart);
    return close;
  }
};

/// Gives the bins after bin `last` the same offset.
template <class Offsets>
struct RepeatOffset {
  Offsets offsets;
  Count last;
  BINNACLE_INLINE void operator()(Count i) const { offsets(last + 1 + i) = offsets(last); }
};

/// Bins n ids, a View or computed. It takes memory only while it runs.
template <class Tuning, class Exec, class Ids, class IndexSpan, class Offsets>
class Binner {
  using Key = KeyOfIds<Ids>;
  using BySorting = BinBySorting<Tuning, Key, IndexSpan>;
  using ByLists = BinByLists<Tuning, Offsets>;
  using OnHost = BinOnHost<Tuning, Key, IndexSpan, Offsets>;
  // Narrow ids have few bins, and their memory contract leaves no room for lists.
  static constexpr bool has_lists = !Tuning::for_host && sizeof(Key) == 4;

 public:
  Binner(Call<Exec>& call, const Ids& ids, Count num_bins, Algorithm algorithm)
      : call_(call),
        ids_(ids),
        n_(size_of(ids)),
        num_bins_(num_bins),
        stray_(stray_key<Ids>(num_bins)),
        algorithm_(algorithm) {}

  /// The bytes that run() takes.
  std::size_t bytes() {
    return bytes_for([&](Arena& arena) { return take(arena); });
  }

  void run(const IndexSpan& permutation, const Offsets& offsets) {
    call_.carve([&](Arena& arena) { return take(arena); });
    const auto source = clamped_keys<Key>(ids_, stray_);
    if (n_ == 0 || !probes()) {
      run(source, nullptr, permutation, offsets);
    } else if constexpr (is_repeatable<Ids>) {
      probe_and_run(source, permutation, offsets);
    } else {
      store_keys(call_, source, BufferSet<Span<Key>>{{}, keys_, {}}, n_);
      probe_and_run(StoredKeys{}, permutation, offsets);
    }
    // Narrow ids give offsets only up to their stray bin, and the later bins are empty.
    call_.for_each("empty_bins", num_bins_ - stray_, RepeatOffset<Offsets>{offsets, stray_});
  }

 private:
  Flag* take(Arena& arena) {
    ordered_ = arena.take<Flag>(1 + StepCounters::words);
    // The lists need stored keys only if the ids may be read just once.
    if constexpr (is_repeatable<Ids>) take_lists(arena, 0);
    keys_ = take_keys<Span<Key>>(arena, n_);
    if constexpr (!is_repeatable<Ids>) take_lists(arena, n_ * sizeof(Key));
    if constexpr (Tuning::for_host) {
      if (algorithm_ == Algorithm::automatic && n_ > 0) {
        on_host_.emplace(call_.exec(), arena, n_, stray_, keys_);
        return ordered_;
      }
    }
    by_sorting_.emplace(call_.exec(), arena, n_, stray_, algorithm_, keys_);
    return ordered_;
  }

  // The lists share their room with the sort, and are used only if they keep its memory contract.
  // The room is taken even where they are not used, since a smaller input may use them.
  void take_lists([[maybe_unused]] Arena& arena, [[maybe_unused]] std::size_t key_bytes) {
    if constexpr (has_lists) {
      if (algorithm_ != Algorithm::automatic || n_ < GroupTuning<Tuning>::least_listed) return;
      const auto describe = [&](Arena& shared) {
        return ByLists(shared, n_, min(stray_, ByLists::most_bins(n_)));
      };
      const std::size_t allowed = 12 * n_ + n_ / 2 + (3 << 20) - key_bytes;
      const std::size_t wanted = bytes_for(describe);
      arena.overlay([&](Arena& shared) { return shared.take<char>(min(wanted, allowed)); });
      if (wanted <= allowed && ByLists::suit(n_, stray_) && !BySorting::ByBuckets::suit(n_, stray_))
        lists_.emplace(arena.overlay(describe));
    }
  }

  bool probes() const {
    if constexpr (Tuning::for_host) {
      return on_host_ && on_host_->depends_on_order();
    } else {
      return lists_.has_value();
    }
  }

  template <class Source>
  void probe_and_run(const Source& source, const IndexSpan& permutation, const Offsets& offsets) {
    using Test = HasCloseFollower<Source, Key>;
    // One team reads several rows for each sample, so this probe takes fewer samples than others.
    constexpr int samples = 128;
    constexpr int percent = 50;
    const auto close = static_cast<Key>(8 * (Tuning::for_host ? 1 : max<Count>(1, stray_ / n_)));
    Probe<Tuning, Test> order{
        {source, keys_, close}, n_ - Test::followers, percent, ordered_, samples};
    if constexpr (has_lists) {
      if (n_ <= GroupTuning<Tuning>::most_listed_blindly) order.samples = 0;
      const StepCounters counters{ordered_ + 1};
      lists_->run(call_, order, counters, source, keys_, permutation, offsets);
      if constexpr (Tuning::teams_may_wait) {
        return by_sorting_->stand_by(call_.when(ordered_, false), counters, source, permutation,
                                     offsets);
      }
    } else {
      call_.teams("probe", 1, order);
    }
    run(source, ordered_, permutation, offsets);
  }

  template <class Source>
  void run(const Source& source, const Flag* ordered, const IndexSpan& permutation,
           const Offsets& offsets) const {
    if constexpr (Tuning::for_host) {
      if (on_host_) return on_host_->run(call_, source, ordered, permutation, offsets);
    }
    by_sorting_->run(call_.when(ordered, false), source, permutation, offsets);
  }

  Call<Exec>& call_;
  const Ids& ids_;
  Count n_;
  Count num_bins_;
  Count stray_;
  Algorithm algorithm_;
  Span<Key> keys_;
  /// What the probe finds. The counters of the sort that stands by follow it.
  Flag* ordered_ = nullptr;
  std::optional<BySorting> by_sorting_;
  std::optional<std::conditional_t<has_lists, ByLists, NoScratch>> lists_;
  std::optional<std::conditional_t<Tuning::for_host, OnHost, NoScratch>> on_host_;
};

}  // namespace binnacle::detail
