#include "codecs/user_codecs.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>
#include <variant>

#include "codecs/filter.hpp"
#include "core/bytes.hpp"
#include "core/cast.hpp"
#include "core/elements.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

/// Runs a user's code, and turns a standard exception into an Error, which then gains its place.
template <class Action>
decltype(auto) guarded(Errc code, const Action& action) {
  try {
    return action();
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    fail(code, "{}", error.what());
  }
}

/// Refuses encoded bytes that could not be read back.
Bytes checked_encoding(const Bytes& encoded, SizeBound bound) {
  if (encoded.empty()) fail(Errc::invalid_argument, "the codec encoded a chunk as 0 bytes");
  if (bound.exact ? encoded.size() != bound.max : encoded.size() > bound.max) {
    fail(Errc::invalid_argument, "the codec made {} bytes, but its encoded_size() is {}{}",
         encoded.size(), bound.exact ? "" : "at most ", bound.max);
  }
  return owned(encoded);  // The codec may have borrowed from its input, which is about to go.
}

/// Calls `use` with a view of the block's elements that is packed, native and aligned.
template <class Use>
auto with_public_view(const Block& block, const DataType& type, const Use& use) {
  const Dims& shape = block.view.shape;
  const bool is_aligned =
      reinterpret_cast<std::uintptr_t>(block.view.data) % alignof(std::max_align_t) == 0;
  if (!type.is_variable_length() && block.swap_width == 0 && is_aligned &&
      block.view.is_packed(type.size())) {
    return use(ConstArrayView{block.view.data, type, to_shape(shape)});
  }
  const Elements copy(type, shape);
  cast_elements(block.view, type, copy.view(), type, Cast::none, block.swap_width);
  return use(ConstArrayView{copy.view().data, type, to_shape(shape)});
}

/// Returns the elements that `fill` writes to a new view.
template <class Filler>
Block filled_block(const DataType& type, const Dims& shape, Errc code, const Filler& fill) {
  const Elements elements(type, shape);
  guarded(code, [&] { fill(ArrayView{elements.view().data, type, to_shape(shape)}); });
  return elements.block();
}

class UserArrayCodec final : public ArrayCodec {
 public:
  UserArrayCodec(std::shared_ptr<const ArrayToArrayCodec> codec, DataType decoded, DataType encoded)
      : codec_(std::move(codec)), decoded_(std::move(decoded)), encoded_(std::move(encoded)) {}

  Dims encoded_shape(const Dims& decoded) const override {
    const Dims shape = to_dims(
        guarded(Errc::invalid_metadata, [&] { return codec_->encoded_shape(to_shape(decoded)); }));
    if (product(shape) == 0 && product(decoded) != 0) {
      fail(Errc::invalid_metadata, "the codec's encoded_shape() is {}, which has no elements",
           to_string(shape));
    }
    return shape;
  }

  Block encode(Block decoded, const ChunkContext& /*chunk*/) const override {
    return with_public_view(decoded, decoded_, [&](const ConstArrayView& in) {
      return filled_block(encoded_, encoded_shape(decoded.view.shape), Errc::invalid_argument,
                          [&](const ArrayView& out) { codec_->encode(in, out); });
    });
  }

  Block decode(Block encoded, const Dims& shape, const ChunkContext& /*chunk*/) const override {
    return with_public_view(encoded, encoded_, [&](const ConstArrayView& in) {
      return filled_block(decoded_, shape, Errc::corrupt_data,
                          [&](const ArrayView& out) { codec_->decode(in, out); });
    });
  }

 private:
  std::shared_ptr<const ArrayToArrayCodec> codec_;
  DataType decoded_;
  DataType encoded_;
};

class UserSerializer final : public Serializer {
 public:
  UserSerializer(std::shared_ptr<const ArrayToBytesCodec> codec, DataType type, std::uint64_t limit)
      : codec_(std::move(codec)), type_(std::move(type)), limit_(limit) {}

