#pragma once

#include "binnacle/mesh/detail/totals.hpp"

namespace binnacle::detail {

/// Partial sums of a field's elements in a team's scratch. A *line* is four neighboring elements.
/// Each line has one slot that it may use, and the first line to ask for a slot gets it. The terms
/// of a line that comes too late go to the field at once.
template <class Total>
struct SampleCache {
  static constexpr int line = 4;
  static constexpr std::uint64_t vacant = largest<std::uint64_t>;
  Total* sums;
  std::uint64_t* owners;
  /// A power of two.
  int slots;

  BINNACLE_INLINE void clear(int thread, int threads) const {
    for (int slot = thread; slot < slots; slot += threads) owners[slot] = vacant;
    for (int i = thread; i < slots * line; i += threads) sums[i] = Total{};
  }

  template <class Totals>
  BINNACLE_INLINE void add(const Totals& totals, Count at, const Total& term) const {
    const std::uint64_t wanted = static_cast<std::uint64_t>(at) / line;
    // The golden ratio spreads out the lines of a row, and also rows of any length.
    const int slot =
        static_cast<int>(static_cast<unsigned>(wanted) * 0x9e3779b1U >> 16) & (slots - 1);
    std::uint64_t owner = polled_load(owners + slot);
    if (owner == vacant) owner = Kokkos::atomic_compare_exchange(owners + slot, vacant, wanted);
    if (owner == vacant || owner == wanted) {
      add_atomically<true>(sums[slot * line + static_cast<int>(at & (line - 1))], term);
    } else {
      totals.template add<true>(at, term);
    }
  }

  /// A line may reach past the field, or into a gap in it, but only with sums that are 0.
  template <class Totals>
  BINNACLE_INLINE void flush(const Totals& totals, int thread, int threads) const {
    for (int i = thread; i < slots * line; i += threads) {
      if (!is_zero(sums[i]))
        totals.template add<true>(static_cast<Count>(owners[i / line]) * line + i % line, sums[i]);
    }
  }
};

/// Any kind of totals, and the cache in front of them if they are shared. It lets a user's function
/// have one parameter type. Once that function is inlined, the kind is a constant.
class AnyTotals {
 public:
  template <class Totals>
  BINNACLE_INLINE explicit AnyTotals(const Totals& totals,
                                     const SampleCache<typename Totals::Total>* cache = nullptr)
      : kind_(std::is_same_v<Totals, ExactTotals>         ? Kind::exact
              : std::is_same_v<Totals, RealTotals<float>> ? Kind::floats
                                                          : Kind::doubles),
        totals_(&totals),
        cache_(cache) {}
  BINNACLE_INLINE explicit AnyTotals(LargestTerms& largest_terms)
      : kind_(Kind::largest_terms), largest_terms_(&largest_terms) {}

  BINNACLE_INLINE void add(Count at, int component, double value) const {
    if (kind_ == Kind::doubles) return add_to<RealTotals<double>>(at, component, value);
    if (kind_ == Kind::floats) return add_to<RealTotals<float>>(at, component, value);
    if (kind_ == Kind::exact) return add_to<ExactTotals>(at, component, value);
    largest_terms_->see(component, value);
  }

 private:
  enum class Kind { floats, doubles, exact, largest_terms };

  template <class Totals>
  BINNACLE_INLINE void add_to(Count at, int component, double value) const {
    const Totals& totals = *static_cast<const Totals*>(totals_);
    const double x = totals.in_units(component, value);
    const auto term = Totals::is_plain(x) ? Totals::term(x, 1) : Totals::special(x);
    if (cache_ == nullptr) return totals.template add<false>(at, term);
    static_cast<const SampleCache<typename Totals::Total>*>(cache_)->add(totals, at, term);
  }

  Kind kind_;
  const void* totals_ = nullptr;
  const void* cache_ = nullptr;
  LargestTerms* largest_terms_ = nullptr;
};

}  // namespace binnacle::detail
