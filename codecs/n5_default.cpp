// https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/n5_default
// Stored form: the header of an N5 block in mode 0, then the block as the listed codecs encode it.
// The block may be smaller or larger than the chunk.
#include <algorithm>
#include <utility>

#include "codecs/chain_builder.hpp"
#include "codecs/n5_header.hpp"
#include "codecs/read_only.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

class N5Default final : public Deserializer {
 public:
  N5Default(std::shared_ptr<const CodecChain> payload, const Dims& largest_chunk)
      : payload_(std::move(payload)),
        largest_block_(payload_->serialized_size(largest_chunk).compressed().max) {}

  SizeBound encoded_size(const Dims& /*shape*/) const override {
    return SizeBound{largest_block_}.compressed();
  }

  Block decode(Bytes encoded, const Dims& shape, const ChunkContext& chunk) const override {
    const ArraySpec& elements = payload_->elements();
    const auto [stored, count] = N5Header::take(encoded, shape.size());
    if (count) fail(Errc::corrupt_data, "found the mode 1, expected 0");
    const auto size = checked_product(stored, elements.type.size());
    if (!size || *size == 0 || std::cmp_greater(*size, largest_block_)) {
      fail(Errc::corrupt_data, "found a block of size {}, expected one of 1 to {} bytes",
           to_string(stored), largest_block_);
    }
    Block block = payload_->decode(std::move(encoded), stored, chunk);
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      block.view.shape[axis] = std::min(stored[axis], shape[axis]);
    if (block.view.shape == shape) return block;
    return block.padded(shape, elements.fill, elements.type.size());
  }

 private:
  std::shared_ptr<const CodecChain> payload_;
  std::uint64_t largest_block_;  ///< In bytes: twice the largest chunk, and 64 KiB.
};

bool is_n5_layout(const CodecChain& payload, std::size_t rank) {
  const std::vector<CodecDescription>& codecs = payload.descriptions();
  return (codecs.size() == 2 || codecs.size() == 3) && codecs[0].name == "transpose" &&
         payload.permutation() == reversed(identity_permutation(rank)) &&
         codecs[1].name == "bytes" && !codecs[1].implied &&
         (ByteOrder::big_endian(payload.elements().type).is_native() ||
          codecs[1].settings.get("endian") == R"("big")");
}

}  // namespace

AnyCodec make_n5_default(CodecSetup& setup) {
  const JsonCursor list = setup.settings.value("codecs");
  setup.settings.refuse_unknown();
  auto payload = ChainBuilder::parse_v3(list, setup.elements, setup.shape, setup.environment);
  if (!is_n5_layout(*payload, setup.shape.size()))
    list.expected(
        "a transpose that reverses the axes, big-endian bytes, and at most one more codec");
  return std::make_shared<const N5Default>(std::move(payload), setup.shape);
}

}  // namespace omnizarr
