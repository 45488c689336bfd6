#include "hdf5/write/gather.hpp"

#include <algorithm>
#include <cstring>
#include <future>
#include <thread>
#include <type_traits>
#include <vector>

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

/// A block on its way. `done` is destroyed first, and so waits for the thread that fills `bytes`.
struct Slot {
  std::vector<std::byte> bytes;
  Rows rows;
  std::future<void> done;
};

}  // namespace

void gather_blocks(const std::byte* from, Indices picks, std::size_t size,
                   const std::function<void(Rows, const std::byte*)>& use) {
  constexpr std::size_t block_bytes = std::size_t{1} << 21;
  // One thread writes what the others gather, and it cannot keep up with more.
  static const unsigned num_slots = std::clamp(std::thread::hardware_concurrency(), 1U, 7U) + 1;
  const auto rows_at_once = static_cast<std::int64_t>(block_bytes / size + 1);
  const auto policy = picks.rows > rows_at_once ? std::launch::async : std::launch::deferred;

  std::vector<Slot> slots(num_slots);
  std::size_t turn = 0;
  const auto next_slot = [&]() -> Slot& {
    Slot& slot = slots[turn++ % slots.size()];
    if (slot.done.valid()) {
      slot.done.get();
      use(slot.rows, slot.bytes.data());
    }
    return slot;
  };
  const auto start = [&](Rows rows) {
    Slot& slot = next_slot();
    const auto count = static_cast<std::size_t>(rows.size());
    slot.rows = rows;
    slot.bytes.resize(count * size);
    slot.done = std::async(policy, gather_any<4, 8, 12, 24>, from, picks.data + rows.begin, count,
                           size, slot.bytes.data());
  };
  for_each_block({0, picks.rows}, start, rows_at_once);
  for (std::size_t i = 0; i < slots.size(); ++i) next_slot();
}

}  // namespace binnacle::hdf5::detail
