// A second encoder, written from the specs alone: it shares no code with the library's grids, keys
// or codecs, so that a mistake there cannot become the suite's right answer.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "conformance/files.hpp"
#include "conformance/values.hpp"
#include "core/json_cursor.hpp"

namespace omnizarr::conformance {

using Edit = std::function<std::string(std::string)>;

/// What the metadata leaves to a writer, and ways to get it wrong.
struct Framing {
  /// By the name of a bytes-to-bytes codec: what encodes in its place.
  std::map<std::string, Edit, std::less<>> encoders{};
  bool reverse_inner_chunks = false;
  std::size_t gap = 0;  ///< Unused bytes around each inner chunk.
  bool share_equal_inner_chunks = false;
  bool store_empty_shards = false;
  /// Changes the offsets and lengths of each shard's index, before its checksum is taken.
  std::function<void(std::vector<std::uint64_t>&)> edit_index{};
};

struct Content {
  DataType type;
  Element fill;
  /// The chunks that overlap this box are encoded.
  Ranges box;
  /// Nothing for an element that was never written. A chunk of only those is absent.
  std::function<std::optional<Element>(const Dims&)> element;
  /// What an edge chunk holds beyond the array.
  Element padding;
};

/// The chunks of the array that `document`, a valid `.zarray` or `zarr.json`, describes.
Files encode_chunks(const JsonCursor& document, const Content& content, const Framing& framing);

/// `element` in the other byte order.
Element byte_swapped(const DataType& type, Element element);

}  // namespace omnizarr::conformance
