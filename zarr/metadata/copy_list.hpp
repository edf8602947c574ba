// The list of copies within a `.zmetadata` or a group's `zarr.json`, which is called the holder.
// A holder grows with its hierarchy, so an edit neither parses nor reformats the copies it keeps.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/function_ref.hpp"
#include "core/json_scanner.hpp"
#include "omnizarr/options.hpp"

namespace omnizarr {

inline constexpr std::string_view v3_consolidated_member = "consolidated_metadata";

class CopyList {
 public:
  struct Copy {
    /// Below the group, and normalized: in v2 a document's key, in v3 a node's path.
    std::string_view name;
    std::string_view document;
    /// The name and the document as they stand in the holder.
    std::string_view member;
    /// The number of slashes in the name.
    std::ptrdiff_t depth;
  };

  /// Nothing if `holder` has no consolidated metadata. Errors name `shown`. The result refers to
  /// `holder`. The copies themselves are not checked to be JSON.
  static std::optional<CopyList> find(std::string_view holder, Format format,
                                      const std::string& shown);
  /// `holder` with an empty list in place of any that it has.
  static std::string emptied(std::string_view holder, Format format);

  CopyList(CopyList&&) = default;
  CopyList& operator=(CopyList&&) = default;

  const std::vector<Copy>& copies() const { return copies_; }
  /// The path of the node that a copy describes, or "" for the group itself.
  std::string_view node_of(const Copy& copy) const;
  bool is_of_group(const Copy& copy) const;

  void remove_if(FunctionRef<bool(const Copy&)> is_unwanted);
  /// `key` is that of the document, below the group. No copy of it must be in the list.
  void add(std::string_view key, std::string_view document);
  /// The holder with the list as it is now. Shallow copies come first, and siblings stand together,
  /// as zarr-python expects.
  std::string holder_text();

 private:
  CopyList(std::string_view holder, Format format) : holder_(holder), format_(format) {}

  /// Returns false unless the holder is well formed and has a list.
  bool scan();
  bool scan_header(MemberScanner& scanner);
  void scan_copies(MemberScanner& scanner);
  std::string_view keep(std::string text) { return kept_.emplace_back(std::move(text)); }

  std::string_view holder_;
  Format format_;
  /// Where the list's object starts and ends in the holder.
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::vector<Copy> copies_;
  /// The text that copies refer to, where the holder does not have it.
  std::deque<std::string> kept_;
};

}  // namespace omnizarr
