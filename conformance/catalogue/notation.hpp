// How cases spell elements and codecs. In their JSON text, ' stands for ".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "conformance/values.hpp"

namespace omnizarr::conformance {

using Texts = std::vector<std::string>;

/// `text` with each ' as ".
std::string json(std::string text);
/// The element whose words are given as hex numbers: "3fc00000" is the float32 1.5.
Element bits(std::string_view words);

// Codecs. `settings` are the members of an object, without its braces.
std::string codec(const std::string& name, const std::string& settings = {});
std::string v2_codec(const std::string& id, const std::string& settings = {});
std::string little();
std::string big();
std::string gzip(int level = 5);
std::string zstd(int level = 3, bool checksum = false);
std::string blosc(const std::string& cname, const std::string& shuffle, int typesize,
                  int clevel = 5, int blocksize = 0);
std::string v2_blosc(const std::string& cname, int shuffle, int clevel = 5, int blocksize = 0);
std::string crc32c();
std::string transpose(const Dims& order);
/// A `location` of "" is left out.
std::string sharding(const Dims& inner, const Texts& codecs = {little()},
                     const Texts& index_codecs = {little(), crc32c()},
                     const std::string& location = "end");

}  // namespace omnizarr::conformance
