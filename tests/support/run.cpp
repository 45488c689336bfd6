#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

#include <cstdlib>
#include <iostream>

namespace {
bool skipped = false;
}  // namespace

void test::skip(const std::string& reason) {
  std::cout << "SKIPPED: " << reason << '\n';
  skipped = true;
}

bool test::large_tests_run(const std::string& memory) {
  if (std::getenv("BINNACLE_LARGE_TESTS") != nullptr) return true;
  skip("needs " + memory + ", and BINNACLE_LARGE_TESTS set");
  return false;
}

int test::run(int argc, char** argv) {
  Catch::Session session;
  if (session.applyCommandLine(argc, argv) != 0) return 1;
#if BINNACLE_CATCH_MAJOR < 3
  session.configData().warnings = Catch::WarnAbout::NoTests;
#endif
  if (session.run() != 0) return 1;
  return skipped ? skip_status : 0;
}
