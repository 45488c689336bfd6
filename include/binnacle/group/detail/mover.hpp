// Plans and runs a move of fields, for permute and every call that reorders rows.
//
// A random gather wastes most of each memory transaction. So where a sample finds the map
// scattered, the fields are packed into records of up to 64 bytes, and whole records are gathered.
// Otherwise from-to fields move directly, and in-place fields copy only the rows that are in danger
// of being overwritten. Data that fits the cache takes the way with the fewest launches.
//
// With m indices, only the first m rows of an in-place field are copied. The indices may also name
// the rows after those, which are called far rows.
#pragma once

#include <utility>
#include <vector>

#include "binnacle/group/detail/field_list.hpp"
#include "binnacle/group/detail/move_in_tiles.hpp"
#include "binnacle/group/detail/move_on_host.hpp"
#include "binnacle/group/detail/move_records.hpp"
#include "binnacle/team/detail/probe.hpp"

namespace binnacle::detail {

template <class Tuning, class Exec>
void move_directly(const Call<Exec>& call, const Batch& batch, const RowMap& map,
                   [[maybe_unused]] const FewColumns& few = {},
                   [[maybe_unused]] bool backwards = false) {
  if constexpr (Tuning::for_host) {
    call.teams("move", stream_teams<Tuning>(call.exec(), map.rows.most),
               GatherOnHost{Pieces(batch), map});
  } else {
    using Kernel = MoveDirectly<Tuning>;
    call.teams("move", league_for<Tuning, typename Kernel::Shape>(call.exec(), map.rows),
               Kernel{batch, map, few, backwards});
  }
}

struct FindFarRows {
  AnyIndices indices;
  Count rows;
  Flag* found;
  BINNACLE_INLINE void operator()(Count i) const {
    if (indices(i) >= rows) *found = 1;
  }
};

/// Jumps among the rows of a map whose size is known only on the device.
struct JumpsWithin {
  Jumps<AnyIndices> jumps;
  RowCount rows;
  BINNACLE_INLINE bool operator()(Count i) const { return i + 1 < rows() && jumps(i); }
};

template <class Tuning, class Exec>
class Mover {
  using Tuned = GroupTuning<Tuning>;

 public:
  /// For maps of up to `rows` rows.
  Mover(Call<Exec>& call, const MovingFields& fields, Count rows)
      : call_(call), fields_(fields), rows_(rows), scatters_(fields.reach.written > rows) {}

  /// The bytes that carve() takes if it has `room`, or else the least that it needs.
  std::size_t bytes_within(std::size_t room) {
    // Under a limit, fewer columns move at a time.
    for (batch_bytes_ = Batch::most_bytes;; batch_bytes_ /= 2) {
      const std::size_t bytes = bytes_for([&](Arena& arena) { return take(arena); });
      if (bytes <= room || batch_bytes_ <= fields_.widest_in_place || batch_bytes_ == 0)
        return bytes;
    }
  }

  /// Comes before run(). Returns the temporary, which has a word of each in-place row at least.
  char* carve() {
    bytes_within(call_.room());
    return call_.carve([&](Arena& arena) { return take(arena); });
  }

  void run(const RowMap& map) const {
    if (map.rows.most == 0) return;
    move_from_to(map);
    if constexpr (Tuning::for_host) {
      move_in_place_on_host(map);
    } else {
      move_in_place(map);
      move_adapted(map);
    }
  }

 private:
  template <class Columns>
  Count widest_record(const Columns& columns) const {
    int most = 0;
    for (const auto& batch : batches(columns, batch_bytes_))
      most = max(most, record_pitch(batch.bytes));
    return most;
  }

  bool is_cached(Count rows, Count bytes) const {
    const Count caches = Tuning::for_host ? max<Count>(1, call_.exec().concurrency() / 4) : 1;
    return rows * bytes <= caches * Tuned::cached_field_bytes;
  }

  // Whether the columns share no cache lines, so that moving them separately costs nothing.
  bool columns_can_part() const {
    return !Tuning::for_host && !scatters_ &&
           std::all_of(fields_.from_to.begin(), fields_.from_to.end(), [](const Column& column) {
             return column.from_stride == column.bytes && column.to_stride == column.bytes;
           });
  }

  // Whether each column fits the cache by itself. If so, the columns move one by one, which is fast
  // for any map and so needs no probe.
  bool each_column_is_cached() const {
    if constexpr (Tuning::for_host) {
      return false;
    } else {
      return columns_can_part() &&
             std::all_of(fields_.from_to.begin(), fields_.from_to.end(), [&](const Column& column) {
               return num_packed() * column.bytes <= Tuned::cached_column_bytes;
             });
    }
  }

  // Whether from-to fields may go by way of records. Packing reads every row that could be named,
  // so it does not pay for taking a few of many. Unpacking writes every row, so an unpermute must
  // name them all.
  bool packs_from_to() const {
    return batch_bytes_ >= 16 && fields_.from_to.size() > 1 &&
           (scatters_ ? !Tuning::for_host && fields_.indexed_rows == rows_
                      : num_packed() <= 2 * rows_) &&
           !is_cached(rows_, widest_record(fields_.from_to));
  }
  Count num_packed() const { return min(fields_.indexed_rows, fields_.reach.read); }

