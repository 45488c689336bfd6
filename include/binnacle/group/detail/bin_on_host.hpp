// Binning on a CPU: a counting sort without atomics.
//
// Each thread counts the keys of its share of the rows into its own row of a table. A scan, by bin
// and then by thread, turns each count into the place where that thread's next row of that bin
// goes. So the threads then write apart from each other, and the result is stable.
//
// The table can be too large, and with scattered ids every write misses the cache. In those cases
// the same steps sort the rows into a few hundred buckets of consecutive bins, and one more step
// finishes each bucket in the cache.
//
// A single thread needs no table, and counts straight into the offsets.
#pragma once

#include "binnacle/group/detail/clamped_ids.hpp"
#include "binnacle/group/detail/tuning.hpp"

namespace binnacle::detail {

/// A bucket is 2^shift bins. With a shift of 0, buckets are bins.
///
/// A row has a count per bucket, and then the running total at the start of each chunk of buckets.
/// Nearly ordered ids leave most chunks of a row empty, and the totals let the scan skip those.
template <class Counter>
struct CountTable {
  using Shape = HostTuning::Stream;
  using Scratch = NoScratch;
  static constexpr bool even_shares = true;
  static constexpr Count chunk = 128;
  Counter* counts;
  Count parts;
  Count buckets;
  int shift;

  /// Rows are a cache line apart at least.
  BINNACLE_INLINE static Count pitch(Count buckets) { return buckets + buckets / chunk + 18; }
  BINNACLE_INLINE Counter* row(Count part) const { return counts + part * pitch(buckets); }
  BINNACLE_INLINE Counter* totals(Count part) const { return row(part) + buckets; }
  BINNACLE_INLINE Count chunks() const { return ceil_div(buckets, Count{chunk}); }
  BINNACLE_INLINE Count begin_of(Count c) const { return min(c * chunk, buckets); }
};

template <class Counter, class Source, class Key>
struct CountKeys : CountTable<Counter> {
  Source source;
  Span<Key> keys;
  Count n;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, NoScratch& /*scratch*/) const {
    // Local copies, which no store can be suspected of changing.
    const Source own = source;
    const Span<Key> stored = keys;
    const int bits = this->shift;
    Counter* const row = this->row(team.league_rank());
    memset(row, 0, this->buckets * sizeof(Counter));
    const Count end = share_begin(n, this->parts, team.league_rank() + 1);
    for (Count i = share_begin(n, this->parts, team.league_rank()); i < end; ++i) {
      if (i % 2 == 0) read_ahead(own, i + host_read_ahead);
      const Key key = first_read(own, stored, i);
      if constexpr (!std::is_same_v<Source, StoredKeys>) stored(i) = key;
      ++row[key >> bits];
    }
    Counter* const totals = this->totals(team.league_rank());
    Counter total = totals[0] = 0;
    for (Count c = 0; c < this->chunks(); ++c) {
      for (Count i = this->begin_of(c), last = this->begin_of(c + 1); i < last; ++i)
        total += row[i];
      totals[c + 1] = total;
    }
  }
};

/// Each team takes a range of the chunks.
template <class Counter, class Starts>
struct ScanCounts : CountTable<Counter> {
  Starts starts;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, NoScratch& /*scratch*/) const {
    const Count first = share_begin(this->chunks(), team.league_size(), team.league_rank());
    const Count end = share_begin(this->chunks(), team.league_size(), team.league_rank() + 1);
    Counter sum = 0;
    for (Count part = 0; part < this->parts; ++part) sum += this->totals(part)[first];
    for (Count c = first; c < end; ++c) {
      const Count begin = this->begin_of(c);
      const Count size = this->begin_of(c + 1) - begin;
      const auto for_rows = [&](const auto& body) {
        for (Count part = 0; part < this->parts; ++part) {
          if (this->totals(part)[c] != this->totals(part)[c + 1]) body(this->row(part) + begin);
        }
      };
      Counter next[CountTable<Counter>::chunk] = {};
      for_rows([&](const Counter* row) {
        for (Count i = 0; i < size; ++i) next[i] += row[i];
      });
      for (Count i = 0; i < size; ++i) {
        const Counter count = next[i];
        next[i] = sum;
        starts(begin + i) = static_cast<typename Starts::value_type>(sum);
        sum += count;
      }
      for_rows([&](Counter* row) {
        for (Count i = 0; i < size; ++i) {
          const Counter count = row[i];
          row[i] = next[i];
          next[i] += count;
        }
      });
    }
  }
};

