#include "hdf5/base/text.hpp"

#include <algorithm>
#include <cstdlib>

namespace binnacle::hdf5::detail {

std::vector<std::string> split_path(const std::string& path) {
  std::vector<std::string> names;
  for (std::size_t begin = 0; begin < path.size();) {
    const std::size_t end = std::min(path.find('/', begin), path.size());
    const std::string name = path.substr(begin, end - begin);
    if (!name.empty() && name != ".") names.push_back(name);
    begin = end + 1;
  }
  return names;
}

std::string join(const std::string& group, const std::string& relative) {
  std::string path;
  const auto names = split_path(group + "/" + relative);
  for (const std::string& name : names) path.append("/").append(name);
  return path.empty() ? "/" : path;
}

std::string parent_of(const std::string& path) { return join(path.substr(0, path.rfind('/')), ""); }

std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

bool is_within(const std::string& path, const std::string& group) {
  return group == "/" || path == group || path.rfind(group + "/", 0) == 0;
}

std::string relative_to(const std::string& path, const std::string& group) {
  return path.substr(std::min(path.size(), group == "/" ? 1 : group.size() + 1));
}

std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return text;
}

std::string without_trailing_blanks(std::string text) {
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

bool ends_with(const std::string& text, const std::string& ending) {
  return text.size() >= ending.size() && text.substr(text.size() - ending.size()) == ending;
}

std::string listing(const std::vector<std::string>& items) {
  constexpr std::size_t most = 24;
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) {
    text += (i == 0 ? "" : ", ") + items[i];
  }
  return items.size() > most ? text + ", ..." : text;
}

std::optional<double> parse_number(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || end != text.c_str() + text.size()) return std::nullopt;
  return value;
}

std::optional<std::int64_t> number_within(const std::string& name, const std::string& prefix,
                                          const std::string& suffix) {
  constexpr std::size_t most_digits = 18;
  if (name.size() <= prefix.size() + suffix.size()) return std::nullopt;
  const std::string digits =
      name.substr(prefix.size(), name.size() - prefix.size() - suffix.size());
  if (name != prefix + digits + suffix || digits.size() > most_digits ||
      digits.find_first_not_of("0123456789") != std::string::npos) {
    return std::nullopt;
  }
  return std::stoll(digits);
}

}  // namespace binnacle::hdf5::detail
