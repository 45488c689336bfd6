#pragma once

#include <filesystem>
#include <random>
#include <string>

namespace test {

/// A new folder, which is removed with all that is in it.
class TemporaryFolder {
 public:
  TemporaryFolder() { std::filesystem::create_directory(path); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string operator[](const std::string& name) const { return path / name; }
  std::ptrdiff_t size() const {
    return std::distance(std::filesystem::directory_iterator(path), {});
  }

  const std::filesystem::path path = std::filesystem::temp_directory_path() /
                                     ("binnacle-test-" + std::to_string(std::random_device()()));
};

}  // namespace test
