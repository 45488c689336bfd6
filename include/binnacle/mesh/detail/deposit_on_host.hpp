// A deposit on a CPU, which uses no atomics. Threads keep out of each other's way in one of two
// ways.
//
// Where the field is small, each thread deposits its share of the particles into a copy of its own,
// and the copies are added up. Otherwise the particles are binned by region, a few million at a
// time, and the threads share out the regions of one color after the other. See regions.hpp.
#pragma once

#include <new>

#include "binnacle/group/detail/bin_on_host.hpp"
#include "binnacle/mesh/detail/cloud.hpp"
#include "binnacle/mesh/detail/regions.hpp"
#include "binnacle/mesh/detail/sources.hpp"
#include "binnacle/mesh/detail/stretches.hpp"
#include "binnacle/mesh/detail/tuning.hpp"

namespace binnacle::detail {

/// One thread's particles, from place `begin` to `end` of their order.
template <class AnyDeposit, class Totals>
struct DepositShare {
  static constexpr int D = AnyDeposit::dimension;
  AnyDeposit deposit;
  Totals totals;

  BINNACLE_INLINE void run(Count begin, Count end) const {
    if constexpr (is_own_stencil<typename AnyDeposit::Source>) {
      for (Count place = begin; place < end; ++place)
        deposit.call_stencil(row_at(place, end), AnyTotals(totals));
    } else {
      detail::with_width(deposit.mesh.width(), *this, begin, end);
    }
  }

  template <int Width>
  BINNACLE_INLINE void with_width(Count begin, Count end) const {
    // A local copy, which no store can be suspected of changing.
    const DepositShare own = *this;
    const OffsetTables<D> tables(deposit.layout, end - begin);
    if constexpr (std::is_same_v<Totals, ExactTotals>) {
      own.template add_in_rounds<Width>(begin, end, *this, tables);
    } else {
      // The most common deposit gets a loop of its own, from which the compiler drops these tests.
      if constexpr (Width <= 2) {
        const auto& particles = own.deposit.particles;
        if (particles.order == nullptr && particles.copy.components == 0 && tables.exist())
          return own.template add_clouds<Width>(begin, end, *this, tables);
      }
      own.template add_clouds<Width>(begin, end, *this, tables);
    }
  }

 private:
  // Rare paths get the address of `original`, so that this copy can stay in registers.
  template <int Width>
  BINNACLE_HOT void add_clouds(Count begin, Count end, const DepositShare& original,
                               const OffsetTables<D>& tables) const {
    constexpr int batch = AnyDeposit::Source::batch;
    const int components = deposit.source.components();
    for (Count place = begin; place < end; ++place) {
      const Count row = row_at(place, end);
      Footing<D> footing;
      if (!original.deposit.mesh.locate(deposit.particles.point(row), footing)) continue;
      const Cloud<D, Width> cloud(footing, original.deposit.layout, tables);
      for (int first = 0; first < components; first += batch) {
        double weights[batch];
        deposit.source.read(deposit.particles, row, first, weights);
        for (int k = 0; k < min(batch, components - first); ++k)
          add(totals, cloud, first + k, weights[k]);
      }
    }
  }

  // An exact term takes so many instructions that the CPU cannot look ahead to the next particle's
  // cache miss. So each round first locates a few particles and asks for their samples.
  template <int Width>
  BINNACLE_HOT void add_in_rounds(Count begin, Count end, const DepositShare& original,
                                  const OffsetTables<D>& tables) const {
    constexpr int round = Width == 1 ? 64 : Width == 2 ? 16 : 4;
    constexpr int batch = AnyDeposit::Source::batch;
    const int components = deposit.source.components();
    Count rows[round];
    Cloud<D, Width> clouds[round];
    double weights[round][batch];
    for (Count place = begin; place < end;) {
      int count = 0;
      for (; count < round && place < end; ++place) {
        rows[count] = row_at(place, end);
        Footing<D> footing;
        if (!original.deposit.mesh.locate(deposit.particles.point(rows[count]), footing)) continue;
        // It is made in its place, because a copy would wait for the stores that made it.
        read_samples_ahead(*new (&clouds[count++])
                               Cloud<D, Width>(footing, original.deposit.layout, tables));
      }
      for (int c = 0; c < components; ++c) {
        for (int i = 0; c % batch == 0 && i < count; ++i)
          deposit.source.read(deposit.particles, rows[i], c, weights[i]);
        // With the scale in a local, the compiler works out the step only once.
        const unsigned scale = totals.scales[c];
        Totals component = totals.from(c * deposit.layout.component_stride);
        component.scales = &scale;
        for (int i = 0; i < count; ++i) add(component, clouds[i], 0, weights[i][c % batch]);
      }
    }
  }

