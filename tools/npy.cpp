#include "tools/npy.hpp"

#include "codecs/chain_builder.hpp"
#include "core/blob.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/type_spelling.hpp"
#include "tools/python_literal.hpp"
#include "zarr/array/reader.hpp"
#include "zarr/store/file.hpp"

namespace omnizarr::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t version_size = 2;
constexpr std::size_t longest_header = std::size_t{16} << 20;

struct Header {
  std::string dictionary;  ///< In UTF-8.
  std::uint64_t end;
};

Header read_header(const Blob& file) {
  constexpr std::size_t prelude_size = magic.size() + version_size + 4;
  const Bytes prelude = file.read(0, std::min<std::uint64_t>(file.size(), 64));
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
  if (length > longest_header || start + length > file.size()) {
    fail(Errc::corrupt_data, "the header claims {} bytes, in a file of {}", length, file.size());
  }
  const Bytes text = file.read(start, length);
  if (version == 3) return {std::string(text.text()), start + length};
  std::u32string latin1;
  for (const std::byte byte : text.span()) latin1 += static_cast<char32_t>(byte);
  return {to_utf8(latin1), start + length};
}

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

NpyReader::NpyReader(const std::string& path) : path_(path) {
  const std::shared_ptr<const Blob> file = open_file_blob(path);
  if (!file) throw Error(Errc::not_found, "there is no such file", path);
  with_key(path, [&] {
    const Header header = read_header(*file);
    const JsonCursor dictionary =
        JsonCursor::parse(python_literal_to_json(header.dictionary), path);
    if (dictionary["descr"].is("|O")) {
      fail(Errc::unsupported, "it holds pickled Python objects; save strings with astype(\"U\")");
    }
    stored_ = parse_v2_type(dictionary["descr"]);
    shape_ = dictionary["shape"].dims(0);
    fortran_order_ = dictionary["fortran_order"].boolean();
    const auto size = static_cast<std::uint64_t>(product(shape_, type().size()));
    if (file->size() - header.end != size) {
      fail(Errc::corrupt_data, "found {} bytes of data, expected {} for {} {}",
           file->size() - header.end, size, to_string(shape_), type().name());
    }
    data_ = slice_of(file, header.end, size);
  });
}

// The file is one large uncompressed chunk, of which the engine reads just what is selected.
Block NpyReader::read(const Dims& start, const Dims& count) const {
  const std::size_t size = type().size();
  const auto elements = static_cast<std::size_t>(product(count));
  Buffer memory(elements * size);
  if (elements != 0) {
    const DataType raw = sized_type(Kind::raw, static_cast<std::int64_t>(size));
    const ContextOptions unlimited{.max_chunk_bytes = data_->size()};
    const CodecEnvironment environment{unlimited};
    ChainBuilder layout({raw, Fill::unstated(raw)}, shape_, environment);
    if (fortran_order_) layout.add_implied_transpose(reversed(identity_permutation(shape_.size())));
    layout.add_implied_bytes({});
    QuirkLog quirks(false, false);
    with_key(path_, [&] {
      read_chunk(*layout.finish(), data_, {{}, shape_, shape_, Region::box(start, count), {}},
                 {View::packed(memory.data(), count, size), raw}, {}, {Scheduler(), quirks});
    });
    stored_.order.apply(memory.data(), elements, size);
  }
  return Block::packed(std::move(memory), count, size);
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
