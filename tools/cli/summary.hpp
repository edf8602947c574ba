// What `info` says about a node.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/number.hpp"
#include "omnizarr/error.hpp"
#include "zarr/metadata/node.hpp"

namespace omnizarr::cli {

/// A field is empty where it does not apply or cannot be known. Those named *_json hold JSON text.
struct Summary {
  std::string name;
  std::string path;
  std::optional<Format> format;
  bool is_array = false;
  /// Why the node cannot be read. The rest then comes from its document, as far as possible.
  std::optional<Error> problem;
  /// What is left out because the store cannot list.
  std::string unlisted;
  std::vector<Quirk> quirks;
  std::string attributes_json;
  std::vector<Summary> children;

  std::string shape_json;
  std::string data_type;
  std::string chunks_json;
  std::string shards_json;
  std::string fill_value_json;
  std::string dimension_names_json;
  std::string codecs_json;
  std::string codecs;  ///< For people.
  /// These may exceed 64 bits.
  std::optional<Number> logical_bytes;
  std::optional<Number> chunks_total;
  std::optional<std::uint64_t> stored_bytes;
  std::optional<std::uint64_t> chunks_present;
};

/// A group comes with all that is below it. With `count_chunks`, arrays are listed, and one chunk
/// of each is decoded to find the quirks that the metadata does not show.
Summary summarize(const NodePtr& node, bool count_chunks);

}  // namespace omnizarr::cli
