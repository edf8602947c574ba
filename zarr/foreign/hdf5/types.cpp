#include "zarr/foreign/hdf5/types.hpp"

#include <cmath>

#include "core/bytes.hpp"
#include "core/json.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr::hdf5 {
namespace {

constexpr std::string_view reading_type = "read the data type";

Handle copy_of(hid_t type) { return {H5Tcopy(type), reading_type}; }
Handle base_of(hid_t type) { return {H5Tget_super(type), reading_type}; }
unsigned member_count(hid_t type) { return check(H5Tget_nmembers(type), reading_type); }

[[noreturn]] void refuse(std::string_view what) {
  fail(Errc::unsupported, "found {}, for which Zarr has no data type", what);
}

ElementType plain(const DataType& type, hid_t in_memory) {
  const bool big = number_format(type) != nullptr && H5Tget_order(in_memory) == H5T_ORDER_BE;
  return {{type, big ? ByteOrder::big_endian(type) : ByteOrder()}, {}, copy_of(in_memory)};
}

ElementType variable_type(TextSource source, hid_t in_memory) {
  ElementType result =
      plain(*named_type(source == TextSource::byte_sequence ? "bytes" : "string"), in_memory);
  result.texts.push_back({source});
  return result;
}

/// Checks the precision and the bit offset of a type, because libhdf5 does not when it converts.
void require_sound_bits(hid_t type) {
  const std::size_t bits = H5Tget_precision(type) + check(H5Tget_offset(type), reading_type);
  if (bits > 8 * H5Tget_size(type)) {
    fail(Errc::corrupt_data, "a number of {} bytes claims {} bits", H5Tget_size(type), bits);
  }
}

ElementType integer_type(hid_t type) {
  require_sound_bits(type);
  const std::size_t size = std::bit_ceil(H5Tget_size(type));
  if (size > 8) refuse(fmt::format("an integer of {} bytes", H5Tget_size(type)));
  const bool is_bits = H5Tget_class(type) == H5T_BITFIELD;
  const bool is_signed = !is_bits && H5Tget_sign(type) == H5T_SGN_2;
  const DataType zarr = *named_type(fmt::format("{}int{}", is_signed ? "" : "u", 8 * size));
  if (H5Tget_precision(type) == 8 * size) return plain(zarr, type);
  const Handle whole = copy_of(is_bits ? H5T_STD_B8LE : is_signed ? H5T_STD_I8LE : H5T_STD_U8LE);
  check(H5Tset_precision(whole, 8 * size), reading_type);
  return plain(zarr, whole);
}

/// Chooses the smallest IEEE type that holds every value. libhdf5 converts the elements if the
/// file's type differs from it.
ElementType float_type(hid_t type) {
  require_sound_bits(type);
  std::size_t position = 0;
  std::size_t exponent = 0;
  std::size_t mantissa = 0;
  check(H5Tget_fields(type, &position, &position, &exponent, &position, &mantissa), reading_type);
  const bool big = H5Tget_order(type) == H5T_ORDER_BE;
  if (H5Tget_size(type) == 2 && exponent == 5 && mantissa == 10 && H5Tget_ebias(type) == 15) {
    const Handle half = copy_of(big ? H5T_IEEE_F32BE : H5T_IEEE_F32LE);
    check(H5Tset_fields(half, 15, 10, 5, 0, 10), reading_type);
    check(H5Tset_size(half, 2), reading_type);
    check(H5Tset_ebias(half, 15), reading_type);
    return plain(*named_type("float16"), half);
  }
  if (exponent <= 8 && mantissa <= 23) {
    return plain(DataType::of<float>(), big ? H5T_IEEE_F32BE : H5T_IEEE_F32LE);
  }
  if (exponent > 11 || mantissa > 52) refuse("a float that is wider than float64");
  return plain(DataType::of<double>(), big ? H5T_IEEE_F64BE : H5T_IEEE_F64LE);
}

ElementType string_type(hid_t type) {
  if (H5Tis_variable_str(type) > 0) return variable_type(TextSource::string, type);
  const auto size = static_cast<std::int64_t>(H5Tget_size(type));
  ElementType result = plain(sized_type(Kind::fixed_bytes, size), type);
  // The bytes after a terminator are arbitrary. netCDF's `char` has one byte, so it has no such
  // bytes.
  if (size > 1 || H5Tget_strpad(type) != H5T_STR_NULLTERM) {
    check(H5Tset_strpad(result.in_memory, H5T_STR_NULLPAD), reading_type);
  }
  return result;
}

/// h5py stores a NumPy date or duration as opaque bytes, with its type string in the tag.
ElementType opaque_type(hid_t type) {
  const std::string tag = take_text(H5Tget_tag(type));
  const auto size = static_cast<std::int64_t>(H5Tget_size(type));
  if (size == 8 && (tag.starts_with("NUMPY:<M8") || tag.starts_with("NUMPY:<m8"))) {
    return {parse_numpy_type(tag.substr(6)), {}, copy_of(type)};
  }
  return plain(sized_type(Kind::raw, size), type);
}

ElementType array_type(hid_t type) {
  const ElementType item = element_type(base_of(type));
  const Sizes lengths = to_sizes(array_shape(type));
  Sizes all = lengths;
  all.insert(all.end(), item.shape.begin(), item.shape.end());
  return {item.stored, from_sizes(all),
          Handle(H5Tarray_create2(item.in_memory, lengths.size(), lengths.data()), reading_type),
          item.texts};
}

#if H5_VERSION_GE(2, 0, 0)
/// Zarr has no complex number of two float16, so libhdf5 converts that to complex64.
ElementType native_complex_type(hid_t type) {
  ElementType part = float_type(base_of(type));
  if (part.stored.type.size() < sizeof(float)) part = float_type(H5T_IEEE_F32LE);
  return plain(*named_type(fmt::format("complex{}", 16 * part.stored.type.size())),
               Handle(H5Tcomplex_create(part.in_memory), reading_type));
}
#endif

/// The type of a field in the record that libhdf5 reads into.
ElementType field_type(hid_t member) {
  ElementType field = element_type(member);
  if (!field.stored.type.is_variable_length()) return field;
  // Zarr drops the zeros at the end of bytes of a fixed length.
  if (field.texts.front().source == TextSource::byte_sequence) {
    refuse("variable-length sequences in a record");
  }
  const auto size = static_cast<std::int64_t>(H5Tget_size(field.in_memory));
  field.stored.type = sized_type(Kind::raw, size / product(field.shape));
  return field;
}

/// h5py's complex number is a compound of two floats.
std::optional<DataType> as_complex(const std::vector<DataType::Field>& fields) {
  if (fields.size() != 2 || fields[0].name != "r" || fields[1].name != "i") return std::nullopt;
  const DataType& part = fields[0].type;
  if (part.kind() != Kind::floating || part.size() < 4 || fields[1].type != part ||
      !fields[0].shape.empty() || !fields[1].shape.empty()) {
    return std::nullopt;
  }
  return named_type(fmt::format("complex{}", 16 * part.size()));
}

/// Returns a record of the compound's members in their order, without the gaps between them.
ElementType compound_type(hid_t type) {
  std::vector<DataType::Field> fields;
  std::vector<ElementType> members;
  for (unsigned i = 0; i < member_count(type); ++i) {
    const std::string name = take_text(H5Tget_member_name(type, i));
    with_step("field " + quote_json(name), [&] {
      const Handle member(H5Tget_member_type(type, i), reading_type);
      if (H5Tget_member_offset(type, i) + H5Tget_size(member) > H5Tget_size(type)) {
        fail(Errc::corrupt_data, "it lies outside its record of {} bytes", H5Tget_size(type));
      }
      members.push_back(field_type(member));
    });
    fields.push_back({name, members.back().stored.type, to_shape(members.back().shape)});
  }
  const DataType record = as_complex(fields).value_or(DataType::structured(fields));
  ElementType result{
      {record, {}}, {}, Handle(H5Tcreate(H5T_COMPOUND, record.size()), reading_type)};
  std::size_t offset = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    check(H5Tinsert(result.in_memory, fields[i].name.c_str(), offset, members[i].in_memory),
          reading_type);
    result.stored.order.add_field(members[i].stored.order, offset, fields[i].type.size(),
                                  product(members[i].shape));
    for (const TextPlace& text : members[i].texts) {
      result.texts.push_back({text.source, offset + text.offset});
    }
    offset += field_size(fields[i]);
  }
  return result;
}

