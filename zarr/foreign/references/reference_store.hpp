// A kerchunk reference file as a read-only store.
#pragma once

#include <memory>

#include "omnizarr/context.hpp"
#include "zarr/foreign/references/reference_set.hpp"
#include "zarr/foreign/references/targets.hpp"

namespace omnizarr::references {

/// `set` was parsed from the file at `file`. No target is opened until a key is read.
std::shared_ptr<Store> reference_store(ReferenceSet set, const Location& file,
                                       const Context& context, UrlOpener open_url);

}  // namespace omnizarr::references
