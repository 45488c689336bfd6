// A team deposits a tile of particles into a block of cells in scratch, the smallest that holds
// their stencils, and then adds the block to the field. Sorted particles make small blocks. A block
// that would not fit shrinks around the tile's middle particle, and the rest go by global atomics.
#pragma once

#include "binnacle/space/detail/stencil.hpp"
#include "binnacle/space/detail/tuning.hpp"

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

  /// The number in the block of the cell at these offsets, or -1.
  BINNACLE_INLINE int cell_of(const int (&offsets)[D], int halo) const {
    int cell = 0;
    bool inside = true;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      inside &= low[axis] <= offsets[axis] && offsets[axis] <= high[axis];
      cell = inside ? cell * size(axis, halo) + offsets[axis] - low[axis] : -1;
    }
    return cell;
  }

  BINNACLE_INLINE void offsets_of(int cell, int halo, int (&offsets)[D]) const {
    BINNACLE_UNROLL
    for (int axis = D - 1; axis >= 0; --axis) {
      offsets[axis] = low[axis] + cell % size(axis, halo);
      cell /= size(axis, halo);
    }
  }

  /// Halves the longest sides until at most `capacity` cells are left, and returns their number.
  BINNACLE_INLINE int shrink(int halo, int capacity) {
    // An axis may have 2^31 - 1 cells, and its size with the halo would then overflow.
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      low[axis] = max(low[axis], -capacity);
      high[axis] = min(high[axis], capacity);
    }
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
  using Shape = typename DepositTuning<Tuning>::Deposit;
  static constexpr int items = Shape::items;
  static constexpr int corners = Stencil<D>::corners;
  static constexpr int capacity = DepositTuning<Tuning>::deposit_cells;
  static constexpr int end_of_list = -1;
  struct Scratch {
    T block[capacity];
    /// The tile's particles, in lists by the first cell of their stencil.
    double amounts[Shape::tile];
    double next_shares[D][Shape::tile];
    int heads[Tuning::direct ? 1 : capacity];
    std::int16_t links[Shape::tile];
    typename TeamScan<Shape, CellRange<D>>::Scratch scan;
    int anchor[D];
  };

  Points points;
  Weights weights;
  Stencils<D> stencils;
  FieldCells<T, D> field;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    for_tiles_of_share<Shape>(team, points.n,
                              [&](Count begin, int count) { run(team, scratch, begin, count); });
  }

 private:
  template <class Team>
  BINNACLE_INLINE void run(const Team& team, Scratch& scratch, Count begin, int count) const {
    const int thread = team.team_rank();
    int firsts[items][D] = {};
    bool kept[items] = {};
    load(scratch, begin, count, thread, firsts, kept);
    barrier<Shape>(team);

    // From here on, cells count from the anchor.
    CellRange<D> range{};
    for_striped<Shape>(thread, count, [&](int item, int) {
      BINNACLE_UNROLL
      for (int axis = 0; axis < D; ++axis) {
        const int offset =
            kept[item] ? stencils.offset(axis, scratch.anchor[axis], firsts[item][axis]) : 0;
        firsts[item][axis] = offset;
        range.low[axis] = min(range.low[axis], offset);
        range.high[axis] = max(range.high[axis], offset);
      }
    });
    range = TeamScan<Shape, CellRange<D>>::run(team, scratch.scan, range, range).total;
    const int halo = stencils.halo();
    const int volume = range.shrink(halo, capacity);
    // A small block gives each cell several lists, so that every thread gets one.
    const int copies = 1 << max(0, bit_width(min(capacity, Shape::threads) / volume) - 1);
    for (int cell = thread; cell < volume; cell += Shape::threads) scratch.block[cell] = 0;
    for (int i = thread; !Tuning::direct && i < volume * copies; i += Shape::threads)
      scratch.heads[i] = end_of_list;
    barrier<Shape>(team);

    for_striped<Shape>(thread, count, [&](int item, int at) {
      if (!kept[item]) return;
      const int cell = range.cell_of(firsts[item], halo);
      if (cell < 0) return add_apart(scratch, firsts[item], at);
      if constexpr (Tuning::direct) {
        scratch.links[at] = end_of_list;
        add_list(scratch, range, cell, at);
      } else {
        scratch.links[at] =
            Kokkos::atomic_exchange(&scratch.heads[(thread & (copies - 1)) * volume + cell], at);
      }
    });
    barrier<Shape>(team);
    for (int i = thread; !Tuning::direct && i < volume * copies; i += Shape::threads) {
      if (scratch.heads[i] != end_of_list) add_list(scratch, range, i % volume, scratch.heads[i]);
    }
    barrier<Shape>(team);

    for (int cell = thread; cell < volume; cell += Shape::threads) {
      if (magnitude_bits(scratch.block[cell]) == 0) continue;
      int offsets[D];
      range.offsets_of(cell, halo, offsets);
      add_to_field(scratch, offsets, 0, scratch.block[cell]);
    }
    barrier<Shape>(team);
  }

  BINNACLE_INLINE void load(Scratch& scratch, Count begin, int count, int thread,
                            int (&firsts)[items][D], bool (&kept)[items]) const {
    Point<D> held[items] = {};
    double amounts[items] = {};
    for_striped<Shape>(thread, count, [&](int item, int at) {
      held[item] = points(begin + at);
      amounts[item] = static_cast<double>(weights(begin + at));
    });
    for_striped<Shape>(thread, count,
                       [&](int item, int at) { scratch.amounts[at] = amounts[item]; });
    for_striped<Shape>(thread, count, [&](int item, int at) {
      Stencil<D> stencil;
      kept[item] = stencils.find(held[item], stencil);
      BINNACLE_UNROLL
      for (int axis = 0; axis < D; ++axis) {
        scratch.next_shares[axis][at] = stencil.next_share[axis];
        firsts[item][axis] = stencil.first[axis];
        if (at == count / 2) scratch.anchor[axis] = stencil.first[axis];
      }
    });
  }

  BINNACLE_INLINE static double share_of_corner(const Scratch& scratch, int at, int corner) {
    Stencil<D> stencil;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) stencil.next_share[axis] = scratch.next_shares[axis][at];
    return stencil.share(corner, scratch.amounts[at]);
  }

  // Atomics on floats in scratch are slow, so a list is added up in registers first.
  BINNACLE_INLINE void add_list(Scratch& scratch, const CellRange<D>& range, int cell,
                                int at) const {
    double sums[corners] = {};
    for (; at != end_of_list; at = scratch.links[at]) {
      BINNACLE_UNROLL
      for (int corner = 0; corner < corners; ++corner)
        sums[corner] += share_of_corner(scratch, at, corner);
    }
    BINNACLE_UNROLL
    for (int corner = 0; corner < corners; ++corner) {
      if (corner == stencils.corners()) break;
      int step = 0;
      BINNACLE_UNROLL
      for (int axis = 0; axis < D; ++axis)
        step = step * range.size(axis, 1) + Stencil<D>::step(corner, axis);
      if constexpr (Shape::threads == 1) {
        scratch.block[cell + step] += static_cast<T>(sums[corner]);
      } else {
        scratch_add_real(&scratch.block[cell + step], static_cast<T>(sums[corner]));
      }
    }
  }

  BINNACLE_INLINE void add_apart(const Scratch& scratch, const int (&first)[D], int at) const {
    BINNACLE_NO_UNROLL
    for (int corner = 0; corner < stencils.corners(); ++corner) {
      add_to_field(scratch, first, corner, static_cast<T>(share_of_corner(scratch, at, corner)));
    }
  }

  // Adds to one corner of the stencil whose first cell has these offsets from the anchor.
  BINNACLE_INLINE void add_to_field(const Scratch& scratch, const int (&offsets)[D], int corner,
                                    T amount) const {
    Count at = 0;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      const Count index =
          Count{scratch.anchor[axis]} + offsets[axis] + Stencil<D>::step(corner, axis);
      at += stencils.inside(axis, index) * field.strides[axis];
    }
    Kokkos::atomic_add(known_global(field.data) + at, amount);
  }
};

}  // namespace binnacle::detail
