// Fill values: an element's bytes, and their spellings in v2 and v3.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/data_type.hpp"
#include "core/json_cursor.hpp"

namespace omnizarr {

class Fill {
 public:
  /// The fill of metadata that states no value, such as a v2 `null`. It reads as zero bytes or the
  /// empty string.
  static Fill unstated(const DataType& type);
  /// `bytes` holds one element as it is in memory, or the text of a variable-length element.
  static Fill of(const DataType& type, std::string bytes);
  /// A value that the type cannot hold. Using it throws `problem`.
  static Fill unusable(Error problem);

  /// Whether the metadata gives a usable value. Only then may a chunk that holds nothing but the
  /// fill value be left absent.
  bool is_stated() const;
  bool is_usable() const;
  const std::string& bytes() const;
  /// The element as a decoded chunk holds it. It lives as long as any copy of this Fill.
  const std::byte* element() const;

 private:
  struct State;
  explicit Fill(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

struct FillSyntax {
  bool v2 = false;
  /// The byte order of a value that is given in base64.
  ByteOrder order{};
  /// The value's text in the document, which may be more precise than the parsed double.
  std::string literal{};
};

/// Reads a `fill_value` member, which may be missing.
Fill parse_fill(const JsonCursor& value, const DataType& type, const FillSyntax& syntax);

/// Reads one element in the v3 spelling of a fill value, as codec settings use it. A value that the
/// type cannot hold is refused.
std::string parse_element(const JsonCursor& value, const DataType& type);

/// JSON text that parse_fill reads back as `bytes`. Throws Errc::unsupported for a NaN that v2
/// cannot spell.
std::string fill_text(std::string_view bytes, const DataType& type, const FillSyntax& syntax);

}  // namespace omnizarr
