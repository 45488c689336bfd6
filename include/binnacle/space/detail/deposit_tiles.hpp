// A team deposits a tile of particles into a block of cells in scratch, the smallest that holds
// their stencils, and then adds the block to the field. Sorted particles make small blocks. A block
// that would not fit shrinks around the tile's middle particle, and the rest go by global atomics.
#pragma once

#include "binnacle/space/detail/stencil.hpp"
#include "binnacle/team/detail/tuning.hpp"
#include "binnacle/team/group_reduce.hpp"

namespace binnacle::detail {

/// Cell offsets from an anchor, from `low` to `high`. As an operator it widens such a range.
template <int D>
struct CellRange {
  int low[D];
  int high[D];

  BINNACLE_INLINE void init(CellRange& range) const { range = {}; }
  BINNACLE_INLINE void join(CellRange& range, const CellRange& more) const {
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      range.low[axis] = min(range.low[axis], more.low[axis]);
      range.high[axis] = max(range.high[axis], more.high[axis]);
    }
  }

  BINNACLE_INLINE int size(int axis, int halo) const { return high[axis] - low[axis] + 1 + halo; }

  /// Halves the longest sides until at most `capacity` cells are left, and returns their number.
  BINNACLE_INLINE int shrink(int halo, int capacity) {
    while (true) {
      float volume = 1;
      int longest = 0;
      BINNACLE_UNROLL
      for (int axis = 0; axis < D; ++axis) {
        volume *= static_cast<float>(size(axis, halo));
        longest = max(longest, size(axis, halo));
      }
      if (volume <= static_cast<float>(capacity)) return static_cast<int>(volume);
      BINNACLE_UNROLL
      for (int axis = 0; axis < D; ++axis) {
        if (size(axis, halo) < longest) continue;
        low[axis] /= 2;
        high[axis] /= 2;
      }
    }
  }
};

template <class T, int D>
struct FieldCells {
  T* data;
  Count strides[D];
};

template <class Tuning, class Points, class Weights, class T, int D>
struct DepositTiles {
  using Shape = typename Tuning::Deposit;
  static constexpr int items = Shape::items;
  static constexpr int capacity = Tuning::deposit_scratch_bytes / sizeof(T);
  using Block = TeamGroupReduce<Shape, T, Sum, capacity>;
  struct Scratch {
    typename Block::Scratch block;
    typename TeamScan<Shape, CellRange<D>>::Scratch scan;
    int anchor[D];
  };

  Points points;
  Weights weights;
  Stencils<D> stencils;
  FieldCells<T, D> field;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    for_tiles_of_share<Shape>(team, points.n, [&](Count begin, int count) { run(team, scratch, begin, count); });
  }

 private:
  template <class Team>
  BINNACLE_INLINE void run(const Team& team, Scratch& scratch, Count begin, int count) const {
    const int thread = team.team_rank();
    Point<D> held[items] = {};
    double amounts[items] = {};
    for_striped<Shape>(thread, count, [&](int item, int at) {
      held[item] = points(begin + at);
      amounts[item] = static_cast<double>(weights(begin + at));
    });
    Stencil<D> own[items] = {};
    bool kept[items] = {};
    for_striped<Shape>(thread, count, [&](int item, int at) {
      kept[item] = stencils.find(held[item], own[item]);
      for (int axis = 0; axis < D && at == count / 2; ++axis) scratch.anchor[axis] = own[item].first[axis];
    });
    barrier<Shape>(team);

    // From here on a stencil counts from the anchor.
    CellRange<D> range{};
    for_striped<Shape>(thread, count, [&](int item, int) {
      BINNACLE_UNROLL
      for (int axis = 0; axis < D; ++axis) {
        const int offset = stencils.offset(axis, scratch.anchor[axis], own[item].first[axis]);
        own[item].first[axis] = offset;
        range.low[axis] = min(range.low[axis], kept[item] ? offset : 0);
        range.high[axis] = max(range.high[axis], kept[item] ? offset : 0);
      }
    });
    range = TeamScan<Shape, CellRange<D>>::run(team, scratch.scan, range, range).total;
    const int halo = stencils.halo();
    const int volume = range.shrink(halo, capacity);
    Block block(team, scratch.block, volume);

    for_striped<Shape>(thread, count, [&](int item, int) {
      if (kept[item]) add(scratch, block, range, own[item], amounts[item]);
    });
    block.finish(team);
    for (int cell = thread; cell < volume; cell += Shape::threads) {
      if (block.result(cell) == 0) continue;
      int offsets[D];
      int rest = cell;
      BINNACLE_UNROLL
      for (int axis = D - 1; axis >= 0; rest /= range.size(axis--, halo)) {
        offsets[axis] = range.low[axis] + rest % range.size(axis, halo);
      }
      add_to_field(scratch, offsets, block.result(cell));
    }
    barrier<Shape>(team);
  }

  BINNACLE_INLINE void add(const Scratch& scratch, Block& block, const CellRange<D>& range,
                           const Stencil<D>& stencil, double amount) const {
    const int halo = stencils.halo();
    bool in_block = true;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      in_block &= range.low[axis] <= stencil.first[axis] && stencil.first[axis] <= range.high[axis];
    }
    if (in_block) {
      BINNACLE_UNROLL
      for (int corner = 0; corner < Stencil<D>::corners; ++corner) {
        if (corner == stencils.corners()) break;
        int cell = 0;
        BINNACLE_UNROLL
        for (int axis = 0; axis < D; ++axis) {
          cell = cell * range.size(axis, halo) + stencil.first[axis] - range.low[axis] + stencil.step(corner, axis);
        }
        block.join(cell, static_cast<T>(stencil.share(corner, amount)));
      }
      return;
    }
    BINNACLE_NO_UNROLL
    for (int corner = 0; corner < stencils.corners(); ++corner) {
      int offsets[D];
      BINNACLE_UNROLL
      for (int axis = 0; axis < D; ++axis) offsets[axis] = stencil.first[axis] + stencil.step(corner, axis);
      add_to_field(scratch, offsets, static_cast<T>(stencil.share(corner, amount)));
    }
  }

  BINNACLE_INLINE void add_to_field(const Scratch& scratch, const int (&offsets)[D], T amount) const {
    Count at = 0;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      at += stencils.inside(axis, scratch.anchor[axis] + offsets[axis]) * field.strides[axis];
    }
    Kokkos::atomic_add(known_global(field.data) + at, amount);
  }
};

}  // namespace binnacle::detail
