// What every public call shares: its profiling region, its checks, its temporaries, its launches.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <string>
#include <type_traits>
#include <utility>

#include "binnacle/core/detail/arena.hpp"
#include "binnacle/core/detail/launch.hpp"
#include "binnacle/core/numbers.hpp"
#include "binnacle/core/workspace.hpp"

namespace binnacle::detail {

struct NoScratch {};

/// A condition that is decided on the device, as 0 or 1. Teams can poll it, as it has four bytes.
using Flag = std::uint32_t;

/// A gate lets a flag on the device decide whether a kernel does its work. It is open if the flag
/// has the wanted value, or if it has no flag. Otherwise it is shut, and the kernel returns at
/// once. No kernel may write the flag of its own gate.
struct Gate {
  const Flag* flag = nullptr;
  bool wanted = true;
  BINNACLE_INLINE bool open() const { return flag == nullptr || (*flag != 0) == wanted; }
};

template <class Kernel>
struct GatedTeams {
  using Shape = typename Kernel::Shape;
  using Scratch = typename Kernel::Scratch;
  static constexpr bool even_shares = has_even_shares<Kernel>;
  Kernel kernel;
  Gate gate;
  template <class Team>
  BINNACLE_INLINE void operator()(const Team& team, Scratch& scratch) const {
    if (gate.open()) kernel(team, scratch);
  }
};

template <class Body>
struct GatedBody {
  Body body;
  Gate gate;
  BINNACLE_INLINE void operator()(Count i) const {
    if (gate.open()) body(i);
  }
};

template <class Exec>
class Call {
  using Top = typename Workspace<Exec>::Top;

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
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (!is_part_) Kokkos::Profiling::popRegion();
  }

  /// A part of this call whose kernels do nothing unless this gate is open when they run. On a GPU
  /// they are launched either way. Parts do not nest: the new gate replaces this call's, unless
  /// it has no flag.
  Call when(const Flag* flag, bool wanted = true) const {
    return Call(*this, flag == nullptr ? gate_ : Gate{flag, wanted});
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
    return bytes_for(describe) <= room();
  }

  /// Takes temporaries from the workspace. `describe(Arena&)` is called twice: once to add up their
  /// sizes, and once on real memory, whose result is returned. The pieces start with any content,
  /// and last until the next carve unless a Hold keeps them. `nested` reserves that many more
  /// bytes, for what is carved while they are held.
  template <class Describe>
  auto carve(const Describe& describe, std::size_t nested = 0) {
    const std::size_t bytes = bytes_for(describe);
    const Top begin = workspace_.acquire(name_, bytes + nested);
    carved_ = {begin.block, begin.offset + bytes, begin.held + bytes};
    char* const block = workspace_.address_of(begin);
    const std::size_t skew = reinterpret_cast<std::uintptr_t>(block) % Arena::alignment;
    Arena arena(skew == 0 ? block : block + (Arena::alignment - skew));
    return describe(arena);
  }

  /// Makes room for what `describe(Arena&)` takes, as far as the limit allows, so that a smaller
  /// call that needs it allocates nothing. It must come before the carve. A bare instance keeps no
  /// memory for later calls, and so gets none.
  template <class Describe>
  void reserve(const Describe& describe) {
    if (&workspace_ != &own_) workspace_.acquire(name_, std::min(bytes_for(describe), room()));
  }

  /// Notes that this call's memory bound kept it from reserving a faster way that a smaller call
  /// has. Until the workspace is released, that way must not make it grow.
  void cap() { workspace_.capped_ = true; }

  /// Whether such a way may reserve what `describe(Arena&)` takes.
  template <class Describe>
  bool cap_allows(const Describe& describe) const {
    return !workspace_.capped_ || std::min(bytes_for(describe), room()) <= workspace_.ready();
  }

  /// The most bytes that a carve can take now, within the workspace's limit.
  std::size_t room() const { return workspace_.room(); }

  /// The most that can be `nested` above the pieces of `describe`.
  template <class Describe>
  std::size_t room_above(const Describe& describe) const {
    return room() - std::min(room(), bytes_for(describe));
  }

  /// Keeps the pieces of a call's last carve while it lives. Meanwhile this call, and any other on
  /// the same workspace, carves above them, and all of it counts towards the limit.
  class Hold {
   public:
    explicit Hold(const Call& call)
        : top_(call.workspace_.top_), before_(std::exchange(top_, call.carved_)) {}
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { top_ = before_; }

   private:
    Top& top_;
    Top before_;
  };

  /// Call this before a carve that will be held, if the size of what will be carved above it is not
  /// known yet. Under a limit, it frees the workspace. An old block might otherwise have spare room
  /// that counts towards the limit, but is too small to use.
  void expect_unknown_nesting() {
    if (workspace_.limit() < largest<std::size_t> && workspace_.top_.held == 0)
      workspace_.release();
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
      const Count capacity = grown_size(static_cast<Count>(storage.size()), size);
      storage = View();
      storage = allocate<View>(what, capacity);
    }
    return Kokkos::subview(storage, std::pair<Count, Count>(0, size));
  }

  /// Launches `kernel(team, scratch)` on `league` teams. launch.hpp says what a kernel declares.
  template <class Kernel>
  void teams(const char* phase, Count league, const Kernel& kernel) const {
    if (league == 0 || is_known_shut()) return;
    require(league <= largest<int>, "the input needs ", league, " teams, more than Kokkos runs");
    TeamLauncher<Exec>::launch(label(phase), exec(), static_cast<int>(league),
                               GatedTeams<Kernel>{kernel, gate_});
  }

  /// Launches `body(i)` for i in [0, n).
  template <class Body>
  void for_each(const char* phase, Count n, const Body& body) const {
    if (n == 0 || is_known_shut()) return;
    const Kokkos::RangePolicy<Exec, Kokkos::IndexType<Count>> policy(exec(), 0, n);
    Kokkos::parallel_for(label(phase), light(policy), GatedBody<Body>{body, gate_});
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
  Call(const Call& whole, const Gate& gate)
      : name_(whole.name_),
        own_(whole.exec()),
        workspace_(whole.workspace_),
        gate_(gate),
        is_part_(true) {}

  bool is_known_shut() const { return is_synchronous<Exec> && !gate_.open(); }

  std::string name_;
  Workspace<Exec> own_;
  Workspace<Exec>& workspace_;
  /// The top of the workspace's stack, if the last carve were held.
  Top carved_ = workspace_.top_;
  Gate gate_;
  bool is_part_ = false;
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

template <class Index>
struct Iota {
  Index* data;
  Count first = 0;
  BINNACLE_INLINE void operator()(Count i) const { data[i] = static_cast<Index>(first + i); }
};

}  // namespace binnacle::detail
