#include "conformance/driver_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "core/text.hpp"

namespace omnizarr::conformance {
namespace {

/// The start of the UTF-8 sequence that holds the byte at `at`.
std::size_t character_start(std::string_view text, std::size_t at) {
  const std::size_t earliest = at - std::min<std::size_t>(at, 3);
  while (at > earliest && (text[at] & 0xC0) == 0x80) --at;
  return at;
}

}  // namespace

void DriverLog::append(std::string_view text) {
  const std::string_view kept = text.substr(0, most_bytes - whole_.size());
  whole_ += kept;
  dropped_ += text.size() - kept.size();

  constexpr std::size_t end_bytes = std::size_t{1} << 20;
  request_ += text;
  if (request_.size() > 3 * end_bytes) request_.erase(end_bytes, request_.size() - 2 * end_bytes);
}

std::string DriverLog::whole() const {
  if (dropped_ == 0) return whole_;
  return fmt::format("{}\n[{} more bytes are left out]\n", whole_, dropped_);
}

std::string DriverLog::request_excerpt() const { return excerpt(request_); }

std::string abridged(std::string_view text, std::size_t most) {
  if (text.size() <= most || most < 3) return std::string(text);
  return fmt::format("{} ... {}", text.substr(0, character_start(text, most - most / 3)),
                     text.substr(character_start(text, text.size() - most / 3)));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t head = 10;
  constexpr std::size_t tail = 5;
  std::vector<std::string_view> lines = split(text, '\n');
  for (std::string_view& line : lines) line = trim(line);
  std::erase(lines, "");
  if (lines.size() > head + 1 + tail) {
    lines.erase(lines.begin() + head + 1, lines.end() - tail);
    lines[head] = "...";
  }
  std::string kept;
  for (const std::string_view line : lines)
    kept += (kept.empty() ? "" : "\n") + abridged(line, 240);
  return kept;
}

}  // namespace omnizarr::conformance
