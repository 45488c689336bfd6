// Runs a deposit, either straight into the field or reproducibly.
//
// A reproducible deposit first finds the largest weight of each component, or the largest term of
// the user's stencil. That fixes a step, and all terms are then added as whole numbers of steps.
// See totals.hpp. Each total is rounded once.
#pragma once

#include "binnacle/mesh/detail/deposit_on_host.hpp"
#include "binnacle/mesh/detail/deposit_tiles.hpp"
#include "binnacle/mesh/detail/gatherer.hpp"

namespace binnacle::detail {

template <class Cell, int D>
struct ClearCells {
  Cell* cells;
  Elements<D> elements;
  BINNACLE_INLINE void operator()(Count element) const { cells[elements.offset(element)] = Cell{}; }
};

/// Adds the terms of a deposit to totals of either kind.
template <class Tuning, class AnyDeposit, class Totals>
class Depositor {
  static constexpr int D = AnyDeposit::dimension;
  using Cell = typename Totals::Cell;
  using Way = std::conditional_t<Tuning::for_host, DepositOnHost<Tuning, AnyDeposit, Totals>,
                                 DepositInTiles<Tuning, AnyDeposit, Totals>>;

 public:
  /// Reserves the room that this deposit or any smaller one needs, above what `take_totals` takes.
  ///
  /// A CPU's threads copy a small field, and those copies can exceed the memory bound of a deposit
  /// into a large one. So that deposit caps the workspace, and later ones copy only into the memory
  /// that is there. Returns whether this one may copy.
  template <class Exec, class Describe>
  static bool reserve(Call<Exec>& call, const AnyDeposit& deposit, const Describe& take_totals) {
    const Exec& exec = call.exec();
    const Count size = deposit.layout.elements();
    auto gatherer = Gatherer<Tuning, AnyDeposit>::largest_plan(exec, deposit, size * sizeof(Cell));
    Way way(exec, deposit, size, largest<std::size_t>, true);
    const auto take_all = [&](Arena& arena) {
      take_totals(arena);
      gatherer.take(exec, arena);
      way.take(exec, arena);
    };
    const bool may_copy = call.cap_allows(take_all);
    if (!may_copy) way = Way(exec, deposit, size, largest<std::size_t>, false);
    call.reserve(take_all);
    if (way.lacks_copies()) call.cap();
    return may_copy;
  }

  /// Plans for `size` cells, with temporaries of at most `room` bytes.
  template <class Exec>
  Depositor(const Exec& exec, const AnyDeposit& deposit, Count size, std::size_t room,
            bool may_copy)
      : way_(exec, deposit, size, room, may_copy),
        gatherer_(exec, deposit, size * sizeof(Cell),
                  room - bytes_for([&](Arena& arena) { way_.take(exec, arena); })) {}

  template <class Exec>
  void take(const Exec& exec, Arena& arena) {
    gatherer_.take(exec, arena);
    way_.take(exec, arena);
  }

  template <class Exec>
  void run(const Call<Exec>& call, const AnyDeposit& deposit, const Totals& totals,
           bool overwrite) const {
    if (overwrite && !way_.can_overwrite())
      stream_each<Tuning>(call, "clear", totals.size,
                          ClearCells<Cell, D>{totals.cells, Elements<D>(deposit.layout)});
    gatherer_.run(
        call, deposit,
        [&](const Call<Exec>& gated, const AnyDeposit& part, const Stretches<D>& stretches) {
          way_.run(gated, part, totals, stretches, overwrite);
        });
  }

 private:
  Way way_;
  Gatherer<Tuning, AnyDeposit> gatherer_;
};

/// A deposit into totals that the caller owns.
template <class Tuning, class Exec, class AnyDeposit, class Totals>
void add_terms(Call<Exec>& call, const AnyDeposit& deposit, const Totals& totals, bool overwrite) {
  using Plan = Depositor<Tuning, AnyDeposit, Totals>;
  const bool may_copy = Plan::reserve(call, deposit, [](Arena& /*arena*/) {});
  Plan depositor(call.exec(), deposit, totals.size, call.room(), may_copy);
  call.carve([&](Arena& arena) { depositor.take(call.exec(), arena); });
  depositor.run(call, deposit, totals, overwrite);
}

/// Raises `scales` to those of the largest terms. No term of a cloud is larger than its weight.
template <class Tuning, class AnyDeposit>
struct FindScales {
  using Shape = detail::Shape<typename Tuning::Stream::Warp, Tuning::Stream::threads, 4, 2>;
  using Scratch = NoScratch;
  static constexpr bool even_shares = true;
  AnyDeposit deposit;
  unsigned* scales;
  /// The scales are raised by this much more.
  unsigned coarser;

  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, NoScratch& /*scratch*/) const {
    const int components = deposit.layout.components;
    for (int first = 0; first < components; first += LargestTerms::count) {
      LargestTerms found{first, {}};
      for_tiles_of_share<Shape>(team, deposit.particles.n, [&](Count begin, int count) {
        see_tile(found, team.team_rank(), begin, count);
      });
      BINNACLE_UNROLL
      for (int k = 0; k < LargestTerms::count; ++k) {
        const unsigned scale = min(found.scales[k] + coarser, FixedPoint::largest_finite_scale);
        if (first + k < components && polled_load(scales + first + k) < scale)
          atomic_join(Max{}, scales[first + k], scale);
      }
    }
  }

