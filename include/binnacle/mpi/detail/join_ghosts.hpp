// Joins the records of ghosts into the rows of their owners.
//
// A row may be a ghost on several ranks. One thread joins all of its records, in the order of their
// places in the plan's list. So no atomics are needed, and the bits are the same on every run.
#pragma once

#include "binnacle/group/detail/components.hpp"
#include "binnacle/mpi/detail/field_exchange.hpp"

namespace binnacle::detail {

/// The records that have come back to this rank.
struct ReturnedGhosts {
  /// The row at each place of the list.
  const int* rows;
  /// The places, in the order of their rows.
  const int* by_row;
  Count size;
  const char* records;
  Count record_bytes;
};

/// Some elements of each row of a View. Like an AdaptedField, it is read through RowElements.
template <class Element>
struct ViewElements {
  static constexpr int most = 16;
  /// The column of each element's first word.
  Column columns[most];
  int components;
};

template <class Element>
struct RowElements<ViewElements<Element>> {
  BINNACLE_INLINE static int count(const ViewElements<Element>& field) { return field.components; }
  BINNACLE_INLINE static Element& at(const ViewElements<Element>& field, Count row, int c) {
    return *reinterpret_cast<Element*>(field.columns[c].to + row * field.columns[c].to_stride);
  }
};

template <class Field, class Op>
struct JoinGhosts {
  using Element = RowElement<Field>;
  using Scalar = ScalarOf<Element, Op>;
  static_assert(is_operator_on<Op, Scalar>,
                "binnacle::mpi::Halo::scatter: the operator needs init(total) and join(total, x) "
                "for the elements of every field");
  Field field;
  Op op;
  /// Its records begin at the field's first element.
  ReturnedGhosts ghosts;

  BINNACLE_INLINE void operator()(Count first) const {
    const auto row_at = [&](Count k) { return ghosts.rows[ghosts.by_row[k]]; };
    const int row = row_at(first);
    if (first > 0 && row_at(first - 1) == row) return;
    for (Count k = first; k < ghosts.size && row_at(k) == row; ++k) {
      const char* word = ghosts.records + ghosts.by_row[k] * ghosts.record_bytes;
      for (int c = 0; c < RowElements<Field>::count(field); ++c) {
        auto* const totals = reinterpret_cast<Scalar*>(&RowElements<Field>::at(field, row, c));
        for (std::size_t s = 0; s * sizeof(Scalar) < sizeof(Element); ++s, word += sizeof(Scalar)) {
          // A record is aligned for its words, which may be less than a Scalar needs.
          Slot<Scalar> ghost;
          for (int w = 0; w < words_in<Scalar>; ++w) {
            using Word = WordOf<Scalar>;
            memcpy(reinterpret_cast<char*>(&ghost) + w * sizeof(Word),
                   reinterpret_cast<const Word*>(word) + w, sizeof(Word));
          }
          op.join(totals[s], ghost.value);
        }
      }
    }
  }
};

/// Joins the field that has the number `number` in the exchange's list.
template <class Tuning, class Exec, class Op, class Field>
void join_ghosts(const Call<Exec>& call, const FieldExchange<Tuning, Exec>& exchange,
                 const FieldList& list, int number, const Field& field, const Op& op,
                 const ReturnedGhosts& ghosts) {
  const auto launch = [&](const auto& elements, Count offset) {
    ReturnedGhosts own = ghosts;
    own.records += offset;
    call.for_each("join", ghosts.size,
                  JoinGhosts<std::decay_t<decltype(elements)>, Op>{elements, op, own});
  };
  if constexpr (is_adapted<Field>) {
    exchange.record().for_words([&](const RowWord& word, Count offset) {
      if (word.adapted_word == 0 && list.adapted[word.source].field == number)
        launch(field, offset);
    });
  } else {
    // Elements that are neighbors in the record share a launch. Repeats are left out.
    using Element = ValueOf<Field>;
    ViewElements<Element> elements{};
    Count begin = 0;
    const auto flush = [&] {
      if (elements.components > 0) launch(elements, begin);
      elements.components = 0;
    };
    int words = 0;
    exchange.record().for_words([&](const RowWord& word, Count offset) {
      if (word.is_adapted() || list.entries[word.source].field != number) return;
      if (words++ % words_in<Element> != 0) return;
      if (exchange.repeated()[word.source]) return flush();
      if (elements.components == 0) begin = offset;
      elements.columns[elements.components++] = list.entries[word.source].column;
      if (elements.components == elements.most) flush();
    });
    flush();
  }
}

}  // namespace binnacle::detail
