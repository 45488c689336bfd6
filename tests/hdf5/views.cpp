#include "binnacle/hdf5/hdf5.hpp"

#include <filesystem>
#include <functional>
#include <numeric>
#include <vector>

#include "support/catch.hpp"
#include "support/temporary_folder.hpp"
#include "support/tool_log.hpp"

namespace {

namespace fs = std::filesystem;
namespace hdf5 = binnacle::hdf5;
using Exec = Kokkos::DefaultExecutionSpace;
using Ids = Kokkos::View<std::uint64_t*>;
using Contents = hdf5::Writer::Contents;

constexpr int count = 8;
// Past what a double holds exactly.
constexpr std::uint64_t first_id = (std::uint64_t{1} << 62) + 1;
const binnacle::Box<3> channel{{{0, 0, 0}}, {{2, 4, 8}}, {{true, true, false}}};

template <class View>
auto on_host(const View& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
}

template <class T>
Kokkos::View<T*> view_of(std::vector<T> values) {
  Kokkos::View<T*> view("values", values.size());
  Kokkos::deep_copy(view, Kokkos::View<T*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

/// Particle i is at the centre of the octant whose Morton key is 7 - i.
double coordinate(int i, int axis) {
  return channel.upper[axis] * (((7 - i) >> (2 - axis) & 1) != 0 ? 0.75 : 0.25);
}

/// A folder that holds the snapshot "in".
class Folder : public test::TemporaryFolder {
 public:
  Folder() {
    const Kokkos::View<float* [3], Kokkos::LayoutLeft> positions("positions", count);
    const auto host = Kokkos::create_mirror_view(positions);
    std::vector<std::uint64_t> ids(count);
    std::iota(ids.begin(), ids.end(), first_id);
    for (int i = 0; i < count; ++i) {
      for (int axis = 0; axis < 3; ++axis) host(i, axis) = static_cast<float>(coordinate(i, axis));
    }
    Kokkos::deep_copy(positions, host);
    hdf5::write_snapshot(Exec(), (*this)["in"], positions, positions,
                         view_of<double>({0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8}), view_of(ids),
                         channel);
  }
};

/// The rows that a file's particles had in "in".
std::vector<std::uint64_t> original_rows(const std::string& path) {
  const hdf5::File file(path);
  const Ids ids("ids", file.sets()[0].count);
  hdf5::read(Exec(), file, file.sets()[0], "ParticleIDs", ids);
  const auto host = on_host(ids);
  std::vector<std::uint64_t> rows(host.size());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = host(i) - first_id;
  return rows;
}

}  // namespace

TEST_CASE("hdf5: a snapshot comes back with its box and its types") {
  const Folder folder;
  const hdf5::File file(folder["in"]);
  REQUIRE(file.sets().size() == 1);
  const hdf5::Set& set = file.sets()[0];
  CHECK(file.format() == "GADGET");
  CHECK(set.count == count);
  CHECK(set.role(hdf5::Role::positions).type == "f32");
  CHECK(set.role(hdf5::Role::mass).type == "f64");
  CHECK_FALSE(set.has(hdf5::Role::alive));

  const auto box = hdf5::box<3>(file, set);
  CHECK((box.periodic[0] && box.periodic[1] && !box.periodic[2]));
  CHECK((box.lower[1] == 0 && box.upper[1] == 4));
  CHECK((box.lower[2] == 2 && box.upper[2] == 6));
  CHECK(original_rows(folder["in"]) == std::vector<std::uint64_t>{0, 1, 2, 3, 4, 5, 6, 7});
}

TEST_CASE("hdf5: a range of rows is read into a strided View") {
  const Folder folder;
  const hdf5::File file(folder["in"]);
  const Kokkos::View<float**, Kokkos::LayoutRight> table("table", 3, 5);
  hdf5::read(Exec(), file, file.sets()[0], hdf5::Role::positions,
             Kokkos::subview(table, Kokkos::ALL, std::pair(0, 3)), 4);
  hdf5::read(Exec(), file, file.sets()[0], hdf5::Role::mass, Kokkos::subview(table, Kokkos::ALL, 4),
             4);
  const auto host = on_host(table);
  for (int i = 0; i < 3; ++i) {
    for (int axis = 0; axis < 3; ++axis) CHECK(host(i, axis) == coordinate(4 + i, axis));
    CHECK(host(i, 3) == 0);
    CHECK(host(i, 4) == static_cast<float>((5 + i) / 10.0));
  }
}

TEST_CASE("hdf5: rows written by ranges make a file that extract can cut") {
  const Folder folder;
  const hdf5::File file(folder["in"]);
  const hdf5::Set& set = file.sets()[0];
  double done = 0;
  hdf5::Writer writer(file, folder["sorted"], Contents::everything,
                      {false, [&](double share) { done = share; }});
  hdf5::write_rows(Exec(), writer, set, view_of<int>({2, 1, 0}), 5);
  hdf5::write_rows(Exec(), writer, set, view_of<int>({7, 6, 5, 4, 3}));
  hdf5::write_cells(Exec(), writer, set, channel, binnacle::Curve::morton, 1,
                    view_of<int>({0, 1, 2, 3, 4, 5, 6, 7}),
                    view_of<int>({0, 1, 2, 3, 4, 5, 6, 7, 8}));
  CHECK_FALSE(fs::exists(folder["sorted"]));
  CHECK(writer.commit().empty());
  CHECK(done == 1);
  CHECK(original_rows(folder["sorted"]) == std::vector<std::uint64_t>{7, 6, 5, 4, 3, 2, 1, 0});

  const auto result = hdf5::extract(folder["sorted"], folder["part"], {1, 2, 3.5, 1.5, 0, 8});
  CHECK(result.rows_read == 4);
  CHECK(result.rows_written == 2);
  CHECK(original_rows(folder["part"]) == std::vector<std::uint64_t>{3, 2});

  // A braced list is a region, whatever its form.
  const std::vector<double> all = {0, 8, 0, 8, 0, 8};
  CHECK(hdf5::extract(folder["in"], folder["a"], {0, 8, 0, 8, 0, 8}).rows_written == 8);
  CHECK(hdf5::extract(folder["in"], folder["b"], {all}, {}, {}).rows_written == 8);
  CHECK(hdf5::extract(folder["in"], folder["c"], {{0, 8, 0, 8, 0, 8}}).rows_written == 8);
  CHECK_THROWS_AS(hdf5::extract(folder["in"], folder["d"], {}), hdf5::Error);

  hdf5::ExtractOptions options;
  options.sphere = {coordinate(5, 0), coordinate(5, 1), coordinate(5, 2), 0.01};
  options.fields = {"Masses"};
  CHECK(hdf5::extract(folder["sorted"], folder["ball"], options).rows_read == 1);
  CHECK(original_rows(folder["ball"]) == std::vector<std::uint64_t>{5});
  CHECK_FALSE(hdf5::File(folder["ball"]).sets()[0].has(hdf5::Role::velocity));
  options.region = all;
  CHECK_THROWS_AS(hdf5::extract(folder["in"], folder["d"], options), hdf5::Error);
}

TEST_CASE("hdf5: a writer that is not committed whole leaves nothing") {
  const Folder folder;
  const hdf5::File file(folder["in"]);
  const hdf5::Set& set = file.sets()[0];
  {
    hdf5::Writer writer(file, folder["out"], Contents::everything);
    hdf5::write_rows(Exec(), writer, set, view_of<int>({0, 1}));
    CHECK_THROWS_WITH(hdf5::write_rows(Exec(), writer, set, view_of<int>({1}), 2),
                      test::mentions("row 1 is repeated"));
    CHECK_THROWS_WITH(hdf5::write_rows(Exec(), writer, set, view_of<int>({2}), 1),
                      test::mentions("written already"));
    CHECK_THROWS_AS(hdf5::write_rows(Exec(), writer, set, view_of<int>({-1}), 2),
                    std::invalid_argument);
    CHECK_THROWS_WITH(writer.commit(), test::mentions("2 of its 8 rows"));
    hdf5::SnapshotWriter snapshot(folder["snapshot"], 5, {});
    CHECK_THROWS_WITH(snapshot.commit(), test::mentions("0 of its 5 rows"));
    CHECK((!fs::exists(folder["out"]) && !fs::exists(folder["snapshot"])));
  }
  CHECK(folder.size() == 1);
}

TEST_CASE("hdf5: wrong extents and bad files are told apart") {
  const Folder folder;
  const hdf5::File file(folder["in"]);
  const hdf5::Set& set = file.sets()[0];
  const Ids ids("ids", 2);
  CHECK_THROWS_AS(hdf5::read(Exec(), file, set, "ParticleIDs", ids, 7), std::invalid_argument);
  CHECK_THROWS_AS(hdf5::read(Exec(), file, set, "Velocities", ids), std::invalid_argument);
  CHECK_THROWS_AS(hdf5::box<2>(file, set), std::invalid_argument);
  CHECK_THROWS_AS(
      hdf5::SnapshotWriter(folder["out"], 1, {3, {-1, 0, 0}, {1, 1, 1}, {true, true, true}}),
      std::invalid_argument);
  CHECK_THROWS_AS(hdf5::read(Exec(), file, set, "Heat", ids), hdf5::Error);
  CHECK_THROWS_AS(hdf5::File(folder["absent"]), hdf5::Error);

  hdf5::Writer writer(file, folder["cells"], Contents::cells);
  CHECK_THROWS_WITH(hdf5::write_cells(Exec(), writer, set, channel, binnacle::Curve::morton, 1,
                                      view_of<int>({8}), view_of<int>({0, 8})),
                    test::mentions("no cell of level 1"));
  CHECK_THROWS_WITH(hdf5::write_quantity(Exec(), writer, set, "heat", ids),
                    test::mentions("not one for each cell"));
}

TEST_CASE("hdf5: errors name their call and a refused permutation can be given again") {
  const Folder folder;
  const hdf5::File file(folder["in"]);
  const hdf5::Set& set = file.sets()[0];
  hdf5::Writer writer(file, folder["out"], Contents::everything);
  const auto one = view_of<int>({0});
  hdf5::Set stranger;
  stranger.path = "/PartType4";
  CHECK_THROWS_WITH(hdf5::write_rows(Exec(), writer, stranger, one),
                    test::mentions("binnacle::hdf5::write_rows: /PartType4 is not a set"));
  CHECK_THROWS_WITH(hdf5::write_snapshot(Exec(), folder["snapshot"], one, one, one, one, channel),
                    test::mentions("binnacle::hdf5::write_snapshot: positions has 1 numbers"));

  const auto write_cells = [&] {
    hdf5::write_cells(Exec(), writer, set, channel, binnacle::Curve::morton, 0, one,
                      view_of<int>({0, count}));
  };
  write_cells();
  CHECK_THROWS_WITH(write_cells(), test::mentions("binnacle::hdf5::write_cells: the cells"));
  CHECK_THROWS_WITH(hdf5::write_quantity(Exec(), writer, set, "key", one),
                    test::mentions("binnacle::hdf5::write_quantity: key exists already"));

  CHECK_THROWS_AS(hdf5::write_rows(Exec(), writer, set, view_of<int>({1, 0, 1})),
                  std::invalid_argument);
  hdf5::write_rows(Exec(), writer, set, view_of<int>({1, 0, 2, 3, 4, 5, 6, 7}));
  writer.commit();
  CHECK(original_rows(folder["out"]) == std::vector<std::uint64_t>{1, 0, 2, 3, 4, 5, 6, 7});
}

TEST_CASE("hdf5: each call is one region that labels its kernels and allocations") {
  const Folder folder;
  const hdf5::File file(folder["in"]);
  const hdf5::Set& set = file.sets()[0];
  hdf5::Writer writer(file, folder["out"], Contents::everything);
  hdf5::SnapshotWriter snapshot(folder["ranges"], count, {});
  const Kokkos::View<float* [3], Kokkos::LayoutLeft> table("table", count);
  const auto rows = view_of<int>({0, 1, 2, 3, 4, 5, 6, 7});
  const auto offsets = view_of<int>({0, 1, 2, 3, 4, 5, 6, 7, 8});
  const Exec exec;

  const auto check = [](const std::string& call, const std::function<void()>& work) {
    const std::string name = "binnacle::hdf5::" + call;
    const test::ToolLog log;
    work();
    CHECK(log.regions() == std::vector<std::string>{name});
    CHECK(log.open_regions() == 0);
    CHECK_FALSE(log.kernels().empty());
    CHECK_FALSE(log.allocations().empty());
    for (const auto& kernel : log.kernels()) CHECK(test::starts_with(kernel.label, name + "::"));
    for (const auto& label : log.allocations()) CHECK(test::starts_with(label, name + "::"));
  };
  check("read", [&] { hdf5::read(exec, file, set, hdf5::Role::positions, table); });
  check("write_rows", [&] { hdf5::write_rows(exec, writer, set, rows); });
  check("write_cells", [&] {
    hdf5::write_cells(exec, writer, set, channel, binnacle::Curve::morton, 1, rows, offsets);
  });
  check("write_quantity", [&] { hdf5::write_quantity(exec, writer, set, "place", table); });
  check("write_particles",
        [&] { hdf5::write_particles(exec, snapshot, table, table, rows, rows); });
  check("write_snapshot",
        [&] { hdf5::write_snapshot(exec, folder["whole"], table, table, rows, rows, channel); });
}
