// How a CPU copies a block of rows of a field that is reached through the user's function.
#pragma once

#include <utility>

#include "binnacle/group/detail/adapted.hpp"

namespace binnacle::detail {

/// The rows that a CPU thread moves at a time.
inline constexpr int host_block = 256;

/// Some rows of an array on a CPU: those in a list or, with no list, those from `first` on.
struct HostRows {
  const Count* list = nullptr;
  Count first = 0;
};

/// Rows of a field, and what to do with one word or three words of each. The words of a row of the
/// copy are neighbors, and need not be aligned.
struct HostMove {
  enum Kind {
    out,   ///< Copy them to the first rows of the copy.
    in,    ///< Fill them from the rows of the copy that `copy_rows` lists.
    fetch  ///< Start bringing the listed rows into the cache.
  };
  Kind kind;
  WordRange words;
  HostRows rows;
  const Count* copy_rows;
  int count;
  /// The user's function may be invalid for later rows, so no look ahead goes past this one.
  Count last_row;
};

template <class Field, int Words>
class AdaptedOnHost {
  using Word = typename AdaptedWords<Field>::Word;

 public:
  static void run(const Field& field, const HostMove& move) {
    if (move.kind == HostMove::out) return copy<true>(field, move, move.copy_rows);
    if (move.kind == HostMove::in) return copy<false>(field, move, move.copy_rows);
    for (int k = 0; k < move.count; ++k) prefetch_row(field, move.words.first, move.rows.list[k]);
  }

 private:
  static void prefetch_row(const Field& field, int first_word, Count row) {
    for (int word = 0; word < Words; ++word)
      prefetch(AdaptedWords<Field>::address(field, row, first_word + word));
  }

  template <int... Numbers, class Body>
  static void unrolled(std::integer_sequence<int, Numbers...> /*numbers*/, const Body& body) {
    (body(Numbers), ...);
  }

  // The compiler is told that no store changes the user's function. A local copy would tell it too,
  // but would make the threads fight over the reference counts of its Views.
  template <bool Out>
  __attribute__((noinline, flatten)) static void copy(const Field& __restrict field,
                                                      const HostMove move,
                                                      const Count* __restrict copy_rows) {
    const auto copy_row = [&](Count k, Count row, Count stride) {
      char* const copy = move.words.copy + (Out ? k : copy_rows[k]) * stride;
      for (int word = 0; word < Words; ++word) {
        char* const in_field = AdaptedWords<Field>::address(field, row, move.words.first + word);
        char* const in_copy = copy + word * sizeof(Word);
        memcpy(Out ? in_copy : in_field, Out ? in_field : in_copy, sizeof(Word));
      }
    };
    const auto row_at = [&](Count k) {
      return move.rows.list != nullptr ? move.rows.list[k] : move.rows.first + k;
    };
    // The hardware sees no stream in such a field, so the next block of rows is asked for.
    const auto look_ahead = [&](Count row) {
      prefetch_row(field, move.words.first, min(row + host_block, move.last_row));
    };
    const auto copy_until = [&](Count k, Count end) {
      for (; k < end; ++k) {
        if (k % 8 == 0) look_ahead(row_at(k));
        copy_row(k, row_at(k), move.words.row_stride);
      }
    };

    constexpr Count dense = Words * sizeof(Word);
    Count k = 0;
    if (move.words.row_stride == dense && move.rows.list == nullptr) {
      // Rows in order go in aligned runs, in which the low bits of a row are constants. For arrays
      // of structs and of blocks, the compiler then works out one address per run.
      constexpr int length = 16;
      k = min<Count>(move.count, -move.rows.first & (length - 1));
      copy_until(0, k);
      for (; k + length <= move.count; k += length) {
        const Count first = (move.rows.first + k) & largest<Count> & -length;
        look_ahead(first);
        look_ahead(first | length / 2);
        unrolled(std::make_integer_sequence<int, length>{},
                 [&](int i) { copy_row(k + i, first | i, dense); });
      }
    } else if (Out && move.words.row_stride == dense) {
      constexpr int length = 8;
      for (; k + length <= move.count; k += length) {
        look_ahead(move.rows.list[k]);
        unrolled(std::make_integer_sequence<int, length>{},
                 [&](int i) { copy_row(k + i, move.rows.list[k + i], dense); });
      }
    }
    copy_until(k, move.count);
  }
};

/// `field` is a `Field`.
template <class Field>
void move_adapted_on_host(const void* field, const HostMove& move) {
  const auto& own = *static_cast<const Field*>(field);
  if (move.words.count == 3) return AdaptedOnHost<Field, 3>::run(own, move);
  AdaptedOnHost<Field, 1>::run(own, move);
}

}  // namespace binnacle::detail
