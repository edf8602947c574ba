// numcodecs' json2 and msgpack2: https://numcodecs.readthedocs.io/en/stable/other/json.html
// Stored form: one list, in JSON or MessagePack. It holds the elements as nested lists, then the
// NumPy type string, and then the shape.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "codecs/read_only.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr {
namespace {

using ListParser = Json (*)(std::string_view);

/// A SAX handler that builds nothing. It stops what would overflow the stack of the library's
/// recursive parser, and what JSON text could not show.
class MessagePackCheck {
 public:
  static bool null() { return true; }
  static bool boolean(bool /*value*/) { return true; }
  static bool number_integer(std::int64_t /*value*/) { return true; }
  static bool number_unsigned(std::uint64_t /*value*/) { return true; }
  static bool number_float(double /*value*/, const std::string& /*text*/) { return true; }
  static bool key(const std::string& name) { return string(name); }
  static bool string(const std::string& text) {
    if (!is_utf8(text)) fail(Errc::corrupt_data, "not UTF-8: {}", printable(text.substr(0, 40)));
    return true;
  }
  static bool binary(const Json::binary_t& /*value*/) {
    fail(Errc::unsupported, "the chunk holds binary values, and only text and JSON are read");
  }
  bool start_object(std::size_t size) { return start_array(size); }
  bool end_object() { return end_array(); }
  bool start_array(std::size_t /*size*/) {
    if (++depth_ > max_json_depth)
      fail(Errc::limit_exceeded, "the values nest deeper than the limit of {}", max_json_depth);
    return true;
  }
  bool end_array() {
    --depth_;
    return true;
  }
  static bool parse_error(std::size_t at, const std::string& /*token*/,
                          const Json::exception& /*error*/) {
    fail(Errc::corrupt_data, "not valid MessagePack with text as its keys, at byte {}", at);
  }

 private:
  int depth_ = 0;
};

Json parse_message_pack_list(std::string_view bytes) {
  MessagePackCheck check;
  Json::sax_parse(bytes.begin(), bytes.end(), &check, Json::input_format_t::msgpack);
  return Json::from_msgpack(bytes.begin(), bytes.end());
}

Json parse_json_list(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const Error& error) {
    if (error.code() != Errc::invalid_metadata) throw;
    throw Error(Errc::corrupt_data, error.cause());
  }
}

/// A parsed chunk.
class ElementList {
 public:
  ElementList(ListParser parse, const Bytes& encoded) {
    if (encoded.size() > max_document_bytes) {
      fail(Errc::limit_exceeded, "a chunk of {} bytes exceeds the limit of {}", encoded.size(),
           max_document_bytes);
    }
    list_ = parse(encoded.text());
    const std::size_t size = list_.is_array() ? list_.size() : 0;
    if (size < 3 || !list_[size - 2].is_string() || !list_[size - 1].is_array() ||
        list_[size - 1].size() > max_rank) {
      fail(Errc::corrupt_data, "expected a list of the elements, their type and their shape");
    }
    for (const Json& length : list_[size - 1]) {
      if (!length.is_number_integer()) fail(Errc::corrupt_data, "the shape is not one of integers");
      shape_.push_back(length.get<std::int64_t>());
    }
    type_ = list_[size - 2].get<std::string>();
    list_.erase(list_.end() - 2, list_.end());
    if (shape_.empty()) shape_ = {1};
    collect(list_, 0);
  }
  ElementList(const ElementList&) = delete;
  ElementList& operator=(const ElementList&) = delete;
  ~ElementList() = default;

  const std::string& type() const { return type_; }
  /// A scalar has the shape [1].
  const Dims& shape() const { return shape_; }
  /// In C order.
  const std::vector<Json*>& elements() const { return elements_; }

 private:
  void collect(Json& value, std::size_t axis) {
    if (axis == shape_.size()) return elements_.push_back(&value);
    if (!value.is_array() || std::cmp_not_equal(value.size(), shape_[axis]))
      fail(Errc::corrupt_data, "the lists do not have the shape {} that they state",
           to_string(shape_));
    for (Json& item : value) collect(item, axis + 1);
  }

  Json list_;
  std::string type_;
  Dims shape_;
  std::vector<Json*> elements_;
};

/// Python objects, as strings.
class ObjectList final : public Deserializer {
 public:
  ObjectList(ListParser parse, const Fill& fill)
      : parse_(parse),
        pads_with_none_(fill.is_usable() && !fill.is_stated()),
        pads_with_zero_(fill.is_usable() && fill.bytes().empty()) {}

  SizeBound encoded_size(const Dims& /*shape*/) const override {
    return {max_document_bytes, false};
  }

