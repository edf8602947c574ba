#include "conformance/catalogue/edits.hpp"

namespace omnizarr::conformance {
namespace {

std::size_t position_in(const std::string& bytes, std::ptrdiff_t position) {
  return static_cast<std::size_t>(position) + (position < 0 ? bytes.size() : 0);
}

}  // namespace

Edit flip_bit(std::ptrdiff_t position) {
  return [=](std::string bytes) {
    bytes.at(position_in(bytes, position)) ^= 0x10;
    return bytes;
  };
}

Edit overwrite(std::ptrdiff_t position, std::string bytes) {
  return [position, bytes = std::move(bytes)](std::string stored) {
    return stored.replace(position_in(stored, position), bytes.size(), bytes);
  };
}

Edit drop_last(std::size_t count) {
  return [=](const std::string& bytes) { return bytes.substr(0, bytes.size() - count); };
}

Edit append(std::string bytes) {
  return [bytes = std::move(bytes)](const std::string& stored) { return stored + bytes; };
}

Edit replace_with(std::string bytes) {
  return [bytes = std::move(bytes)](const std::string&) { return bytes; };
}

}  // namespace omnizarr::conformance
