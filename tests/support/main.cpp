#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

#include <Kokkos_Core.hpp>
#include <iostream>

namespace {
constexpr int skip_status = 77;
bool skipped = false;
}  // namespace

void test::skip(const std::string& reason) {
  std::cout << "SKIPPED: " << reason << '\n';
  skipped = true;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  Catch::Session session;
  if (session.applyCommandLine(argc, argv) != 0) return 1;
#if BINNACLE_CATCH_MAJOR < 3
  session.configData().warnings = Catch::WarnAbout::NoTests;
#endif
  if (session.run() != 0) return 1;
  return skipped ? skip_status : 0;
}
