#include "hdf5/write/gather.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <future>
#include <mutex>
#include <type_traits>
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

/// A ring of blocks, which any thread fills and one takes in order.
class Ring {
 public:
  Ring(const std::byte* from, Indices picks, std::size_t size)
      : from_(from),
        picks_(picks),
        size_(size),
        rows_at_once_(std::min(picks.rows, static_cast<std::int64_t>(block_bytes / size)) + 1),
        num_blocks_((picks.rows + rows_at_once_ - 1) / rows_at_once_),
        slots_(std::min<std::int64_t>(2 * copying_threads(), num_blocks_)) {
    for (Slot& slot : slots_) slot.bytes.resize(static_cast<std::size_t>(rows_at_once_) * size);
  }

  ~Ring() {
    {
      const std::lock_guard lock(mutex_);
      next_ = num_blocks_;
    }
    changed_.notify_all();
  }

  void drain(const BlockUser& use) {
    for (int i = 1; i < std::min<std::int64_t>(copying_threads(), num_blocks_); ++i) {
      helpers_.push_back(std::async([this] { fill_until([&] { return next_ == num_blocks_; }); }));
    }
    for (std::int64_t block = 0; block < num_blocks_; ++block) {
      const Slot& slot = slot_of(block);
      fill_until([&] { return slot.block == block; });
      use(rows_of(block), slot.bytes.data());
      const std::lock_guard lock(mutex_);
      ++used_;
      changed_.notify_all();
    }
  }

 private:
  static constexpr std::size_t block_bytes = std::size_t{1} << 21;

  struct Slot {
    std::vector<std::byte> bytes;
    std::int64_t block = -1;
  };

  Slot& slot_of(std::int64_t block) {
    return slots_[static_cast<std::size_t>(block) % slots_.size()];
  }

  Rows rows_of(std::int64_t block) const {
    return {block * rows_at_once_, std::min((block + 1) * rows_at_once_, picks_.rows)};
  }

  template <class Done>
  void fill_until(const Done& done) {
    std::unique_lock lock(mutex_);
    while (!done()) {
      if (next_ == std::min(num_blocks_, used_ + static_cast<std::int64_t>(slots_.size()))) {
        changed_.wait(lock);
        continue;
      }
      const std::int64_t block = next_++;
      const Rows rows = rows_of(block);
      lock.unlock();
      gather_any<4, 8, 12, 24>(from_, picks_.data + rows.begin,
                               static_cast<std::size_t>(rows.size()), size_,
                               slot_of(block).bytes.data());
      lock.lock();
      slot_of(block).block = block;
      changed_.notify_all();
    }
  }

  const std::byte* from_;
  Indices picks_;
  std::size_t size_;
  std::int64_t rows_at_once_;
  std::int64_t num_blocks_;
  std::vector<Slot> slots_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::int64_t next_ = 0;  ///< the first block that no thread has begun
  std::int64_t used_ = 0;
  std::vector<std::future<void>> helpers_;  ///< last, so that they end before the rest goes
};

}  // namespace

void gather_blocks(const std::byte* from, Indices picks, std::size_t size, const BlockUser& use) {
  Ring(from, picks, size).drain(use);
}

}  // namespace binnacle::hdf5::detail
