// The harness that the tests of every codec share.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "codecs/chain.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr::testing {

/// A chain for chunks of one shape. Elements are given as their bytes in memory, in C order.
class Chain {
 public:
  /// `codecs` is the inside of a v3 list; `fill` is JSON, or empty for none.
  static Chain v3(std::string_view codecs, std::string_view type, const Dims& shape,
                  std::string_view fill = {});
  /// The same, for settings as a user gives them.
  static Chain requested(std::string_view codecs, std::string_view type, const Dims& shape);
  /// `codecs` are the filters and the compressor, and `dtype` is a NumPy type string.
  static Chain v2(std::string_view codecs, std::string_view dtype, const Dims& shape);

  std::string encode(const std::string& elements) const;
  std::string decode(const std::string& stored) const;
  std::string encode_texts(const std::vector<std::string_view>& elements) const;
  std::vector<std::string> decode_texts(const std::string& stored) const;

  /// Checks both directions against bytes in hex.
  void check_stores(const std::string& elements, std::string_view hex) const;
  /// Checks that `elements` come back as `expected`, and that the stored size is as promised.
  void check_round_trip(const std::string& elements, const std::string& expected) const;
  /// Checks that `stored` is refused as corrupt when it is cut anywhere or has bytes added.
  void check_refuses_other_lengths(const std::string& stored) const;
  /// Flips each bit of `stored`, which must be refused as corrupt or else decode to a whole chunk:
  /// to the same one if `is_checked`.
  void check_survives_damage(const std::string& stored, bool is_checked) const;

  const CodecChain& codecs() const { return *codecs_; }
  bool has_quirk(QuirkId id) const { return quirks_->contains(id); }
  bool has_quirks() const { return !quirks_->entries().empty(); }

 private:
  explicit Chain(const Dims& shape) : shape_(shape) {}
  static Chain parse_v3(std::string_view codecs, std::string_view type, const Dims& shape,
                        std::string_view fill, bool completing);

  Dims shape_;
  std::shared_ptr<QuirkLog> quirks_ = std::make_shared<QuirkLog>(false, true);
  std::shared_ptr<const CodecChain> codecs_;
};

/// The bytes of `values` in memory.
template <class T>
std::string elements(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

/// Runs of repeated bytes and of noise, so that a compressor has both to work on.
std::string random_bytes(std::mt19937_64& random, std::size_t size);

/// A v3 codec with its configuration.
std::string codec(std::string_view name, std::string_view settings = {});
/// Little-endian `bytes`.
inline const std::string little = codec("bytes", R"("endian": "little")");

}  // namespace omnizarr::testing