ElementType enumeration_type(hid_t type) {
  if (is_bool(type)) return plain(DataType::of<bool>(), type);
  const Handle base = base_of(type);
  ElementType result = integer_type(base);
  if (H5Tequal(base, result.in_memory) > 0) result.in_memory = copy_of(type);
  return result;
}

ElementType sequence_type(hid_t type) {
  if (element_type(base_of(type)).stored.type != DataType::of<std::uint8_t>() ||
      H5Tget_size(base_of(type)) != 1) {
    refuse("variable-length sequences");
  }
  return variable_type(TextSource::byte_sequence, type);
}

template <class Number>
Number converted(hid_t type, const std::byte* value, hid_t native) {
  require_sound_bits(type);
  std::vector<std::byte> bytes(value, value + H5Tget_size(type));
  bytes.resize(std::max(bytes.size(), sizeof(Number)));
  check(H5Tconvert(type, native, 1, bytes.data(), nullptr, H5P_DEFAULT), "convert a number");
  return load_le<Number>(bytes.data());
}

}  // namespace

ElementType element_type(hid_t type) {
  switch (H5Tget_class(type)) {
    case H5T_INTEGER:
    case H5T_BITFIELD: return integer_type(type);
    case H5T_FLOAT: return float_type(type);
    case H5T_STRING: return string_type(type);
    case H5T_OPAQUE: return opaque_type(type);
    case H5T_COMPOUND: return compound_type(type);
    case H5T_ENUM: return enumeration_type(type);
    case H5T_ARRAY: return array_type(type);
    case H5T_VLEN: return sequence_type(type);
    case H5T_REFERENCE: return variable_type(reference_kind(type), type);
#if H5_VERSION_GE(2, 0, 0)
    case H5T_COMPLEX: return native_complex_type(type);
#endif
    default: refuse(fmt::format("HDF5's type class {}", static_cast<int>(H5Tget_class(type))));
  }
}

