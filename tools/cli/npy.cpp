#include "tools/cli/npy.hpp"

#include <cstring>

#include "core/blob.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/json_text.hpp"
#include "core/selection.hpp"
#include "core/text.hpp"
#include "core/type_spelling.hpp"
#include "omnizarr/array.hpp"
#include "tools/cli/python_literal.hpp"

namespace omnizarr::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t version_size = 2;
constexpr std::size_t longest_header = std::size_t{16} << 20;

struct Header {
  std::string dictionary;  ///< In UTF-8.
  std::uint64_t end;
};

Header read_header(InputFile& input) {
  constexpr std::size_t prelude_size = magic.size() + version_size + 4;
  constexpr std::uint64_t enough_to_recognize = 64;
  std::shared_ptr<const Blob> file = input.first(enough_to_recognize);
  const Bytes prelude = file->read(0, std::min(file->size(), enough_to_recognize));
  if (!prelude.text().starts_with(magic) || prelude.size() < prelude_size) {
    fail(Errc::corrupt_data, "found {}, expected a .npy file",
         recognize_content(prelude.text())
             .value_or(prelude.text().starts_with("PK") ? "a zip or .npz file" : "other bytes"));
  }
  const auto version = static_cast<int>(prelude.data()[magic.size()]);
  if (version < 1 || version > 3) fail(Errc::unsupported, "unknown .npy version {}", version);
  const std::byte* const stated = prelude.data() + magic.size() + version_size;
  const std::size_t length =
      version == 1 ? load_le<std::uint16_t>(stated) : load_le<std::uint32_t>(stated);
  const std::size_t start = prelude_size - (version == 1 ? 2 : 0);
  file = input.first(start + std::min(length, longest_header));
  if (length > longest_header || start + length > file->size()) {
    fail(Errc::corrupt_data, "the header claims {} bytes, in a file of {}", length, file->size());
  }
  const Bytes text = file->read(start, length);
  if (version == 3) return {std::string(text.text()), start + length};
  std::u32string latin1;
  for (const std::byte byte : text.span()) latin1 += static_cast<char32_t>(byte);
  return {to_utf8(latin1), start + length};
}

/// NumPy lists the gaps in a record as raw fields with no name.
bool is_padding(const DataType::Field& field) {
  return field.name.empty() && field.type.kind() == Kind::raw;
}

DataType without_padding(const DataType& type) {
  if (type.kind() != Kind::structured) return type;
  std::vector<DataType::Field> fields;
  for (const DataType::Field& field : type.fields()) {
    if (!is_padding(field))
      fields.push_back({field.name, without_padding(field.type), field.shape});
  }
  return fields.empty() ? type : DataType::structured(std::move(fields));
}

/// Moves the fields of one element of `type` down to `to`, and returns the end of what it wrote.
/// The file's padding holds arbitrary bytes, so padding that is kept is set to zeros.
std::byte* repack(const DataType& type, const std::byte* from, std::byte* to, bool keep_padding) {
  if (std::ranges::all_of(type.fields(), is_padding))
    return static_cast<std::byte*>(std::memmove(to, from, type.size())) + type.size();
  for (const DataType::Field& field : type.fields()) {
    const std::size_t size = field_size(field);
    if (is_padding(field)) {
      if (keep_padding) to = std::fill_n(to, size, std::byte{});
    } else {
      for (std::size_t at = 0; at < size; at += field.type.size())
        to = repack(field.type, from + at, to, keep_padding);
    }
    from += size;
  }
  return to;
}

/// Presents the elements of a .npy file as a Zarr v2 array with one uncompressed chunk, of which
/// the library reads only the selected part. The elements are raw bytes.
class OneChunkStore final : public Store {
 public:
  OneChunkStore(std::string path, std::shared_ptr<Blob> chunk, const Dims& shape,
                std::size_t element_size, bool fortran_order)
      : path_(std::move(path)), chunk_(std::move(chunk)) {
    const ObjectText document = ObjectText()
                                    .add("zarr_format", "2")
                                    .add("shape", to_string(shape))
                                    .add("chunks", to_string(shape))
                                    .add("dtype", fmt::format(R"("|V{}")", element_size))
                                    .add("order", fortran_order ? R"("F")" : R"("C")")
                                    .add("fill_value", "null")
                                    .add("compressor", "null")
                                    .add("filters", "null");
    documents_->set(".zarray", Bytes(document.line()));
  }

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override {
    return key.starts_with('0') ? chunk_ : documents_->open(key, first);
  }
  std::string describe(std::string_view /*key*/) const override { return path_; }

