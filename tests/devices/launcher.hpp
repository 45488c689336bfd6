// Stands in for the library's launcher, and so must be included before any call is compiled. It
// lists every team kernel that the program holds, and runs those that need no warp operations.
#pragma once

#include <cstring>
#include <memory>
#include <stdexcept>
#include <typeinfo>
#include <vector>

#include "binnacle/core/detail/launch.hpp"
#include "devices/fibers.hpp"

namespace test {

struct CompiledKernel {
  const char* name;
  int lanes;
  binnacle::detail::TeamNeeds needs;
};

inline std::vector<CompiledKernel>& compiled_kernels() {
  static std::vector<CompiledKernel> kernels;
  return kernels;
}

/// Its initialization, before main(), lists the kernel whether or not it is ever launched.
template <class Kernel>
inline const CompiledKernel listed = compiled_kernels().emplace_back(CompiledKernel{
    typeid(Kernel).name(), Kernel::Shape::Warp::lanes,
    binnacle::detail::TeamNeeds::of<typename Kernel::Shape, typename Kernel::Scratch>()});

}  // namespace test

template <>
struct binnacle::detail::TeamLauncher<Kokkos::DefaultExecutionSpace> {
  template <class Kernel>
  static void launch(const std::string& label, const Kokkos::DefaultExecutionSpace& /*exec*/,
                     [[maybe_unused]] int league, [[maybe_unused]] const Kernel& kernel) {
    using Scratch = typename Kernel::Scratch;
    if (test::listed<Kernel>.lanes > 1) throw std::logic_error(label + " needs a GPU's warps");
    if constexpr (Kernel::Shape::Warp::lanes == 1) {
      const auto memory = std::make_unique<std::aligned_union_t<1, Scratch>>();
      for (int index = 0; index < league; ++index) {
        std::memset(memory.get(), 0x5a, sizeof(Scratch));
        test::run_fibers(Kernel::Shape::threads, index % 2 == 1, [&](int rank) {
          kernel(test::FiberTeam{rank, index, league}, *reinterpret_cast<Scratch*>(memory.get()));
        });
      }
    }
  }
};
