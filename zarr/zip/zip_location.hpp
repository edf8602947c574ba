// Paths that lead into zip files.
#pragma once

#include "zarr/store/location.hpp"

namespace omnizarr {

/// Each returns the place inside a zip file that `outer` leads to, or else `outer`. An existing
/// local file is recognized by its content or its name; a new or remote one by has_zip_ending().
Location through_local_zip(const Location& outer, Mode mode);
Location through_remote_zip(const Location& outer, Mode mode);

/// Copies every key below `from` into the zip file at `path`, below `prefix`. A value is copied a
/// piece at a time, so it need not fit in memory. The caller must hold the file's store, and flush
/// it before `from` changes.
void pack_into_zip(const Location& from, const std::string& path, const std::string& prefix,
                   bool durable);

}  // namespace omnizarr
