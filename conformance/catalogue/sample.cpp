#include "conformance/catalogue/sample.hpp"

#include <algorithm>

#include "conformance/catalogue/stream_codecs.hpp"
#include "conformance/formula.hpp"
#include "core/data_type.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace omnizarr::conformance {
namespace {

std::string type_json(const std::string& type) {
  return type.starts_with('[') || type.starts_with('{') ? json(type) : quote_json(type);
}

struct UsualFill {
  std::string spelling;
  Element element;
};

UsualFill usual_fill(const DataType& type, bool v2, bool big_endian);

UsualFill usual_number(const NumberFormat& format) {
  const int value = format.is_float() ? 2 : format.bits < 4 ? 1 : 7;
  Element bytes(format.size(), '\0');
  if (!format.store(reinterpret_cast<std::byte*>(bytes.data()), value)) {
    fail(Errc::out_of_range, "{} does not fit {}", value, format.name);
  }
  return {std::to_string(value) + (format.is_float() ? ".0" : ""), bytes};
}

UsualFill usual_record(const DataType& type, bool v2, bool big_endian) {
  ObjectText members;
  Element record;
  for (const DataType::Field& field : type.fields()) {
    const UsualFill member = usual_fill(field.type, v2, false);
    members.add(field.name, member.spelling);
    for (std::size_t i = 0; i < field_size(field) / field.type.size(); ++i)
      record += member.element;
  }
  if (!v2) return {members.line(), record};
  return {quote_json(encode_base64(big_endian ? byte_swapped(type, record) : record)), record};
}

UsualFill usual_fill(const DataType& type, bool v2, bool big_endian) {
  const Element letters(type.size(), 'x');
  switch (type.kind()) {
    case Kind::boolean: return {"true", "\x01"};
    case Kind::complex: {
      const UsualFill real = usual_number(*number_format(type));
      return {list_text({real.spelling, "0.0"}), real.element + Element(real.element.size(), '\0')};
    }
    case Kind::string: return {R"("n/a")", "n/a"};
    case Kind::bytes: return {R"("AQID")", "\x01\x02\x03"};
    case Kind::fixed_string: return {R"("x")", "x" + Element(type.size() - 1, '\0')};
    case Kind::fixed_bytes: return {quote_json(encode_base64(letters)), letters};
    case Kind::raw:
      return {v2 ? quote_json(encode_base64(letters)) : list_text(Texts(type.size(), "120")),
              letters};
    case Kind::structured: return usual_record(type, v2, big_endian);
    default: return usual_number(*number_format(type));
  }
}

std::string vlen_codec(const DataType& type) {
  return type.kind() == Kind::string ? "vlen-utf8" : "vlen-bytes";
}

}  // namespace

Sample::Sample(const DataType& type, ObjectText document)
    : document_(std::move(document)), type_(type) {
  const bool big_endian = document_.get("dtype").value_or("").find('>') != std::string::npos;
  const UsualFill usual = usual_fill(type, is_v2(), big_endian);
  document_.set("fill_value", usual.spelling);
  fill_ = usual.element;
}

Sample Sample::v2(const std::string& type) {
  const DataType parsed = DataType::parse(type_json(type));
  const bool is_object = parsed.is_variable_length();
  return Sample(parsed,
                ObjectText()
                    .add("zarr_format", "2")
                    .add("dtype", type_json(is_object ? "|O" : type))
                    .add("order", R"("C")")
                    .add("filters", is_object ? list_text({v2_codec(vlen_codec(parsed))}) : "null")
                    .add("compressor", "null"))
      .grid({5, 7}, {2, 3});
}

Sample Sample::v3(const std::string& type) {
  const DataType parsed = DataType::parse(type_json(type));
  return Sample(parsed, ObjectText()
                            .add("zarr_format", "3")
                            .add("node_type", R"("array")")
                            .add("data_type", type_json(type))
                            .add("attributes", "{}"))
      .grid({5, 7}, {2, 3})
      .keys("default", "/")
      .codecs({parsed.is_variable_length() ? codec(vlen_codec(parsed)) : little()});
}

template <class Change>
Sample Sample::changed(Change change) const {
  Sample copy = *this;
  change(copy);
  return copy;
}

Sample Sample::set(const std::string& member, const std::string& value) const {
  return changed([&](Sample& s) { s.document_.set(member, json(value)); });
}

Sample Sample::grid(const Dims& shape, const Dims& chunks) const {
  Sample copy = set("shape", to_string(shape));
  copy.shape_ = shape;
  copy.chunks_ = chunks;
  if (is_v2()) return copy.set("chunks", to_string(chunks));
  return copy.set("chunk_grid", codec("regular", "'chunk_shape': " + to_string(chunks)));
}

Sample Sample::roomy() const {
  return grid({20, 30}, {16, 24}).changed([](Sample& s) { s.run_ = 19; });
}

Sample Sample::codecs(const Texts& list) const { return set("codecs", list_text(list)); }
Sample Sample::filters(const Texts& list) const { return set("filters", list_text(list)); }

Sample Sample::attributes(const std::string& members) const {
  return is_v2() ? with_file(".zattrs", members) : set("attributes", members);
}

Sample Sample::keys(const std::string& encoding, const std::string& separator) const {
  if (is_v2()) return separator.empty() ? *this : set("dimension_separator", quote_json(separator));
  return set("chunk_key_encoding",
             codec(encoding, separator.empty() ? "" : "'separator': " + quote_json(separator)));
}

