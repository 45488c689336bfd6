// Paths within a file, and numbers within names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace binnacle::hdf5::detail {

/// The names along a path, without empty ones and ".".
std::vector<std::string> split_path(const std::string& path);

/// The absolute path of `relative` below `group`.
std::string join(const std::string& group, const std::string& relative);

std::string parent_of(const std::string& path);
std::string name_of(const std::string& path);

/// Whether `path` is `group` or lies below it.
bool is_within(const std::string& path, const std::string& group);

/// `path` from `group` on, which it is within.
std::string relative_to(const std::string& path, const std::string& group);

std::string lower_case(std::string text);
std::string without_trailing_blanks(std::string text);

bool ends_with(const std::string& text, const std::string& ending);

/// The first few items, with commas between them.
std::string listing(const std::vector<std::string>& items);

/// None unless the whole text is a number.
std::optional<double> parse_number(const std::string& text);

/// n, if `name` is `prefix`, the digits of n, and `suffix`.
std::optional<std::int64_t> number_within(const std::string& name, const std::string& prefix,
                                          const std::string& suffix = "");

}  // namespace binnacle::hdf5::detail
