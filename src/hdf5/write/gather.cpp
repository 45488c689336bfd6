#include "hdf5/write/gather.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "hdf5/base/system.hpp"

namespace binnacle::hdf5::detail {
namespace {

/// `size` is a number or an integral_constant, which lets the compiler unroll the copy.
template <class Size>
void gather(const std::byte* from, const std::uint64_t* picks, std::size_t count, Size size,
            std::byte* to) {
  constexpr std::size_t ahead = 32;
  for (std::size_t i = 0; i < count; ++i) {
    if (i + ahead < count) {
      const std::byte* soon = from + picks[i + ahead] * size;
      __builtin_prefetch(soon);
      if (size > 8) __builtin_prefetch(soon + size - 1);
    }
    std::memcpy(to + i * size, from + picks[i] * size, size);
  }
}

template <std::size_t... Common>
void gather_any(const std::byte* from, const std::uint64_t* picks, std::size_t count,
                std::size_t size, std::byte* to) {
  const auto gather_if = [&](auto common) {
    if (size == common) gather(from, picks, count, common, to);
    return size == common;
  };
  if (!(gather_if(std::integral_constant<std::size_t, Common>()) || ...)) {
    gather(from, picks, count, size, to);
  }
}

}  // namespace

void gather_blocks(const std::byte* from, Indices picks, std::size_t size, const BlockUser& use,
                   const std::function<void(Rows)>& used) {
  constexpr std::size_t block_bytes = std::size_t{1} << 21;
  constexpr std::int64_t parts_per_block = 64;
  const auto part_rows = static_cast<std::int64_t>(block_bytes / parts_per_block / size) + 1;
  const auto most_rows = std::min(static_cast<std::int64_t>(block_bytes / size) + 1, picks.rows);
  std::vector<std::byte> filling(static_cast<std::size_t>(most_rows) * size);
  std::vector<std::byte> full(most_rows < picks.rows ? filling.size() : 0);
  Rows full_rows;
  const auto use_full = [&] {
    if (full_rows.size() > 0) use(full_rows, full.data());
  };
  const auto fill = [&](Rows block) {
    const auto fill_part = [&](Rows part) {
      gather_any<4, 8, 12, 24>(from, picks.data + part.begin, static_cast<std::size_t>(part.size()),
                               size, &filling[(part.begin - block.begin) * size]);
    };
    for_each_block_at_once(block, fill_part, part_rows, use_full);
    if (full_rows.size() > 0) used(full_rows);
    std::swap(filling, full);
    full_rows = block;
  };
  for_each_block({0, picks.rows}, fill, most_rows);
  use_full();
  if (full_rows.size() > 0) used(full_rows);
}

}  // namespace binnacle::hdf5::detail
