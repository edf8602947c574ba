// Throwing an Error, and adding its place on the way up.
#pragma once

#include <fmt/format.h>

#include <stop_token>
#include <string>
#include <string_view>

#include "omnizarr/error.hpp"

namespace omnizarr {

[[noreturn]] void throw_error(Errc code, fmt::string_view format, fmt::format_args args);

template <class... Args>
[[noreturn]] void fail(Errc code, fmt::format_string<Args...> format, Args&&... args) {
#if FMT_VERSION >= 110000
  throw_error(code, format.get(), fmt::make_format_args(args...));
#else
  throw_error(code, format, fmt::make_format_args(args...));
#endif
}

inline void require_no_stop(const std::stop_token& stop) {
  if (stop.stop_requested()) fail(Errc::cancelled, "a stop was requested");
}

/// Throws with the text of `errno`: "path: cannot <action>: <reason>". The code is Errc::io, or
/// Errc::conflict for ESTALE.
[[noreturn]] void fail_errno(std::string_view action, std::string_view path);

/// `error`, placed at `key` unless it has a key already.
Error at_key(const Error& error, std::string_view key);

/// `error` with "step: " ahead of its cause. An error that has a key already is left alone.
Error in_step(const Error& error, std::string_view step);

/// Runs `action`, and places an Error that it throws at `key`.
template <class Action>
decltype(auto) with_key(std::string_view key, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw at_key(error, key);
  }
}

/// Runs `action`, and names `step` in an Error that it throws.
template <class Action>
decltype(auto) with_step(std::string_view step, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw in_step(error, step);
  }
}

}  // namespace omnizarr
