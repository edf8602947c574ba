// What a driver prints to standard error, over all the processes that it has in a run.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace omnizarr::conformance {

class DriverLog {
 public:
  /// The limit of whole(), which keeps a driver that prints without end from filling the memory.
  static constexpr std::size_t most_bytes = std::size_t{16} << 20;

  void append(std::string_view text);
  /// Everything up to the limit, and then a line that says how much is left out.
  std::string whole() const;

  void start_request() { request_.clear(); }
  /// The excerpt() of what was printed since start_request().
  std::string request_excerpt() const;

 private:
  std::string whole_;
  std::size_t dropped_ = 0;
  std::string request_;
};

/// About `most` bytes of a longer `text`: its start, an ellipsis and its end. No UTF-8 sequence is
/// cut in two.
std::string abridged(std::string_view text, std::size_t most);

/// The first and last lines of `text`, each abridged: about 4 KiB at most.
/// Node prints the cause of a crash before the stack trace, and Python prints it after.
std::string excerpt(std::string_view text);

}  // namespace omnizarr::conformance
