// Brings scattered particles together, for a field that misses the cache.
//
// A probe tells whether they are scattered. If so, they are partitioned by stretch, as many at a
// time as the memory allows. Clouds take their points and weights along. The user's stencil reads
// its own data, so only its row numbers move.
#pragma once

#include "binnacle/mesh/detail/sources.hpp"
#include "binnacle/mesh/detail/stretches.hpp"
#include "binnacle/mesh/detail/tuning.hpp"
#include "binnacle/partition/detail/partition.hpp"
#include "binnacle/team/detail/probe.hpp"
#include "binnacle/team/detail/stream_each.hpp"

namespace binnacle::detail {

/// Whether a row is far from the next one, along any axis.
template <class AnyDeposit>
struct JumpsAway {
  AnyDeposit deposit;

  BINNACLE_INLINE bool operator()(Count row) const {
    constexpr Count reach = 16;
    Footing<AnyDeposit::dimension> own;
    Footing<AnyDeposit::dimension> next;
    if (!deposit.locate(row, own) || !deposit.locate(row + 1, next)) return false;
    bool far = false;
    BINNACLE_UNROLL
    for (int axis = 0; axis < AnyDeposit::dimension; ++axis)
      far |= are_apart<Count>(own.anchor[axis], next.anchor[axis], reach);
    return far;
  }
};

template <class AnyDeposit>
struct ByStretchPolicy : PolicyDefaults {
  static constexpr int D = AnyDeposit::dimension;
  static constexpr bool moves_rows = is_own_stencil<typename AnyDeposit::Source>;
  using Digits = WindowDigits<std::uint8_t>;
  struct AnyMove {
    using Key = std::uint8_t;
    using Word = std::conditional_t<moves_rows, std::uint32_t, double>;
    decltype(AnyDeposit::particles) particles;
    typename AnyDeposit::Source source;
    Span<Key> stretches;
    Table<Word> to;

    BINNACLE_INLINE int words() const { return to.components; }
    BINNACLE_INLINE static bool writes_keys() { return false; }
    BINNACLE_INLINE Key key(Count row) const { return stretches(row); }
    BINNACLE_INLINE Key& key_to(Count row) const { return stretches(row); }
    BINNACLE_INLINE Word& value_to(Count row, int word) const { return to(row, word); }

    BINNACLE_INLINE Word value(Count row, [[maybe_unused]] int word) const {
      if constexpr (moves_rows) {
        return static_cast<Word>(row);
      } else if (word >= D) {
        return component_of(source.weights, particles.first + row, word - D);
      } else if constexpr (AnyDeposit::repeatable) {
        // A choice among the axes themselves makes clang 21 fail for HIP.
        double coordinate = 0;
        BINNACLE_UNROLL
        for (int axis = 0; axis < D; ++axis) {
          if (axis == word) coordinate = particles.points.axes[axis](particles.first + row);
        }
        return coordinate;
      } else {
        return particles.copy(row, word);
      }
    }
  };

  AnyMove reads_and_writes;
  Digits whole_key;

  BINNACLE_INLINE const AnyMove& move() const { return reads_and_writes; }
  BINNACLE_INLINE auto keys() const { return reads_and_writes.stretches; }
  BINNACLE_INLINE Digits digits(int /*fan*/, Count /*column*/) const { return whole_key; }
};

template <class Tuning, class AnyDeposit>
class Gatherer {
  static constexpr int D = AnyDeposit::dimension;
  static constexpr int digit_bits = PartitionTuning<Tuning>::digit_bits;
  using Tuned = MeshTuning<Tuning>;
  using Policy = ByStretchPolicy<AnyDeposit>;
  using Word = typename Policy::AnyMove::Word;
  using Partition = ArrayPartition<Tuning, typename PartitionTuning<Tuning>::template PassShape<8>>;

 public:
  /// Plans for totals of `bytes` bytes, with temporaries of at most `room` bytes.
  template <class Exec>
  Gatherer(const Exec& exec, const AnyDeposit& deposit, Count bytes, std::size_t room)
      : Gatherer(exec, bytes, deposit.layout.components) {
    const Count least = max(Tuned::least_gathered, bytes / Tuned::sparsest_gathered);
    while (rows_ >= least && bytes_taken(exec) > room) rows_ /= 2;
    rows_ = min(rows_, deposit.particles.n);
    if (rows_ < least) rows_ = 0;
  }

