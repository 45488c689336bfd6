// Moving the rows of fields that are reached through the user's function. Such a row is a run of
// words of one width: those of its first component, then those of its second, and so on.
#pragma once

#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "binnacle/core/call.hpp"
#include "binnacle/group/detail/columns.hpp"

namespace binnacle::detail {

/// The rows that a CPU thread moves at a time.
inline constexpr int host_block = 256;

/// Some rows of an array on a CPU: those in a list or, with no list, those from `first` on.
struct HostRows {
  const Count* list = nullptr;
  Count first = 0;
};

/// Lists of rows are this much longer than they say, so that a loop may look ahead in them.
inline constexpr int rows_ahead = 16;

/// What a CPU does with rows of a field: copy them out, copy them in, or bring them into its cache.
enum class HostMove { out, in, prefetch };

/// Some words of each row of a field, and the array in which a copy of them lies.
struct WordRange {
  int first = 0;
  int count = 0;
  char* copy = nullptr;
  /// In bytes, from one row of the copy to the next, and from one word of a row to the next.
  Count row_stride = 0;
  Count word_stride = 0;

  BINNACLE_INLINE char* at(Count row, int word) const {
    return copy + row * row_stride + word * word_stride;
  }
};

/// `Field` is an AdaptedField.
template <class Field>
struct AdaptedWords {
  using Element = std::remove_reference_t<decltype(std::declval<Field>().element(0, 0))>;
  using Word = WordOf<Element>;
  static constexpr int per_element = words_in<Element>;
  Field field;
  WordRange range;

  /// Copies between a row of the field and a row of the copy, in a kernel.
  BINNACLE_INLINE void move(bool out, Count row, Count copy_row) const {
    constexpr int abreast = 4;
    const auto place = [&](bool in_field, int word) {
      return reinterpret_cast<Word*>(in_field ? address(field, row, range.first + word)
                                              : range.at(copy_row, word));
    };
    for (int done = 0; done < range.count; done += abreast) {
      Word held[abreast] = {};
      BINNACLE_UNROLL
      for (int i = 0; i < abreast; ++i) {
        if (done + i < range.count) held[i] = *place(out, done + i);
      }
      BINNACLE_UNROLL
      for (int i = 0; i < abreast; ++i) {
        if (done + i < range.count) *place(!out, done + i) = held[i];
      }
    }
  }

  /// The same for a block of rows, on a CPU. There, the words of a row of the copy are neighbors,
  /// and need not be aligned.
  static void move_on_host(const void* field, const WordRange& range, HostMove what,
                           const Count* from, HostRows to, int count) {
    const auto& own = *static_cast<const Field*>(field);
    if (what == HostMove::prefetch) {
      for (int k = 0; k < count; ++k) prefetch_row(own, range, from[k]);
      return;
    }
    const auto run = [&](auto words) {
      if (what == HostMove::out) return move_rows<true, words.value>(own, range, from, to, count);
      move_rows<false, words.value>(own, range, from, to, count);
    };
    if (range.count == 3) return run(std::integral_constant<int, 3>{});
    run(std::integral_constant<int, 1>{});
  }

 private:
  static void prefetch_row(const Field& field, const WordRange& range, Count row) {
    for (int word = 0; word < range.count; ++word)
      prefetch(address(field, row, range.first + word));
  }

