// Moves the rows that stay on their rank, which take no part in any message.
//
// From one View to another they move directly. In place, a row could be overwritten before it is
// read, so they go by way of a temporary. After a sort, that must hold a word of every stayer.
// After a route the stayers only shift, so a few go at a time and the temporary stays in the cache.
// Those that shift to later rows start with the last, as in memmove.
#pragma once

#include <algorithm>
#include <vector>

#include "binnacle/mpi/detail/move_runs.hpp"
#include "binnacle/mpi/detail/plan.hpp"
#include "binnacle/mpi/detail/record.hpp"

namespace binnacle::detail {

template <class Tuning, class Exec>
class Stayers {
 public:
  /// Moves `words`, but for the list's entries that are `repeated`.
  Stayers(const Call<Exec>& call, const ExchangePlan& plan, bool forward, const FieldList& list,
          const std::vector<bool>& repeated, const std::vector<RowWord>& words)
      : call_(call), plan_(plan), forward_(forward), list_(list), in_place_(list, {}) {
    std::vector<RowWord> in_place;
    for (const RowWord& word : words) {
      if (!word.is_adapted() && repeated[word.source]) continue;
      const bool has_one_place = word.is_adapted() || list.entries[word.source].in_place();
      (has_one_place ? in_place : from_to_).push_back(word);
    }
    in_place_ = Record(list, std::move(in_place));
  }

  /// The least bytes that the temporary needs, and the most that it can use.
  Count least_bytes() const { return rows_at_once() * in_place_.widest(); }
  Count most_bytes() const { return rows_at_once() * in_place_.bytes(); }

  /// The temporary must have the least bytes for these words, or for more words than these.
  void move(char* temporary, Count bytes) const {
    if (size() == 0) return;
    // These come first, since they may read what those in place write.
    std::vector<RowWord> words = from_to_;
    move_runs(take_dense(words), rows(0, size()), forward_, false);
    move_columns<Tuning>(call_, columns_of(words), rows(0, size()));
    if (rows_at_once() == 0) return;

    words = in_place_.words();
    const std::vector<DenseRows> dense = take_dense(words);
    for_shifts(size(), [&](const RowMap& map, bool last_first) {
      move_runs(dense, map, forward_, last_first);
    });
    const Count widest = Record(list_, words).widest();
    const Count at_once = min(rows_at_once(), bytes / widest);
    // A GPU's threads take a row each, so they want the words of neighboring rows side by side.
    const RecordArray array{temporary, Tuning::for_host ? 0 : at_once};
    for (const Record& record : Record::cut(list_, words, bytes / at_once / widest * widest)) {
      for_shifts(at_once, [&](const RowMap& map, bool /*last_first*/) {
        record.pack<Tuning>(call_, array, {map.from, {}, map.rows});
        record.unpack<Tuning>(call_, array, {{}, map.to, map.rows});
      });
    }
  }

 private:
  Count size() const { return plan_.before.size_for(plan_.comm.rank()); }

  /// The columns of the words that are not adapted.
  std::vector<Column> columns_of(const std::vector<RowWord>& words) const {
    std::vector<Column> columns;
    for (const RowWord& word : words) {
      if (!word.is_adapted()) columns.push_back(list_.entries[word.source].column);
    }
    return columns;
  }

  /// Takes those words out of `words` that move_runs() moves faster.
  std::vector<DenseRows> take_dense(std::vector<RowWord>& words) const {
    const bool has_long_runs =
        plan_.kind == ExchangePlan::route && size() >= 8 * (plan_.before.rows - size());
    if (!has_long_runs || !is_one_thread(call_.exec())) return {};
    std::stable_partition(words.begin(), words.end(),
                          [](const RowWord& word) { return !word.is_adapted(); });
    const std::vector<Column> columns = columns_of(words);
    std::vector<DenseRows> dense;
    std::vector<RowWord> others(words.begin() + size_of(columns), words.end());
    for (std::size_t c = 0; c < columns.size();) {
      const AdjacentColumns adjacent = find_adjacent(columns, c);
      if (adjacent.dense) dense.push_back({columns[c].from, columns[c].to, columns[c].to_stride});
      for (; c < adjacent.end; ++c) {
        if (!adjacent.dense) others.push_back(words[c]);
      }
    }
    words = others;
    return dense;
  }

  /// The rows that the temporary holds. It is 0 if nothing has to move in place.
  Count rows_at_once() const {
    if (in_place_.words().empty()) return 0;
    if (plan_.kind != ExchangePlan::route) return size();
    const Count cached = Tuning::for_host ? Count{call_.exec().concurrency()} << 18 : 12 << 20;
    return min(ceil_div(cached, in_place_.bytes()), max(plan_.still[0], size() - plan_.still[1]));
  }

  /// The map of `count` stayers, from the stayer `first` on.
  RowMap rows(Count first, Count count) const {
    const auto of = [&](const PlanSide& side) {
      return side.from(side.offsets[plan_.comm.rank()] + first);
    };
    return {of(forward_ ? plan_.before : plan_.after),
            of(forward_ ? plan_.after : plan_.before),
            {count}};
  }

  /// Calls `body(map, last_first)` for the stayers that move, `at_once` at a time, in an order that
  /// is safe in place.
  template <class Body>
  void for_shifts(Count at_once, const Body& body) const {
    const auto for_range = [&](Count begin, Count end, bool last_first) {
      for (Count done = 0; done < end - begin; done += at_once) {
        const Count count = min(at_once, end - begin - done);
        body(rows(last_first ? end - done - count : begin + done, count), last_first);
      }
    };
    for_range(0, plan_.still[0], forward_);
    for_range(plan_.still[1], size(), !forward_);
  }

  const Call<Exec>& call_;
  const ExchangePlan& plan_;
  bool forward_;
  const FieldList& list_;
  std::vector<RowWord> from_to_;
  Record in_place_;
};

}  // namespace binnacle::detail