  char* take(Arena& arena) {
    const Count from_to =
        packs_from_to() ? num_packed() * max<Count>(8, widest_record(fields_.from_to)) : 0;
    const Count in_place =
        rows_ * max(widest_record(fields_.in_place), widest_record(fields_.list.adapted));
    flag_ = arena.take<Flag>(max(from_to, in_place) > 0 ? 2 : 0);
    return temporary_ = arena.take<char>(max(from_to, in_place));
  }

  // Sets the flag to whether the map is scattered.
  void probe_map(const RowMap& map) const {
    const AnyIndices& indices = scatters_ ? map.to : map.from;
    if (map.rows.actual == nullptr)
      return probe_jumps<Tuning>(call_, indices, map.rows.most, flag_);
    // Records take in all the rows, so they pay only if many of those move.
    probe<Tuning>(call_, JumpsWithin{{indices}, map.rows}, map.rows.most, 20, flag_);
  }

  void move_from_to(const RowMap& map) const {
    const bool one_by_one = packs_from_to() && each_column_is_cached();
    const bool packs = packs_from_to() && !one_by_one;
    if (packs) probe_map(map);
    FewColumns few{one_by_one ? 1 : 0};
    if constexpr (!Tuning::for_host) {
      if (packs && columns_can_part()) {
        few = {rows_ <= Tuned::most_in_pairs ? 2 : 1, {flag_ + 1}};
        probe<Tuning>(call_, CrossesTiles<Tuning>{map.from, largest<Count>}, rows_, 30, flag_ + 1);
      }
    }
    for (const Batch& batch : batches(fields_.from_to, packs ? batch_bytes_ : Batch::most_bytes)) {
      if (packs && batch.size() > 1) {
        move_as_probed(batch, map, few);
      } else {
        move_directly<Tuning>(call_, batch, map, few);
      }
    }
  }

  // Moves from-to fields by way of records if the flag is set, and otherwise directly.
  void move_as_probed(const Batch& batch, const RowMap& map,
                      [[maybe_unused]] const FewColumns& few) const {
    const Count packed = num_packed();
    if constexpr (Tuning::for_host) {
      move_directly<Tuning>(call_.when(flag_, false), batch, map);
      park_on_host(call_.when(flag_), Pieces(batch), map, flag_, packed);
    } else {
      const auto [to_records, from_records] = record_maps(map, packed);
      move_records<PackRecords>(call_.when(flag_), "pack", batch, to_records, packed);
      using Kernel = UnpackOrMove<Tuning>;
      call_.teams("move", league_for<Tuning, typename Kernel::Shape>(call_.exec(), map.rows),
                  Kernel{{batch, map, few, false}, {flag_}, from_records, records(packed)});
    }
  }

  void park_on_host(const Call<Exec>& call, const Pieces& pieces, const RowMap& map,
                    const Flag* scattered, Count num_records, bool parks_all = false) const {
    for (const bool parks : {true, false}) {
      call.teams(parks ? "park" : "settle", stream_teams<Tuning>(call.exec(), map.rows.most),
                 ParkOnHost{pieces, map, scattered, parks_all, temporary_, num_records, parks});
    }
  }

  void move_in_place_on_host(const RowMap& map) const {
    const auto& adapted = fields_.list.adapted;
    const bool probes = !scatters_ && !is_cached(map.rows.most, widest_record(fields_.in_place) +
                                                                    widest_record(adapted));
    if (probes) probe_map(map);
    const Flag* const scattered = probes ? flag_ : nullptr;
    for (const Batch& batch : batches(fields_.in_place, batch_bytes_))
      park_on_host(call_, Pieces(batch), map, scattered, map.rows.most);
    // The user's function is cheapest when it is called for consecutive rows. So adapted fields
    // that fit the cache park every row, in order.
    const bool parks_all = !probes && map.to.data == nullptr;
    for (const AdaptedBatch& batch : batches(adapted, batch_bytes_))
      park_on_host(call_, Pieces(batch, adapted, rows_), map, scattered, map.rows.most, parks_all);
    // Those kernels point to the user's functions, which may not outlive the call.
    if (!is_synchronous<Exec> && !adapted.empty()) fence(call_.exec(), call_.label("adapted"));
  }

