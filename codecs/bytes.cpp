// https://zarr-specs.readthedocs.io/en/latest/v3/codecs/bytes/
// Stored form: the elements in C order, in the stated byte order.
#include <algorithm>

#include "codecs/registry.hpp"
#include "core/copy.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

/// A C++ bool that is neither 0 nor 1 is undefined behaviour, so such bytes are refused both ways.
void require_booleans(const Bytes& bytes, Errc code) {
  std::byte seen{};
  std::size_t at = 0;
  for (constexpr std::size_t stretch = 64; at + stretch <= bytes.size(); at += stretch) {
    for (std::size_t i = 0; i < stretch; ++i) seen |= bytes.data()[at + i];
  }
  for (; at < bytes.size(); ++at) seen |= bytes.data()[at];
  if (seen <= std::byte{1}) return;
  const auto span = bytes.span();
  const auto odd =
      std::find_if(span.begin(), span.end(), [](std::byte b) { return b > std::byte{1}; });
  fail(code, "element {} is {}, expected a bool of 0 or 1", odd - span.begin(),
       static_cast<int>(*odd));
}

class BytesSerializer final : public Serializer {
 public:
  BytesSerializer(const DataType& type, ByteOrder order)
      : size_(type.size()),
        is_bool_(type.kind() == Kind::boolean),
        order_(std::move(order)),
        swap_width_(order_.uniform_width(size_)) {}

  SizeBound encoded_size(const Dims& shape) const override {
    return {static_cast<std::uint64_t>(product(shape, size_)), true};
  }

  Bytes encode(const Block& decoded, const ChunkContext& /*chunk*/) const override {
    Bytes bytes = decoded.to_packed(size_, swap_width_);
    if (is_bool_) require_booleans(bytes, Errc::invalid_argument);
    return has_mixed_words() ? reordered(bytes) : bytes;
  }

  Block decode(Bytes encoded, const Dims& shape, const ChunkContext& /*chunk*/) const override {
    if (is_bool_) require_booleans(encoded, Errc::corrupt_data);
    Block block = Block::packed(has_mixed_words() ? reordered(encoded) : encoded, shape, size_);
    block.swap_width = swap_width_;
    return block;
  }

  std::optional<std::size_t> plain_swap_width() const override {
    return is_bool_ || has_mixed_words() ? std::nullopt : std::optional(swap_width_);
  }

 private:
  /// Whether this is a record whose swap the copy kernels cannot do.
  bool has_mixed_words() const { return swap_width_ == 0 && !order_.is_native(); }

  Bytes reordered(const Bytes& bytes) const {
    Buffer copy(bytes.size());
    std::copy_n(bytes.data(), bytes.size(), copy.data());
    order_.apply(copy.data(), bytes.size() / size_, size_);
    return copy;
  }

  std::size_t size_;
  bool is_bool_;
  ByteOrder order_;
  std::size_t swap_width_;
};

}  // namespace

std::shared_ptr<const Serializer> bytes_codec(const DataType& type, ByteOrder order) {
  if (type.is_variable_length()) {
    fail(Errc::invalid_metadata, "the bytes codec cannot store {}, which has no fixed size",
         type.name());
  }
  return std::make_shared<BytesSerializer>(type, std::move(order));
}

AnyCodec make_bytes(CodecSetup& setup) {
  const DataType& type = setup.elements.type;
  ByteOrder big = ByteOrder::big_endian(type);
  const JsonCursor endian = setup.settings.take("endian");
  if (endian.is_null()) endian.tolerate(QuirkId::null_member, "an optional member is null");
  if (endian.exists() && !endian.is_null()) {
    const bool is_big = setup.settings.choice("endian", {"little", "big"}) == 1;
    return bytes_codec(type, is_big ? std::move(big) : ByteOrder());
  }
  if (!big.is_native() && !setup.environment.completing) {
    endian.tolerate(QuirkId::no_bytes_codec, type.name() + " needs a byte order, and has none");
  }
  setup.settings.record("endian", R"("little")");
  return bytes_codec(type, {});
}

}  // namespace omnizarr
