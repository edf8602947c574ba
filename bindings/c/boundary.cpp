#include "bindings/c/boundary.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <stdexcept>

#include "omnizarr/omnizarr.hpp"

namespace omnizarr::c {
namespace {

static_assert(OZ_INVALID_ARGUMENT == static_cast<int>(Errc::invalid_argument) &&
              OZ_OUT_OF_RANGE == static_cast<int>(Errc::out_of_range));

/// It needs neither an allocation nor a destructor, so it also serves when memory has run out, and
/// while the process exits.
thread_local std::array<char, 4096> last_message{};

oz_status record_failure(oz_status status, std::string_view message) noexcept {
  // The place comes first and the cause last, so a long message loses its middle.
  constexpr std::string_view gap = " ... ";
  constexpr std::size_t half = (sizeof last_message - gap.size() - 1) / 2;
  const auto continues_character = [&](std::size_t at) { return (message[at] & 0xC0) == 0x80; };
  char* end = last_message.data();
  if (message.size() >= last_message.size()) {
    std::size_t head = half;
    std::size_t tail = message.size() - half;
    while (head > 0 && continues_character(head)) --head;
    while (tail < message.size() && continues_character(tail)) ++tail;
    end = std::copy(gap.begin(), gap.end(), std::copy_n(message.begin(), head, end));
    message.remove_prefix(tail);
  }
  *std::copy(message.begin(), message.end(), end) = '\0';
  return status;
}

}  // namespace

oz_status status_of_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return record_failure(static_cast<oz_status>(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return record_failure(OZ_OUT_OF_MEMORY, "out of memory");
  } catch (const std::length_error&) {
    return record_failure(OZ_OUT_OF_MEMORY, "the result is too large for memory");
  } catch (const std::exception& error) {
    return record_failure(OZ_INTERNAL, error.what());
  } catch (...) {
    return record_failure(OZ_INTERNAL, "an unknown exception was thrown");
  }
}

void refuse(std::string_view name, const std::string& cause) {
  throw Error(Errc::invalid_argument, std::string(name) + ": " + cause);
}

std::uint64_t non_negative(std::int64_t number, std::string_view name, std::int64_t most) {
  if (number < 0 || number > most)
    refuse(name, "found " + std::to_string(number) + ", expected 0 to " + std::to_string(most));
  return static_cast<std::uint64_t>(number);
}

void copy_struct(void* to, std::size_t size, const void* given, std::size_t first_size,
                 std::string_view name) {
  if (given == nullptr) return;
  std::size_t given_size = 0;
  std::memcpy(&given_size, given, sizeof given_size);
  if (given_size < first_size || given_size > size || given_size % sizeof(void*) != 0) {
    refuse(name, "found the struct_size " + std::to_string(given_size) + ", expected " +
                     std::to_string(size) +
                     (given_size > size ? "; the program may need a newer omnizarr" : ""));
  }
  std::memcpy(to, given, given_size);
}

Flags::Flags(std::int64_t bits, std::int64_t allowed) : bits_(bits) {
  if ((bits & ~allowed) != 0)
    refuse("flags", "found " + std::to_string(bits & ~allowed) + ", which this call does not take");
}

}  // namespace omnizarr::c

const char* oz_last_error() { return omnizarr::c::last_message.data(); }

const char* oz_version() {
  static const auto text = [] {
    std::array<char, 32> bytes{};
    omnizarr::version().copy(bytes.data(), bytes.size() - 1);
    return bytes;
  }();
  return text.data();
}
