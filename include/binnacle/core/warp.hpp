// All the code that differs between devices: warp operations for CUDA and HIP (32 and 64 lanes),
// the one-lane warp of every other back end, and operations that Kokkos lacks or makes slow.
//
// A warp type is made from a team handle and has
//   vendor               whose GPUs have it
//   lanes, Mask          its width, and an unsigned type with a bit per lane
//   ballot(p)            the lanes whose p is true
//   agree(x, bit)        the lanes whose x & bit equals this lane's
//   shuffle(word, lane)  that lane's 32-bit word
//   sync()               orders scratch accesses among the lanes
//   add(counter, x)      an atomic add on scratch that returns the old value
// All lanes must call the collective ones together. Consecutive team ranks form a warp.
#pragma once

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdint>
#include <thread>

// nvc++ compiles for the host and the device in one pass, which the code below cannot tell apart.
#if defined(KOKKOS_ENABLE_CUDA) && defined(_NVHPC_CUDA)
#error "binnacle: nvc++ cannot be the device compiler; build Kokkos with its nvcc_wrapper"
#elif defined(KOKKOS_ENABLE_CUDA)
#define BINNACLE_CUDA
#endif

#if defined(KOKKOS_ENABLE_HIP) && KOKKOS_VERSION < 40000
#error "binnacle: HIP needs Kokkos 4.0 or later"
#elif defined(KOKKOS_ENABLE_HIP)
#define BINNACLE_HIP
#endif

// BINNACLE_APART marks a long or rare path that unrolled GPU code should not hold copies of.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define BINNACLE_ON_GPU
#define BINNACLE_INLINE KOKKOS_FORCEINLINE_FUNCTION
#define BINNACLE_APART KOKKOS_FUNCTION __attribute__((noinline))
#define BINNACLE_UNROLL _Pragma("unroll")
#define BINNACLE_UNROLL_BY_4 _Pragma("unroll 4")
#define BINNACLE_NO_UNROLL _Pragma("unroll 1")
#else
#define BINNACLE_INLINE KOKKOS_INLINE_FUNCTION
#define BINNACLE_APART KOKKOS_FUNCTION
#define BINNACLE_UNROLL
#define BINNACLE_UNROLL_BY_4
#define BINNACLE_NO_UNROLL
#endif

// These are for the loops over particles in which a CPU counts every instruction too. A debug
// build is spared the time that they take to compile.
#define BINNACLE_LIKELY(condition) __builtin_expect(static_cast<long>(condition), 1)
#ifdef NDEBUG
#define BINNACLE_HOT KOKKOS_FORCEINLINE_FUNCTION
#define BINNACLE_HOT_LAMBDA __attribute__((always_inline))
#else
#define BINNACLE_HOT_LAMBDA
#define BINNACLE_HOT BINNACLE_INLINE
#endif
#if defined(NDEBUG) && !defined(BINNACLE_ON_GPU) && !defined(__NVCC__)
#define BINNACLE_UNROLL_FULLY _Pragma("GCC unroll 16")
#else
#define BINNACLE_UNROLL_FULLY BINNACLE_UNROLL
#endif

namespace binnacle::detail {

enum class Vendor { other, nvidia, amd };

/// A warp of one thread, which needs nothing but public Kokkos.
struct OneLane {
  static constexpr Vendor vendor = Vendor::other;
  static constexpr int lanes = 1;
  static constexpr bool look_back_proven = false;
  using Mask = std::uint32_t;

  template <class Team>
  BINNACLE_INLINE explicit OneLane(const Team& /*team*/) {}
  BINNACLE_INLINE Mask ballot(bool predicate) const { return predicate ? 1 : 0; }
  BINNACLE_INLINE Mask agree(unsigned /*x*/, unsigned /*bit*/) const { return 1; }
  BINNACLE_INLINE std::uint32_t shuffle(std::uint32_t word, int /*lane*/) const { return word; }
  BINNACLE_INLINE void sync() const {}
  BINNACLE_INLINE static unsigned add(unsigned* counter, unsigned x) {
    return Kokkos::atomic_fetch_add(counter, x);
  }
};

template <class Exec>
struct WarpOf {
  using type = OneLane;
};

#ifdef BINNACLE_CUDA
#ifdef __CUDA_ARCH__
#define BINNACLE_GPU_BODY(...) __VA_ARGS__
#else
#define BINNACLE_GPU_BODY(...) __builtin_unreachable();
#endif

struct CudaWarp {
  static constexpr Vendor vendor = Vendor::nvidia;
  static constexpr int lanes = 32;
  static constexpr bool look_back_proven = true;
  using Mask = std::uint32_t;