  Block decode(Bytes encoded, const Dims& shape, const ChunkContext& chunk) const override {
    const ElementList list(parse_, encoded);
    if (list.shape() != (shape.empty() ? Dims{1} : shape)) {
      fail(Errc::corrupt_data, "found the shape {}, expected {}", to_string(list.shape()),
           to_string(shape));
    }
    // zarr-python 2 leaves its fill value, 0 or None, in the elements that were never assigned.
    // Among other numbers, a 0 is a number too.
    const auto is_zero = [](const Json* value) {
      return value->is_number_integer() && *value == 0;
    };
    const bool zero_is_unset =
        pads_with_zero_ && std::ranges::none_of(list.elements(), [&](const Json* value) {
          return value->is_number() && !is_zero(value);
        });
    const auto texts = std::make_shared<std::vector<std::string>>(list.elements().size());
    Buffer views(texts->size() * sizeof(std::string_view));
    bool is_noted = false;
    for (std::size_t i = 0; i < texts->size(); ++i) {
      Json& value = *list.elements()[i];
      std::string& text = (*texts)[i];
      if (value.is_string()) {
        text = std::move(value.get_ref<std::string&>());
      } else if (!(value.is_null() && pads_with_none_) && !(zero_is_unset && is_zero(&value))) {
        text = dump_json(value);
        if (!std::exchange(is_noted, true)) {
          chunk.tolerate(QuirkId::object_as_json,
                         fmt::format("element {} is {}, not a string", i, text.substr(0, 40)));
        }
      }
      store_le<std::string_view>(views.data() + i * sizeof(std::string_view), text);
    }
    Block block = Block::packed(std::move(views), shape, sizeof(std::string_view));
    block.owner = both(block.owner, texts);
    return block;
  }

 private:
  ListParser parse_;
  bool pads_with_none_;
  bool pads_with_zero_;
};

/// Numbers or fixed-length strings, as the bytes of their NumPy array.
class TypedList final : public BytesDecoder {
 public:
  TypedList(ListParser parse, StoredType item) : parse_(parse), item_(std::move(item)) {}

  SizeBound encoded_size(SizeBound /*decoded*/) const override {
    return {max_document_bytes, false};
  }

  Bytes decode(Bytes in, CodecContext& context) const override {
    const ElementList list(parse_, in);
    const std::string expected = v2_type_text(item_.type, !item_.order.is_native());
    if (const std::string found = quote_json(list.type().substr(0, 40)); found != expected)
      fail(Errc::corrupt_data, "found the type {}, expected {}", found, expected);
    const std::size_t size = item_.type.size();
    const std::size_t count = list.elements().size();
    Buffer out = context.allocate(count * size);
    for (std::size_t i = 0; i < count; ++i) {
      if (!store(*list.elements()[i], out.span().subspan(i * size, size)))
        fail(Errc::corrupt_data, "element {} is not a value of {}", i, item_.type.name());
    }
    item_.order.apply(out.data(), count, size);
    return out;
  }

 private:
  bool store(const Json& value, std::span<std::byte> element) const {
    if (const NumberFormat* format = number_format(item_.type)) {
      if (value.is_boolean()) return format->store(element.data(), value.get<bool>() ? 1 : 0);
      if (value.is_number_unsigned())
        return format->store(element.data(), value.get<std::uint64_t>());
      if (value.is_number_integer())
        return format->store(element.data(), value.get<std::int64_t>());
      return value.is_number() && format->is_float() &&
             format->store(element.data(), value.get<double>());
    }
    auto codes = value.is_string() ? to_utf32(value.get_ref<const std::string&>()) : std::nullopt;
    if (!codes || 4 * codes->size() > element.size()) return false;
    codes->resize(element.size() / 4);
    std::ranges::copy(std::as_bytes(std::span(*codes)), element.begin());
    return true;
  }

  ListParser parse_;
  StoredType item_;
};

AnyCodec make_list_codec(const CodecSetup& setup, ListParser parse) {
  const DataType& type = setup.items.stored.type;
  if (type.kind() == Kind::string)
    return std::make_shared<const ObjectList>(parse, setup.elements.fill);
  if (type.kind() != Kind::fixed_string && (!is_core_number(type) || type.kind() == Kind::complex))
    fail(Errc::unsupported, "it is read for objects, real numbers and text, not {}", type.name());
  return std::make_shared<const TypedList>(parse, setup.items.stored);
}

}  // namespace

AnyCodec make_json2(CodecSetup& setup) {
  keep_settings(setup.settings, {"skipkeys", "ensure_ascii", "check_circular", "allow_nan",
                                 "sort_keys", "indent", "separators", "strict"});
  const JsonCursor encoding = setting_or_none(setup.settings, "encoding");
  const auto is_named = [&](std::string_view name) {
    return encoding.string().size() == name.size() && ends_with_any_case(encoding.string(), name);
  };
  if (encoding.exists() && !is_named("utf-8") && !is_named("utf8") && !is_named("ascii"))
    encoding.refuse("JSON is read in UTF-8, not in " + encoding.shown(), Errc::unsupported);
  return make_list_codec(setup, parse_json_list);
}

AnyCodec make_msgpack2(CodecSetup& setup) {
  keep_settings(setup.settings, {"raw", "use_bin_type", "use_single_float"});
  return make_list_codec(setup, parse_message_pack_list);
}

}  // namespace omnizarr
