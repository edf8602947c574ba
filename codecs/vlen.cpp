// https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/vlen-utf8 and vlen-bytes
// Stored form: the number of elements, then each element's length and bytes, in C order. The
// numbers are four bytes, little-endian.
#include <limits>

#include "codecs/registry.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

constexpr std::size_t length_size = sizeof(std::uint32_t);
constexpr std::uint64_t largest_number = std::numeric_limits<std::uint32_t>::max();

class Vlen final : public Serializer {
 public:
  explicit Vlen(bool is_text) : is_text_(is_text) {}

  SizeBound encoded_size(const Dims& shape) const override {
    if (static_cast<std::uint64_t>(product(shape)) > largest_number) {
      fail(Errc::limit_exceeded, "a chunk cannot have more than 2^32 - 1 elements");
    }
    return {std::numeric_limits<std::uint64_t>::max(), false};
  }

  Bytes encode(const Block& decoded, const ChunkContext& /*chunk*/) const override {
    const Bytes packed = decoded.to_packed(sizeof(std::string_view));
    const std::span elements(reinterpret_cast<const std::string_view*>(packed.data()),
                             packed.size() / sizeof(std::string_view));
    std::size_t size = length_size;
    for (const std::string_view& element : elements) {
      if (element.size() > largest_number) fail(Errc::limit_exceeded, "an element exceeds 4 GiB");
      require_text(element, static_cast<std::size_t>(&element - elements.data()),
                   Errc::invalid_argument);
      size += length_size + element.size();
    }
    Buffer out(size);
    store_le(out.data(), static_cast<std::uint32_t>(elements.size()));
    std::byte* next = out.data() + length_size;
    for (const std::string_view element : elements) {
      store_le(next, static_cast<std::uint32_t>(element.size()));
      next = std::copy_n(as_bytes(element).data(), element.size(), next + length_size);
    }
    return out;
  }

  Block decode(Bytes encoded, const Dims& shape, const ChunkContext& /*chunk*/) const override {
    const auto count = static_cast<std::size_t>(product(shape));
    const auto stated = load_le<std::uint32_t>(encoded.first(length_size).data());
    if (stated != count) fail(Errc::corrupt_data, "found {} elements, expected {}", stated, count);
    std::string_view rest = encoded.text().substr(length_size);
    if (rest.size() / length_size < count) {
      fail(Errc::corrupt_data, "{} bytes cannot hold {} elements", encoded.size(), count);
    }
    Buffer views(count * sizeof(std::string_view));
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t length =
          rest.size() < length_size ? 0 : load_le<std::uint32_t>(as_bytes(rest).data());
      if (rest.size() < length_size + length) {
        fail(Errc::corrupt_data, "element {} needs {} bytes, but {} are left", i,
             length_size + length, rest.size());
      }
      const std::string_view element = rest.substr(length_size, length);
      require_text(element, i, Errc::corrupt_data);
      store_le(views.data() + i * sizeof(std::string_view), element);
      rest.remove_prefix(length_size + length);
    }
    if (!rest.empty()) fail(Errc::corrupt_data, "{} bytes follow the last element", rest.size());
    Block block = Block::packed(std::move(views), shape, sizeof(std::string_view));
    block.owner = both(block.owner, encoded.owner());
    return block;
  }

 private:
  void require_text(std::string_view element, std::size_t position, Errc code) const {
    if (is_text_ && !is_utf8(element)) {
      fail(code, "element {} is not UTF-8: {}", position, printable(element.substr(0, 40)));
    }
  }

  bool is_text_;
};

AnyCodec make_vlen(const CodecSetup& setup, Kind kind) {
  if (setup.elements.type.kind() != kind) {
    fail(Errc::invalid_metadata, "the codec stores {}, not {}",
         kind == Kind::string ? "string" : "bytes", setup.elements.type.name());
  }
  return std::make_shared<const Vlen>(kind == Kind::string);
}

}  // namespace

AnyCodec make_vlen_utf8(CodecSetup& setup) { return make_vlen(setup, Kind::string); }
AnyCodec make_vlen_bytes(CodecSetup& setup) { return make_vlen(setup, Kind::bytes); }

}  // namespace omnizarr