 private:
  BINNACLE_INLINE void see_tile(LargestTerms& found, int thread, Count begin, int count) const {
    if constexpr (is_own_stencil<typename AnyDeposit::Source>) {
      BINNACLE_NO_UNROLL
      for (int at = thread; at < count; at += Shape::threads)
        deposit.call_stencil(begin + at, AnyTotals(found));
    } else {
      constexpr int batch = AnyDeposit::Source::batch;
      double weights[Shape::items][batch] = {};
      for_striped<Shape>(thread, count, [&](int item, int at) {
        deposit.source.read(deposit.particles, begin + at, found.first, weights[item]);
      });
      // A stray particle must not count, but only one with a new largest weight is looked at.
      for_striped<Shape>(thread, count, [&](int item, int at) {
        bool larger = false;
        BINNACLE_UNROLL
        for (int k = 0; k < batch; ++k)
          larger |= found.scale_of(weights[item][k]) > found.scales[k];
        Footing<AnyDeposit::dimension> footing;
        if (!larger || !deposit.locate(begin + at, footing)) return;
        BINNACLE_UNROLL
        for (int k = 0; k < batch; ++k)
          found.scales[k] = max(found.scales[k], found.scale_of(weights[item][k]));
      });
    }
  }
};

/// The most terms that the user's stencil may add to one element for one particle, in a
/// reproducible deposit.
inline constexpr int most_stencil_terms = 128;

struct CarrySums {
  FixedSum* cells;
  BINNACLE_INLINE void operator()(Count i) const { cells[i].carry(); }
};

template <class T, int D>
struct RoundSums {
  ExactTotals totals;
  T* field;
  Elements<D> elements;
  bool accumulate;

  BINNACLE_INLINE void operator()(Count i) const {
    const Count element = totals.first + i;
    const T total = totals.cells[i].value<T>(totals.scales[elements.component(element)]);
    T& result = field[elements.offset(element)];
    result = accumulate ? result + total : total;
  }
};

template <class Tuning, class Exec, class AnyDeposit, class T>
void deposit_reproducibly(Call<Exec>& call, AnyDeposit deposit, T* field, bool accumulate) {
  constexpr int D = AnyDeposit::dimension;
  const Count n = deposit.particles.n;
  call.require(n <= most_reproducible_values / 2, "a reproducible deposit takes at most ",
               most_reproducible_values / 2, " particles, not ", n);
  const Elements<D> elements(deposit.layout);
  deposit.layout = deposit.layout.packed();
  const Count size = deposit.layout.elements();

  ExactTotals totals{nullptr, size, 0, nullptr};
  unsigned* scales = nullptr;
  const auto take_totals = [&](Arena& arena) {
    totals.scales = scales = arena.take<unsigned>(deposit.layout.components);
    totals.cells = arena.take<FixedSum>(totals.size);
  };
  using Plan = Depositor<Tuning, AnyDeposit, ExactTotals>;
  const bool may_copy = Plan::reserve(call, deposit, take_totals);
  // Under a limit, the field is deposited in up to 64 slices, each of which reads all particles.
  for (Count slices = 2; slices <= 64 && !call.fits(take_totals); slices *= 2)
    totals.size = ceil_div(size, slices);
  Plan depositor(call.exec(), deposit, totals.size, call.room_above(take_totals), may_copy);
  call.carve([&](Arena& arena) {
    take_totals(arena);
    depositor.take(call.exec(), arena);
  });

  // The terms of a cloud add up to its weight, but all those of a stencil may be the largest. The
  // high limb has room for so many of those only if the steps are coarser.
  const Count most_terms = is_own_stencil<typename AnyDeposit::Source> ? n * most_stencil_terms : n;
  const int coarser = bit_width(most_terms / most_reproducible_values);
  call.for_each("clear", deposit.layout.components, Fill<unsigned>{scales, 0});
  call.teams("scales", stream_teams<Tuning>(call.exec(), n),
             FindScales<Tuning, AnyDeposit>{deposit, scales, static_cast<unsigned>(coarser)});
  // At an edge, all terms of a particle can go to one sample.
  const double terms =
      is_own_stencil<typename AnyDeposit::Source> ? most_stencil_terms : deposit.terms();
  const auto rows = static_cast<Count>(MeshTuning<Tuning>::terms_between_carries / terms);
  for (; totals.first < size; totals.first += totals.size) {
    totals.size = min(totals.size, size - totals.first);
    depositor.run(call, deposit.part(0, rows), totals, true);
    for (Count begin = rows; begin < n; begin += rows) {
      call.for_each("carry", totals.size, CarrySums{totals.cells});
      depositor.run(call, deposit.part(begin, rows), totals, false);
    }
    call.for_each("round", totals.size, RoundSums<T, D>{totals, field, elements, accumulate});
  }
}

template <class Tuning, class Exec, class Points, class Source, int D, class T>
void run_deposit(Call<Exec>& call, const Points& points, const Source& source, const Mesh<D>& mesh,
                 const FieldLayout<D>& layout, T* field, const DepositOptions& options) {
  if (layout.components == 0) return;
  const Deposit<Points, Source, D> deposit{{points, 0, points.n}, source, mesh, layout};
  if (options.reproducible)
    return deposit_reproducibly<Tuning>(call, deposit, field, options.accumulate);
  add_terms<Tuning>(call, deposit, RealTotals<T>{field, layout.elements()}, !options.accumulate);
}

}  // namespace binnacle::detail