  template <class Team>
  BINNACLE_INLINE explicit CudaWarp(const Team& /*team*/) {}
  BINNACLE_INLINE Mask ballot([[maybe_unused]] bool predicate) const {
    BINNACLE_GPU_BODY(return __ballot_sync(~0U, predicate);)
  }
  // In C++ the compiler spends five instructions on this; as PTX, under three.
  BINNACLE_INLINE Mask agree([[maybe_unused]] unsigned x, [[maybe_unused]] unsigned bit) const {
    BINNACLE_GPU_BODY(Mask same; asm volatile("{ .reg .pred set; .reg .b32 masked;\n"
                                              "  and.b32 masked, %1, %2;\n"
                                              "  setp.ne.u32 set, masked, 0;\n"
                                              "  vote.sync.ballot.b32 %0, set, -1;\n"
                                              "  @!set not.b32 %0, %0; }"
                                              : "=r"(same)
                                              : "r"(x), "r"(bit));
                      return same;)
  }
  BINNACLE_INLINE std::uint32_t shuffle([[maybe_unused]] std::uint32_t word,
                                        [[maybe_unused]] int lane) const {
    BINNACLE_GPU_BODY(return __shfl_sync(~0U, word, lane);)
  }
  BINNACLE_INLINE void sync() const { BINNACLE_GPU_BODY(__syncwarp();) }
  BINNACLE_INLINE static unsigned add([[maybe_unused]] unsigned* counter,
                                      [[maybe_unused]] unsigned x) {
    BINNACLE_GPU_BODY(return atomicAdd(counter, x);)
  }
};
#undef BINNACLE_GPU_BODY

template <>
struct WarpOf<Kokkos::Cuda> {
  using type = CudaWarp;
};
#endif

#ifdef BINNACLE_HIP
#ifdef __HIP_DEVICE_COMPILE__
#define BINNACLE_GPU_BODY(...) __VA_ARGS__
#else
#define BINNACLE_GPU_BODY(...) __builtin_unreachable();
#endif

struct HipWarp {
  static constexpr Vendor vendor = Vendor::amd;
  static constexpr int lanes = Kokkos::Impl::HIPTraits::WarpSize;
  static constexpr bool look_back_proven = false;
  using Mask = std::conditional_t<lanes == 64, std::uint64_t, std::uint32_t>;

