#include "codecs/chain_builder.hpp"

#include "codecs/read_only.hpp"
#include "codecs/user_codecs.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

constexpr std::string_view numcodecs_prefix = "numcodecs.";

template <class Codec>
const std::shared_ptr<const Codec>* as(const AnyCodec& codec) {
  return std::get_if<std::shared_ptr<const Codec>>(&codec);
}

const BuiltinCodec* find_builtin(std::string_view name, Dialect& dialect) {
  if (dialect == Dialect::v3 && name.starts_with(numcodecs_prefix)) {
    dialect = Dialect::numcodecs;
    name.remove_prefix(numcodecs_prefix.size());
  }
  const BuiltinCodec* codec = find_builtin_codec(name, dialect);
  return codec != nullptr ? codec : find_read_only_codec(name, dialect);
}

/// omnizarr does not know the settings of a user's codec, so it keeps them all.
void record_all(const JsonCursor& object, Dialect dialect, Settings& settings) {
  if (!object.exists()) return;
  for (const std::string& name : object.names()) {
    if (dialect != Dialect::v2 || name != "id") settings.value(name);
  }
}

[[noreturn]] void refuse_unknown(const JsonCursor& entry, std::string_view name) {
  entry.refuse(
      name == "pickle" || name == "numcodecs.pickle"
          ? "the codec \"pickle\" is refused: it holds Python objects, and decoding it runs code"
          : "unknown codec " + quote_json(name.substr(0, 80)),
      Errc::unsupported);
}

}  // namespace

bool is_known_codec(const std::string& v3_name, const ContextOptions& options) {
  Dialect dialect = Dialect::v3;
  return is_user_codec(v3_name, options) || find_builtin(v3_name, dialect) != nullptr;
}

Extension Extension::parse(const JsonCursor& entry) {
  if (entry.is_string()) return {entry, entry.replaced_by("{}")["configuration"], true};
  if (!entry.is_object()) entry.expected("a name, or an object with a name");
  for (const std::string& member : entry.names()) {
    if (member == "name" || member == "configuration" || member == "must_understand") continue;
    entry["name"].string();
    entry[member].refuse("unknown member of an extension", Errc::unsupported);
  }
  Extension extension{entry["name"], entry.optional("configuration"), true};
  extension.name.string();
  if (extension.configuration.exists()) extension.configuration.names();
  if (const JsonCursor flag = entry.optional("must_understand"); flag.exists()) {
    extension.must_understand = flag.boolean();
  }
  return extension;
}

ChainBuilder::ChainBuilder(const ArraySpec& elements, const Dims& shape,
                           const CodecEnvironment& environment)
    : environment_(environment),
      chain_(new CodecChain(elements)),
      chunk_shape_(shape),
      shape_(shape),
      items_{{elements.type, {}}} {
  chain_->permutation_ = identity_permutation(shape.size());
  chain_->max_chunk_bytes_ = environment.options.max_chunk_bytes;
}

void ChainBuilder::add(const JsonCursor& entry, const std::string& name,
                       const JsonCursor& settings_object, Dialect dialect) {
  const bool is_users = is_user_codec(name, environment_.options);
  if (environment_.completing && !is_users && is_read_only_codec(name))
    entry.placing_errors([&] { with_step(name, refuse_to_encode); });
  const BuiltinCodec* builtin = is_users ? nullptr : find_builtin(name, dialect);
  if (builtin == nullptr && !is_users) refuse_unknown(entry, name);

  entry.placing_errors([&] {
    Settings settings(settings_object, dialect == Dialect::v3 && !environment_.completing);
    if (dialect != Dialect::v3) settings.take("id");
    Items items = items_;
    const DataType& type = items_.stored.type;
    CodecSetup setup{settings,
                     environment_,
                     dialect,
                     shape_,
                     chain_->serialized_elements_,
                     items,
                     type.is_variable_length() ? 1 : type.size()};
    if (is_users) record_all(settings_object, dialect, settings);
    const auto [codec, told] =
        is_users ? make_user_codec(name, setup, bytes_so_far()) : UserCodec{builtin->make(setup)};
    for (const JsonCursor& extra : settings.unknown()) {
      extra.tolerate(QuirkId::codec_extra_member, name + " has no such setting");
    }
    if (as<BytesCodec>(codec) != nullptr && !has_serializer()) supply_serializer(entry);
    add({name, settings.recorded(), false, told}, codec);
    if (as<ArrayCodec>(codec) != nullptr) return;
    const bool is_opaque =
        (builtin != nullptr && builtin->is_compressor) || items.stored.type.is_variable_length();
    items_ = is_opaque ? Items::plain_bytes() : items;
  });
}

