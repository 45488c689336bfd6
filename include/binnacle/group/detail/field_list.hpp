// What a Fields holds: its fields cut into columns, and how those are checked.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <tuple>
#include <vector>

#include "binnacle/core/detail/overlap.hpp"
#include "binnacle/group/detail/any_adapted.hpp"

namespace binnacle::detail {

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

  std::vector<Entry> entries;
  std::vector<AnyAdapted> adapted;
  std::vector<AdaptedLaunch> launches;
  /// One for each field, which keeps its Views or its function alive.
  std::vector<std::shared_ptr<const void>> owners;

  template <class Exec, class AnyFields>
  static const FieldList& of(const Call<Exec>& call, const AnyFields& fields) {
    using Own = typename AnyFields::execution_space;
    call.require(fields.list_.adapted.empty() || std::is_same_v<Exec, Own>,
                 "a list with an adapted field runs on ", Own::name(), ", not on ", Exec::name());
    return fields.list_;
  }

  /// Takes a turn for each adapted field.
  template <class Exec>
  void move_adapted(const Call<Exec>& call, const std::vector<WordTurn>& turns,
                    const TurnMaps& maps) const {
    for (const AdaptedLaunch& launch : launches) launch(&call, turns.data(), maps);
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

/// The fields of one move, checked, and with each column once.
struct MovingFields {
  const FieldList& list;
  FieldList::Reach reach;
  std::vector<Column> in_place;
  std::vector<Column> from_to;
  /// The rows that the indices may name in every from-to field, and in every in-place one.
  Count indexed_rows = largest<Count>;
  Count in_place_rows = largest<Count>;
  int widest_in_place = 0;

  /// Every array that is written needs `rows` rows, which is the size of the argument `what`.
  template <class Exec>
  MovingFields(const Call<Exec>& call, const FieldList& fields, const char* what, Count rows,
               const FieldList::Reach& its_reach)
      : list(fields), reach(its_reach) {
    const bool scatters = reach.written > rows;
    const auto require_rows = [&](int field, Count has) {
      call.require(has >= rows, "field ", field, " has ", has, " rows, but ", what, " has ", rows);
    };
    for (const AnyAdapted& adapted : list.adapted) {
      require_rows(adapted.field, adapted.rows);
      if (adapted.words > 0) note_in_place(adapted.rows, adapted.word_bytes);
    }
    for (const auto& entry : list.entries) {
      require_rows(entry.field, entry.to_rows);
      if (reach.read <= rows) require_rows(entry.field, entry.from_rows);
    }
    if (rows == 0) return;
    const std::vector<bool> repeated = list.repeats(call, reach);
    for (std::size_t i = 0; i < repeated.size(); ++i) {
      const auto& entry = list.entries[i];
      if (repeated[i]) continue;
      (entry.in_place() ? in_place : from_to).push_back(entry.column);
      if (entry.in_place()) {
        note_in_place(entry.to_rows, entry.column.bytes);
        continue;
      }
      const Count indexed = scatters ? entry.to_rows : entry.from_rows;
      call.require(indexed > 0, "field ", entry.field, " has no rows for ", what, " to name");
      indexed_rows = min(indexed_rows, indexed);
    }
  }

  /// Refuses a field that writes the argument `what`. If that argument is written too, a field must
  /// not read it either.
  template <class Exec>
  void require_apart(const Call<Exec>& call, const char* what, const Footprint& argument,
                     bool written) const {
    for (const auto& entry : list.entries) {
      call.require(!entry.written(reach).overlaps(argument) &&
                       !(written && entry.read(reach).overlaps(argument)),
                   "field ", entry.field, " is ", what, " itself, or overlaps it in memory");
    }
  }

  template <class Exec>
  void require_in_place(const Call<Exec>& call) const {
    for (const auto& entry : list.entries) {
      call.require(entry.in_place(), "field ", entry.field,
                   " moves from one View to another, but this call moves fields in place");
    }
  }

 private:
  void note_in_place(Count rows, int word_bytes) {
    in_place_rows = min(in_place_rows, rows);
    widest_in_place = max(widest_in_place, word_bytes);
  }
};

}  // namespace binnacle::detail
