// Moves fields between ranks. A batch of columns is packed into records in the order of the
// messages, sent, and unpacked in the order of the result.
#pragma once

#include <vector>

#include "binnacle/group/detail/mover.hpp"
#include "binnacle/group/fields.hpp"
#include "binnacle/mpi/detail/collectives.hpp"
#include "binnacle/mpi/detail/transfer.hpp"

namespace binnacle::detail {

/// What a sort did: row i of those sent was row `sent_order(i)`, and row i of the result is row
/// `merged_order(i)` of those received.
struct ExchangePlan {
  mpi::Communicator comm;
  std::vector<Count> sent;
  std::vector<Count> received;
  AnyIndices sent_order;
  AnyIndices merged_order;
};

template <class Tuning, class Exec>
class FieldExchange {
 public:
  FieldExchange(Call<Exec>& call, const ExchangePlan& plan, bool back, const FieldList& list)
      : call_(call),
        comm_(plan.comm),
        list_(list),
        transfer_(comm_, back ? plan.received : plan.sent, back ? plan.sent : plan.received),
        pack_{plan.sent_order, {}, {plan.sent.back()}},
        unpack_{plan.merged_order, {}, {plan.received.back()}} {
    if (back) {
      pack_ = {{}, plan.merged_order, {plan.received.back()}};
      unpack_ = {{}, plan.sent_order, {plan.sent.back()}};
    }
    std::uint64_t widths = 0;
    for (const auto& entry : list.entries) widths = scramble(widths + entry.column.bytes);
    for (const auto& adapted : list.adapted) {
      widths = scramble(widths + adapted.words) + adapted.word_bytes;
    }
    require_same(call, comm_, "fields or direction", {static_cast<Count>(widths), back});
  }

  /// Collective.
  void run() {
    agree_on_columns();
    const int bytes = agree_on_batch_bytes();
    comm_.together([&] {
      call_.carve([&](Arena& arena) { return take(arena, bytes); });
      transfer_.reserve(call_, widest_record(bytes));
    });
    for (const Batch& batch : all_batches(bytes)) move(batch);
    for (std::size_t field = 0; field < list_.adapted.size(); ++field) move_adapted(field, bytes);
  }

 private:
  // A rank tells a column's kind from its addresses. On a rank where the column has no rows, the
  // kind is unknown, and the other ranks decide.
  enum Kind : Count { from_to, in_place, repeated, unknown };

  void require_rows(int field, Count from_rows, Count to_rows) const {
    call_.require(from_rows >= pack_.rows.most && to_rows >= unpack_.rows.most, "on rank ",
                  comm_.rank(), ", field ", field, " moves from ", from_rows, " rows to ", to_rows,
                  ", but the exchange from ", pack_.rows.most, " to ", unpack_.rows.most);
  }

  void agree_on_columns() {
    std::vector<Count> own;
    comm_.together([&] {
      for (const auto& adapted : list_.adapted)
        require_rows(adapted.field, adapted.rows, adapted.rows);
      const std::vector<bool> repeats = list_.repeats(call_, {pack_.rows.most, unpack_.rows.most});
      for (const auto& entry : list_.entries) {
        require_rows(entry.field, entry.from_rows, entry.to_rows);
        own.push_back(entry.to_rows == 0    ? unknown
                      : repeats[own.size()] ? repeated
                      : entry.in_place()    ? in_place
                                            : from_to);
      }
    });
    const std::vector<Count> kinds = all_reduce(comm_, own, MPI_MIN);
    comm_.together([&] {
      for (std::size_t i = 0; i < kinds.size(); ++i) {
        call_.require(own[i] != repeated || kinds[i] == repeated, "field ", list_.entries[i].field,
                      " repeats another on rank ", comm_.rank(), ", but not on every rank");
        if (kinds[i] < repeated) columns_[kinds[i]].push_back(list_.entries[i].column);
      }
    });
  }