  void move_in_place(const RowMap& map) const {
    const Count rows = map.rows.most;
    const bool cached = is_cached(rows, widest_record(fields_.in_place));
    const bool in_tiles = !cached && map.to.data == nullptr;
    // An unpermute that names far rows leaves as many of the first rows unnamed. Their records must
    // hold what they had, because every record is unpacked.
    const bool may_skip_rows = !cached && scatters_ && fields_.in_place_rows > rows;
    const CrossesTiles<Tuning> crosses{map.from, rows};
    if (in_tiles) probe<Tuning>(call_, crosses, rows, 30, flag_);
    if (!cached && !in_tiles && !scatters_) probe_map(map);
    if (may_skip_rows) {
      call_.for_each("clear", 1, Fill<Flag>{flag_, 0});
      call_.for_each("far_rows", rows, FindFarRows{map.to, rows, flag_});
    }

    for (const Batch& batch : batches(fields_.in_place, batch_bytes_)) {
      const bool packs = !cached && batch.size() > 1 && batch.bytes >= 8;
      if (in_tiles && (packs || batch.size() == 1)) {
        move_in_tiles(call_.when(flag_, false), batch, crosses);
        if (!packs) move_through_copy(call_.when(flag_), batch, map);
      } else if (!packs || !scatters_) {
        move_through_copy(call_.when(packs ? flag_ : nullptr, false), batch, map);
      }
      if (!packs) continue;
      if (may_skip_rows)
        move_records<PackRecords>(call_.when(flag_), "pack", batch, {{}, {}, {rows}}, rows);
      const Call<Exec> scattered = call_.when(scatters_ ? nullptr : flag_);
      const auto [to_records, from_records] = record_maps(map, rows);
      move_records<PackRecords>(scattered, "pack", batch, to_records, rows);
      move_records<UnpackRecords>(scattered, "unpack", batch, from_records, rows);
    }
  }

  void move_in_tiles(const Call<Exec>& call, const Batch& batch,
                     const CrossesTiles<Tuning>& crosses) const {
    const Count teams =
        league_for<Tuning, typename Tuned::Tile>(call.exec(), {crosses.rows}, Tuned::records_share);
    call.teams("park", teams, MoveInTiles<Tuning, true>{batch, crosses, temporary_});
    call.teams("settle", teams, MoveInTiles<Tuning, false>{batch, crosses, temporary_});
  }

  template <template <class> class Kernel>
  void move_records(const Call<Exec>& call, const char* phase, const Batch& batch,
                    const RowMap& map, Count num_records) const {
    call.teams(
        phase,
        league_for<Tuning, typename Tuned::Records>(call.exec(), map.rows, Tuned::records_share),
        Kernel<Tuning>{batch, map, records(num_records)});
  }

  Records records(Count size) const { return {reinterpret_cast<std::uint64_t*>(temporary_), size}; }

  // The maps of packing and of unpacking. One of them follows the indices, and the other is in
  // order.
  std::pair<RowMap, RowMap> record_maps(const RowMap& map, Count num_records) const {
    const RowMap in_order{{}, {}, {num_records}};
    return scatters_ ? std::pair(map, in_order) : std::pair(in_order, map);
  }

  // A copy has one row per index, so the indices apply on the field's side of each move.
  static RowMap to_copy(const RowMap& map) { return {map.from, {}, map.rows}; }
  static RowMap from_copy(const RowMap& map) { return {{}, map.to, map.rows}; }

  void move_through_copy(const Call<Exec>& call, const Batch& batch, const RowMap& map) const {
    Batch out = batch;
    Batch back = batch;
    char* column = temporary_;
    for (int c = 0; c < batch.size(); column += rows_ * batch.columns[c++].bytes) {
      back.columns[c].from = out.columns[c].to = column;
      back.columns[c].from_stride = out.columns[c].to_stride = batch.columns[c].bytes;
    }
    move_directly<Tuning>(call, out, to_copy(map));
    move_directly<Tuning>(call, back, from_copy(map), {}, map.to.data != nullptr);
  }

  // If all words have one width, a thread has the same part of the copy in every batch. One launch
  // can then copy a batch back and the next one out.
  void move_adapted(const RowMap& map) const {
    const auto& adapted = fields_.list.adapted;
    const bool overlaps = std::all_of(adapted.begin(), adapted.end(), [&](const AnyAdapted& field) {
      return field.word_bytes == adapted[0].word_bytes;
    });
    std::vector<WordTurn> turns(adapted.size());
    const auto launch = [&] {
      fields_.list.move_adapted(call_, turns, {from_copy(map), to_copy(map)});
      for (WordTurn& turn : turns) turn = {turn.out, {}};
    };
    for (const AdaptedBatch& batch : batches(adapted, batch_bytes_)) {
      if (!overlaps) launch();
      // The copy has a column per word, widest first, so that each is aligned.
      char* column = temporary_;
      for (int bytes = 8; bytes > 0; bytes /= 2) {
        for (std::size_t f = 0; f < adapted.size(); ++f) {
          if (adapted[f].word_bytes != bytes) continue;
          const WordRange& range = batch.ranges[f];
          turns[f].out = {range.first, range.count, column, bytes, rows_ * bytes};
          column += range.count * rows_ * bytes;
        }
      }
      launch();
    }
    launch();
  }

  Call<Exec>& call_;
  const MovingFields& fields_;
  Count rows_;
  /// Whether the map may write any rows of the fields, as that of an unpermute does.
  bool scatters_;
  int batch_bytes_ = Batch::most_bytes;
  /// Two flags for what probes find.
  Flag* flag_ = nullptr;
  char* temporary_ = nullptr;
};

}  // namespace binnacle::detail
