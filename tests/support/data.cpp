#include "support/data.hpp"

void test::upload(void* device, const void* host, std::size_t bytes) {
  Kokkos::deep_copy(Bytes(static_cast<char*>(device), bytes),
                    HostBytes(static_cast<char*>(const_cast<void*>(host)), bytes));
}

void test::download(void* host, const void* device, std::size_t bytes) {
  Kokkos::deep_copy(HostBytes(static_cast<char*>(host), bytes),
                    Bytes(static_cast<char*>(const_cast<void*>(device)), bytes));
}

std::vector<test::Exec> test::two_instances() {
#if KOKKOS_VERSION >= 40000
  // OpenMP needs a thread for each.
  if (Exec().concurrency() == 1 && std::string(Exec::name()) != "Serial") return {Exec(), Exec()};
  return Kokkos::Experimental::partition_space(Exec(), std::vector<int>{1, 1});
#else
  return {Exec(), Exec()};
#endif
}
