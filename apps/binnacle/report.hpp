// What a run prints.
#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

namespace cli {

inline constexpr const char* erase_line = "\r\033[K";

/// `text` with control characters and bytes that the locale cannot show spelled as \xNN.
std::string printable(const std::string& text);

/// Notes, warnings and times are held until `finish`, so that a run that fails prints one line.
class Report {
 public:
  /// `terminal` is the descriptor on which a progress bar is drawn, or -1 for none.
  Report(std::string back_end, bool quiet, int terminal);
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  ~Report() { erase_bar(); }

  const std::string& back_end() const { return back_end_; }

  /// Ends the current phase. The times of phases of one name add up.
  void begin(const std::string& phase);

  /// Shows the share of the phase that is done.
  void progress(double share);

  void note(const std::string& line) { notes_.push_back(line); }
  void warn(const std::vector<std::string>& warnings);

  /// Takes the bar away, for a command that prints something itself.
  void erase_bar();

  /// Ends the last phase.
  void end_phase();

  /// Prints all that was held.
  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  std::string back_end_;
  bool quiet_;
  int terminal_;
  bool shows_bar_ = false;
  std::vector<std::string> notes_;
  std::vector<std::string> warnings_;
  std::vector<std::pair<std::string, double>> phases_;
  std::size_t current_ = 0;
  Clock::time_point phase_start_;
  Clock::time_point last_drawn_;
};

}  // namespace cli
