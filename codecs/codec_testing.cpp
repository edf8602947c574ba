#include "codecs/codec_testing.hpp"

#include "codecs/chain_builder.hpp"
#include "core/bytes.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr::testing {
namespace {

const ContextOptions& default_options() {
  static const ContextOptions options;
  return options;
}

JsonCursor parse_list(std::string_view inside, QuirkLog* quirks) {
  return JsonCursor::parse("[" + std::string(inside) + "]", "metadata", quirks);
}

}  // namespace

Chain Chain::parse_v3(std::string_view codecs, std::string_view type, const Dims& shape,
                      std::string_view fill, bool completing) {
  Chain chain(shape);
  ArraySpec spec{DataType::parse(type), Fill::unstated(DataType::parse(type))};
  if (!fill.empty()) spec.fill = parse_fill(JsonCursor::parse(fill), spec.type, {});
  chain.codecs_ = ChainBuilder::parse_v3(parse_list(codecs, chain.quirks_.get()), spec, shape,
                                         {default_options(), completing});
  return chain;
}

Chain Chain::v3(std::string_view codecs, std::string_view type, const Dims& shape,
                std::string_view fill) {
  return parse_v3(codecs, type, shape, fill, false);
}

Chain Chain::requested(std::string_view codecs, std::string_view type, const Dims& shape) {
  return parse_v3(codecs, type, shape, {}, true);
}

Chain Chain::v2(std::string_view codecs, std::string_view dtype, const Dims& shape) {
  Chain chain(shape);
  const StoredType stored =
      dtype == "|O" ? StoredType{DataType::parse("string"), {}} : parse_numpy_type(dtype);
  const CodecEnvironment environment{default_options()};
  ChainBuilder builder({stored.type, Fill::unstated(stored.type)}, shape, environment);
  if (!stored.type.is_variable_length()) builder.add_implied_bytes(stored.order);
  for (const JsonCursor& entry : parse_list(codecs, chain.quirks_.get()).items()) {
    builder.add(entry, entry["id"].string(), entry, Dialect::v2);
  }
  chain.codecs_ = builder.finish();
  return chain;
}

std::string Chain::encode(const std::string& elements) const {
  const std::size_t size = element_size(codecs_->elements().type);
  REQUIRE(elements.size() == static_cast<std::size_t>(product(shape_, size)));
  const Block block = Block::packed(Bytes::copy_of(as_bytes(elements)), shape_, size);
  return std::string(codecs_->encode(block, {quirks_.get(), "chunk"}).text());
}

std::string Chain::decode(const std::string& stored) const {
  const Block block = codecs_->decode(Bytes(stored), shape_, {quirks_.get(), "chunk"});
  REQUIRE(block.view.shape == shape_);
  return std::string(block.to_packed(element_size(codecs_->elements().type)).text());
}

std::string Chain::encode_texts(const std::vector<std::string_view>& elements) const {
  return encode(std::string(Bytes::borrow(std::as_bytes(std::span(elements))).text()));
}

std::vector<std::string> Chain::decode_texts(const std::string& stored) const {
  const Block block = codecs_->decode(Bytes(stored), shape_, {quirks_.get(), "chunk"});
  const Bytes views = block.to_packed(sizeof(std::string_view));
  std::vector<std::string> texts;
  for (std::size_t at = 0; at < views.size(); at += sizeof(std::string_view)) {
    texts.emplace_back(load_le<std::string_view>(views.data() + at));
  }
  return texts;
}

void Chain::check_stores(const std::string& elements, std::string_view hex) const {
  CHECK(to_hex(encode(elements)) == to_hex(from_hex(hex)));
  CHECK(to_hex(decode(from_hex(hex))) == to_hex(elements));
}

void Chain::check_round_trip(const std::string& elements, const std::string& expected) const {
  const std::string stored = encode(elements);
  const SizeBound bound = codecs_->encoded_size(shape_);
  CHECK((bound.exact ? stored.size() == bound.max : stored.size() <= bound.max));
  const std::string decoded = decode(stored);
  if (decoded != expected) CHECK(to_hex(decoded) == to_hex(expected));
}

void Chain::check_refuses_other_lengths(const std::string& stored) const {
  for (std::size_t length = 0; length < stored.size(); ++length) {
    CAPTURE(length);
    CHECK_ERROR(decode(stored.substr(0, length)), Errc::corrupt_data, "");
  }
  try {
    decode(stored + "trailing");
    CHECK(has_quirks());
  } catch (const Error& error) {
    CHECK(error.code() == Errc::corrupt_data);
  }
}

void Chain::check_survives_damage(const std::string& stored, bool is_checked) const {
  const std::string intact = decode(stored);
  for (std::size_t bit = 0; bit < 8 * stored.size(); ++bit) {
    CAPTURE(bit);
    std::string damaged = stored;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    try {
      const std::string decoded = decode(damaged);
      CHECK((is_checked ? decoded == intact : decoded.size() == intact.size()));
    } catch (const Error& error) {
      CHECK(error.code() == Errc::corrupt_data);
    }
  }
}

std::string random_bytes(std::mt19937_64& random, std::size_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    const bool repeats = pick(random, 0, 1) == 0;
    for (std::int64_t left = pick(random, 1, 24); left > 0; --left) {
      bytes.push_back(repeats && !bytes.empty() ? bytes.back() : static_cast<char>(random()));
    }
  }
  return bytes.substr(0, size);
}

std::string codec(std::string_view name, std::string_view settings) {
  return R"({"name": ")" + std::string(name) + R"(", "configuration": {)" + std::string(settings) +
         "}}";
}

}  // namespace omnizarr::testing