  SizeBound encoded_size(const Dims& shape) const override {
    const SizeBound bound =
        guarded(Errc::invalid_metadata, [&] { return codec_->encoded_size(to_shape(shape)); });
    return bound.exact ? bound : SizeBound{std::min(bound.max, limit_)};
  }

  Bytes encode(const Block& decoded, const ChunkContext& /*chunk*/) const override {
    return with_public_view(decoded, type_, [&](const ConstArrayView& in) {
      return checked_encoding(guarded(Errc::invalid_argument, [&] { return codec_->encode(in); }),
                              encoded_size(decoded.view.shape));
    });
  }

  Block decode(Bytes encoded, const Dims& shape, const ChunkContext& /*chunk*/) const override {
    return filled_block(type_, shape, Errc::corrupt_data,
                        [&](const ArrayView& out) { codec_->decode(std::move(encoded), out); });
  }

 private:
  std::shared_ptr<const ArrayToBytesCodec> codec_;
  DataType type_;
  std::uint64_t limit_;
};

class UserBytesCodec final : public BytesCodec {
 public:
  explicit UserBytesCodec(std::shared_ptr<const BytesCodec> codec) : codec_(std::move(codec)) {}

  SizeBound encoded_size(SizeBound decoded) const override {
    return guarded(Errc::invalid_metadata, [&] { return codec_->encoded_size(decoded); });
  }

  Bytes encode(Bytes in, CodecContext& context) const override {
    return checked_encoding(
        guarded(Errc::invalid_argument, [&] { return codec_->encode(in, context); }),
        encoded_size({in.size(), true}));
  }

  Bytes decode(Bytes in, CodecContext& context) const override {
    return guarded(Errc::corrupt_data, [&] { return codec_->decode(std::move(in), context); });
  }

 private:
  std::shared_ptr<const BytesCodec> codec_;
};

/// A codec that takes an array, used as a v2 filter or compressor. In v2 the elements have already
/// become bytes, so `input` turns them back into an array first.
struct ArrayCodecInV2 final : BytesCodec {
  Dims shape;
  std::shared_ptr<const Serializer> input;
  std::shared_ptr<const ArrayCodec> filter;  ///< Null for an array-to-bytes codec.
  std::shared_ptr<const Serializer> output;

  Dims output_shape() const { return filter ? filter->encoded_shape(shape) : shape; }

  SizeBound encoded_size(SizeBound /*decoded*/) const override {
    return output->encoded_size(output_shape());
  }

  Bytes encode(Bytes in, CodecContext& context) const override {
    const ChunkContext& chunk = CodecCall::of(context).chunk;
    require_decoded_size(in.size(), input->encoded_size(shape));
    const Block block = input->decode(std::move(in), shape, chunk);
    return output->encode(filter ? filter->encode(block, chunk) : block, chunk);
  }

  Bytes decode(Bytes in, CodecContext& context) const override {
    const ChunkContext& chunk = CodecCall::of(context).chunk;
    require_decoded_size(in.size(), output->encoded_size(output_shape()));
    const Block block = output->decode(std::move(in), output_shape(), chunk);
    return input->encode(filter ? filter->decode(block, shape, chunk) : block, chunk);
  }
};

template <class Codec>
std::shared_ptr<const Codec> made(std::shared_ptr<const Codec> codec) {
  if (!codec) fail(Errc::invalid_metadata, "the codec's factory made no codec");
  return codec;
}

ArraySpec encoded_elements(const ArrayToArrayCodec& codec, const ArraySpec& decoded) {
  return guarded(Errc::invalid_metadata, [&]() -> ArraySpec {
    const DataType type = codec.encoded_type(decoded.type);
    std::optional<std::string> fill = codec.encoded_fill_value();
    if (!fill) return with_same_fill(decoded, type);
    if (!type.is_variable_length() && fill->size() != type.size()) {
      fail(Errc::invalid_metadata, "the codec's encoded_fill_value() has {} bytes, but {} has {}",
           fill->size(), type.name(), type.size());
    }
    return {type, Fill::of(type, std::move(*fill))};
  });
}

