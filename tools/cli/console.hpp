// What the commands print. Results go to standard output; errors, quirks and progress to standard
// error.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "omnizarr/quirk.hpp"

namespace omnizarr::cli {

enum class Console { usual, silent, always_shows_progress };
/// Sets the kind of console for the whole process. Call it before anything is printed.
void set_console(Console kind);

/// Writes `text` to standard output, through printable_document(). That function keeps line feeds,
/// so outside JSON pass names and attributes through printable() first.
void print(std::string_view text);
/// Throws Errc::io if standard output could not be written.
void flush_output();

/// Prints "omnizarr: <message>" on standard error, with control characters escaped.
void print_message(std::string_view message);

/// Prints each kind of quirk once, however often it is given.
class QuirkPrinter {
 public:
  void print(const std::vector<Quirk>& quirks);

 private:
  std::set<std::string> printed_;
};

/// Formats a size, such as "1.5 MiB".
std::string bytes_text(double bytes);

/// A progress bar with the rate and the time left, shown only if standard error is a terminal and
/// erased on destruction. Any thread may call update().
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Both numbers are in bytes. A `total` of 0 means that the total is not known yet.
  void update(std::uint64_t done, std::uint64_t total);

 private:
  using Clock = std::chrono::steady_clock;
  const std::string label_;
  const bool on_terminal_;
  const Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  Clock::time_point drawn_ = start_;
};

}  // namespace omnizarr::cli
