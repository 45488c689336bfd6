// Moving the rows of fields that are reached through the user's function. Such a row is a run of
// words of one width: those of its first component, then those of its second, and so on.
#pragma once

#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "binnacle/core/call.hpp"
#include "binnacle/group/detail/columns.hpp"

namespace binnacle {
template <class F>
struct AdaptedField;
}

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

/// What one launch does for a field. It first writes the words `back` from their copy to the field.
/// It then reads the words `out` from the field into their copy.
struct WordTurn {
  WordRange back;
  WordRange out;
};

/// The function of an AdaptedField whose rows have several components, which is `f(row,
/// component)`.
template <class F>
struct WithComponents {
  F f;
  int components;
};

/// Reaches the elements of a row of an AdaptedField, which are its components if it has any.
template <class Field>
struct RowElements {
  BINNACLE_INLINE static int count(const Field& /*field*/) { return 1; }
  BINNACLE_INLINE static auto& at(const Field& field, Count row, int /*component*/) {
    return field.f(row);
  }
};
template <class F>
struct RowElements<AdaptedField<WithComponents<F>>> {
  using Field = AdaptedField<WithComponents<F>>;
  BINNACLE_INLINE static int count(const Field& field) { return field.f.components; }
  BINNACLE_INLINE static auto& at(const Field& field, Count row, int component) {
    return field.f.f(row, component);
  }
};

template <class Field>
using RowElement =
    std::remove_reference_t<decltype(RowElements<Field>::at(std::declval<Field>(), 0, 0))>;

/// `Field` is an AdaptedField.
template <class Field>
struct AdaptedWords {
  using Element = RowElement<Field>;
  using Word = WordOf<Element>;
  static constexpr int per_element = words_in<Element>;
  Field field;
  WordTurn turn;

  /// Copies between a row of the field and a row of the copy, in a kernel.
  BINNACLE_INLINE void move(bool out, Count row, Count copy_row) const {
    constexpr int abreast = 4;
    const WordRange& range = out ? turn.out : turn.back;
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
    return reinterpret_cast<char*>(&RowElements<Field>::at(field, row, in_row / per_element)) +
           in_row % per_element * sizeof(Word);
  }
};

template <std::size_t Index, class Field>
struct NumberedWords : AdaptedWords<Field> {};

/// The map `back` leads from the copy to the fields, and `out` from the fields to the copy. Both
/// have the same number of rows.
struct TurnMaps {
  RowMap back;
  RowMap out;
};

/// One kernel for several fields.
template <class... Parts>
struct MoveAdapted : Parts... {
  TurnMaps maps;
  Count threads;

  BINNACLE_INLINE void operator()(Count first) const {
    for (Count i = first; i < maps.out.rows(); i += threads) {
      const Count written[] = {maps.back.to(i), maps.back.from(i)};
      const Count read[] = {maps.out.from(i), maps.out.to(i)};
      (Parts::move(false, written[0], written[1]), ...);
      (Parts::move(true, read[0], read[1]), ...);
    }
  }
};

/// Launches a MoveAdapted for some consecutive adapted fields of a list. It takes a Call on the
/// list's execution space, and a turn for every adapted field of the list.
using AdaptedLaunch =
    std::function<void(const void* call, const WordTurn* turns, const TurnMaps& maps)>;

template <class Exec, std::size_t... Index, class... Field>
AdaptedLaunch launch_for(std::size_t first, std::index_sequence<Index...> /*numbers*/,
                         const std::tuple<const Field*...>& fields) {
  return [=](const void* any_call, const WordTurn* turns, const TurnMaps& maps) {
    if (((turns[first + Index].back.count + turns[first + Index].out.count == 0) && ...)) return;
    const auto& call = *static_cast<const Call<Exec>*>(any_call);
    const RowCount& rows = maps.out.rows;
    const Count threads =
        rows.actual == nullptr ? rows.most : min<Count>(rows.most, call.exec().concurrency());
    call.for_each("adapted", threads,
                  MoveAdapted<NumberedWords<Index, Field>...>{
                      {{*std::get<Index>(fields), turns[first + Index]}}..., maps, threads});
  };
}

}  // namespace binnacle::detail
