// An array or group as it was found, in any dialect. A dialect is a subclass of Node and an entry
// in find_node; Array and Group know nothing else of it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "zarr/metadata/array_metadata.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr {

class ChunkSource;
class Node;
using NodePtr = std::shared_ptr<const Node>;

inline bool is_zarr(Format format) { return format == Format::v2 || format == Format::v3; }

/// Immutable; any thread may call any member.
class Node {
 public:
  Node(Location location, Format format, bool is_array)
      : location_(std::move(location)), format_(format), is_array_(is_array) {}
  virtual ~Node() = default;

  const Location& location() const { return location_; }
  Format format() const { return format_; }
  bool is_array() const { return is_array_; }

  /// JSON text that describes the node: its metadata document, where it has one.
  virtual std::string document() const = 0;
  /// The JSON text of the object of attributes, checked.
  virtual std::string attributes_text(QuirkLog& quirks) const = 0;

  // For an array.
  virtual ArrayMetadata array_metadata(const CodecEnvironment& environment,
                                       QuirkLog& quirks) const = 0;
  /// Where the chunks come from. Null means keys below chunk_location(), as the metadata encodes
  /// them.
  virtual std::shared_ptr<const ChunkSource> chunk_source(const ArrayMetadata& /*metadata*/) const {
    return nullptr;
  }
  virtual Location chunk_location() const { return location_; }

  // For a group.
  /// Throws if its metadata is not valid.
  virtual void check_group(QuirkLog& /*quirks*/) const {}
  /// Names that may be those of members, in any order.
  virtual std::vector<std::string> child_names(QuirkLog& quirks) const = 0;
  /// The node at a normalized path below the group, or null.
  virtual NodePtr child(const std::string& path) const = 0;

 private:
  Location location_;
  Format format_;
  bool is_array_;
};

}  // namespace omnizarr
