// Small stores, written out by hand.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "omnizarr/group.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr::testing {

/// The values of a store by key.
using Keys = std::map<std::string, std::string>;
/// Members with their JSON text. An empty text removes the member.
using Members = std::vector<std::pair<std::string, std::string>>;

/// The documents of an uncompressed array of two int16 in one chunk, with `changes`.
std::string v2_document(const Members& changes = {});
std::string v3_document(const Members& changes = {});
inline constexpr const char* v2_group = R"({"zarr_format": 2})";
inline constexpr const char* v3_group =
    R"({"zarr_format": 3, "node_type": "group", "attributes": {}})";

/// Such an array with `chunks`, given in hex.
Keys v2_keys(const Members& changes, const Keys& chunks = {});
Keys v3_keys(const Members& changes, const Keys& chunks = {});

inline const std::string little_endian =
    R"({"name": "bytes", "configuration": {"endian": "little"}})";
std::string regular_grid(const std::string& chunk_shape);
/// A list of the one sharding codec. The other lists are given without their brackets.
std::string sharded(const std::string& chunk_shape, const std::string& codecs = little_endian,
                    const std::string& index_codecs = little_endian);
/// In hex, a shard of these inner chunks and a little-endian index. "" is an absent one.
std::string shard_hex(const std::vector<std::string>& inner_chunks);

std::shared_ptr<Store> store_of(const Keys& keys);
Keys keys_of(const Store& store);
Array open_keys(const Keys& keys, bool strict = false);

/// All elements in hex; each one of variable length is followed by a comma.
std::string elements_hex(const Array& array);

}  // namespace omnizarr::testing
