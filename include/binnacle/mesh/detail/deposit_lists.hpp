// The kernel that deposits clouds on a GPU. Atomics on the field cost by the number of 32-byte
// sectors that a warp touches. So a team first adds up what it can of a tile of particles, and then
// has neighboring threads add to neighboring samples.
#pragma once

#include "binnacle/mesh/detail/sources.hpp"
#include "binnacle/mesh/detail/stretches.hpp"
#include "binnacle/mesh/detail/tuning.hpp"

namespace binnacle::detail {

/// Particles with the same anchors touch the same samples. The team links such particles into
/// a list, and a few threads add up each list in their registers.
///
/// A small hash table finds the lists. Every particle writes its number into the slot of its
/// anchors, and whichever remains there leads their list. A particle whose slot went to
/// other anchors leads a list of its own.
///
/// Short lists spare few atomics. Lists that follow each other along the last axis then form a
/// chain, and a sample that several of them touch is added to only once, by the last of those. With
/// a width of 2, and lists A and B at the anchors 4 and 5: A adds its first sample, B adds its own
/// first together with the second of A, and B adds its second.
template <class Tuning, class AnyDeposit, class Totals>
struct DepositLists {
  using Shape = typename MeshTuning<Tuning>::Lists;
  using Total = typename Totals::Total;
  static constexpr int D = AnyDeposit::dimension;
  static constexpr int batch = AnyDeposit::Source::batch;
  static constexpr int items = Shape::items;
  static constexpr int slots = MeshTuning<Tuning>::list_slots;
  static constexpr int end_of_list = -1;
  struct Scratch {
    double within[D][Shape::tile];
    double weights[batch][Shape::tile];
    int anchor[D][Shape::tile];
    int table[slots];
    /// The particle at which each leader's list begins. The leader itself comes last.
    int heads[Shape::tile];
    std::int16_t links[Shape::tile];
    std::int16_t leaders[Shape::tile];
    /// For a leader: the one before it in its chain, and whether there is one after it.
    std::int16_t earlier[Shape::tile];
    bool has_later[Shape::tile];
    unsigned num_lists;
  };

  DepositLists(const AnyDeposit& deposit, const Totals& totals, const Stretches<D>& stretches)
      : deposit_(deposit),
        totals_(totals),
        stretches_(stretches),
        swaps_(deposit.layout.is_x_fastest()) {
    if (swaps_) std::swap(deposit_.layout.axes[0], deposit_.layout.axes[D - 1]);
  }

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    const int components = deposit_.source.components();
    for_tiles_of_share<Shape>(team, deposit_.particles.n, [&](Count begin, int count) {
      stretches_.prefetch_share(totals_, deposit_.layout, deposit_.particles.n,
                                begin + MeshTuning<Tuning>::rows_ahead, count, thread,
                                Shape::threads);
      int own_slots[items] = {};
      stage(scratch, thread, begin, count, own_slots);
      barrier<Shape>(team);
      for_striped<Shape>(thread, count,
                         [&](int item, int at) { link(scratch, at, count, own_slots[item]); });
      BINNACLE_NO_UNROLL
      for (int component = 0; component < components; component += batch) {
        if (component > 0) stage_weights(scratch, thread, begin, count, component);
        barrier<Shape>(team);
        detail::with_width(deposit_.mesh.width(), *this, scratch, thread, component);
        barrier<Shape>(team);
      }
    });
  }

  /// Adds the lists to the field, for the batch of components from `first_component` on. A job is
  /// one list, one component, and one step along the last axis. Where the totals of the other steps
  /// would not fit the registers, it is also one step along the first axis.
  template <int Width>
  BINNACLE_INLINE void with_width(const Scratch& scratch, int thread, int first_component) const {
    constexpr int middle_steps = D > 2 ? Width : 1;
    constexpr int first_steps = D > 1 ? Width : 1;
    constexpr int parts = first_steps * middle_steps * sizeof(Total) > 72 ? first_steps : 1;
    const unsigned components =
        batch == 1 ? 1 : min(batch, deposit_.source.components() - first_component);
    const unsigned jobs = scratch.num_lists * components * parts * Width;
    for (unsigned job = thread; job < jobs; job += Shape::threads) {
      const unsigned pair = job / (parts * Width);
      add_list<Width, first_steps / parts, middle_steps>(
          scratch, scratch.leaders[pair / components], pair % components, first_component,
          job / Width % parts, job % Width);
    }
  }

 private:
  BINNACLE_INLINE void stage(Scratch& scratch, int thread, Count begin, int count,
                             int (&own_slots)[items]) const {
    Point<D> points[items] = {};
    for_striped<Shape>(thread, count, [&](int item, int at) {
      points[item] = deposit_.particles.point(begin + at);
    });
    stage_weights(scratch, thread, begin, count, 0);
    if (thread == 0) scratch.num_lists = 0;
    for_striped<Shape>(thread, count, [&](int item, int at) {
      Footing<D> footing;
      own_slots[item] = -1;
      scratch.heads[at] = end_of_list;
      if (!deposit_.mesh.locate(points[item], footing)) return;
      unsigned hash = window_of(at);
      BINNACLE_UNROLL
      for (int axis = 0; axis < D; ++axis) {
        const int place = swaps_ ? D - 1 - axis : axis;
        scratch.anchor[place][at] = footing.anchor[axis];
        scratch.within[place][at] = footing.within[axis];
        if (place < D - 1) hash = (hash * 31 + footing.anchor[axis]) * 0x9e3779b1U;
      }
      // The lists of a chain have consecutive slots.
      const unsigned last = swaps_ ? footing.anchor[0] : footing.anchor[D - 1];
      own_slots[item] = static_cast<int>(((hash * 0x85ebca6bU >> 16) + last) & (slots - 1));
      Kokkos::atomic_exchange(&scratch.table[own_slots[item]], at);
      scratch.heads[at] = at;
      scratch.has_later[at] = false;
    });
  }

