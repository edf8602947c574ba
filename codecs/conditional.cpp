// https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/conditional
// Stored form: a mask with a bit for each of the listed codecs, the first in the lowest bit of the
// first byte, and then the bytes as the codecs with a set bit have encoded them.
#include <algorithm>
#include <utility>
#include <vector>

#include "codecs/chain_builder.hpp"
#include "codecs/read_only.hpp"
#include "codecs/user_codecs.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

/// One of the listed codecs, in a chain that takes a list of bytes.
using OptionalStep = std::shared_ptr<const CodecChain>;

SizeBound size_after(const CodecChain& step, SizeBound decoded) {
  constexpr std::uint64_t beyond_any_memory = std::uint64_t{1} << 60;
  const SizeBound size =
      step.encoded_size({static_cast<std::int64_t>(std::min(decoded.max, beyond_any_memory))});
  return {size.max, size.exact && decoded.exact};
}

class Conditional final : public BytesDecoder {
 public:
  Conditional(std::vector<OptionalStep> steps, std::size_t header_bytes)
      : steps_(std::move(steps)), header_size_(header_bytes) {}

  SizeBound encoded_size(SizeBound decoded) const override {
    for (const OptionalStep& step : steps_) {
      const SizeBound applied = size_after(*step, decoded);
      decoded = {std::max(applied.max, decoded.max), applied.exact && applied.max == decoded.max};
    }
    return decoded.plus(header_size_);
  }

  Bytes decode(Bytes in, CodecContext& context) const override {
    if (in.size() < header_size_)
      fail(Errc::corrupt_data, "{} bytes cannot hold a header of {}", in.size(), header_size_);
    std::vector<std::pair<const CodecChain*, SizeBound>> applied;
    SizeBound size = context.decoded_size();
    for (std::size_t bit = 0; bit < 8 * header_size_; ++bit) {
      if ((std::to_integer<unsigned>(in.data()[bit / 8]) >> bit % 8 & 1U) == 0) continue;
      if (bit >= steps_.size()) {
        fail(Errc::corrupt_data, "bit {} of the header is set, but the list has only {} codecs",
             bit, steps_.size());
      }
      applied.emplace_back(steps_[bit].get(), size);
      size = size_after(*steps_[bit], size);
    }
    CodecCall& call = CodecCall::of(context);
    Bytes bytes = in.last(in.size() - header_size_);
    for (std::size_t i = applied.size(); i-- > 0;) {
      const auto& [step, decoded] = applied[i];
      bytes = step->decode_bytes(std::move(bytes), decoded, call.chunk,
                                 i == 0 ? std::exchange(call.target, {}) : std::span<std::byte>());
    }
    return bytes;
  }

 private:
  std::vector<OptionalStep> steps_;
  std::size_t header_size_;
};

OptionalStep parse_optional_step(const JsonCursor& entry, const CodecSetup& setup) {
  const Extension codec = Extension::parse(entry);
  std::string name = codec.name.string();
  JsonCursor settings = codec.configuration;
  // The examples of the spec call the shuffle of numcodecs by names that are not registered.
  if (name == "shuffle" && !is_user_codec(name, setup.environment.options)) {
    const std::int64_t width = settings["element_size"].integer(1, 1 << 30);
    name = "numcodecs.shuffle";
    settings = settings.replaced_by(ObjectText(settings.text())
                                        .remove("element_size")
                                        .set("elementsize", std::to_string(width))
                                        .line());
  } else if (name == "numcodecs.shuffle" && !settings["elementsize"].exists()) {
    settings = settings.replaced_by(ObjectText(settings.exists() ? settings.text() : "{}")
                                        .set("elementsize", std::to_string(setup.item_size))
                                        .line());
  }
  const DataType byte = DataType::of<std::uint8_t>();
  ChainBuilder builder({byte, Fill::unstated(byte)}, {1}, setup.environment);
  builder.add_implied_bytes({});
  builder.add(entry, name, settings, Dialect::v3);
  return builder.finish();
}

}  // namespace

AnyCodec make_conditional(CodecSetup& setup) {
  constexpr std::int64_t most_bits = 4096;
  const JsonCursor list = setup.settings.value("codecs");
  const std::vector<JsonCursor> entries = list.items();
  const auto count = static_cast<std::int64_t>(entries.size());
  if (count > most_bits)
    list.refuse(fmt::format("{} codecs exceed the limit of {}", count, most_bits),
                Errc::limit_exceeded);
  const std::int64_t bits =
      setup.settings.integer("header_bits", count, most_bits, divide_up(count, 8) * 8);
  if (bits % 8 != 0) setup.settings.peek("header_bits").expected("a multiple of 8");
  std::vector<OptionalStep> steps;
  steps.reserve(entries.size());
  for (const JsonCursor& entry : entries) steps.push_back(parse_optional_step(entry, setup));
  return std::make_shared<const Conditional>(std::move(steps), static_cast<std::size_t>(bits / 8));
}

}  // namespace omnizarr