void ChainBuilder::add(CodecDescription description, const AnyCodec& codec) {
  const std::string& name = description.name;
  if (const auto* bytes = as<BytesCodec>(codec)) {
    chain_->bytes_codecs_.push_back({name, *bytes});
  } else if (has_serializer()) {
    fail(Errc::invalid_metadata, "{} takes an array, but the codecs before it have made bytes",
         name);
  } else if (const auto* array = as<ArrayCodec>(codec)) {
    chain_->array_codecs_.push_back({name, *array});
    shape_ = (*array)->encoded_shape(shape_);
    items_ = {{chain_->serialized_elements_.type, {}}};
    if ((*array)->permutation() == nullptr) require_fits(shape_, items_.stored.type);
    std::optional<Dims>& combined = chain_->permutation_;
    const Dims* order = (*array)->permutation();
    combined =
        combined && order != nullptr ? std::optional(permuted(*combined, *order)) : std::nullopt;
  } else if (const auto* serializer = as<Serializer>(codec)) {
    chain_->serializer_ = {name, *serializer};
  } else {
    chain_->sharding_ = *as<Sharding>(codec);
  }
  chain_->descriptions_.push_back(std::move(description));
}

void ChainBuilder::add_implied_transpose(const Dims& order) {
  add({"transpose", ObjectText().add("order", to_string(order)), true}, transpose_codec(order));
}

void ChainBuilder::add_implied_bytes(const ByteOrder& order) {
  add({"bytes", ObjectText().add("endian", order.is_native() ? R"("little")" : R"("big")"), true},
      bytes_codec(chain_->serialized_elements_.type, order));
  items_.stored.order = order;
}

std::optional<SizeBound> ChainBuilder::bytes_so_far() const {
  return has_serializer() ? std::optional(chain_->encoded_size(chunk_shape_)) : std::nullopt;
}

void ChainBuilder::supply_serializer(const JsonCursor& place) {
  const DataType& type = chain_->serialized_elements_.type;
  if (!environment_.completing) {
    if (type.is_variable_length()) place.refuse(type.name() + " needs a vlen codec, and has none");
    place.tolerate(QuirkId::no_bytes_codec, "no array-to-bytes codec comes first");
  }
  if (!type.is_variable_length()) return add_implied_bytes({});
  add(place, type.kind() == Kind::string ? "vlen-utf8" : "vlen-bytes", place.replaced_by("{}"),
      Dialect::v3);
}

void ChainBuilder::require_fits(const Dims& shape, const DataType& type) const {
  const auto size = checked_product(shape, element_size(type));
  if (!size || static_cast<std::uint64_t>(*size) > chain_->max_chunk_bytes_) {
    fail(Errc::limit_exceeded, "a chunk of {} {} is too large; the limit is {} bytes",
         to_string(shape), type.name(), chain_->max_chunk_bytes_);
  }
}

void ChainBuilder::require_filtered_fits() const {
  SizeBound size = chain_->serialized_size(chunk_shape_);
  for (const auto& stage : chain_->bytes_codecs_) {
    size = stage.codec->encoded_size(size);
    if (size.exact && size.max > SizeBound{chain_->max_chunk_bytes_}.compressed().max) {
      fail(Errc::limit_exceeded, "{} makes a chunk of {} bytes; the limit is {}", stage.name,
           size.max, chain_->max_chunk_bytes_);
    }
  }
}

std::shared_ptr<const CodecChain> ChainBuilder::finish() {
  // Only a shard that is read in parts may be larger than memory.
  if (!chain_->sharding_ || !chain_->permutation_ || chain_->has_bytes_codecs()) {
    require_fits(chunk_shape_, chain_->elements_.type);
    require_fits(shape_, chain_->serialized_elements_.type);
  }
  chain_->encoded_size(chunk_shape_);
  require_filtered_fits();
  return chain_;
}

std::shared_ptr<const CodecChain> ChainBuilder::parse_v3(const JsonCursor& list,
                                                         const ArraySpec& elements,
                                                         const Dims& shape,
                                                         const CodecEnvironment& environment) {
  ChainBuilder builder(elements, shape, environment);
  for (const JsonCursor& entry : list.exists() ? list.items() : std::vector<JsonCursor>()) {
    const Extension codec = Extension::parse(entry);
    std::string name = codec.name.string();
    if (name == "endian") {
      codec.name.tolerate(QuirkId::endian_codec, "\"endian\" is the old name of the bytes codec");
      name = "bytes";
    }
    if (codec.must_understand || is_known_codec(name, environment.options))
      builder.add(entry, name, codec.configuration, Dialect::v3);
  }
  if (!builder.has_serializer()) builder.supply_serializer(list);
  return list.placing_errors([&] { return builder.finish(); });
}

}  // namespace omnizarr