  // Half of the fields move at a time, so that both buffers together are no larger than the fields.
  int agree_on_batch_bytes() {
    Count total = 0;
    for (const auto& entry : list_.entries) total += entry.column.bytes;
    for (const auto& adapted : list_.adapted) total += adapted.words * adapted.word_bytes;
    auto bytes = static_cast<int>(min<Count>(Batch::most_bytes, 8 * ceil_div<Count>(total, 16)));
    while (bytes > 1 && !call_.fits([&](Arena& arena) { return take(arena, bytes); })) bytes /= 2;
    return static_cast<int>(all_reduce(comm_, {bytes}, MPI_MIN)[0]);
  }

  std::vector<Batch> all_batches(int bytes) const {
    std::vector<Batch> all = batches(columns_[from_to], bytes);
    for (const Batch& batch : batches(columns_[in_place], bytes)) all.push_back(batch);
    return all;
  }

  static int record_bytes(const Batch& batch) {
    return ceil_div(batch.bytes, batch.columns[0].bytes) * batch.columns[0].bytes;
  }

  // The words of an adapted field that travel together.
  static int words_at_once(const AnyAdapted& adapted, int bytes) {
    return min(adapted.words, max(1, bytes / adapted.word_bytes));
  }

  int widest_record(int bytes) const {
    int widest = 0;
    for (const auto& adapted : list_.adapted)
      widest = max(widest, words_at_once(adapted, bytes) * adapted.word_bytes);
    for (const Batch& batch : all_batches(bytes)) widest = max(widest, record_bytes(batch));
    return widest;
  }

  char* take(Arena& arena, int bytes) {
    outgoing_ = arena.take<char>(pack_.rows.most * widest_record(bytes));
    return incoming_ = arena.take<char>(unpack_.rows.most * widest_record(bytes));
  }

  void move(const Batch& batch) const {
    Batch out = batch;
    Batch in = batch;
    for (int c = 0, offset = 0; c < batch.size(); offset += batch.columns[c++].bytes) {
      out.columns[c].to = pack_.rows.most > 0 ? outgoing_ + offset : nullptr;
      in.columns[c].from = unpack_.rows.most > 0 ? incoming_ + offset : nullptr;
      in.columns[c].from_stride = out.columns[c].to_stride = record_bytes(batch);
    }
    move_directly<Tuning>(call_, out, pack_);
    transfer_.run(call_, outgoing_, incoming_, record_bytes(batch));
    move_directly<Tuning>(call_, in, unpack_);
  }

  void move_adapted(std::size_t field, int bytes) const {
    const AnyAdapted& adapted = list_.adapted[field];
    std::vector<WordTurn> turns(list_.adapted.size());
    for (WordRange range; range.first < adapted.words; range.first += range.count) {
      range.count = min(words_at_once(adapted, bytes), adapted.words - range.first);
      range.word_stride = adapted.word_bytes;
      range.row_stride = range.count * range.word_stride;
      range.copy = outgoing_;
      turns[field] = {{}, range};
      list_.move_adapted(call_, turns, {pack_, pack_});
      transfer_.run(call_, outgoing_, incoming_, range.row_stride);
      range.copy = incoming_;
      turns[field] = {range, {}};
      list_.move_adapted(call_, turns, {unpack_, unpack_});
    }
  }

  Call<Exec>& call_;
  const mpi::Communicator& comm_;
  const FieldList& list_;
  Transfer transfer_;
  RowMap pack_;
  RowMap unpack_;
  /// The from-to columns, and the in-place ones.
  std::vector<Column> columns_[2];
  char* outgoing_ = nullptr;
  char* incoming_ = nullptr;
};

/// Collective. Moves one field.
template <class Tuning, class Exec, class From, class To>
void move_between_ranks(Call<Exec>& call, const ExchangePlan& plan, bool back, const From& from,
                        const To& to) {
  Fields<Exec> fields;
  fields.add(from, to);
  FieldExchange<Tuning, Exec>(call, plan, back, FieldList::of(call, fields)).run();
}

}  // namespace binnacle::detail