TextSource reference_kind(hid_t type) {
  if (H5Tequal(type, H5T_STD_REF_OBJ) > 0) return TextSource::object_reference;
  if (H5Tequal(type, H5T_STD_REF_DSETREG) > 0) return TextSource::region_reference;
  refuse("references of the type H5T_STD_REF");
}

bool is_bool(hid_t type) {
  if (H5Tget_class(type) != H5T_ENUM || H5Tget_size(type) != 1) return false;
  const ObjectText labels = enumeration_labels(type);
  return labels.members().size() == 2 && labels.get("FALSE") == "0" && labels.get("TRUE") == "1";
}

Dims array_shape(hid_t array_type) {
  Sizes lengths(check(H5Tget_array_ndims(array_type), reading_type));
  check(H5Tget_array_dims2(array_type, lengths.data()), reading_type);
  const Dims shape = from_sizes(lengths);
  const auto size = static_cast<std::int64_t>(H5Tget_size(array_type));
  if (size == 0 || checked_product(shape, H5Tget_size(base_of(array_type))) != size) {
    fail(Errc::corrupt_data, "an array type of {} bytes claims the shape {}", size,
         to_string(shape));
  }
  return shape;
}

std::string number_text(hid_t type, const std::byte* value) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_ENUM) return number_text(base_of(type), value);
  if (kind == H5T_FLOAT) {
    const auto number = converted<double>(type, value, H5T_NATIVE_DOUBLE);
    if (std::isnan(number)) return "NaN";
    if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
    const std::string text = fmt::format("{}", number);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  if (integer_type(type).stored.type.kind() == Kind::signed_integer) {
    return std::to_string(converted<std::int64_t>(type, value, H5T_NATIVE_INT64));
  }
  return std::to_string(converted<std::uint64_t>(
      type, value, kind == H5T_BITFIELD ? H5T_NATIVE_B64 : H5T_NATIVE_UINT64));
}

ObjectText enumeration_labels(hid_t type) {
  ObjectText labels;
  std::vector<std::byte> value(std::max(H5Tget_size(type), H5Tget_size(base_of(type))));
  for (unsigned i = 0; i < member_count(type); ++i) {
    check(H5Tget_member_value(type, i, value.data()), reading_type);
    labels.add(take_text(H5Tget_member_name(type, i)), number_text(type, value.data()));
  }
  return labels;
}

std::string_view string_of(hid_t type, const std::byte* value) {
  if (H5Tis_variable_str(type) > 0) {
    const auto* text = load_le<const char*>(value);
    return text != nullptr ? text : "";
  }
  const std::string_view text(reinterpret_cast<const char*>(value), H5Tget_size(type));
  const H5T_str_t padding = H5Tget_strpad(type);
  if (padding == H5T_STR_NULLTERM) return text.substr(0, text.find('\0'));
  return text.substr(0, text.find_last_not_of(padding == H5T_STR_SPACEPAD ? ' ' : '\0') + 1);
}

}  // namespace omnizarr::hdf5