/// Writes each row's number, and its key too if `keys_to` has an array.
template <class Counter, class Key, class IndexSpan>
struct ScatterRows : CountTable<Counter> {
  const Key* keys;
  Count n;
  Key* keys_to;
  IndexSpan rows_to;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, NoScratch& /*scratch*/) const {
    const ScatterRows own = *this;
    Counter* const next = own.row(team.league_rank());
    const Count end = share_begin(n, own.parts, team.league_rank() + 1);
    for (Count i = share_begin(n, own.parts, team.league_rank()); i < end; ++i) {
      const Key key = own.keys[i];
      const Count to = next[key >> own.shift]++;
      own.rows_to(to, 0) = static_cast<typename IndexSpan::Word>(i);
      if (own.keys_to == nullptr) continue;
      own.keys_to[to] = key;
      // The hardware follows far fewer streams than there are buckets.
      prefetch(reinterpret_cast<const char*>(own.keys_to + to) + 64);
      prefetch(reinterpret_cast<const char*>(&own.rows_to(to, 0)) + 64);
    }
  }
};

/// A thread counts a bucket's rows into the bins' own offsets, and places them from the last to the
/// first. That leaves each offset at the start of its bin.
template <class Key, class IndexSpan, class Offsets>
struct FinishBuckets {
  using Shape = HostTuning::Stream;
  using Scratch = NoScratch;
  using Offset = typename Offsets::value_type;
  const Count* starts;
  int shift;
  Count stray;
  const Key* keys;
  const typename IndexSpan::Word* rows;
  IndexSpan permutation;
  Offsets offsets;
  Count n;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, NoScratch& /*scratch*/) const {
    const FinishBuckets own = *this;
    const Count bucket = team.league_rank();
    const Count begin = starts[bucket];
    const Count end = bucket + 1 < team.league_size() ? starts[bucket + 1] : n;
    const Count first_bin = bucket << shift;
    const Count end_bin = min((bucket + 1) << shift, stray + 1);
    for (Count bin = first_bin; bin < end_bin; ++bin) own.offsets(bin) = 0;
    for (Count i = begin; i < end; ++i) ++own.offsets(own.keys[i]);
    auto sum = static_cast<Offset>(begin);
    for (Count bin = first_bin; bin < end_bin; ++bin) {
      sum += own.offsets(bin);
      own.offsets(bin) = sum;
    }
    for (Count i = end - 1; i >= begin; --i)
      own.permutation(--own.offsets(own.keys[i]), 0) = own.rows[i];
  }
};

/// The whole of the binning, for one thread. While it counts, it notes each row's rank in its bin.
/// Placing a row then does not have to wait for the row before it, which often has the same bin.
template <class Source, class Key, class IndexSpan, class Offsets>
struct BinAlone {
  using Shape = HostTuning::Stream;
  using Scratch = NoScratch;
  using Word = typename IndexSpan::Word;
  using Offset = typename Offsets::value_type;
  static constexpr bool even_shares = true;
  /// Ids in a View are cheaper to read again than to store.
  static constexpr bool stores_keys = !std::is_same_v<Source, StoredKeys> && !reads_view<Source>;
  Source source;
  Span<Key> keys;
  Word* ranks;
  Count n;
  Count stray;
  IndexSpan permutation;
  Offsets offsets;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& /*team*/, NoScratch& /*scratch*/) const {
    const BinAlone own = *this;
    for (Count bin = 0; bin <= own.stray; ++bin) own.offsets(bin) = 0;
    for (Count i = 0; i < own.n; ++i) {
      const Key key = first_read(own.source, own.keys, i);
      if constexpr (stores_keys) {
        if (i % 2 == 0) read_ahead(own.source, i + host_read_ahead);
        own.keys(i) = key;
      }
      own.ranks[i] = static_cast<Word>(own.offsets(key)++);
    }
    Offset sum = 0;
    for (Count bin = 0; bin <= own.stray; ++bin) {
      const Offset count = own.offsets(bin);
      own.offsets(bin) = sum;
      sum += count;
    }
    for (Count i = 0; i < own.n; ++i) {
      const Key key = stores_keys ? own.keys(i) : first_read(own.source, own.keys, i);
      own.permutation(static_cast<Count>(own.offsets(key)) + own.ranks[i], 0) =
          static_cast<Word>(i);
    }
  }
};

