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

  /// Where a word of a row lies.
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

}  // namespace binnacle::detail
