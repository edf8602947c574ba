#include "zarr/foreign/hdf5/attributes.hpp"

#include "core/bytes.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "zarr/foreign/hdf5/types.hpp"

namespace omnizarr::hdf5 {
namespace {

constexpr std::string_view reading_attribute = "read an attribute";

/// Text that is not UTF-8 is taken as Latin-1, which keeps every byte.
std::string string_text(std::string_view bytes) {
  if (is_utf8(bytes)) return quote_json(bytes);
  std::u32string codes;
  for (const char byte : bytes) codes.push_back(static_cast<unsigned char>(byte));
  return quote_json(to_utf8(codes));
}

/// Formats the values of one attribute as JSON text.
class Speller {
 public:
  Speller(References& references, ReferenceForm form) : references_(references), form_(form) {}

  /// Returns the values at `next` as nested lists of `shape`, and moves `next` past them.
  std::string lists(hid_t type, const Dims& shape, const std::byte*& next,
                    std::size_t axis = 0) const {
    if (axis == shape.size()) return value(type, std::exchange(next, next + H5Tget_size(type)));
    std::vector<std::string> items;
    for (std::int64_t i = 0; i < shape[axis]; ++i) {
      items.push_back(lists(type, shape, next, axis + 1));
    }
    return list_text(items);
  }

 private:
  std::string value(hid_t type, const std::byte* bytes) const {
    switch (H5Tget_class(type)) {
      case H5T_ENUM:
        if (is_bool(type)) return *bytes != std::byte{0} ? "true" : "false";
        [[fallthrough]];
      case H5T_INTEGER:
      case H5T_BITFIELD:
      case H5T_FLOAT: return number_text(type, bytes);
      case H5T_STRING: return string_text(string_of(type, bytes));
      case H5T_OPAQUE:
        return quote_json(encode_base64({reinterpret_cast<const char*>(bytes), H5Tget_size(type)}));
      case H5T_COMPOUND: return record(type, bytes);
      case H5T_ARRAY:
        return lists(Handle(H5Tget_super(type), reading_attribute), array_shape(type), bytes);
      case H5T_VLEN: {
        const auto sequence = load_le<hvl_t>(bytes);
        const auto* items = static_cast<const std::byte*>(sequence.p);
        return lists(Handle(H5Tget_super(type), reading_attribute), from_sizes({sequence.len}),
                     items);
      }
#if H5_VERSION_GE(2, 0, 0)
      case H5T_COMPLEX: {
        // As the compound in which h5py has always stored a complex number.
        const Handle part(H5Tget_super(type), reading_attribute);
        return ObjectText()
            .add("r", number_text(part, bytes))
            .add("i", number_text(part, bytes + H5Tget_size(part)))
            .line();
      }
#endif
      default: return reference(type, bytes);
    }
  }

  std::string record(hid_t type, const std::byte* bytes) const {
    ObjectText object;
    for (int i = 0; i < H5Tget_nmembers(type); ++i) {
      const Handle member(H5Tget_member_type(type, i), reading_attribute);
      const std::size_t offset = H5Tget_member_offset(type, i);
      if (offset + H5Tget_size(member) > H5Tget_size(type)) {
        fail(Errc::corrupt_data, "field {} lies outside its record", i);
      }
      object.add(take_text(H5Tget_member_name(type, i)), value(member, bytes + offset));
    }
    return object.line();
  }

  std::string reference(hid_t type, const std::byte* bytes) const {
    if (H5Tget_class(type) != H5T_REFERENCE) fail(Errc::unsupported, "JSON cannot hold its type");
    if (reference_kind(type) == TextSource::region_reference) {
      const std::string region = references_.region(bytes);
      return region.empty() ? "null" : region;
    }
    const std::string& path = references_.path(bytes);
    if (path.empty()) return "null";
    if (form_ == ReferenceForm::path) return string_text(path);
    return fmt::format(R"({{"_REFERENCE": {{"source": ".", "path": {}}}}})", string_text(path));
  }

  References& references_;
  ReferenceForm form_;
};

/// Returns the dataspace of an attribute. Throws if its values are too many for a metadata
/// document.
Handle checked_space(hid_t attribute, hid_t type) {
  Handle space(H5Aget_space(attribute), reading_attribute);
  Dims shape = shape_of_space(space);
  // An axis of length 0 has no values, but the axes before it still produce empty lists.
  std::replace(shape.begin(), shape.end(), 0, 1);
  if (static_cast<std::uint64_t>(product(shape, H5Tget_size(type))) > max_document_bytes) {
    fail(Errc::limit_exceeded, "an attribute of the shape {} exceeds {} bytes", to_string(shape),
         max_document_bytes);
  }
  return space;
}

}  // namespace

Attribute::Attribute(hid_t object, const std::string& name)
    : attribute_(H5Aopen(object, name.c_str(), H5P_DEFAULT), reading_attribute),
      type_(H5Aget_type(attribute_), reading_attribute),
      space_(checked_space(attribute_, type_)),
      shape_(shape_of_space(space_)),
      elements_(type_, space_) {
  if (size() != 0) check(H5Aread(attribute_, type_, elements_.data()), reading_attribute);
}

const std::byte* Attribute::element(std::size_t position) {
  return elements_.data() + position * H5Tget_size(type_);
}

std::string Attribute::json_text(bool unwrap, References& references, ReferenceForm form) {
  // netCDF stores an empty string in a null dataspace.
  if (H5Sget_simple_extent_type(space_) == H5S_NULL && H5Tget_class(type_) == H5T_STRING) {
    return R"("")";
  }
  const std::byte* next = elements_.data();
  return Speller(references, form)
      .lists(type_, unwrap && shape_ == Dims{1} ? Dims() : shape_, next);
}

std::vector<std::string> attribute_names(hid_t object) {
  std::vector<std::string> names;
  check(
      H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect_name<H5A_info_t>, &names),
      "list the attributes");
  return names;
}

bool has_attribute(hid_t object, const char* name) {
  return check(H5Aexists(object, name), "list the attributes") > 0;
}

std::vector<std::string> strings_of(hid_t object, const char* name) {
  if (!has_attribute(object, name)) return {};
  Attribute attribute(object, name);
  std::vector<std::string> strings;
  for (std::size_t i = 0; H5Tget_class(attribute.type()) == H5T_STRING && i < attribute.size();
       ++i) {
    strings.emplace_back(string_of(attribute.type(), attribute.element(i)));
  }
  return strings;
}

std::vector<std::int64_t> integers_of(hid_t object, const char* name) {
  if (!has_attribute(object, name)) return {};
  Attribute attribute(object, name);
  std::vector<std::int64_t> integers;
  for (std::size_t i = 0; H5Tget_class(attribute.type()) == H5T_INTEGER && i < attribute.size();
       ++i) {
    integers.push_back(
        parse_integer(number_text(attribute.type(), attribute.element(i))).value_or(-1));
  }
  return integers;
}

}  // namespace omnizarr::hdf5