  template <class Team>
  BINNACLE_INLINE explicit HipWarp(const Team& /*team*/) {}
  BINNACLE_INLINE Mask ballot([[maybe_unused]] bool predicate) const {
    BINNACLE_GPU_BODY(return static_cast<Mask>(__ballot(predicate));)
  }
  BINNACLE_INLINE Mask agree(unsigned x, unsigned bit) const {
    const Mask set = ballot((x & bit) != 0);
    return (x & bit) != 0 ? set : ~set;
  }
  BINNACLE_INLINE std::uint32_t shuffle([[maybe_unused]] std::uint32_t word,
                                        [[maybe_unused]] int lane) const {
    BINNACLE_GPU_BODY(return __shfl(word, lane, lanes);)
  }
  // A wavefront runs in lockstep, so only the compiler has to be held back.
  BINNACLE_INLINE void sync() const {
    BINNACLE_GPU_BODY(__builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
                      __builtin_amdgcn_wave_barrier();
                      __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");)
  }
  BINNACLE_INLINE static unsigned add(unsigned* counter, unsigned x) {
    return Kokkos::atomic_fetch_add(counter, x);
  }
};
#undef BINNACLE_GPU_BODY

template <>
struct WarpOf<Kokkos::HIP> {
  using type = HipWarp;
};
#endif

template <class Exec>
using NativeWarp = typename WarpOf<Exec>::type;

/// As many floats, and as many 32-bit words, as one thread computes with at once. That is four on a
/// CPU. They have the operators of their elements.
#if defined(BINNACLE_ON_GPU) || defined(__SYCL_DEVICE_ONLY__)
using FloatVector = float;
using WordVector = std::uint32_t;
#else
using FloatVector = float __attribute__((vector_size(16)));
using WordVector = std::uint32_t __attribute__((vector_size(16)));
#endif

/// `a * b + c`. A GPU fuses the two whatever the compiler's flags are, so the rounding is not
/// fixed.
BINNACLE_INLINE FloatVector multiply_add(FloatVector a, FloatVector b, FloatVector c) {
#ifdef BINNACLE_ON_GPU
  return ::fmaf(a, b, c);
#else
  return a * b + c;
#endif
}

template <class Word>
BINNACLE_INLINE int count_ones(Word word) {
#ifdef BINNACLE_ON_GPU
  return sizeof(Word) > 4 ? __popcll(word) : __popc(static_cast<unsigned>(word));
#elif defined(__x86_64__) && !defined(__POPCNT__)
  // The built-in function would be a call, around which a loop has to save its registers.
  std::uint64_t sums = word - (word >> 1 & 0x5555555555555555U);
  sums = (sums & 0x3333333333333333U) + (sums >> 2 & 0x3333333333333333U);
  return static_cast<int>(((sums + (sums >> 4)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U >> 56);
#else
  return __builtin_popcountll(word);
#endif
}

/// The number of bits that `word` needs: 0 for 0.
template <class Word>
BINNACLE_INLINE int bit_width(Word word) {
#ifdef BINNACLE_ON_GPU
  return sizeof(Word) > 4 ? 64 - __clzll(static_cast<long long>(word))
                          : 32 - __clz(static_cast<int>(word));
#else
  return word == 0 ? 0 : 64 - __builtin_clzll(word);
#endif
}

/// The position of the lowest bit that is set in a word that is not 0.
template <class Word>
BINNACLE_INLINE int lowest_bit(Word word) {
#ifdef BINNACLE_ON_GPU
  return bit_width(word & (~word + 1)) - 1;
#else
  return __builtin_ctzll(word);
#endif
}

/// The lanes of a warp whose `x` equals this lane's, where every x has at most `bits` bits.
template <class Warp>
BINNACLE_INLINE typename Warp::Mask lanes_with_same(const Warp& warp, unsigned x, int bits) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  if constexpr (Warp::lanes > 1) return __match_any_sync(~0U, x);
#endif
  auto same = warp.agree(x, 1);
  for (int bit = 1; Warp::lanes > 1 && bit < bits; ++bit) same &= warp.agree(x, 1U << bit);
  return same;
}

/// Whether `p` holds in this thread, or in another of its warp that happens to be at the same
/// instruction. It lets threads do together what each would have to do sooner or later.
BINNACLE_INLINE bool in_any_lane_here(bool p) {
#if defined(__CUDA_ARCH__)
  return __any_sync(__activemask(), p) != 0;
#elif defined(__HIP_DEVICE_COMPILE__)
  return __any(p) != 0;
#else
  return p;
#endif
}

/// The nearest integer, with ties to even. SYCL has no llrint, and on x86 it is a library call,
/// because it may set errno.
BINNACLE_INLINE std::int64_t nearest_integer(double x) {
#ifdef __SYCL_DEVICE_ONLY__
  return static_cast<std::int64_t>(sycl::rint(x));
#elif defined(__x86_64__) && !defined(BINNACLE_ON_GPU)
  std::int64_t nearest = 0;
#ifdef __AVX__
  asm("vcvtsd2si {%1, %0|%0, %1}" : "=r"(nearest) : "x"(x));
#else
  asm("cvtsd2si {%1, %0|%0, %1}" : "=r"(nearest) : "x"(x));
#endif
  return nearest;
#else
  return ::llrint(x);
#endif
}

/// Returns the result of a sum or difference, and keeps a compiler with fast math from reordering
/// that with what follows. nvcc never does.
BINNACLE_INLINE double rounded(double x) {
#if defined(__CUDA_ARCH__)
#elif defined(__HIP_DEVICE_COMPILE__)
  asm("" : "+v"(x));
#elif defined(__x86_64__) && !defined(__SYCL_DEVICE_ONLY__)
  asm("" : "+x"(x));
#elif defined(__aarch64__) && !defined(__SYCL_DEVICE_ONLY__)
  asm("" : "+w"(x));
#else
  const volatile double held = x;
  x = held;
#endif
  return x;
}

/// `a * b`, rounded. A compiler may otherwise fuse it with an addition, and only some back ends do.
BINNACLE_INLINE double rounded_product(double a, double b) {
#if defined(__CUDA_ARCH__)
  return __dmul_rn(a, b);
#else
  return rounded(a * b);
#endif
}

/// Returns `word`, but hides where it came from. A compiler that takes all floats to be finite can
/// then not fold a test of its bits. nvcc makes no such assumption in device code, whatever the
/// host's flags are.
template <class Word>
BINNACLE_INLINE Word opaque(Word word) {
#if (defined(__FAST_MATH__) || __FINITE_MATH_ONLY__) && \
    !(defined(__NVCC__) && defined(__CUDA_ARCH__))
  const volatile Word held = word;
  return held;
#else
  return word;
#endif
}

/// Returns `x`, but keeps a GPU's compiler from moving what is computed from it out of a loop. It
/// would otherwise hold all those results in registers, for a loop that usually runs once.
BINNACLE_INLINE int not_hoisted(int x) {
#if defined(__CUDA_ARCH__)
  asm volatile("" : "+r"(x));
#elif defined(__HIP_DEVICE_COMPILE__)
  asm volatile("" : "+v"(x));
#endif
  return x;
}

/// Reads a word that another team may be writing. Kokkos's atomic_load is a compare-and-swap loop.
template <class Word>
BINNACLE_INLINE Word polled_load(const Word* address) {
  static_assert(sizeof(Word) >= 4, "binnacle: a SYCL device need not have narrower atomics");
#ifdef BINNACLE_ON_GPU
  return *static_cast<const volatile Word*>(address);
#else
  return __atomic_load_n(address, __ATOMIC_RELAXED);
#endif
}

/// Writes a word that other teams read with polled_load.
template <class Word>
BINNACLE_INLINE void polled_store(Word* address, Word word) {
  static_assert(sizeof(Word) >= 4, "binnacle: a SYCL device need not have narrower atomics");
#ifdef BINNACLE_ON_GPU
  *static_cast<volatile Word*>(address) = word;
#else
  __atomic_store_n(address, word, __ATOMIC_RELAXED);
#endif
}

/// The same pair for 32-bit words in the device's own memory, where CUDA has cheaper forms.
BINNACLE_INLINE std::uint32_t polled_device_load(const std::uint32_t* address) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  std::uint32_t word;
  asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(address));
  return word;
#else
  return polled_load(address);
#endif
}

BINNACLE_INLINE void polled_device_store(std::uint32_t* address, std::uint32_t word) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(address), "r"(word));
#else
  polled_store(address, word);