template <class Tuning, class Key, class IndexSpan, class Offsets>
class BinOnHost {
  using Word = typename IndexSpan::Word;
  using Counter = UnsignedOfSize<max<std::size_t>(sizeof(typename Offsets::value_type), 4)>;
  using Table = CountTable<Counter>;
  static constexpr int bucket_bits = 9;

 public:
  template <class Exec>
  BinOnHost(const Exec& exec, Arena& arena, Count n, Count stray, const Span<Key>& keys)
      : n_(n), stray_(stray), parts_(stream_teams<Tuning>(exec, n)), keys_(keys) {
    // A table with a count per bin is allowed as much memory as sorting into buckets would take.
    const Count most = n * static_cast<Count>(sizeof(Key) + sizeof(Word)) / sizeof(Counter) +
                       GroupTuning<Tuning>::cached_bins;
    const Count wanted = parts_ * Table::pitch(stray + 1);
    table_fits_ = wanted <= most;
    bin_counts_ =
        arena.overlay([&](Arena& shared) { return shared.take<Counter>(min(wanted, most)); });
    bucket_counts_ = arena.take<Counter>(parts_ * Table::pitch(1 << bucket_bits));
    bucket_starts_ = arena.take<Count>(1 << bucket_bits);
    bucket_keys_ = arena.take<Key>(n);
    bucket_rows_ = arena.take<Word>(n);
  }

  /// Whether the better way depends on the order of the ids.
  bool depends_on_order() const {
    return table_fits_ && stray_ > GroupTuning<Tuning>::cached_bins &&
           n_ > 16 * GroupTuning<Tuning>::cached_bins;
  }

  /// `ordered` is null unless the way depends on it.
  template <class Exec, class Source>
  void run(const Call<Exec>& call, const Source& source, const Flag* ordered,
           const IndexSpan& permutation, const Offsets& offsets) const {
    if (table_fits_ && parts_ == 1) {
      call.when(ordered).teams("count", 1,
                               BinAlone<Source, Key, IndexSpan, Offsets>{
                                   source, keys_, bucket_rows_, n_, stray_, permutation, offsets});
    } else if (table_fits_) {
      count_and_scatter(call.when(ordered), {bin_counts_, parts_, stray_ + 1, 0}, source, offsets,
                        nullptr, permutation);
    }
    if (table_fits_ && ordered == nullptr) return;
    const auto part = call.when(ordered, false);
    const int shift = max(0, bit_width(stray_) - bucket_bits);
    const Table table{bucket_counts_, parts_, (stray_ >> shift) + 1, shift};
    count_and_scatter(part, table, source, Span<Count>{bucket_starts_}, bucket_keys_,
                      WordSpan<Word, 1>{bucket_rows_});
    part.teams("buckets", table.buckets,
               FinishBuckets<Key, IndexSpan, Offsets>{bucket_starts_, shift, stray_, bucket_keys_,
                                                      bucket_rows_, permutation, offsets, n_});
  }

 private:
  template <class Exec, class Source, class Starts, class Rows>
  void count_and_scatter(const Call<Exec>& call, const Table& table, const Source& source,
                         const Starts& starts, Key* keys_to, const Rows& rows_to) const {
    call.teams("count", parts_, CountKeys<Counter, Source, Key>{table, source, keys_, n_});
    call.teams("scan", min(parts_, table.chunks()), ScanCounts<Counter, Starts>{table, starts});
    call.teams("scatter", parts_,
               ScatterRows<Counter, Key, Rows>{table, keys_.data, n_, keys_to, rows_to});
  }

  Count n_;
  Count stray_;
  Count parts_;
  Span<Key> keys_;
  bool table_fits_;
  Counter* bin_counts_;
  Counter* bucket_counts_;
  Count* bucket_starts_;
  Key* bucket_keys_;
  Word* bucket_rows_;
};

}  // namespace binnacle::detail
