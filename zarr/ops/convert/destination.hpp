// The output of a conversion is built in a work folder, chunks first and metadata last, and then
// published in one step: renamed if it is to be a folder, and otherwise put key by key.
#pragma once

#include "zarr/ops/convert/design.hpp"
#include "zarr/store/draft_folder.hpp"

namespace omnizarr {

/// Throws Errc::already_exists if something is at `path`. It writes nothing.
void require_free(const std::string& path);

/// That of the hierarchy which a node at `path` would join, if any.
std::optional<Format> format_of_parent(const std::string& path);

/// Puts the documents of a node.
void put_metadata(const Location& location, Format format, bool is_array, const NodeDesign& design,
                  bool durable);

class Destination {
 public:
  /// Work that was left is taken up only if it was begun with the same `recipe`.
  Destination(const std::string& path, Format format, const std::string& recipe,
              const ConvertOptions& options);

  /// Whether chunks from an earlier run are there.
  bool resumes() const { return resumes_; }
  /// Of a node, by its path below the root.
  std::string folder_of(const std::string& path) const;
  Location location_of(const std::string& path) const;
  std::string spill_folder(std::size_t array_number) const;

  /// Makes what has been built appear. The root has its metadata by now, like every node.
  void publish(bool is_array);
  /// Leaves the work for a later run.
  void keep() { work_->keep(); }

 private:
  void take_up_or_clear(const std::string& recipe, bool may_resume);

  Location location_;
  Format format_;
  bool overwrite_;
  bool durable_;
  bool resumes_ = false;
  std::optional<WorkFolder> work_;
};

}  // namespace omnizarr