#endif
}

/// An atomic add of a float or double in scratch. CUDA's own spares Kokkos's test of the address
/// space. In global memory it can be the slower one, because it waits for the old value.
template <class Real>
BINNACLE_INLINE void scratch_add_real(Real* address, Real x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 600
  atomicAdd(address, x);
#else
  Kokkos::atomic_add(address, x);
#endif
}

/// The same for an unsigned word. CUDA has no instruction that adds 64 bits in scratch, so the two
/// halves are added separately, and the upper add is often not needed. The word may therefore be
/// read only after a barrier.
template <class Word>
BINNACLE_INLINE void scratch_add_word(Word* address, Word x) {
#ifdef __CUDA_ARCH__
  auto* const halves = reinterpret_cast<unsigned*>(address);
  const auto lower = static_cast<unsigned>(x);
  const unsigned sum = atomicAdd(halves, lower) + lower;
  if constexpr (sizeof(Word) == 8) {
    const unsigned upper = static_cast<unsigned>(x >> 32) + (sum < lower ? 1 : 0);
    if (upper != 0) atomicAdd(halves + 1, upper);
  }
#else
  Kokkos::atomic_add(address, x);
#endif
}

/// Lets the thread that this one waits for run, where threads may outnumber cores.
BINNACLE_INLINE void pause() {
#if !defined(BINNACLE_ON_GPU) && !defined(__SYCL_DEVICE_ONLY__)
  std::this_thread::yield();
#endif
}

/// Starts bringing the line at `address` into cache.
BINNACLE_INLINE void prefetch([[maybe_unused]] const void* address) {
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#elif !defined(BINNACLE_ON_GPU) && !defined(__SYCL_DEVICE_ONLY__)
  __builtin_prefetch(address);
  // Without this, GCC takes a function that only prefetches to have no effect, and drops its calls.
  asm volatile("");
#endif
}

/// Tells the compiler that `address` is not in scratch, so that it may reorder accesses to it with
/// those to scratch.
template <class T>
BINNACLE_INLINE T* known_global(T* address) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

/// Tells the compiler that `address` is level-0 scratch, so that it uses the fast instructions.
BINNACLE_INLINE void* known_scratch(void* address) {
#ifdef __CUDA_ARCH__
  return __cvta_shared_to_generic(__cvta_generic_to_shared(address));
#else
  return address;
#endif
}

}  // namespace binnacle::detail
