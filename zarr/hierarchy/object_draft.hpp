// Making a node in a store that can neither rename nor lock, such as S3. At every moment a reader
// finds the old node whole, no node, or the new one whole.
#pragma once

#include "zarr/store/location.hpp"

namespace omnizarr {

/// The hidden folder, within a node's own, that holds its unfinished work.
Location work_folder_of(const Location& node);
/// The key in it that is there for as long as the node's folder may hold such work.
inline constexpr std::string_view record_name = "record";

/// Erases all but the work folder. Documents go first, the root's ahead of all, so that no array
/// opens without its chunks.
void clear_objects(const Location& node);
/// Throws unless replace_objects() can be expected to succeed. It changes nothing, and needs the
/// record in the work folder.
void require_replaceable(const Location& node);
/// Clears `node`, and copies all that is in `staged` there. Documents go last.
void replace_objects(const Location& staged, const Location& node);

/// What DraftFolder is to a directory. A node that replaces another is built in the work folder,
/// and copied into place; any other is built where it belongs.
class ObjectDraft {
 public:
  ObjectDraft(const Location& destination, bool replaces);
  ObjectDraft(const ObjectDraft&) = delete;
  ObjectDraft& operator=(const ObjectDraft&) = delete;
  /// Erases what was built, unless it has been put in place.
  ~ObjectDraft();

  /// Where to build. Throws Errc::conflict if another process has begun to.
  const Location& workplace();
  /// Leaves at the destination what was built, and nothing else.
  void put_in_place();
  /// Call it once the node has its metadata.
  void finish();

 private:
  enum class Stage { unused, building, placed };

  const Location destination_;
  const Location work_;
  const bool replaces_;
  Location workplace_;
  Stage stage_ = Stage::unused;
  bool made_record_ = false;
};

}  // namespace omnizarr
