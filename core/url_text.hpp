// Telling a URL from a local path, and showing it safely.
#pragma once

#include <string>
#include <string_view>

namespace omnizarr {

/// Whether `path` is a URL other than a file:// one.
bool is_remote_url(std::string_view path);

/// A path or URL as messages may show it: without a URL's user, password and query.
std::string without_secrets(std::string_view path);

}  // namespace omnizarr