  // Goes through the rows once for every `Words` words.
  //
  // Any store could change the user's function, as far as the compiler knows, and a copy of it
  // would make the threads fight over the reference counts of its Views. So eight rows are located
  // before any of them is copied.
  template <bool Out, int Words>
  static void move_rows(const Field& field, const WordRange range, const Count* from, HostRows to,
                        int count) {
    constexpr int abreast = 8;
    const auto move_some = [&](int first_word, int k, auto rows, const auto& target) {
      char* places[rows.value][Words];
      for (int i = 0; i < rows.value; ++i) {
        for (int word = 0; word < Words; ++word)
          places[i][word] =
              address(field, Out ? from[k + i] : target(k + i), range.first + first_word + word);
      }
      for (int i = 0; i < rows.value; ++i) {
        char* const copy = range.copy + (Out ? target(k + i) : from[k + i]) * range.row_stride +
                           first_word * sizeof(Word);
        if (!Out) prefetch(range.copy + from[k + i + rows_ahead] * range.row_stride);
        for (int word = 0; word < Words; ++word) {
          char* const in_copy = copy + word * sizeof(Word);
          memcpy(Out ? in_copy : places[i][word], Out ? places[i][word] : in_copy, sizeof(Word));
        }
      }
      // The next block of rows is asked for now, because the hardware sees no stream in such a
      // field.
      if (rows.value == 1) return;
      const Count ahead = min((Out ? from[k] : target(k)) + host_block, field.n - 1);
      for (int word = 0; word < Words; ++word)
        prefetch(address(field, ahead, range.first + first_word + word));
    };
    for (int word = 0; word < range.count; word += Words) {
      int k = 0;
      for (; to.list == nullptr && k + abreast <= count; k += abreast)
        move_some(word, k, std::integral_constant<int, abreast>{},
                  [&](int i) { return to.first + i; });
      for (; k < count; ++k)
        move_some(word, k, std::integral_constant<int, 1>{},
                  [&](int i) { return to.list == nullptr ? to.first + i : to.list[i]; });
    }
  }

  BINNACLE_INLINE static char* address(const Field& field, Count row, int in_row) {
    return reinterpret_cast<char*>(&field.element(row, in_row / per_element)) +
           in_row % per_element * sizeof(Word);
  }
};

template <std::size_t Index, class Field>
struct NumberedWords : AdaptedWords<Field> {};

/// One kernel for several fields. With `out`, the map leads from the fields to the copy, and
/// otherwise from the copy to the fields.
template <class... Parts>
struct MoveAdapted : Parts... {
  RowMap map;
  bool out;
  Count threads;

  BINNACLE_INLINE void operator()(Count first) const {
    for (Count i = first; i < map.rows(); i += threads) {
      const Count from = map.from(i);
      const Count to = map.to(i);
      (Parts::move(out, out ? from : to, out ? to : from), ...);
    }
  }
};

/// An adapted field without its type.
struct AnyAdapted {
  Count rows;
  int words;
  int word_bytes;
  /// Its number in the list.
  int field;
  /// Null unless the list runs on a CPU.
  void (*move_on_host)(const void*, const WordRange&, HostMove, const Count*, HostRows, int);
  const void* object;
};

/// Launches a MoveAdapted for some consecutive adapted fields of a list. It takes a Call on the
/// list's execution space, and a range for every adapted field of the list.
using AdaptedLaunch =
    std::function<void(const void* call, const WordRange* ranges, const RowMap& map, bool out)>;

template <class Exec, std::size_t... Index, class... Field>
AdaptedLaunch launch_for(std::size_t first, std::index_sequence<Index...> /*numbers*/,
                         const std::tuple<const Field*...>& fields) {
  return [=](const void* any_call, const WordRange* ranges, const RowMap& map, bool out) {
    if (((ranges[first + Index].count == 0) && ...)) return;
    const auto& call = *static_cast<const Call<Exec>*>(any_call);
    const Count threads = map.rows.actual == nullptr
                              ? map.rows.most
                              : min<Count>(map.rows.most, call.exec().concurrency());
    call.for_each(out ? "gather" : "copy_back", threads,
                  MoveAdapted<NumberedWords<Index, Field>...>{
                      {{*std::get<Index>(fields), ranges[first + Index]}}..., map, out, threads});
  };
}

/// Words of the adapted fields that move together: a range for each field, which may be empty.
struct AdaptedBatch {
  std::vector<WordRange> ranges;
  int bytes = 0;
};

/// All their words, in batches of at most `bytes` bytes per row, or of one word.
inline std::vector<AdaptedBatch> batches(const std::vector<AnyAdapted>& fields, int bytes) {
  std::vector<AdaptedBatch> result;
  for (std::size_t f = 0; f < fields.size(); ++f) {
    for (int word = 0; word < fields[f].words; ++word) {
      if (result.empty() || result.back().bytes + fields[f].word_bytes > bytes)
        result.push_back({std::vector<WordRange>(fields.size())});
      WordRange& range = result.back().ranges[f];
      if (range.count++ == 0) range.first = word;
      result.back().bytes += fields[f].word_bytes;
    }
  }
  return result;
}

}  // namespace binnacle::detail
