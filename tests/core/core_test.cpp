// The workspace, the key codec and the operators.
#include "binnacle/core/call.hpp"
#include "binnacle/core/operators.hpp"
#include "support/reference_sort.hpp"

using namespace test;

namespace {

template <class Key>
void check_codec(Random& random) {
  for (const Key key : random_bits<Key>(random, 1000)) {
    const auto bits = binnacle::KeyCodec<Key>::encode(key);
    REQUIRE(bits == standing(key));
    REQUIRE(standing(binnacle::KeyCodec<Key>::decode(bits)) == standing(key));
  }
}

template <class Op>
double joined(Op op, std::initializer_list<double> values) {
  double total = 7;
  op.init(total);
  for (const double value : values) op.join(total, value);
  return total;
}

}  // namespace

TEST_CASE("KeyCodec keeps the order") {
  Random random(8);
  check_codec<std::int8_t>(random);
  check_codec<std::uint16_t>(random);
  check_codec<std::int64_t>(random);
  check_codec<float>(random);
  check_codec<double>(random);
  REQUIRE(binnacle::KeyCodec<float>::encode(-0.0F) == 0x80000000U);
}

TEST_CASE("Min and Max skip NaN and tell the zeros apart") {
  const double nan = std::nan("");
  REQUIRE(joined(binnacle::Min{}, {nan, 2, nan}) == 2);
  REQUIRE(joined(binnacle::Max{}, {nan}) == -HUGE_VAL);
  REQUIRE(std::signbit(joined(binnacle::Min{}, {0.0, -0.0, 0.0})));
  REQUIRE(!std::signbit(joined(binnacle::Max{}, {-0.0, 0.0, -0.0})));
}

TEST_CASE("Workspace grows and moves and keeps its limit") {
  binnacle::Workspace workspace(Exec(), 1000);
  workspace.reserve(600);
  workspace.reserve(10);
  REQUIRE(workspace.bytes() == 600);
  workspace.reserve(601);
  REQUIRE(workspace.bytes() == 750);
  REQUIRE_THROWS_AS(workspace.reserve(1001), binnacle::WorkspaceTooSmall);
  binnacle::Workspace<Exec> other;
  other = std::move(workspace);
  REQUIRE(other.bytes() == 750);
  REQUIRE(other.limit() == 1000);
  other.release();
  REQUIRE(other.bytes() == 0);
}

TEST_CASE("temporaries nest on one workspace and within its limit") {
  using binnacle::detail::Arena;
  using Call = binnacle::detail::Call<Exec>;
  const auto take = [](Size bytes) {
    return [=](Arena& arena) { return arena.take<char>(bytes); };
  };
  const auto lent = poisoned<char>(10'000);
  binnacle::Workspace<Exec> workspaces[] = {binnacle::Workspace(Exec(), 10'000),
                                            binnacle::Workspace(Exec(), lent.data(), lent.size())};
  for (auto& workspace : workspaces) {
    const std::vector<char> content(4096, 7);
    Call outer("outer", workspace);
    char* const held = outer.carve(take(4096));
    upload(held, content.data(), content.size());
    {
      const Call::Hold hold(outer);
      Call inner("inner", workspace);
      for (const Size bytes : {1024, 5120}) {
        upload(inner.carve(take(bytes)), std::vector<char>(bytes).data(), bytes);
      }
      REQUIRE_THROWS_WITH(inner.carve(take(6144)), mentions("needs a workspace of 10752 bytes"));
      REQUIRE_HOLDS(Array<char>(held, 4096), content);
      REQUIRE(workspace.bytes() <= 10'000);
    }
    outer.carve(take(9728));
    REQUIRE(workspace.bytes() == 10'000);
  }
}
