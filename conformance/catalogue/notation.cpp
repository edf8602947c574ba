#include "conformance/catalogue/notation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/json_text.hpp"
#include "core/text.hpp"

namespace omnizarr::conformance {

std::string json(std::string text) {
  std::ranges::replace(text, '\'', '"');
  return text;
}

Element bits(std::string_view words) {
  Element element;
  for (const std::string_view word : split(words, ' ')) {
    const std::string bytes = hex_bytes(word);
    element.append(bytes.rbegin(), bytes.rend());
  }
  return element;
}

std::string codec(const std::string& name, const std::string& settings) {
  const std::string rest = settings.empty() ? "" : ", 'configuration': {" + settings + "}";
  return json("{'name': '" + name + "'" + rest + "}");
}

std::string v2_codec(const std::string& id, const std::string& settings) {
  return json("{'id': '" + id + "'" + (settings.empty() ? "" : ", ") + settings + "}");
}

std::string little() { return codec("bytes", "'endian': 'little'"); }
std::string big() { return codec("bytes", "'endian': 'big'"); }
std::string crc32c() { return codec("crc32c"); }
std::string gzip(int level) { return codec("gzip", fmt::format("'level': {}", level)); }

std::string zstd(int level, bool checksum) {
  return codec("zstd", fmt::format("'level': {}, 'checksum': {}", level, checksum));
}

std::string blosc(const std::string& cname, const std::string& shuffle, int typesize, int clevel,
                  int blocksize) {
  return codec("blosc", fmt::format("'cname': '{}', 'clevel': {}, 'shuffle': '{}', "
                                    "'typesize': {}, 'blocksize': {}",
                                    cname, clevel, shuffle, typesize, blocksize));
}

std::string v2_blosc(const std::string& cname, int shuffle, int clevel, int blocksize) {
  return v2_codec("blosc",
                  fmt::format("'cname': '{}', 'clevel': {}, 'shuffle': {}, 'blocksize': {}", cname,
                              clevel, shuffle, blocksize));
}

std::string transpose(const Dims& order) {
  return codec("transpose", "'order': " + to_string(order));
}

std::string sharding(const Dims& inner, const Texts& codecs, const Texts& index_codecs,
                     const std::string& location) {
  return codec("sharding_indexed",
               fmt::format("'chunk_shape': {}, 'codecs': {}, 'index_codecs': {}{}",
                           to_string(inner), list_text(codecs), list_text(index_codecs),
                           location.empty() ? "" : ", 'index_location': '" + location + "'"));
}

}  // namespace omnizarr::conformance
