#include <Kokkos_Core.hpp>

#include "support/catch.hpp"

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return test::run(argc, argv);
}
