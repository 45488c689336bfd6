// Plans and runs a permute.
//
// A random gather wastes most of each memory transaction, so the fields are packed into records of
// up to 64 bytes, and whole records are gathered. From-to fields with a nearly sorted permutation
// are quicker moved directly, which a sample decides. In place, the records are also the copy.
//
// With m indices, only the first m rows of an in-place field are copied. The indices may also name
// the rows after those, which are called far rows.
#pragma once

#include <vector>

#include "binnacle/group/detail/field_list.hpp"

namespace binnacle::detail {

struct CheckPermutation {
  AnyIndices indices;
  Count bound;
  /// One bit for each of the first `unique` rows, none of which may come twice.
  unsigned* taken;
  Count unique;

  BINNACLE_INLINE void operator()(Count i) const {
    const Count row = indices(i);
    if (row < 0 || row >= bound)
      Kokkos::abort("binnacle: a permutation names a row that is not there");
    const unsigned bit = 1U << row % 32;
    if (row < unique && (Kokkos::atomic_fetch_or(&taken[row / 32], bit) & bit) != 0) {
      Kokkos::abort("binnacle: a permutation names a row twice");
    }
  }
};

struct FindFarRows {
  AnyIndices indices;
  Count rows;
  bool* found;
  BINNACLE_INLINE void operator()(Count i) const {
    if (indices(i) >= rows) *found = true;
  }
};

template <class Tuning, class Exec>
class Permuter {
  using Entry = FieldList::Entry;
  using Reach = FieldList::Reach;

 public:
  Permuter(Call<Exec>& call, const AnyIndices& indices, Count rows, bool inverse,
           const FieldList& list)
      : call_(call), list_(list), indices_(indices), rows_(rows), inverse_(inverse) {
    for (const auto& adapted : list_.adapted) {
      require_rows(adapted.field, adapted.rows);
      note_in_place(adapted.rows, adapted.word_bytes);
    }
    for (const Entry& entry : list_.entries)
      require_rows(entry.field, entry.in_place() || !inverse ? entry.to_rows : entry.from_rows);
    if (rows > 0) sort_out_columns();
  }

  void run() {
    if (rows_ == 0) return;
    // Under a limit, fewer columns move at a time.
    int bytes = Batch::most_bytes;
    while (bytes > widest_in_place_ &&
           !call_.fits([&](Arena& arena) { return take(arena, bytes); }))
      bytes /= 2;
    call_.carve([&](Arena& arena) { return take(arena, bytes); });
    if constexpr (debug_checks) check();

    const bool packs = packs_from_to(bytes);
    if (packs) probe_jumps<Tuning>(call_, indices_, rows_, scattered_);
    for (const Batch& batch : batches(from_to_, packs ? bytes : Batch::most_bytes)) {
      const bool either = packs && batch.size() > 1;
      move_directly<Tuning>(call_, batch, map(), {either ? scattered_ : nullptr, false});
      if (either) move_through_records(batch, indexed_rows_, {scattered_, true});
    }
    move_in_place(bytes);
  }

 private:
  void move_in_place(int bytes) const {
    // An unpermute that names far rows leaves as many of the first rows unnamed. Their records must
    // hold what they had, because every record is unpacked.
    const bool may_skip_rows = inverse_ && !in_place_.empty() && in_place_rows_ > rows_;
    if (may_skip_rows) {
      call_.for_each("clear", 1, Fill<bool>{names_far_rows_, false});
      call_.for_each("far_rows", rows_, FindFarRows{indices_, rows_, names_far_rows_});
    }
    for (const Batch& batch : batches(in_place_, bytes)) {
      if (batch.size() > 1 && batch.bytes >= 8) {
        if (may_skip_rows) pack(batch, {}, rows_, {names_far_rows_, true});
        move_through_records(batch, rows_, {});
      } else {
        move_through_copy(batch);
      }
    }
    for (const auto& adapted : list_.adapted) {
      for (int word = 0; word < adapted.words; ++word) {
        adapted.copy(&call_, {to_copy(), word, temporary_, true});
        adapted.copy(&call_, {from_copy(), word, temporary_, false});
      }
    }
  }

  void note_in_place(Count rows, int word_bytes) {
    in_place_rows_ = min(in_place_rows_, rows);
    widest_in_place_ = max(widest_in_place_, word_bytes);
  }

  void require_rows(int field, Count rows) const {
    call_.require(rows >= rows_, "field ", field, " has ", rows, " rows, but the permutation has ",
                  rows_);
  }