 private:
  std::string path_;
  std::shared_ptr<Blob> chunk_;
  std::shared_ptr<Store> documents_ = memory_store();
};

std::string tuple_text(const Shape& shape) {
  const std::string list = to_string(shape);
  return "(" + list.substr(1, list.size() - 2) + (shape.size() == 1 ? ",)" : ")");
}

std::string descr_text(const DataType& type) {
  if (type.kind() != Kind::structured) return "'" + numpy_type_string(type) + "'";
  std::vector<std::string> fields;
  for (const DataType::Field& field : type.fields()) {
    fields.push_back(fmt::format("({}, {}{})", python_string(field.name), descr_text(field.type),
                                 field.shape.empty() ? "" : ", " + tuple_text(field.shape)));
  }
  return list_text(fields);
}

}  // namespace

NpyReader::NpyReader(InputFile input) : path_(input.path()), is_stream_(input.is_stream()) {
  with_key(path_, [&] {
    const Header header = read_header(input);
    const JsonCursor dictionary =
        JsonCursor::parse(python_literal_to_json(header.dictionary), path_);
    if (dictionary["descr"].is("|O")) {
      fail(Errc::unsupported, "it holds pickled Python objects; save strings with astype(\"U\")");
    }
    stored_ = parse_v2_type(dictionary["descr"]);
    type_ = without_padding(stored_.type);
    shape_ = dictionary["shape"].dims(0);
    fortran_order_ = dictionary["fortran_order"].boolean();
    const auto size = static_cast<std::uint64_t>(product(shape_, stored_.type.size()));
    const std::shared_ptr<const Blob> file = input.first(header.end + size + 1);
    if (const std::uint64_t found = file->size() - header.end; found != size) {
      fail(Errc::corrupt_data, "found {}{} bytes of data, expected {} for {} {}",
           is_stream_ && found > size ? "at least " : "", found, size, to_string(shape_),
           stored_.type.name());
    }
    data_ = slice_of(file, header.end, size);
  });
}

void NpyReader::keep_padding_for(const DataType& wanted) {
  if (wanted == stored_.type) type_ = wanted;
}

Block NpyReader::read(const Dims& start, const Dims& count) const {
  const std::size_t size = stored_.type.size();
  const auto elements = static_cast<std::size_t>(product(count));
  Buffer memory(elements * size);
  if (elements != 0) {
    const Array raw =
        open_array(std::make_shared<OneChunkStore>(path_, data_, shape_, size, fortran_order_), "",
                   {.context = Context({.threads = 1, .max_chunk_bytes = data_->size()})});
    raw.read_into(selection_of(Region::box(start, count)),
                  {memory.data(), raw.data_type(), to_shape(count)});
    stored_.order.apply(memory.data(), elements, size);
  }
  if (without_padding(stored_.type).size() != size) {
    for (std::size_t i = 0; i < elements; ++i) {
      repack(stored_.type, memory.data() + i * size, memory.data() + i * type_.size(),
             type_.size() == size);
    }
    memory.truncate(elements * type_.size());
  }
  return Block::packed(std::move(memory), count, type_.size());
}

std::string npy_header(const DataType& type, const Shape& shape) {
  constexpr std::size_t alignment = 64;
  std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}",
                                 descr_text(type), tuple_text(shape));
  const std::size_t length_size = text.size() + alignment <= 0xFFFF ? 2 : 4;
  std::string header = std::string(magic) + static_cast<char>(length_size / 2) + '\0';
  text.append(alignment - 1 - (header.size() + length_size + text.size()) % alignment, ' ')
      .append("\n");
  for (std::size_t i = 0; i < length_size; ++i) header += static_cast<char>(text.size() >> (8 * i));
  return header + text;
}

}  // namespace omnizarr::cli
