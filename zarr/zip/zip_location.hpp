// Paths that lead into zip files, and when what is written to them appears.
#pragma once

#include "omnizarr/error.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr {

class ZipWriter;
struct ZipContent;

/// The place inside a zip file that `outer` leads to, or else `outer`. A local file is known by its
/// content or its name. A remote one, and a new one, is known by the ending ".zip".
Location through_zip(const Location& outer, Mode mode);

/// If `location` is in a zip file: the same place with that file's quirks, and below the file's top
/// folder if it has one. Otherwise `location`.
Location with_zip_quirks(Location location);

/// While one exists, the zip files that the process changes appear only through finish(), which
/// reports their errors. Those that it does not finish stay as they were.
class HeldZips {
 public:
  HeldZips();
  HeldZips(const HeldZips&) = delete;
  HeldZips& operator=(const HeldZips&) = delete;
  ~HeldZips();

  void finish();

 private:
  friend class ZipWriters;
  std::vector<std::shared_ptr<ZipWriter>> writers_;
  HeldZips* outer_;
};

/// Undoes the changes below a place in a zip file on destruction, unless they are kept. In any
/// other store it does nothing.
class ZipRollback {
 public:
  explicit ZipRollback(const Location& location);
  ZipRollback(const ZipRollback&) = delete;
  ZipRollback& operator=(const ZipRollback&) = delete;
  ~ZipRollback();

  void keep() { writer_.reset(); }

 private:
  std::shared_ptr<ZipWriter> writer_;
  std::string prefix_;
  std::unique_ptr<ZipContent> before_;
};

}  // namespace omnizarr