  template <int Width>
  BINNACLE_HOT void read_samples_ahead(const Cloud<D, Width>& cloud) const {
    BINNACLE_UNROLL_FULLY
    for (int m = 0; m < (D > 2 ? Width : 1); ++m) {
      BINNACLE_UNROLL_FULLY
      for (int k = 0; k < Width; ++k) {
        // One of the two outer axes runs along the lines of samples, so this meets each line.
        totals.read_ahead((D > 2 ? cloud.offsets[D / 2][m] : 0) +
                          (D > 1 ? cloud.offsets[0][k] : 0) + cloud.offsets[D - 1][k]);
      }
    }
  }

  BINNACLE_HOT Count row_at(Count place, Count end) const {
    const auto& particles = deposit.particles;
    if (BINNACLE_LIKELY(particles.order == nullptr)) return place;
    const Count soon = particles.order[min(place + 16, end - 1)];
    particles.read_ahead(soon);
    if constexpr (!is_own_stencil<typename AnyDeposit::Source>) {
      if (particles.copy.components <= D)
        read_ahead(deposit.source.weights, particles.first + soon);
    }
    return particles.order[place];
  }

  template <int Width>
  BINNACLE_HOT void add(const Totals& into, const Cloud<D, Width>& cloud, int component,
                        double weight) const {
    weight = into.in_units(component, weight);
    const bool plain = Totals::is_plain(weight);
    const Count base = component * deposit.layout.component_stride;
    BINNACLE_UNROLL_FULLY
    for (int m = 0; m < (D > 2 ? Width : 1); ++m) {
      const double inner = inner_share<D>(cloud.shares[D / 2][m], weight);
      const Totals plane = into.from(base + (D > 2 ? cloud.offsets[D / 2][m] : 0));
      BINNACLE_UNROLL_FULLY
      for (int a = 0; a < (D > 1 ? Width : 1); ++a) {
        const Totals line = plane.from(D > 1 ? cloud.offsets[0][a] : 0);
        BINNACLE_UNROLL_FULLY
        for (int z = 0; z < Width; ++z) {
          const double outer = outer_share<D>(cloud.shares[0][a], cloud.shares[D - 1][z]);
          line.template add<false>(cloud.offsets[D - 1][z],
                                   plain ? Totals::term(outer, inner) : Totals::special(weight));
        }
      }
    }
  }
};

/// Each of `threads` threads takes an even share of the particles. With `starts`, those are the
/// particles of `regions` regions, and a share ends where a region does. With `copy_pitch`, each
/// thread has totals of its own, which it clears first.
template <class AnyDeposit, class Totals>
struct DepositShares {
  AnyDeposit deposit;
  Totals totals;
  Count threads;
  Count copy_pitch = 0;
  const std::uint32_t* starts = nullptr;
  Count regions = 0;

  BINNACLE_INLINE void operator()(Count thread) const {
    Totals own = totals;
    own.cells += thread * copy_pitch;
    if (copy_pitch > 0) memset(static_cast<void*>(own.cells), 0, own.size * sizeof(*own.cells));
    DepositShare<AnyDeposit, Totals>{deposit, own}.run(begin_of(thread), begin_of(thread + 1));
  }

 private:
  BINNACLE_INLINE Count begin_of(Count thread) const {
    if (starts == nullptr) return share_begin(deposit.particles.n, threads, thread);
    const Count even = starts[0] + share_begin(starts[regions] - starts[0], threads, thread);
    return starts[first_where<Count>(0, regions, [&](Count r) { return starts[r] >= even; })];
  }
};

template <class Cell, int D>
struct AddCopies {
  Cell* cells;
  Elements<D> elements;
  bool overwrite;
  const Cell* copies;
  Count count;
  Count pitch;

  BINNACLE_INLINE void operator()(Count element) const {
    Cell& cell = cells[elements.offset(element)];
    Cell sum = overwrite ? Cell{} : cell;
    for (Count copy = 0; copy < count; ++copy) sum += copies[copy * pitch + element];
    cell = sum;
  }
};

template <class Tuning, class AnyDeposit, class Totals>
class DepositOnHost {
  static constexpr int D = AnyDeposit::dimension;
  using Tuned = MeshTuning<Tuning>;
  using Cell = typename Totals::Cell;
  using Kernel = DepositShares<AnyDeposit, Totals>;
  using Binner = BinOnHost<Tuning, std::uint16_t, WordSpan<std::uint32_t, 1>, Span<std::uint32_t>>;

