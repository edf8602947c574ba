// What the tests of every layer share.
#pragma once

#include <doctest/doctest.h>

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <string_view>

#include "omnizarr/error.hpp"

namespace omnizarr::testing {

/// A new folder, removed with all that is in it.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

std::string read_file(const std::string& path);
/// Makes the folders on the way.
void write_file(const std::string& path, std::string_view content);
bool file_exists(const std::string& path);

/// The bytes that pairs of hex digits spell; spaces are skipped.
std::string from_hex(std::string_view digits);
std::string to_hex(std::string_view bytes);

/// From `least` to `most`, both included, and the same with every standard library.
std::int64_t pick(std::mt19937_64& random, std::int64_t least, std::int64_t most);

/// Checks that `action` throws an Error of `code` whose message holds `mention`.
void check_error(const std::function<void()>& action, Errc code, std::string_view mention);

}  // namespace omnizarr::testing

#define CHECK_ERROR(expression, code, mention)                                      \
  do {                                                                              \
    INFO(#expression);                                                              \
    ::omnizarr::testing::check_error([&] { (void)(expression); }, (code), mention); \
  } while (false)
