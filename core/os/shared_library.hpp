// Loading a shared library while the program runs.
#pragma once

#include <optional>
#include <string>

namespace omnizarr {

/// A library whose symbols stay invisible to the rest of the process. It is never unloaded.
class SharedLibrary {
 public:
  /// `file` is a path, or a name that the system's loader looks for. If the library cannot be
  /// loaded, this returns std::nullopt and puts the loader's reason in `problem`.
  static std::optional<SharedLibrary> load(const std::string& file, std::string& problem);

  /// Throws Errc::unsupported if the library has no such function.
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  void* address_of(const char* name) const;

  void* handle_;
};

}  // namespace omnizarr