Sample Sample::fill(const std::string& spelling, Element element) const {
  return set("fill_value", spelling).changed([&](Sample& s) { s.fill_ = std::move(element); });
}

Sample Sample::holding(std::vector<Element> elements) const {
  return changed([&](Sample& s) { s.elements_ = std::move(elements); });
}

Sample Sample::hole(Ranges box) const {
  return changed([&](Sample& s) { s.holes_.push_back(std::move(box)); });
}

Sample Sample::sparse() const { return hole(whole(chunks_)); }

Sample Sample::only(Ranges box) const {
  return changed([&](Sample& s) { s.only_ = std::move(box); });
}

Sample Sample::padded_with_fill() const {
  return changed([](Sample& s) { s.pads_with_fill_ = true; });
}

Sample Sample::literal(const Dims& shape, std::vector<Element> elements,
                       std::string_view hex) const {
  return grid(shape, shape).holding(std::move(elements)).changed([&](Sample& s) {
    s.literal_ = hex_bytes(hex);
  });
}

Sample Sample::select(Ranges selection) const {
  return changed([&](Sample& s) { s.selection_ = std::move(selection); });
}

Sample Sample::framed(Framing framing) const {
  return changed([&](Sample& s) {
    s.framing_ = std::move(framing);
    s.is_framed_ = true;
  });
}

Sample Sample::encoding(const std::string& codec_name, Edit encoder) const {
  return framed({.encoders = {{codec_name, std::move(encoder)}}});
}

Sample Sample::edit_files(std::function<void(Files&)> edit) const {
  return changed([&](Sample& s) { s.edits_.push_back(std::move(edit)); });
}

Sample Sample::with_file(const std::string& key, const std::string& content) const {
  return edit_files([=](Files& files) { files[key] = json(content); });
}

Sample Sample::restate(const std::string& member, const std::string& value) const {
  return edit_document([=](const std::string& text) {
    ObjectText members(text);
    return (value.empty() ? members.remove(member) : members.set(member, json(value))).text();
  });
}

Sample Sample::respell(const std::string& from, const std::string& to) const {
  return edit_document([=](std::string text) {
    const std::size_t at = text.find(json(from));
    if (at == std::string::npos) fail(Errc::invalid_argument, "there is no {} in {}", from, text);
    return text.replace(at, from.size(), json(to));
  });
}

Sample Sample::edit_document(const Edit& edit) const {
  return edit_files([edit, key = document_key()](Files& files) { files[key] = edit(files[key]); });
}

Sample Sample::edit_chunk(const Edit& edit) const {
  return edit_files([edit](Files& files) {
    std::string& chunk = files.lower_bound("0")->second;  // After ".zarray", before "zarr.json".
    chunk = edit(chunk);
  });
}

Sample Sample::without_variations() const {
  return changed([](Sample& s) {
    s.is_framed_ = false;
    s.framing_ = {};
    s.edits_.clear();
  });
}

std::string Sample::signature() const {
  std::string text = fmt::format("{} {} {} {} {}", document_.line(), run_, literal_.value_or(""),
                                 only_ ? ranges_text(*only_) : "all",
                                 selection_ ? ranges_text(*selection_) : "all");
  for (const Ranges& box : holes_) text += ranges_text(box);
  for (const Element& element : elements_) text += element + ",";
  return text;
}

Element Sample::generated(const Dims& index, std::uint64_t generation) const {
  if (elements_.empty()) return Formula{1000 * generation, run_}.element(type_, shape_, index);
  return elements_[(static_cast<std::size_t>(ravel(index, shape_)) + generation) %
                   elements_.size()];
}

std::optional<Element> Sample::written(const Dims& index) const {
  const auto covers = [&](const Ranges& box) { return contains(box, index); };
  if ((only_ && !covers(*only_)) || std::ranges::any_of(holes_, covers)) return std::nullopt;
  return generated(index, 0);
}

Values Sample::generate(const Ranges& ranges, std::uint64_t generation) const {
  Values values{type_, shape_of(ranges)};
  for_each_index(ranges,
                 [&](const Dims& at) { values.elements.push_back(generated(at, generation)); });
  return values;
}

Values Sample::values(const Ranges& ranges) const {
  Values values{type_, shape_of(ranges)};
  for_each_index(ranges, [&](const Dims& at) { values.elements.push_back(element(at)); });
  return values;
}

Files Sample::files() const {
  Files files;
  if (literal_) {
    std::string key = is_v2() ? "0" : "c";
    for (std::size_t axis = is_v2() ? 1 : 0; axis < shape_.size(); ++axis)
      key += is_v2() ? ".0" : "/0";
    files[key] = *literal_;
  } else {
    const Content content{type_, fill_, only_.value_or(whole(shape_)),
                          [this](const Dims& index) { return written(index); },
                          pads_with_fill_ ? fill_ : Formula{999}.element(type_, {}, {})};
    files = encode_chunks(JsonCursor::parse(document_.line()), content, framing_);
  }
  files[document_key()] = document_.text();
  for (const auto& edit : edits_) edit(files);
  return files;
}

Step Sample::read_step() const {
  return {
      .op = "read", .selection = selection_, .values = values(selection_.value_or(whole(shape_)))};
}

}  // namespace omnizarr::conformance
