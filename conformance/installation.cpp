#include "conformance/installation.hpp"

#include <unistd.h>

#include <array>
#include <climits>

#include "conformance/files.hpp"
#include "core/error.hpp"
#include "core/os/folder.hpp"

namespace omnizarr::conformance {

std::string own_executable() {
  std::array<char, PATH_MAX> path{};
  const ssize_t length = ::readlink("/proc/self/exe", path.data(), path.size());
  if (length < 0) fail_errno("read", "/proc/self/exe");
  return {path.data(), static_cast<std::size_t>(length)};
}

std::string data_folder() {
  const std::string installed = parent_path(own_executable()) + "/" OMNIZARR_DATA_FROM_BIN;
  for (const std::string& folder : {installed, std::string(OMNIZARR_SOURCE_FOLDER)}) {
    if (is_folder(folder + "/fixtures")) return folder;
  }
  return "";
}

}  // namespace omnizarr::conformance
