#include "zarr/foreign/hdf5/text_fields.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "core/bytes.hpp"
#include "core/text.hpp"

namespace omnizarr::hdf5 {

std::string_view text_at(TextSource source, const std::byte* bytes, References& references,
                         std::string& storage) {
  if (source == TextSource::object_reference) return references.path(bytes);
  if (source == TextSource::region_reference) return storage = references.region(bytes);
  if (source == TextSource::byte_sequence) {
    const auto sequence = load_le<hvl_t>(bytes);
    return {static_cast<const char*>(sequence.p), sequence.len};
  }
  const auto* text = load_le<const char*>(bytes);
  return text != nullptr ? text : "";
}

TextFields::TextFields(const ElementType& record, References& references)
    : record_(record), references_(references), columns_(record.texts.size()) {
  add_pieces(record.stored.type, 0, 0);
}

std::optional<std::size_t> TextFields::column_at(std::size_t offset) const {
  const auto found = std::ranges::lower_bound(record_.texts, offset, {}, &TextPlace::offset);
  if (found == record_.texts.end() || found->offset != offset) return std::nullopt;
  return static_cast<std::size_t>(found - record_.texts.begin());
}

void TextFields::add_pieces(const DataType& type, std::size_t offset, std::size_t first) {
  constexpr std::size_t most_texts = 65536;
  for (const DataType::Field& field : type.fields()) {
    const std::size_t size = field_size(field);
    for (std::size_t at = 0; at < size; at += field.type.size()) {
      add_pieces(field.type, offset + at, first);
    }
    offset += size;
    first += size;
  }
  if (type.kind() == Kind::structured) return;
  const std::optional<std::size_t> column = column_at(first);
  if (column && ++count_ > most_texts) {
    fail(Errc::limit_exceeded, "a record holds more than {} texts", most_texts);
  }
  if (column || pieces_.empty() || pieces_.back().column) pieces_.push_back({offset, 0, column});
  pieces_.back().size += type.size();
}

void TextFields::measure(const std::byte* record) {
  std::string storage;
  for (const Piece& piece : pieces_) {
    if (!piece.column) continue;
    const std::string_view text =
        text_at(record_.texts[*piece.column].source, record + piece.offset, references_, storage);
    Column& column = columns_[*piece.column];
    // anndata counts bytes too, and no text has more characters than bytes.
    column.longest = std::max(column.longest, text.size());
    column.is_utf8 = column.is_utf8 && is_utf8(text);
  }
}

DataType TextFields::type() const { return widened(record_.stored.type, 0); }

DataType TextFields::widened(const DataType& type, std::size_t first) const {
  if (type.kind() != Kind::structured) {
    const std::optional<std::size_t> number = column_at(first);
    if (!number) return type;
    const Column& column = columns_[*number];
    return sized_type(column.is_utf8 ? Kind::fixed_string : Kind::fixed_bytes,
                      static_cast<std::int64_t>(column.size()));
  }
  std::vector<DataType::Field> fields = type.fields();
  for (DataType::Field& field : fields) {
    const std::size_t size = field_size(field);
    field.type = widened(field.type, first);
    first += size;
  }
  return DataType::structured(std::move(fields));
}

void TextFields::widen(const std::byte* record, std::byte* out) const {
  std::string storage;
  for (const Piece& piece : pieces_) {
    if (!piece.column) {
      out = std::copy_n(record + piece.offset, piece.size, out);
      continue;
    }
    const std::string_view text =
        text_at(record_.texts[*piece.column].source, record + piece.offset, references_, storage);
    const Column& column = columns_[*piece.column];
    const std::optional<std::u32string> codes = column.is_utf8 ? to_utf32(text) : std::nullopt;
    if (text.size() > column.longest || (column.is_utf8 && !codes)) {
      fail(Errc::conflict, "the text of a field has changed since the dataset was opened");
    }
    const std::span<const std::byte> bytes =
        codes ? std::as_bytes(std::span(*codes)) : std::as_bytes(std::span(text));
    std::ranges::copy(bytes, out);
    out += column.size();
  }
}

}  // namespace omnizarr::hdf5