  BINNACLE_INLINE void stage_weights(Scratch& scratch, int thread, Count begin, int count,
                                     int first_component) const {
    double weights[items][batch] = {};
    for_striped<Shape>(thread, count, [&](int item, int at) {
      deposit_.source.read(deposit_.particles, begin + at, first_component, weights[item]);
    });
    for_striped<Shape>(thread, count, [&](int item, int at) {
      BINNACLE_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (first_component + k < deposit_.source.components())
          scratch.weights[k][at] = totals_.in_units(first_component + k, weights[item][k]);
      }
    });
  }

  // With a width of 1, a list has a single thread. To keep enough threads busy, the tile is then
  // cut into windows of consecutive particles, and only those of one window share a list.
  BINNACLE_INLINE int window_of(int at) const {
    return deposit_.mesh.width() == 1 ? at / MeshTuning<Tuning>::narrowest_window : 0;
  }

  // Whether a particle's anchors are those of another, but for `steps` along the last axis.
  BINNACLE_INLINE static bool lies_after(const Scratch& scratch, int at, int other, int steps) {
    bool same = true;
    BINNACLE_UNROLL
    for (int axis = 0; axis < D; ++axis)
      same &= scratch.anchor[axis][at] - (axis == D - 1 ? steps : 0) == scratch.anchor[axis][other];
    return same;
  }

  BINNACLE_INLINE static void link(Scratch& scratch, int at, int count, int slot) {
    if (slot < 0) return;
    const int owner = scratch.table[slot];
    if (owner != at && lies_after(scratch, at, owner, 0)) {
      scratch.links[at] =
          static_cast<std::int16_t>(Kokkos::atomic_exchange(&scratch.heads[owner], at));
      return;
    }
    scratch.links[at] = end_of_list;
    scratch.leaders[scratch_add<Shape>(scratch.num_lists, 1)] = static_cast<std::int16_t>(at);
    // The slot before may hold anything. But if it names a particle with the right anchors, then
    // that particle wrote it for this tile, and so leads a list.
    const int before = scratch.table[(slot - 1) & (slots - 1)];
    const bool chained = owner == at && before >= 0 && before < count &&
                         polled_load(&scratch.heads[before]) != end_of_list &&
                         lies_after(scratch, at, before, 1);
    scratch.earlier[at] = static_cast<std::int16_t>(chained ? before : end_of_list);
    if (chained) scratch.has_later[before] = true;
  }

  template <int Width, int FirstSteps, int MiddleSteps>
  BINNACLE_INLINE void add_list(const Scratch& scratch, int leader, int in_batch,
                                int first_component, int first_step, int last_step) const {
    Total special{};
    Total sums[FirstSteps][MiddleSteps] = {};
    const bool chains =
        Width > 1 && scratch.num_lists * MeshTuning<Tuning>::longest_chained_mean > Shape::tile;
    if (chains && last_step > 0 && scratch.has_later[leader]) return;
    BINNACLE_NO_UNROLL
    for (int list = leader, step = last_step; list != end_of_list && step < Width; ++step) {
      BINNACLE_NO_UNROLL
      for (int at = scratch.heads[list]; at != end_of_list; at = scratch.links[at]) {
        const double weight = scratch.weights[in_batch][at];
        if (Totals::is_plain(weight)) {
          add_terms<Width>(scratch, at, weight, first_step, step, sums);
        } else {
          special += Totals::special(weight);
        }
      }
      list = chains ? scratch.earlier[list] : int{end_of_list};
    }

    const FieldLayout<D>& layout = deposit_.layout;
    const auto offset = [&](int axis, int along) {
      return layout.axes[axis].offset(scratch.anchor[axis][leader], along);
    };
    Count lines[MiddleSteps];
    const Count base =
        (first_component + in_batch) * layout.component_stride + offset(D - 1, last_step);
    BINNACLE_UNROLL
    for (int m = 0; m < MiddleSteps; ++m) lines[m] = base + (D > 2 ? offset(D / 2, m) : 0);
    BINNACLE_UNROLL
    for (int a = 0; a < FirstSteps; ++a) {
      const Count plane = D > 1 ? offset(0, first_step + a) : 0;
      BINNACLE_UNROLL
      for (int m = 0; m < MiddleSteps; ++m) {
        if (!is_zero(special)) sums[a][m] += special;
        totals_.template add<true>(plane + lines[m], sums[a][m]);
      }
    }
  }

  template <int Width, int FirstSteps, int MiddleSteps>
  BINNACLE_INLINE static void add_terms(const Scratch& scratch, int at, double weight,
                                        int first_step, int last_step,
                                        Total (&sums)[FirstSteps][MiddleSteps]) {
    double firsts[Width];
    double middles[Width];
    spline_shares(scratch.within[0][at], firsts);
    spline_shares(scratch.within[D / 2][at], middles);
    const double last = spline_share<Width>(scratch.within[D - 1][at], last_step);
    BINNACLE_UNROLL
    for (int a = 0; a < FirstSteps; ++a) {
      const double outer =
          outer_share<D>(FirstSteps == 1 ? pick(firsts, first_step) : firsts[a], last);
      BINNACLE_UNROLL
      for (int m = 0; m < MiddleSteps; ++m)
        sums[a][m] += Totals::term(outer, inner_share<D>(middles[m], weight));
    }
  }

  AnyDeposit deposit_;
  Totals totals_;
  Stretches<D> stretches_;
  /// In the scratch and in this layout, the last axis is the one that is contiguous in memory.
  bool swaps_;
};

}  // namespace binnacle::detail