  void sort_out_columns() {
    // The permutation may name any row on its side of a move.
    const Reach reach = inverse_ ? Reach{rows_, largest<Count>} : Reach{largest<Count>, rows_};
    const std::vector<bool> repeated = list_.repeats(call_, reach);
    const auto permutation =
        Footprint(indices_.data, indices_.bytes).repeat(rows_, indices_.stride);
    for (std::size_t i = 0; i < repeated.size(); ++i) {
      const Entry& entry = list_.entries[i];
      if (repeated[i]) continue;
      call_.require(!entry.written(reach).overlaps(permutation), "field ", entry.field,
                    " is the permutation itself, or overlaps it in memory");
      if (entry.in_place()) {
        in_place_.push_back(entry.column);
        note_in_place(entry.to_rows, entry.column.bytes);
        continue;
      }
      const Count indexed = inverse_ ? entry.to_rows : entry.from_rows;
      call_.require(indexed > 0, "field ", entry.field, " has no rows for the permutation to name");
      indexed_rows_ = min(indexed_rows_, indexed);
      from_to_.push_back(entry.column);
    }
  }

  static Count bytes_a_row(const std::vector<Column>& columns, int bytes) {
    Count most = 0;
    for (const Batch& batch : batches(columns, bytes)) {
      most = max<Count>(most, batch.bytes < 8 ? batch.bytes : 8 << batch.record_bits());
    }
    return most;
  }

  // Packing reads every row that could be named, so it is not for taking a few of many. Unpacking
  // writes them all, so an unpermute must name them all.
  bool packs_from_to(int bytes) const {
    return bytes >= 16 && from_to_.size() > 1 &&
           (inverse_ ? indexed_rows_ == rows_ : indexed_rows_ <= 2 * rows_) &&
           rows_ * bytes_a_row(from_to_, bytes) > Tuning::cached_field_bytes;
  }

  char* take(Arena& arena, int bytes) {
    const Count from_to =
        packs_from_to(bytes) ? indexed_rows_ * max<Count>(8, bytes_a_row(from_to_, bytes)) : 0;
    scattered_ = arena.take<bool>(from_to > 0 ? 1 : 0);
    names_far_rows_ = arena.take<bool>(inverse_ && !in_place_.empty() ? 1 : 0);
    const Count in_place = rows_ * max<Count>(widest_in_place_, bytes_a_row(in_place_, bytes));
    return temporary_ = arena.take<char>(max(from_to, in_place));
  }

  // An unpermute must name no row twice. The bits that check this lie in the temporary, which an
  // in-place field gives one byte per index at least. So with m indices, only rows below 8 m count.
  void check() const {
    const Count bound = min(indexed_rows_, in_place_rows_);
    const Count unique = inverse_ && widest_in_place_ > 0 ? min(bound, 8 * rows_) : 0;
    auto* const taken = reinterpret_cast<unsigned*>(temporary_);
    call_.for_each("check", ceil_div<Count>(unique, 32), Fill<unsigned>{taken, 0});
    call_.for_each("check", rows_, CheckPermutation{indices_, bound, taken, unique});
  }

  RowMap map() const {
    return inverse_ ? RowMap{{}, indices_, rows_} : RowMap{indices_, {}, rows_};
  }

  // A copy has one row per index, so the indices apply on the field's side of each move.
  RowMap to_copy() const { return {map().from, {}, rows_}; }
  RowMap from_copy() const { return {{}, map().to, rows_}; }

  static Count teams(Count rows) { return ceil_div(rows, Tuning::records_share); }
  std::uint64_t* records() const { return reinterpret_cast<std::uint64_t*>(temporary_); }

  void pack(const Batch& batch, const AnyIndices& place, Count rows, Gate gate) const {
    call_.teams("pack", teams(rows),
                MoveRecords<Tuning, true>{batch, place, rows, records(), rows, gate});
  }

  void move_through_records(const Batch& batch, Count num_records, Gate gate) const {
    pack(batch, map().to, num_records, gate);
    call_.teams("unpack", teams(rows_),
                MoveRecords<Tuning, false>{batch, map().from, rows_, records(), num_records, gate});
  }

  void move_through_copy(const Batch& batch) const {
    Batch out = batch;
    Batch back = batch;
    char* column = temporary_;
    for (int c = 0; c < batch.size(); column += rows_ * batch.columns[c++].bytes) {
      back.columns[c].from = out.columns[c].to = column;
      back.columns[c].from_stride = out.columns[c].to_stride = batch.columns[c].bytes;
    }
    move_directly<Tuning>(call_, out, to_copy());
    move_directly<Tuning>(call_, back, from_copy());
  }

  Call<Exec>& call_;
  const FieldList& list_;
  AnyIndices indices_;
  Count rows_;
  bool inverse_;
  std::vector<Column> in_place_;
  std::vector<Column> from_to_;
  /// The rows that the permutation may name in every from-to field, and in every in-place one.
  Count indexed_rows_ = largest<Count>;
  Count in_place_rows_ = largest<Count>;
  int widest_in_place_ = 0;
  bool* scattered_ = nullptr;
  bool* names_far_rows_ = nullptr;
  char* temporary_ = nullptr;
};

}  // namespace binnacle::detail
