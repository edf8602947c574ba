#include "core/error.hpp"

#include <utility>

namespace omnizarr {

struct Error::Parts {
  Errc code;
  std::string cause;
  std::string key;
  std::string pointer;
  ErrorDetail detail;
};

Error::Error(Errc code, std::string cause, std::string key, std::string pointer)
    : Error(code, std::move(cause), std::move(key), std::move(pointer), ErrorDetail::none) {}

Error::Error(Errc code, std::string cause, std::string key, std::string pointer, ErrorDetail detail)
    : std::runtime_error((key.empty() ? "" : key + ": ") + (pointer.empty() ? "" : pointer + ": ") +
                         cause),
      parts_(std::make_shared<Parts>(
          Parts{code, std::move(cause), std::move(key), std::move(pointer), detail})) {}

Errc Error::code() const noexcept { return parts_->code; }
ErrorDetail Error::detail() const noexcept { return parts_->detail; }
const std::string& Error::cause() const noexcept { return parts_->cause; }
const std::string& Error::key() const noexcept { return parts_->key; }
const std::string& Error::pointer() const noexcept { return parts_->pointer; }

void throw_error(Errc code, fmt::string_view format, fmt::format_args args) {
  throw Error(code, fmt::vformat(format, args));
}

Error at_key(const Error& error, std::string_view key) {
  if (!error.key().empty()) return error;
  return {error.code(), error.cause(), std::string(key), error.pointer(), error.detail()};
}

Error in_step(const Error& error, std::string_view step) {
  if (!error.key().empty()) return error;
  return {error.code(), fmt::format("{}: {}", step, error.cause()), "", error.pointer(),
          error.detail()};
}

}  // namespace omnizarr