 public:
  /// Plans a deposit into `size` cells, with temporaries of at most `room` bytes. With too little
  /// room for either way, one thread does it all.
  template <class Exec>
  DepositOnHost(const Exec& exec, const AnyDeposit& deposit, Count size, std::size_t room,
                bool may_copy)
      : threads_(min(stream_teams<Tuning>(exec, deposit.particles.n), Tuning::wave(exec))),
        pitch_(size + 128 / sizeof(Cell)) {
    if (threads_ <= 1) return;
    const Count bytes = size * sizeof(Cell);
    const auto fits = [&] { return bytes_for([&](Arena& arena) { take(exec, arena); }) <= room; };
    const double terms = deposit.terms() * deposit.layout.components;
    const auto copies_pay = [&](Count n) {
      return static_cast<double>(threads_ * bytes) <=
             Tuned::copied_bytes_per_term * terms * static_cast<double>(n);
    };
    // There is room for both ways, because a later call with fewer particles may take the other.
    has_copies_ = may_copy && bytes <= Tuned::most_copied_bytes;
    has_copies_ = has_copies_ && fits();
    if (!has_copies_ || !copies_pay(Tuning::grain)) rows_ = Tuned::most_binned;
    while (rows_ >= Tuning::grain && !fits()) rows_ /= 2;
    rows_ = min(rows_, deposit.particles.n);
    if (rows_ < Tuning::grain) rows_ = 0;
    uses_copies_ = has_copies_ && (copies_pay(deposit.particles.n) || rows_ == 0 ||
                                   regions_of(deposit).per_color() < threads_ / 2);
  }

  template <class Exec>
  void take(const Exec& exec, Arena& arena) {
    copies_ = arena.overlay(
        [&](Arena& shared) { return shared.take<Cell>(has_copies_ ? threads_ * pitch_ : 0); });
    if (rows_ == 0) return;
    constexpr int columns = AnyDeposit::repeatable ? 0 : D;
    points_ = Table<double>::packed(arena.take<double>(rows_ * columns), rows_, columns);
    order_ = arena.take<std::uint32_t>(rows_);
    starts_ = arena.take<std::uint32_t>(most_regions() + 1);
    keys_ = {arena.take<std::uint16_t>(rows_)};
    // A part with fewer rows or regions is binned in the same room.
    bin_room_ = arena;
    [[maybe_unused]] const Binner largest_part(exec, arena, rows_, most_regions(), keys_);
  }

  /// Whether the plan has no room for the copies that its threads would make of a smaller field.
  bool lacks_copies() const { return threads_ > 1 && !has_copies_; }

  /// Whether run() can overwrite the totals, so that they need not be cleared.
  bool can_overwrite() const { return uses_copies_; }

  template <class Exec>
  void run(const Call<Exec>& call, const AnyDeposit& deposit, const Totals& totals,
           const Stretches<D>& /*stretches*/, bool overwrite) const {
    if (uses_copies_) return run_on_copies(call, deposit, totals, overwrite);
    if (rows_ == 0) return call.for_each("shares", 1, Kernel{deposit, totals, 1});
    for (Count begin = 0; begin < deposit.particles.n; begin += rows_)
      run_by_regions(call, repeatable_part(call, deposit, begin, rows_, points_), totals);
  }

 private:
  Count most_regions() const { return min(rows_ / 32, Tuned::most_regions); }

  Regions<D> regions_of(const AnyDeposit& deposit) const {
    return {deposit.layout, deposit.span(), most_regions(), 4 * threads_};
  }

  template <class Exec>
  void run_on_copies(const Call<Exec>& call, const AnyDeposit& deposit, const Totals& totals,
                     bool overwrite) const {
    Kernel kernel{deposit, totals, threads_, pitch_};
    kernel.deposit.layout = deposit.layout.packed();
    kernel.totals.cells = copies_;
    call.for_each("shares", threads_, kernel);
    call.for_each("copies", totals.size,
                  AddCopies<Cell, D>{totals.cells, Elements<D>(deposit.layout), overwrite, copies_,
                                     threads_, pitch_});
  }

  template <class Exec>
  void run_by_regions(const Call<Exec>& call, AnyDeposit part, const Totals& totals) const {
    const Regions<D> regions = regions_of(part);
    Arena arena = bin_room_;
    const PendingKeys<PlaceOfRow<AnyDeposit, Regions<D>>> keys{
        {part, regions, static_cast<int>(regions.size())}};
    Binner(call.exec(), arena, part.particles.n, regions.size(), keys_)
        .run(call, keys, nullptr, {order_}, {starts_});
    part.particles.order = order_;
    for (Count color = 0; color < regions.colors(); ++color) {
      call.for_each("shares", threads_,
                    Kernel{part, totals, threads_, 0, starts_ + color * regions.per_color(),
                           regions.per_color()});
    }
  }

  Count threads_;
  /// Copies are a few cache lines apart.
  Count pitch_;
  bool has_copies_ = false;
  bool uses_copies_ = false;
  /// The particles that are binned at a time, or 0 if none are.
  Count rows_ = 0;
  Cell* copies_ = nullptr;
  Table<double> points_{};
  std::uint32_t* order_ = nullptr;
  std::uint32_t* starts_ = nullptr;
  Span<std::uint16_t> keys_;
  Arena bin_room_;
};

}  // namespace binnacle::detail
