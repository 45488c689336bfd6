#include "report.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cwchar>
#include <cwctype>

namespace cli {

std::string printable(const std::string& text) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    wchar_t character = 0;
    std::mbstate_t state{};
    const std::size_t length = std::mbrtowc(&character, &text[at], text.size() - at, &state);
    if (length >= 1 && length <= text.size() - at && std::iswprint(character) != 0) {
      result.append(text, at, length);
      at += length;
    } else {
      std::array<char, 5> escape{};
      std::snprintf(escape.data(), escape.size(), "\\x%02x",
                    static_cast<unsigned char>(text[at++]));
      result += escape.data();
    }
  }
  return result;
}

Report::Report(std::string back_end, bool quiet, int terminal)
    : back_end_(std::move(back_end)), quiet_(quiet), terminal_(terminal) {}

void Report::end_phase() {
  const auto now = Clock::now();
  if (!phases_.empty()) {
    phases_[current_].second += std::chrono::duration<double>(now - phase_start_).count();
  }
  phase_start_ = now;
}

void Report::begin(const std::string& phase) {
  end_phase();
  const auto known = std::find_if(phases_.begin(), phases_.end(),
                                  [&](const auto& other) { return other.first == phase; });
  current_ = static_cast<std::size_t>(known - phases_.begin());
  if (known != phases_.end()) return;
  phases_.emplace_back(phase, 0);
  last_drawn_ = {};
  progress(0);
}

void Report::progress(double share) {
  constexpr std::size_t width = 40;
  if (quiet_ || terminal_ < 0 || Clock::now() - last_drawn_ < std::chrono::milliseconds(100))
    return;
  last_drawn_ = Clock::now();
  std::string bar(static_cast<std::size_t>(share * width), '#');
  bar.resize(width, '-');
  dprintf(terminal_, "\r%-9s [%s] %3.0f%%", phases_[current_].first.c_str(), bar.c_str(),
          100 * share);
  shows_bar_ = true;
}

void Report::erase_bar() {
  if (std::exchange(shows_bar_, false)) dprintf(terminal_, "%s", erase_line);
}

void Report::warn(const std::vector<std::string>& warnings) {
  warnings_.insert(warnings_.end(), warnings.begin(), warnings.end());
}

void Report::finish() {
  erase_bar();
  constexpr std::size_t most_warnings = 40;
  if (warnings_.size() > most_warnings + 1) {
    warnings_[most_warnings] = "and " + std::to_string(warnings_.size() - most_warnings) + " more";
    warnings_.resize(most_warnings + 1);
  }
  for (const std::string& warning : warnings_) {
    std::fprintf(stderr, "binnacle: warning: %s\n", printable(warning).c_str());
  }
  if (quiet_) return;
  for (const std::string& line : notes_) std::printf("%s\n", printable(line).c_str());
  std::printf("back end  %s\n", back_end_.c_str());
  double total = 0;
  for (const auto& [phase, seconds] : phases_) {
    std::printf("%-9s %.3f s\n", phase.c_str(), seconds);
    total += seconds;
  }
  std::printf("%-9s %.3f s\n", "total", total);
}

}  // namespace cli
