// What every public call shares: its profiling region, its checks, its temporaries, its launches.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <string>
#include <type_traits>
#include <utility>

#include "binnacle/core/launch.hpp"
#include "binnacle/core/numbers.hpp"
#include "binnacle/core/workspace.hpp"

namespace binnacle::detail {

/// Hands out aligned pieces of a block. Without a block it only adds up their sizes, so one
/// description both sizes and carves a call's temporaries.
class Arena {
 public:
  static constexpr std::size_t alignment = 256;

  explicit Arena(char* block = nullptr) : block_(block) {}

  template <class T>
  T* take(Count count) {
    const std::size_t begin = used_;
    used_ += ceil_div(static_cast<std::size_t>(count) * sizeof(T), alignment) * alignment;
    peak_ = std::max(peak_, used_);
    return block_ == nullptr ? nullptr : reinterpret_cast<T*>(block_ + begin);
  }

  /// Runs `describe`, whose pieces share their bytes with whatever is taken next. That suits
  /// temporaries of phases that follow each other, or of which only one runs.
  template <class Describe>
  auto overlay(const Describe& describe) {
    const std::size_t mark = used_;
    auto pieces = describe(*this);
    used_ = mark;
    return pieces;
  }

  /// The size of a block of any alignment that holds the pieces.
  std::size_t bytes() const { return peak_ == 0 ? 0 : peak_ + alignment; }

 private:
  char* block_;
  std::size_t used_ = 0;
  std::size_t peak_ = 0;
};

struct NoScratch {};
struct Apart {};

template <class Exec>
class Call {
 public:
  using execution_space = Exec;
  using memory_space = typename Exec::memory_space;

  Call(const char* name, Workspace<Exec>& workspace)
      : name_(std::string("binnacle::") + name), own_(workspace.exec()), workspace_(workspace) {
    Kokkos::Profiling::pushRegion(name_);
  }
  Call(const char* name, const Exec& exec)
      : name_(std::string("binnacle::") + name), own_(exec), workspace_(own_) {
    Kokkos::Profiling::pushRegion(name_);
  }
  /// A part of `whole` with temporaries of its own, which leaves those of the whole alone.
  Call(const Call& whole, Apart /*tag*/)
      : name_(whole.name_), own_(whole.exec()), workspace_(own_), has_region_(false) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (has_region_) Kokkos::Profiling::popRegion();
  }

  const Exec& exec() const { return workspace_.exec(); }
  const std::string& name() const { return name_; }
  std::string label(const char* phase) const { return name_ + "::" + phase; }

  template <class... Parts>
  void require(bool holds, const Parts&... parts) const {
    detail::require(holds, name_, parts...);
  }

  void require_size(const char* what, std::size_t size, const char* of, Count expected) const {
    require(static_cast<Count>(size) == expected, what, " has ", size, " elements, but ", of,
            " has ", expected);
  }

  /// Requires that `Index` can hold `value`.
  template <class Index>
  void require_holds(const char* what, Count value) const {
    require(value < 0 || static_cast<std::uint64_t>(value) <= std::uint64_t{largest<Index>}, what,
            " has a ", bits_of<Index>, "-bit type, which cannot hold ", value);
  }

  /// Whether the temporaries that `describe(Arena&)` takes are within the workspace's limit.
  template <class Describe>
  bool fits(const Describe& describe) const {
    return bytes_for(describe) <= workspace_.limit();
  }

  /// What `describe(Arena&)` returns on the workspace's memory. The pieces last until the next
  /// carve, and hold anything.
  template <class Describe>
  auto carve(const Describe& describe) {
    char* block = workspace_.acquire(name_, bytes_for(describe));
    const std::size_t skew = reinterpret_cast<std::uintptr_t>(block) % Arena::alignment;
    Arena arena(skew == 0 ? block : block + (Arena::alignment - skew));
    return describe(arena);
  }

  /// An uninitialised View that the call returns or keeps.
  template <class View, class... Extents>
  View allocate(const char* what, Extents... extents) const {
    return View(Kokkos::view_alloc(exec(), Kokkos::WithoutInitializing, label(what)), extents...);
  }

  /// The first `size` elements of `storage`, which grows if it must, and then loses what it held.
  template <class View>
  View prefix_of(View& storage, const char* what, Count size) const {
    if (static_cast<Count>(storage.size()) < size) {
      if (storage.size() > 0) fence(exec(), label("grow"));  // the old may be in use
      storage = View();
      storage = allocate<View>(what, size);
    }
    return Kokkos::subview(storage, std::pair<Count, Count>(0, size));
  }

  /// Launches `kernel(team, scratch)` on `league` teams. launch.hpp says what a kernel declares.
  template <class Kernel>
  void teams(const char* phase, Count league, const Kernel& kernel) const {
    if (league == 0) return;
    require(league <= largest<int>, "the input needs ", league, " teams, more than Kokkos runs");
    TeamLauncher<Exec>::launch(label(phase), exec(), static_cast<int>(league), kernel);
  }

  /// Launches `body(i)` for i in [0, n).
  template <class Body>
  void for_each(const char* phase, Count n, const Body& body) const {
    if (n == 0) return;
    const Kokkos::RangePolicy<Exec, Kokkos::IndexType<Count>> policy(exec(), 0, n);
    Kokkos::parallel_for(label(phase), light(policy), body);
  }

  /// Starts a copy of `count` elements between two memory spaces.
  template <class To = memory_space, class From = memory_space, class T>
  void copy(T* to, const T* from, Count count) const {
    if (count == 0) return;
    const std::size_t bytes = count * sizeof(T);
    using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
    Kokkos::deep_copy(
        exec(), Kokkos::View<char*, To, Unmanaged>(reinterpret_cast<char*>(to), bytes),
        Kokkos::View<const char*, From, Unmanaged>(reinterpret_cast<const char*>(from), bytes));
  }

  /// Waits for the instance, and brings `count` elements of its memory to the host.
  template <class T>
  void fetch(T* to, const T* from, Count count) const {
    if constexpr (runs_on_host<Exec>) {
      // There, Kokkos's own copy would fence every instance.
      fence(exec(), label("fetch"));
      std::copy_n(from, count, to);
    } else {
      copy<Kokkos::HostSpace>(to, from, count);
      fence(exec(), label("fetch"));
    }
  }

  template <class T>
  T fetch(const T* address) const {
    T value;
    fetch(&value, address, 1);
    return value;
  }

 private:
  template <class Describe>
  static std::size_t bytes_for(const Describe& describe) {
    Arena sizing;
    describe(sizing);
    return sizing.bytes();
  }

  std::string name_;
  Workspace<Exec> own_;
  Workspace<Exec>& workspace_;
  bool has_region_ = true;
};

template <class On>
struct FirstArgument {
  using Exec = typename On::execution_space;
  static_assert(std::is_convertible_v<On&, Workspace<Exec>&> || std::is_convertible_v<On&, Exec>,
                "binnacle: the first argument must be an execution space instance or a Workspace");
};

/// The execution space of a call's first argument, which is an instance or a Workspace.
template <class On>
using ExecOf = typename FirstArgument<std::decay_t<On>>::Exec;

template <class T>
struct Fill {
  T* data;
  T value;
  BINNACLE_INLINE void operator()(Count i) const { data[i] = value; }
};

struct Iota {
  Count* data;
  BINNACLE_INLINE void operator()(Count i) const { data[i] = i; }
};

}  // namespace binnacle::detail
