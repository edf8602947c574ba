#pragma once

#include <memory>
#include <string>

#include "omnizarr/options.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

/// The zip file at `path`, which in Mode::read_write need not exist yet. A path such as "a.zip/b"
/// opens the same store, and while a process has a zip file open for writing, all that it opens of
/// that file shares one store.
///
/// Changes are held back. Store::flush() replaces the file in one step, and throws if that fails.
/// Without it, the file is replaced when the last handle goes, unless an exception is under way or
/// a write has failed; an error is then lost, and the file stays as it was.
std::shared_ptr<Store> zip_store(const std::string& path, Mode mode = Mode::read);

}  // namespace omnizarr
