// What a Fields holds: its fields cut into columns, and how those are checked and batched.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <tuple>
#include <vector>

#include "binnacle/core/overlap.hpp"
#include "binnacle/group/detail/move_columns.hpp"

namespace binnacle::detail {

/// A move of one word of each row of an adapted field `out` to a column, or back.
struct AdaptedWords {
  RowMap map;
  int word;
  char* column;
  bool out;
};

template <class F>
struct MoveAdapted {
  using Element = std::remove_reference_t<std::invoke_result_t<const F&, std::int64_t>>;
  using Word = WordOf<Element>;
  F f;
  AdaptedWords words;

  BINNACLE_INLINE void operator()(Count i) const {
    const Count from = words.map.from(i);
    const Count to = words.map.to(i);
    Word& in_field = reinterpret_cast<Word*>(&f(words.out ? from : to))[words.word];
    Word& in_column = reinterpret_cast<Word*>(words.column)[words.out ? to : from];
    (words.out ? in_column : in_field) = words.out ? in_field : in_column;
  }
};

struct FieldList {
  /// How many of a field's first rows a move may read, and how many it may write.
  struct Reach {
    Count read;
    Count written;
  };
  /// One column of a field. A field's entries are consecutive.
  struct Entry {
    Column column;
    Count from_rows;
    Count to_rows;
    int field;
    bool in_place() const {
      return column.from == column.to && column.from_stride == column.to_stride;
    }
    Footprint read(const Reach& reach) const {
      return Footprint(column.from, column.bytes)
          .repeat(min(from_rows, reach.read), column.from_stride);
    }
    Footprint written(const Reach& reach) const {
      return Footprint(column.to, column.bytes)
          .repeat(min(to_rows, reach.written), column.to_stride);
    }
  };
  struct Adapted {
    Count rows;
    int words;
    int word_bytes;
    int field;
    /// Takes a Call on the list's execution space.
    std::function<void(const void* call, const AdaptedWords&)> copy;
  };

  std::vector<Entry> entries;
  std::vector<Adapted> adapted;
  /// One for each field, which keeps its Views alive.
  std::vector<std::shared_ptr<const void>> owners;

  template <class Exec, class AnyFields>
  static const FieldList& of(const Call<Exec>& call, const AnyFields& fields) {
    using Own = typename AnyFields::execution_space;
    call.require(fields.list_.adapted.empty() || std::is_same_v<Exec, Own>,
                 "a list with an adapted field runs on ", Own::name(), ", not on ", Exec::name());
    return fields.list_;
  }

  /// Which entries repeat an earlier one. Refuses any others whose moves would collide.
  template <class Exec>
  std::vector<bool> repeats(const Call<Exec>& call, const Reach& reach) const {
    std::vector<bool> repeated = find_repeats();
    const auto require_no_collision = [&](const Entry& writer, const Entry& other) {
      const Footprint written = writer.written(reach);
      call.require(&writer == &other || !written.overlaps(other.written(reach)), "fields ",
                   writer.field, " and ", other.field, " write the same memory in different ways");
      // An in-place column may be read by itself, and by from-to columns, because those move first.
      if (writer.in_place() && (&writer == &other || !other.in_place())) return;
      call.require(!written.overlaps(other.read(reach)), "field ", other.field,
                   " reads memory that ", writer.field == other.field ? "it" : "another field",
                   " writes");
    };

    // Columns are compared only between fields whose address ranges meet, which is rare.
    const std::vector<Range> ranges = address_ranges();
    for (const Range& writers : ranges) {
      for (const Range& others : ranges) {
        const bool same = &writers == &others;
        if (same && writers.in_place) continue;
        if (!writers.to.meets(others.from) && (same || !writers.to.meets(others.to))) continue;
        for (std::size_t i = writers.first; i < writers.last; ++i) {
          for (std::size_t j = others.first; j < others.last; ++j) {
            if (!repeated[i] && !repeated[j]) require_no_collision(entries[i], entries[j]);
          }
        }
      }
    }
    return repeated;
  }

 private:
  struct Addresses {
    Count begin = largest<Count>;
    Count end = 0;
    void add(const Footprint& more) {
      begin = min(begin, more.begin());
      end = max(end, more.end());
    }
    bool meets(const Addresses& other) const { return begin < other.end && other.begin < end; }
  };
  /// The addresses that a field spans. Its entries are [first, last).
  struct Range {
    std::size_t first;
    std::size_t last;
    Addresses from;
    Addresses to;
    bool in_place;
  };

  std::vector<Range> address_ranges() const {
    const Reach all{largest<Count>, largest<Count>};
    std::vector<Range> ranges;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (i == 0 || entries[i].field != entries[i - 1].field)
        ranges.push_back({i, i, {}, {}, true});
      ranges.back().last = i + 1;
      ranges.back().in_place &= entries[i].in_place();
      ranges.back().from.add(entries[i].read(all));
      ranges.back().to.add(entries[i].written(all));
    }
    return ranges;
  }

  std::vector<bool> find_repeats() const {
    std::vector<const Entry*> writers;
    for (const Entry& entry : entries) {
      if (entry.to_rows > 0) writers.push_back(&entry);
    }
    std::stable_sort(writers.begin(), writers.end(), [](const Entry* a, const Entry* b) {
      return std::less<>{}(a->column.to, b->column.to);
    });
    const auto described = [](const Column& c) {
      return std::tie(c.from, c.from_stride, c.to_stride, c.bytes);
    };
    std::vector<bool> repeated(entries.size());
    for (std::size_t i = 1; i < writers.size(); ++i) {
      const Entry& before = *writers[i - 1];
      const Entry& entry = *writers[i];
      // A source with no rows has no address to compare.
      repeated[&entry - entries.data()] =
          entry.column.to == before.column.to &&
          (entry.from_rows == 0 || described(entry.column) == described(before.column));
    }
    return repeated;
  }
};

/// Columns in batches of at most `bytes` bytes a row, or of one column.
inline std::vector<Batch> batches(std::vector<Column> columns, int bytes) {
  std::stable_sort(columns.begin(), columns.end(),
                   [](const Column& a, const Column& b) { return a.bytes > b.bytes; });
  std::vector<Batch> result;
  for (const Column& column : columns) {
    if (result.empty() || result.back().size() == Batch::most_columns ||
        result.back().bytes + column.bytes > bytes) {
      result.push_back({});
    }
    result.back().add(column);
  }
  return result;
}

template <class Tuning, class Exec>
void move_directly(const Call<Exec>& call, const Batch& batch, const RowMap& map, Gate gate = {}) {
  call.teams("move", ceil_div(map.rows, Tuning::gather_share),
             MoveDirectly<Tuning>{batch, map, gate});
}

}  // namespace binnacle::detail
