#pragma once

#include <memory>
#include <string>

#include "omnizarr/export.hpp"
#include "omnizarr/options.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

/// Returns a store for the zip file at `path`. In Mode::read_write the file need not exist yet. A
/// path such as "a.zip/b" opens the same store. While a process has a zip file open for writing,
/// everything that the process opens in that file shares one store.
///
/// Changes are staged until Store::flush(), which replaces the file atomically and throws if that
/// fails. Without a flush, the file is replaced when the last handle is destroyed, unless an
/// exception is propagating or a write has failed. An error at that point is not reported, and the
/// file stays as it was.
OMNIZARR_EXPORT std::shared_ptr<Store> zip_store(const std::string& path, Mode mode = Mode::read);

}  // namespace omnizarr
