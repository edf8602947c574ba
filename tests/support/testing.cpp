#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include "tests/support/testing.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace omnizarr::testing {

namespace fs = std::filesystem;

TempDir::TempDir() : path_(fs::temp_directory_path() / "omnizarr-test-XXXXXX") {
  REQUIRE(mkdtemp(path_.data()) != nullptr);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  REQUIRE_MESSAGE(file.is_open(), path);
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

void write_file(const std::string& path, std::string_view content) {
  fs::create_directories(fs::path(path).parent_path());
  std::ofstream file(path, std::ios::binary);
  file << content << std::flush;
  REQUIRE_MESSAGE(file.good(), path);
}

bool file_exists(const std::string& path) { return fs::exists(path); }

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); ++at) {
    if (digits[at] == ' ') continue;
    bytes += static_cast<char>(std::stoi(std::string(digits.substr(at++, 2)), nullptr, 16));
  }
  return bytes;
}

std::string to_hex(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return digits;
}

std::int64_t pick(std::mt19937_64& random, std::int64_t least, std::int64_t most) {
  return least + static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(most - least + 1));
}

void check_error(const std::function<void()>& action, Errc code, std::string_view mention) {
  try {
    action();
    FAIL_CHECK("no error; expected one that mentions: " << mention);
  } catch (const Error& error) {
    const std::string message = error.what();
    INFO(message);
    CHECK(error.code() == code);
    CHECK_MESSAGE(message.find(mention) != std::string::npos, mention);
  }
}

}  // namespace omnizarr::testing
