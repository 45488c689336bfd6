// A deposit on a GPU, where a team takes a tile of particles at a time.
#pragma once

#include "binnacle/mesh/detail/deposit_lists.hpp"

namespace binnacle::detail {

/// The user's stencil adds into a cache in scratch, which is added to the field after each tile.
template <class Tuning, class AnyDeposit, class Totals>
struct DepositStencils {
  using Shape = typename MeshTuning<Tuning>::Stencils;
  using Total = typename Totals::Total;
  using Cache = SampleCache<Total>;
  static constexpr int slots =
      MeshTuning<Tuning>::sample_cache_bytes / (Cache::line * sizeof(Total));
  struct Scratch {
    Total sums[slots * Cache::line];
    std::uint64_t owners[slots];
  };

  AnyDeposit deposit;
  Totals totals;
  Stretches<AnyDeposit::dimension> stretches;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    const int thread = team.team_rank();
    const Cache cache{scratch.sums, scratch.owners, slots};
    for_tiles_of_share<Shape>(team, deposit.particles.n, [&](Count begin, int count) {
      stretches.prefetch_share(totals, deposit.layout, deposit.particles.n,
                               begin + MeshTuning<Tuning>::rows_ahead, count, thread,
                               Shape::threads);
      cache.clear(thread, Shape::threads);
      barrier<Shape>(team);
      // Neighboring threads take particles that are far apart, since they would otherwise queue at
      // the samples of one cell.
      constexpr int crew = Shape::threads % 32 == 0 ? 32 : 1;
      BINNACLE_NO_UNROLL
      for (int turn = thread; turn < Shape::tile; turn += Shape::threads) {
        const int at = turn % crew * (Shape::tile / crew) + turn / crew;
        if (at < count)
          deposit.call_stencil(deposit.particles.row_at(begin + at), AnyTotals(totals, &cache));
      }
      barrier<Shape>(team);
      cache.flush(totals, thread, Shape::threads);
      barrier<Shape>(team);
    });
  }
};

/// What DepositOnHost is to a CPU. It needs no temporaries.
template <class Tuning, class AnyDeposit, class Totals>
struct DepositInTiles {
  using Kernel = std::conditional_t<is_own_stencil<typename AnyDeposit::Source>,
                                    DepositStencils<Tuning, AnyDeposit, Totals>,
                                    DepositLists<Tuning, AnyDeposit, Totals>>;

  template <class Exec>
  DepositInTiles(const Exec& /*exec*/, const AnyDeposit& /*deposit*/, Count /*size*/,
                 std::size_t /*room*/, bool /*may_copy*/) {}
  template <class Exec>
  static void take(const Exec& /*exec*/, Arena& /*arena*/) {}
  static bool lacks_copies() { return false; }
  static bool can_overwrite() { return false; }

  template <class Exec>
  static void run(const Call<Exec>& call, const AnyDeposit& deposit, const Totals& totals,
                  const Stretches<AnyDeposit::dimension>& stretches, bool /*overwrite*/) {
    // Short shares keep the teams that run together close in the field.
    const Count tiles = ceil_div<Count>(deposit.particles.n, Kernel::Shape::tile);
    const Count share = stretches.starts != nullptr ? 1 : 4;
    call.teams("tiles", short_share_teams<Tuning>(call.exec(), tiles, share),
               Kernel{deposit, totals, stretches});
  }
};

}  // namespace binnacle::detail
