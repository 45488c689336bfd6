// The command line's tests see only the file system that they run on. These also cover one that has
// no nameless files.
#include "hdf5/base/pending_file.hpp"

#include <filesystem>
#include <fstream>

#include "support/catch.hpp"
#include "support/temporary_folder.hpp"

TEST_CASE("hdf5: a pending file takes only a free name unless it may replace") {
  namespace fs = std::filesystem;
  using binnacle::hdf5::WriteOptions;
  using binnacle::hdf5::detail::PendingFile;
  const test::TemporaryFolder folder;
  const std::string path = folder["out"];
  const auto begun = [&](const char* text, const WriteOptions& options, bool nameless) {
    PendingFile file(path, options, nameless);
    file.write(text);
    return file;
  };
  const auto is_alone_with = [&](const std::string& expected) {
    std::string text;
    std::ifstream(path) >> text;
    return text == expected && folder.size() == 1;
  };

  for (const bool nameless : {true, false}) {
    CAPTURE(nameless);
    // Both have found the name free before either takes it.
    std::vector<std::function<void()>> commits;
    WriteOptions postponed;
    postponed.postpone = [&](const std::function<void()>& commit) { commits.push_back(commit); };
    begun("first", postponed, nameless).commit();
    begun("second", postponed, nameless).commit();
    commits[0]();
    REQUIRE_THROWS_WITH(commits[1](), test::mentions("exists"));
    commits.clear();
    REQUIRE(is_alone_with("first"));

    const fs::perms mode = fs::perms::owner_read | fs::perms::group_read;
    fs::permissions(path, mode);
    begun("abandoned", {true, nullptr}, nameless);
    REQUIRE(is_alone_with("first"));
    begun("third", {true, nullptr}, nameless).commit();
    REQUIRE(is_alone_with("third"));
    REQUIRE(fs::status(path).permissions() == mode);
    fs::remove(path);
  }
}
