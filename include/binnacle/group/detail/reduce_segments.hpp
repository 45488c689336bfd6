// Reduces values whose groups are contiguous. Teams get even shares of the elements, whatever the
// groups' sizes, and nothing is atomic, so any type will do.
//
// The thread that holds a group's last element joins the group's total within its team's share into
// the result. What a share leaves of an unfinished group is carried to a second kernel.
//
// A `Cursor` is a function from a position to its group, for positions that never fall.
#pragma once

#include "binnacle/group/detail/components.hpp"

namespace binnacle::detail {

/// Groups given by offsets. Positions outside them are in the stray groups -1 and `segments`.
template <class Offsets>
struct OffsetCursor {
  Offsets offsets;
  Count segments;
  Count group = -1;
  Count end = 0;

  BINNACLE_INLINE Count operator()(Count i) {
    if (i < end) return group;
    const auto beyond = [&](Count s) { return static_cast<Count>(offsets(s)) > i; };
    // The group is usually near. Only before the first call is `end` 0.
    const Count next = first_near<Count>(end == 0 ? 0 : group + 2, segments + 1, beyond);
    group = next - 1;
    end = next <= segments ? static_cast<Count>(offsets(next)) : largest<Count>;
    return group;
  }
};

template <class Ids>
struct IdCursor {
  Ids ids;
  BINNACLE_INLINE Count operator()(Count i) const { return static_cast<Count>(ids(i)); }
};

/// The operator of a scan that starts anew at the end of each group. A `Part` has the total since
/// the last such end, and says whether there was one.
template <class Value, class Op>
struct Unfinished {
  struct Part {
    Value value;
    int after_end;
  };
  Op op;

  BINNACLE_INLINE void init(Part& part) const {
    op.init(part.value);
    part.after_end = 0;
  }
  BINNACLE_INLINE void join(Part& part, const Part& later) const {
    if (later.after_end != 0) {
      part = later;
    } else {
      op.join(part.value, later.value);
    }
  }
};

template <class Value>
struct Carry {
  Count group;
  Value value;
};

template <class T, class Op, int Width>
BINNACLE_INLINE void join_block(const Op& op, const Table<T>& results, Count group, int block,
                                const Block<T, Width>& value) {
  if (group_of(group, results.rows) < 0) return;
  BINNACLE_UNROLL
  for (int c = 0; c < Width; ++c) op.join(results(group, block * Width + c), value.parts[c]);
}

/// `Base`, with its team halved until a scan of `T`, which may be any user's type, fits scratch.
template <class Base, class T>
constexpr auto shape_to_scan() {
  if constexpr (Base::threads == 1 ||
                TeamNeeds::of<Base, typename TeamScan<Base, T>::Scratch>().fits_every_gpu()) {
    return Base{};
  } else {
    using Half = Shape<typename Base::Warp, Base::threads / 2, Base::items, Base::resident>;
    return shape_to_scan<Half, T>();
  }
}

template <class Tuning, class Cursor, class Values, class Op>
struct ReduceSegments {
  using Value = BlockOf<Values>;
  using Scan = Unfinished<Value, OnBlocks<Op>>;
  using Part = typename Scan::Part;
  using Shape = decltype(shape_to_scan<ShapeFor<typename Tuning::Stream, Values>, Part>());
  using Scratch = typename TeamScan<Shape, Part>::Scratch;

  Cursor start;
  Values values;
  Op op;
  Count n;
  Table<typename Values::Scalar> results;
  /// One for each block and team.
  Carry<Value>* carries;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const Scan scan{{op}};
    for (int block = 0; block < values.blocks(); ++block) {
      Cursor group_at = start;
      Part carried = identity<Part>(scan);
      for_tiles_of_share<Shape>(team, n, [&](Count begin, int count) {
        const Count first = begin + team.team_rank() * Shape::items;
        const Count last = min(first + Shape::items, begin + count);
        Part own = identity<Part>(scan);
        Carry<Value> head{-1, own.value};
        Count group = first < last ? group_at(first) : -1;
        for (Count i = first; i < last; ++i) {
          scan.op.join(own.value, values.load(i, group_of(group, results.rows), block));
          const Count next = i + 1 < n ? group_at(i + 1) : lowest<Count>;
          if (next == group) continue;
          // The first group to end here may have begun before, and waits for the scan.
          if (own.after_end == 0) {
            head = {group, own.value};
          } else {
            join_block(op, results, group, block, own.value);
          }
          own = {identity<Value>(scan.op), 1};
          group = next;
        }
        const auto scanned = TeamScan<Shape, Part>::run(team, scratch, own, scan);
        Part before = carried;
        scan.join(before, scanned.before);
        scan.op.join(before.value, head.value);
        join_block(op, results, head.group, block, before.value);
        scan.join(carried, scanned.total);
        barrier<Shape>(team);
      });
      if (team.team_rank() == 0) {
        const Count end = share_of<Shape>(team, n, 1);
        carries[block * team.league_size() + team.league_rank()] = {end < n ? group_at(end) : -1,
                                                                    carried.value};
      }
    }
  }
};

/// The first of the teams that carry one group joins all their carries.
template <class Value, class T, class Op>
struct JoinCarries {
  const Carry<Value>* carries;
  Count teams;
  Table<T> results;
  Op op;

  BINNACLE_INLINE void operator()(Count i) const {
    const Count group = carries[i].group;
    if (i % teams != 0 && carries[i - 1].group == group) return;
    Value total = carries[i].value;
    for (Count next = i + 1; next % teams != 0 && carries[next].group == group; ++next) {
      OnBlocks<Op>{op}.join(total, carries[next].value);
    }
    join_block(op, results, group, static_cast<int>(i / teams), total);
  }
};

template <class Tuning>
struct SegmentReducer {
  Count n;
  Count teams;
  char* carries;

  /// For values of `components` components of at most `bytes` bytes.
  template <class Exec>
  SegmentReducer(const Exec& exec, Arena& arena, Count size, int components, std::size_t bytes)
      : n(size),
        teams(stream_teams<Tuning>(exec, size)),
        carries(arena.take<char>(teams * components * (2 * bytes + 2 * sizeof(Count)))) {}

  /// A reducer that joins values into the results of the groups that `cursor` gives them.
  template <class Cursor>
  auto along(const Cursor& cursor) const {
    return [self = *this, cursor](const auto& call, const auto& values, const auto& results,
                                  const auto& op) { self.run(call, cursor, values, results, op); };
  }

  template <class Exec, class Cursor, class Values, class T, class Op>
  void run(const Call<Exec>& call, const Cursor& cursor, const Values& values,
           const Table<T>& results, const Op& op) const {
    using Value = BlockOf<Values>;
    auto* const typed = reinterpret_cast<Carry<Value>*>(carries);
    call.teams("segments", teams,
               ReduceSegments<Tuning, Cursor, Values, Op>{cursor, values, op, n, results, typed});
    call.for_each("carries", teams * values.blocks(),
                  JoinCarries<Value, T, Op>{typed, teams, results, op});
  }
};

}  // namespace binnacle::detail
