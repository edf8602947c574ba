#include "tools/cli/console.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "core/error.hpp"
#include "core/text.hpp"

namespace omnizarr::cli {
namespace {

constexpr const char* erase_line = "\r\033[K";

Console console = Console::usual;

bool is_on_terminal() {
  return console == Console::usual ? isatty(STDERR_FILENO) != 0 : console != Console::silent;
}

}  // namespace

void set_console(Console kind) { console = kind; }

void print(std::string_view text) {
  if (console == Console::silent) return;
  const std::string safe = printable_document(text);
  if (std::fwrite(safe.data(), 1, safe.size(), stdout) != safe.size())
    fail_errno("write", "standard output");
}

void flush_output() {
  if (std::fflush(stdout) != 0) fail_errno("write", "standard output");
}

void print_message(std::string_view message) {
  if (console == Console::silent) return;
  std::fprintf(stderr, "%somnizarr: %s\n", is_on_terminal() ? erase_line : "",
               printable(message).c_str());
}

void QuirkPrinter::print(const std::vector<Quirk>& quirks) {
  for (const Quirk& quirk : quirks) {
    if (!printed_.insert(quirk.id).second) continue;
    const Error placed(Errc::invalid_metadata, quirk.detail, quirk.key, quirk.pointer);
    print_message(fmt::format("quirk: {} [{}]", placed.what(), quirk.id));
  }
}

std::string bytes_text(double bytes) {
  constexpr auto units =
      std::to_array<std::string_view>({"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"});
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units.at(unit));
}

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)), on_terminal_(is_on_terminal()) {}

ProgressBar::~ProgressBar() {
  if (drawn_ != start_) std::fputs(erase_line, stderr);
}

void ProgressBar::update(std::uint64_t done, std::uint64_t total) {
  if (!on_terminal_) return;
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (now - drawn_ < std::chrono::milliseconds(100) || done == 0) return;
  drawn_ = now;
  const double rate =
      static_cast<double>(done) / std::chrono::duration<double>(now - start_).count();
  std::string line = fmt::format("{}, {}/s", bytes_text(done), bytes_text(rate));
  if (total != 0) {
    constexpr int width = 20;
    const double share = std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
    const auto left =
        static_cast<std::int64_t>(static_cast<double>(total - std::min(done, total)) / rate);
    line = fmt::format("[{:<{}}] {:3.0f}% {}, {}:{:02} left",
                       std::string(static_cast<std::size_t>(share * width), '#'), width,
                       100 * share, line, left / 60, left % 60);
  }
  std::fprintf(stderr, "%s%s %s", erase_line, label_.c_str(), line.c_str());
}

}  // namespace omnizarr::cli
