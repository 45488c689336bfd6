// What a Fields holds: its fields cut into columns, and how those are checked and batched.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <tuple>
#include <vector>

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
  struct Entry {
    Column column;
    Count from_rows;
    Count to_rows;
    int field;
    bool in_place() const { return column.from == column.to; }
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

  /// Which entries repeat an earlier one. Refuses those whose moves would collide, given that
  /// from-to fields move first.
  template <class Exec>
  std::vector<bool> repeats(const Call<Exec>& call) const {
    std::vector<const Entry*> writers;
    for (const Entry& entry : entries) {
      if (entry.to_rows > 0) writers.push_back(&entry);
    }
    std::stable_sort(writers.begin(), writers.end(), [](const Entry* a, const Entry* b) {
      return std::less<>{}(a->column.to, b->column.to);
    });
    const auto writer_of = [&](const char* address) -> const Entry* {
      const auto found = std::lower_bound(
          writers.begin(), writers.end(), address,
          [](const Entry* e, const char* at) { return std::less<>{}(e->column.to, at); });
      return found != writers.end() && (*found)->column.to == address ? *found : nullptr;
    };
    const auto described = [](const Column& c) {
      return std::tie(c.from, c.from_stride, c.to_stride, c.bytes);
    };
    std::vector<bool> repeated(entries.size());
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const Entry& entry = entries[i];
      if (entry.to_rows == 0) continue;
      const Entry* const first = writer_of(entry.column.to);
      repeated[i] = first != &entry;
      call.require(entry.from_rows == 0 || described(first->column) == described(entry.column),
                   "fields ", first->field, " and ", entry.field,
                   " write the same memory in different ways");
      const Entry* const source = entry.from_rows > 0 ? writer_of(entry.column.from) : nullptr;
      call.require(source == nullptr || source->in_place(), "field ", entry.field,
                   " reads a View that another field writes");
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
