// What Views contain is checked in debug builds, by an abort. CTest runs each case in a process of
// its own, and looks for the rest of its name in the output.
#include "contracts/calls.hpp"

using namespace test;

namespace {

void run_spoiled(const std::string& name, const std::string& variant, Array<int> Data::*array,
                 int value) {
  if (!binnacle::detail::debug_checks) return skip("needs a build without NDEBUG");
  Data data(1000);
  upload((data.*array).data() + 5, &value, sizeof(value));
  for (const PublicCall& call : all_calls()) {
    if (call.name == name && call.variant == variant) call.run(nullptr, Exec(), data);
  }
  Kokkos::fence();
  FAIL("nothing aborted");
}

}  // namespace

ABORT_TEST_CASE("segmented_sort_by_key aborts: offsets must ascend") {
  run_spoiled("segmented_sort_by_key", "", &Data::offsets, 1);
}

ABORT_TEST_CASE("segmented_reduce aborts: offsets must ascend") {
  run_spoiled("segmented_reduce", "strategy 0", &Data::offsets, 1001);
}

ABORT_TEST_CASE("unpermute aborts: a permutation names a row twice") {
  run_spoiled("unpermute", "", &Data::shuffle, 6);
}

ABORT_TEST_CASE("unpermute aborts: a permutation names a row that is not there") {
  run_spoiled("unpermute", "", &Data::shuffle, -1);
}

ABORT_TEST_CASE("permute aborts: a permutation names a row that is not there") {
  run_spoiled("permute", "", &Data::shuffle, 1000);
}

ABORT_TEST_CASE("group_reduce aborts: the keys do not ascend") {
  run_spoiled("group_reduce", "sorted", &Data::ascending, 9);
}

ABORT_TEST_CASE("group_by aborts: the keys do not ascend") {
  run_spoiled("group_by", "sorted", &Data::ascending, 9);
}

ABORT_TEST_CASE("deposit_stencil aborts: a stencil adds to a sample beyond its reach") {
  run_spoiled("deposit_stencil", "", &Data::flags, 3);
}

ABORT_TEST_CASE("deposit_stencil aborts: a stencil adds to a component that is not there") {
  run_spoiled("deposit_stencil", "", &Data::flags, 4);
}
