#pragma once

#include <type_traits>

#include "binnacle/core/numbers.hpp"

namespace binnacle {
namespace detail {

template <class T>
inline constexpr bool is_key = (std::is_integral_v<T> && !std::is_same_v<T, bool> &&
                                sizeof(T) <= 8) ||
                               std::is_same_v<T, float> || std::is_same_v<T, double>;

}  // namespace detail

/// Maps a key to an unsigned integer of the same width and order. -0 gets the form of +0. A NaN is
/// ordered by its bits: before -inf if its sign is set, after +inf otherwise.
template <class Key>
struct KeyCodec {
  static_assert(detail::is_key<Key>,
                "binnacle::KeyCodec: a key is an integer of 8 to 64 bits, a float or a double");
  using Bits = detail::UnsignedOfSize<sizeof(Key)>;
  static constexpr int width = detail::bits_of<Key>;

  BINNACLE_INLINE static Bits encode(Key key) {
    if constexpr (std::is_floating_point_v<Key>) {
      const auto bits = detail::bit_cast<Bits>(key);
      return bits > sign ? ~bits : bits | sign;
    } else {
      return static_cast<Bits>(static_cast<Bits>(key) ^ (std::is_signed_v<Key> ? sign : Bits{0}));
    }
  }

  /// Undoes encode, except that -0 comes back as +0.
  BINNACLE_INLINE static Key decode(Bits bits) {
    if constexpr (std::is_floating_point_v<Key>) {
      return detail::bit_cast<Key>(bits < sign ? ~bits : bits ^ sign);
    } else {
      return static_cast<Key>(bits ^ (std::is_signed_v<Key> ? sign : Bits{0}));
    }
  }

 private:
  static constexpr Bits sign = static_cast<Bits>(Bits{1} << (width - 1));
};

/// A digit function: `bits` bits (at most 31) of a key's encoded form, from `begin_bit` up, counted
/// downwards if `descending`.
template <class Key>
class BitWindow {
 public:
  BINNACLE_INLINE BitWindow(int begin_bit, int bits, bool descending = false)
      : BitWindow(begin_bit, detail::low_bits<unsigned>(bits), descending ? ~0U : 0U, 0) {}

  BINNACLE_INLINE int operator()(Key key) const {
    return static_cast<int>((static_cast<unsigned>(KeyCodec<Key>::encode(key) >> shift_) ^ flip_) &
                            mask_);
  }

  /// The window that inverts the bits of `flip` in each digit.
  BINNACLE_INLINE BitWindow flipped(unsigned flip) const {
    return {shift_, mask_, flip_ ^ flip, 0};
  }

 private:
  BINNACLE_INLINE BitWindow(int shift, unsigned mask, unsigned flip, int /*tag*/)
      : shift_(shift), mask_(mask), flip_(flip) {}

  int shift_;
  unsigned mask_;
  unsigned flip_;
};

namespace detail {

/// The type that kernels handle a key as. Integers of one width share their kernels, and the sign
/// is then part of the KeyOrder.
template <class Key>
using StoredKey =
    std::conditional_t<std::is_floating_point_v<Key>, Key, UnsignedOfSize<sizeof(Key)>>;

/// Bounds on the ordered form of some keys; see KeyOrder. It is also the operator that joins two
/// such ranges.
template <class Bits>
struct KeyRange {
  Bits low;
  Bits high;

  BINNACLE_INLINE static KeyRange unknown() { return {largest<Bits>, 0}; }
  BINNACLE_INLINE bool known() const { return low <= high; }
  BINNACLE_INLINE void init(KeyRange& range) const { range = unknown(); }
  BINNACLE_INLINE void join(KeyRange& range, const KeyRange& more) const {
    range = {min(range.low, more.low), max(range.high, more.high)};
  }
};

/// A sort's order. It maps a stored key to its ordered form, an unsigned number that is to ascend.
/// That is the encoded key, with the bits of `flip` inverted and those outside `mask` cleared.
/// `flip` accounts for the sign of an integer and for a descending sort, and `mask` has the sorted
/// bits.
template <class Stored>
struct KeyOrder {
  using Bits = std::conditional_t<(sizeof(Stored) > 4), std::uint64_t, std::uint32_t>;
  int begin_bit;
  int end_bit;
  Bits flip;
  Bits mask;

  template <class Key>
  static KeyOrder of(int begin_bit, int end_bit, bool descending) {
    const Bits sign = std::is_integral_v<Key> ? KeyCodec<Key>::encode(Key{0}) : Bits{0};
    return {begin_bit, end_bit, descending ? ~sign : sign,
            low_bits<Bits>(end_bit) & ~low_bits<Bits>(begin_bit)};
  }

  BINNACLE_INLINE Bits operator()(Stored key) const {
    return (KeyCodec<Stored>::encode(key) ^ flip) & mask;
  }
  BINNACLE_INLINE bool operator()(Stored a, Stored b) const { return (*this)(a) < (*this)(b); }

  BINNACLE_INLINE int bits() const { return end_bit - begin_bit; }

  /// The function that gives digit number `place`, of `places` digits that start `spacing` bits
  /// apart. The last digit takes all the bits that are left.
  BINNACLE_INLINE BitWindow<Stored> digit(int place, int places, int spacing) const {
    const int shift = begin_bit + place * spacing;
    return BitWindow<Stored>(shift, place + 1 < places ? spacing : end_bit - shift)
        .flipped(static_cast<unsigned>(flip >> shift));
  }
};

}  // namespace detail
}  // namespace binnacle
