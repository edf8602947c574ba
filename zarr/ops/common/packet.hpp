// Results as bytes, on their way from one process of a crew to another of the same build.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/error.hpp"
#include "omnizarr/quirk.hpp"

namespace omnizarr {

template <class T>
concept PacketScalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// A struct goes into a packet and comes out of it through one function,
/// `void packet_fields(auto& packet, T& value)`, which calls `packet` with its members.
class PacketWriter {
 public:
  template <class... T>
  void operator()(T&... values) {
    (put(values), ...);
  }
  std::string bytes() && { return std::move(bytes_); }

 private:
  template <PacketScalar T>
  void put_scalar(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void put(std::string& text) {
    put_scalar(text.size());
    bytes_ += text;
  }
  template <class T>
  void put(std::vector<T>& items) {
    put_scalar(items.size());
    for (T& item : items) put(item);
  }
  template <class T>
  void put(T& value) {
    if constexpr (PacketScalar<T>) {
      put_scalar(value);
    } else {
      packet_fields(*this, value);
    }
  }

  std::string bytes_;
};

class PacketReader {
 public:
  /// `bytes` must outlive the reader.
  explicit PacketReader(std::string_view bytes) : rest_(bytes) {}

  template <class... T>
  void operator()(T&... values) {
    (take(values), ...);
  }

 private:
  std::string_view next(std::size_t size) {
    if (size > rest_.size()) fail(Errc::io, "a message from another process is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  std::size_t take_size() {
    std::size_t size = 0;
    take(size);
    return size;
  }
  void take(std::string& text) { text = next(take_size()); }
  template <class T>
  void take(std::vector<T>& items) {
    items.clear();
    for (std::size_t left = take_size(); left != 0; --left) take(items.emplace_back());
  }
  template <class T>
  void take(T& value) {
    if constexpr (PacketScalar<T>) {
      std::memcpy(&value, next(sizeof value).data(), sizeof value);
    } else {
      packet_fields(*this, value);
    }
  }

  std::string_view rest_;
};

template <class... T>
std::string packet_of(T... values) {
  PacketWriter writer;
  writer(values...);
  return std::move(writer).bytes();
}

void packet_fields(auto& packet, Quirk& quirk) {
  packet(quirk.id, quirk.forbidden, quirk.key, quirk.pointer, quirk.detail, quirk.count);
}

}  // namespace omnizarr