  /// The plan that takes the most memory, of those for this deposit and for any smaller one. A
  /// smaller field makes gathering pay for fewer particles, and fewer components make a part
  /// longer.
  template <class Exec>
  static Gatherer largest_plan(const Exec& exec, const AnyDeposit& deposit, Count bytes) {
    Gatherer found(exec, 0, 1);
    for (int components = deposit.layout.components; components > 0; --components) {
      Gatherer plan(exec, bytes, components);
      plan.rows_ = min(plan.rows_, deposit.particles.n);
      if (plan.rows_ >= Tuned::least_gathered && plan.bytes_taken(exec) > found.bytes_taken(exec))
        found = plan;
      // Once a part holds all particles, fewer components only take less.
      if (plan.rows_ == deposit.particles.n) break;
    }
    return found;
  }

  template <class Exec>
  void take(const Exec& exec, Arena& arena) {
    if (rows_ == 0) return;
    scattered_ = arena.take<Flag>(1);
    points_ = take_table<double>(arena, AnyDeposit::repeatable ? 0 : D);
    keys_ = {arena.take<std::uint8_t>(rows_)};
    gathered_ = take_table<Word>(arena, words_);
    partition_ = Partition(exec, arena, rows_);
  }

  /// Calls `body(gated_call, part, stretches)` for the particles as they are, and for each gathered
  /// part of them. The gates let the kernels of only one of these two ways run.
  template <class Exec, class Body>
  void run(const Call<Exec>& call, const AnyDeposit& deposit, const Body& body) const {
    const Count n = deposit.particles.n;
    if (rows_ == 0 || n < 2) return body(call, deposit, {});
    const auto run_unless_scattered = [&](const AnyDeposit& part) {
      probe<Tuning>(call, JumpsAway<AnyDeposit>{part}, part.particles.n - 1, 45, scattered_);
      body(call.when(scattered_, false), part, {});
    };
    if constexpr (AnyDeposit::repeatable) run_unless_scattered(deposit);
    const Count even_rows = ceil_div(n, ceil_div(n, rows_));
    for (Count begin = 0; begin < n; begin += even_rows) {
      AnyDeposit part = repeatable_part(call, deposit, begin, even_rows, points_);
      if constexpr (!AnyDeposit::repeatable) run_unless_scattered(part);
      const Stretches<D> stretches = gather(call.when(scattered_), part);
      body(call.when(scattered_), part, stretches);
    }
  }

 private:
  // Plans the longest part, for any number of particles and any room.
  template <class Exec>
  Gatherer(const Exec& exec, Count bytes, int components)
      : bytes_(bytes), words_(Policy::moves_rows ? 1 : D + components) {
    // On several threads, a CPU puts the row numbers in order anyway.
    const bool is_shared = Tuning::wave(exec) > 1;
    if (bytes <= Tuned::cached_field_bytes(is_shared) ||
        (Tuning::for_host && Policy::moves_rows && is_shared))
      return;
    const Count row_bytes = words_ * sizeof(Word) + (AnyDeposit::repeatable ? 0 : sizeof(Point<D>));
    rows_ = Tuned::most_gathered_bytes / row_bytes;
  }

  template <class Exec>
  std::size_t bytes_taken(const Exec& exec) {
    return bytes_for([&](Arena& arena) { take(exec, arena); });
  }

  // A CPU keeps a row together, and a GPU a column.
  template <class T>
  Table<T> take_table(Arena& arena, int columns) const {
    T* const data = arena.take<T>(rows_ * columns);
    return Tuning::for_host ? Table<T>::packed(data, rows_, columns)
                            : Table<T>{data, rows_, columns, 1, rows_};
  }

  template <class Exec>
  Stretches<D> gather(const Call<Exec>& call, AnyDeposit& part) const {
    const Count wanted = max<Count>(bytes_ / Tuned::stretch_bytes, 2);
    auto stretches = Stretches<D>::of(part.layout, min<Count>(wanted, 1 << digit_bits));
    using Keys = PendingKeys<PlaceOfRow<AnyDeposit, Stretches<D>>>;
    stream_each<Tuning>(call, "keys", part.particles.n,
                        StoreKeys<Keys, Span<std::uint8_t>>{{{part, stretches, 0}}, keys_});
    Partition partition = partition_;
    partition.n = part.particles.n;
    partition.open(call, static_cast<int>(stretches.size()));
    partition.run(call,
                  Policy{{}, {part.particles, part.source, keys_, gathered_}, {{0, digit_bits}}},
                  StoredKeys{});
    stretches.starts = partition.tables.digit_starts;
    if constexpr (Policy::moves_rows) {
      part.particles.order = gathered_.data;
    } else {
      part.particles.copy = gathered_;
    }
    return stretches;
  }

  Count bytes_;
  int words_;
  /// The particles that are partitioned at a time, or 0 if none are.
  Count rows_ = 0;
  Flag* scattered_ = nullptr;
  Table<double> points_{};
  Span<std::uint8_t> keys_;
  Table<Word> gathered_{};
  Partition partition_;
};

}  // namespace binnacle::detail
