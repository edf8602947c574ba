// numcodecs' jenkins_lookup3: https://numcodecs.readthedocs.io/en/stable/checksum32.html
// Stored form: the payload, then as four little-endian bytes its `hashlittle` of
// https://burtleburtle.net/bob/c/lookup3.c
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "codecs/read_only.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

std::uint32_t lookup3(std::span<const std::byte> bytes, std::uint32_t seed) {
  using Words = std::array<std::uint32_t, 3>;
  constexpr std::array mixing_turns{4, 6, 8, 16, 19, 4};
  constexpr std::array final_turns{14, 11, 25, 16, 4, 14, 24};
  Words state{};
  state.fill(0xDEADBEEF + static_cast<std::uint32_t>(bytes.size()) + seed);
  if (bytes.empty()) return state[2];
  while (true) {
    Words words{};  // The last ones are padded with zeros.
    const std::size_t taken = std::min(bytes.size(), sizeof words);
    std::memcpy(words.data(), bytes.data(), taken);
    for (std::size_t i = 0; i < 3; ++i) state[i] += words[i];
    bytes = bytes.subspan(taken);
    if (bytes.empty()) break;
    for (std::size_t i = 0; i < mixing_turns.size(); ++i) {
      std::uint32_t& previous = state[(i + 2) % 3];
      state[i % 3] = (state[i % 3] - previous) ^ std::rotl(previous, mixing_turns[i]);
      previous += state[(i + 1) % 3];
    }
  }
  for (std::size_t i = 0; i < final_turns.size(); ++i) {
    const std::uint32_t previous = state[(i + 1) % 3];
    state[(i + 2) % 3] = (state[(i + 2) % 3] ^ previous) - std::rotl(previous, final_turns[i]);
  }
  return state[2];
}

class JenkinsLookup3 final : public BytesDecoder {
 public:
  explicit JenkinsLookup3(std::uint32_t seed) : seed_(seed) {}

  SizeBound encoded_size(SizeBound decoded) const override { return decoded.plus(4); }

  Bytes decode(Bytes in, CodecContext& /*context*/) const override {
    if (in.size() < 4)
      fail(Errc::corrupt_data, "{} bytes cannot hold a 4-byte checksum", in.size());
    Bytes payload = in.first(in.size() - 4);
    const auto stored = load_le<std::uint32_t>(in.data() + payload.size());
    if (const std::uint32_t computed = lookup3(payload.span(), seed_); stored != computed)
      fail(Errc::corrupt_data, "stored checksum {:#010x}, computed {:#010x}", stored, computed);
    return payload;
  }

 private:
  std::uint32_t seed_;
};

}  // namespace

AnyCodec make_jenkins_lookup3(CodecSetup& setup) {
  // numcodecs cannot put a prefix into JSON, so no spelling of one is known.
  if (const JsonCursor prefix = setting_or_none(setup.settings, "prefix"); prefix.exists())
    prefix.refuse("a prefix of the checksum is not read", Errc::unsupported);
  if (setup.dialect == Dialect::v2) setup.items = Items::plain_bytes();
  return std::make_shared<const JenkinsLookup3>(
      static_cast<std::uint32_t>(setup.settings.integer("initval", 0, 0xFFFFFFFF, 0)));
}

}  // namespace omnizarr
