#include <fstream>
#include <set>

#include "binnacle/hdf5/monitor.hpp"
#include "hdf5/check_sets.hpp"
#include "support/temporary_folder.hpp"

namespace test::sets {
namespace {

hdf5::File small_file(const TemporaryFolder& folder) {
  Random random(1);
  Particles(random, 20).write({}, folder["in"]);
  return hdf5::File(folder["in"]);
}

}  // namespace

TEST_CASE("hdf5: the calls on sets agree with a reference") {
  const TemporaryFolder folder;
  check_all({}, folder.path);
}

TEST_CASE("hdf5: the calls on sets name their phases and what they refuse") {
  const TemporaryFolder folder;
  const hdf5::File file = small_file(folder);
  const hdf5::Set& set = file.sets()[0];
  std::set<std::string> phases;
  hdf5::SetOptions options;
  options.progress = [&](const std::string& phase, double share) {
    CHECK((0 <= share && share <= 1));
    phases.insert(phase);
  };
  const auto sorted = hdf5::sort_set(Exec(), file, set, options);
  CHECK(phases == std::set<std::string>{"read", "keys", "sort", "index"});
  const auto binned = hdf5::bin_set(Exec(), file, set, options);
  CHECK_THROWS_WITH(binned.sum("Heat"), mentions("has no field Heat"));
  CHECK_THROWS_WITH(binned.visit(binned.center_of_mass(), nullptr), mentions("one column"));
  CHECK(phases.count("reduce") == 1);

  for (const int level : {-1, 22}) {
    options.level = level;
    CHECK_THROWS_WITH(hdf5::sort_set(Exec(), file, set, options), mentions("SetOptions::level"));
    CHECK_THROWS_WITH(hdf5::bin_set(Exec(), file, set, options), mentions("SetOptions::level"));
  }
  hdf5::Set changed = set;
  changed.count += 1;
  CHECK_THROWS_WITH(hdf5::sort_set(Exec(), file, changed),
                    mentions("sort_set: /PartType1 is not a set"));

  using Contents = hdf5::Writer::Contents;
  const hdf5::File other(folder["in"]);
  hdf5::Writer stranger(other, folder["out"], Contents::everything);
  CHECK_THROWS_WITH(hdf5::write_set(stranger, sorted), mentions("another File"));
  CHECK_THROWS_WITH(hdf5::write_set(stranger, binned), mentions("another File"));
  hdf5::Writer cells(file, folder["out"], Contents::cells);
  CHECK_THROWS_WITH(hdf5::write_set(cells, sorted), mentions("Contents::everything"));
  hdf5::Writer copy(file, folder["out"], Contents::everything);
  CHECK_THROWS_WITH(hdf5::write_set(copy, binned), mentions("Contents::cells"));
  hdf5::write_set(copy, sorted);
  CHECK_THROWS_WITH(hdf5::write_set(copy, sorted), mentions("written already"));
}

TEST_CASE("hdf5: a sort and its check both refuse a region or a weight") {
  const TemporaryFolder folder;
  const hdf5::File file = small_file(folder);
  const hdf5::Set& set = file.sets()[0];
  hdf5::SetOptions cropped;
  cropped.region = {0, 1, 0, 1, 0, 1};
  hdf5::SetOptions weighted;
  weighted.weight = "mass";
  const auto refusal = mentions("binnacle::hdf5::sort_set: takes no region and no weight");
  for (const hdf5::SetOptions& options : {cropped, weighted}) {
    CHECK_THROWS_WITH(hdf5::check_sort_set(file, set, options), refusal);
    CHECK_THROWS_WITH(hdf5::sort_set(Exec(), file, set, options), refusal);
  }
}

TEST_CASE("hdf5: bytes are kept as safe as a copy and can be named later") {
  const TemporaryFolder folder;
  const hdf5::File file = small_file(folder);
  CHECK_THROWS_AS(hdf5::BytesWriter(file, folder["in"], {true}), hdf5::Error);

  std::function<void()> give_name;
  hdf5::BytesWriter writer(file, folder["note"],
                           {false, nullptr, [&](auto step) { give_name = std::move(step); }});
  writer.commit([] { return "text"; });
  CHECK_THROWS_AS(writer.commit([] { return "more"; }), std::logic_error);
  CHECK_FALSE(std::filesystem::exists(folder["note"]));
  give_name();
  std::string text;
  std::ifstream(folder["note"]) >> text;
  CHECK(text == "text");
  CHECK_THROWS_WITH(hdf5::BytesWriter(file, folder["note"]), mentions("WriteOptions::replace"));
}

TEST_CASE("hdf5: the writers of grids and of bytes tell their progress") {
  const TemporaryFolder folder;
  const hdf5::File file = small_file(folder);
  std::vector<double> shares;
  const hdf5::WriteOptions options{false, [&](double share) { shares.push_back(share); }};
  hdf5::GridWriter(file, folder["grid"], options).commit(hdf5::grid_sets(Exec(), file, {{2}}));
  hdf5::BytesWriter(file, folder["note"], options).commit([] { return "text"; });
  CHECK(shares == std::vector{1.0 / 3, 2.0 / 3, 1.0, 1.0});
}

TEST_CASE("hdf5: a monitor hears of spans that close and of temporary names") {
  struct Listener : hdf5::Monitor {
    int depth = 0;
    int steps = 0;
    double bytes = 0;
    std::string name;
    void enter(Work) override { ++depth; }
    void leave(Work) override { --depth; }
    void step() override { ++steps; }
    void expect(Work, double more) override { bytes = std::max(bytes, more); }
    void temporary(const std::string& path) override { name = path; }
  } listener;
  const TemporaryFolder folder;
  hdf5::set_monitor(&listener);
  small_file(folder);
  CHECK_THROWS(hdf5::File(folder["absent"]));
  hdf5::set_monitor(nullptr);
  CHECK((listener.depth == 0 && listener.steps > 0));
  CHECK(listener.bytes == 20 * 3 * sizeof(double));
  CHECK(std::filesystem::path(listener.name).parent_path() == folder.path);

  const int steps = listener.steps;
  small_file(folder);
  CHECK(listener.steps == steps);
}

}  // namespace test::sets