/// The array that reaches a codec.
struct Arrival {
  ArraySpec elements;
  Dims shape;
  /// Whether the array has to be read from the bytes of a v2 chain.
  bool is_in_bytes = false;
};

Arrival arrival_at(const CodecSetup& setup, std::optional<SizeBound> bytes) {
  const Items& items = setup.items;
  const DataType& type = items.stored.type;
  if (setup.dialect != Dialect::v2 || !bytes || !bytes->exact || bytes->max % type.size() != 0) {
    return {setup.elements, setup.shape};
  }
  const auto count = static_cast<std::int64_t>(bytes->max / type.size());
  return {with_same_fill(items.filtered.value_or(setup.elements), type),
          items.is_flat || product(setup.shape) != count ? Dims{count} : setup.shape, true};
}

/// Wraps `codec`, and updates `setup` for the codecs that follow it.
AnyCodec adapted(const ChunkCodec& codec, const Arrival& arrival, CodecSetup& setup) {
  if (const auto* bytes = std::get_if<std::shared_ptr<const BytesCodec>>(&codec)) {
    return std::make_shared<const UserBytesCodec>(made(*bytes));
  }
  const DataType& type = arrival.elements.type;
  const ByteOrder order = setup.items.stored.order;
  auto in_v2 = std::make_shared<ArrayCodecInV2>();
  if (const auto* array = std::get_if<std::shared_ptr<const ArrayToArrayCodec>>(&codec)) {
    const ArraySpec encoded = encoded_elements(*made(*array), arrival.elements);
    in_v2->filter = std::make_shared<UserArrayCodec>(*array, type, encoded.type);
    if (!arrival.is_in_bytes) {
      setup.elements = encoded;
      return in_v2->filter;
    }
    if (encoded.type != type) {
      setup.items.stored = {encoded.type,
                            order.is_native() ? order : ByteOrder::big_endian(encoded.type)};
    }
    setup.items.is_flat |= in_v2->filter->encoded_shape(arrival.shape) != arrival.shape;
    setup.items.filtered = encoded;
    in_v2->output = bytes_codec(encoded.type, setup.items.stored.order);
  } else {
    in_v2->output = std::make_shared<UserSerializer>(
        made(std::get<std::shared_ptr<const ArrayToBytesCodec>>(codec)), type,
        setup.environment.options.max_chunk_bytes);
    setup.items = Items::plain_bytes();
    if (!arrival.is_in_bytes) return in_v2->output;
  }
  in_v2->shape = arrival.shape;
  in_v2->input = bytes_codec(type, order);
  return in_v2;
}

}  // namespace

bool is_user_codec(const std::string& name, const ContextOptions& options) {
  return options.chunk_codecs.contains(name) || options.codecs.contains(name);
}

UserCodec make_user_codec(const std::string& name, CodecSetup& setup,
                          std::optional<SizeBound> bytes) {
  const ContextOptions& options = setup.environment.options;
  const auto settings = parse_shared_json(setup.settings.recorded().line());
  const auto factory = options.chunk_codecs.find(name);
  if (factory == options.chunk_codecs.end()) {
    return {
        made(guarded(Errc::invalid_metadata, [&] { return options.codecs.at(name)(*settings); }))};
  }
  const Arrival arrival = arrival_at(setup, bytes);
  const Fill& fill = arrival.elements.fill;
  const ChunkSpec spec{arrival.elements.type, to_shape(arrival.shape),
                       fill.is_stated() ? std::optional(fill.bytes()) : std::nullopt};
  const ChunkCodec codec =
      guarded(Errc::invalid_metadata, [&] { return factory->second(*settings, spec); });
  return {adapted(codec, arrival, setup),
          fmt::format("{} {} {} {}", spec.data_type.name(), to_string(spec.shape), fill.is_stated(),
                      spec.fill_value.value_or(""))};
}

}  // namespace omnizarr
