#include "tools/text_lines.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/json_text.hpp"
#include "core/text.hpp"
#include "zarr/store/file.hpp"

namespace omnizarr::cli {
namespace {

std::string read_to_end(const std::string& path) {
  const File file(path, O_RDONLY);
  if (!file.is_open()) fail_errno("open", path);
  std::string text;
  std::array<char, 65536> part;
  while (const ssize_t count = ::read(file.descriptor(), part.data(), part.size())) {
    if (count < 0 && errno != EINTR) fail_errno("read", path);
    if (count > 0) text.append(part.data(), static_cast<std::size_t>(count));
    if (text.size() > max_document_bytes)
      throw Error(Errc::limit_exceeded, "a list cannot exceed 256 MiB", path);
  }
  return text;
}

}  // namespace

std::vector<std::string> read_lines(const std::string& path) {
  std::string text = read_to_end(path);
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  std::vector<std::string_view> pieces = split(text, '\n');
  while (!pieces.empty() && trim(pieces.back()).empty()) pieces.pop_back();
  std::vector<std::string> lines;
  for (std::string_view line : pieces) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    const bool is_text = is_utf8(line) && line.find('\0') == std::string_view::npos;
    if (!is_text || trim(line).empty()) {
      throw Error(
          Errc::corrupt_data,
          fmt::format("line {} is {}", lines.size() + 1, is_text ? "blank" : "not UTF-8 text"),
          path);
    }
    lines.emplace_back(line);
  }
  return lines;
}

}  // namespace omnizarr::cli
