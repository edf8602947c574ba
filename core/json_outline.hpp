// Parsing a document without its bulky parts, such as attributes that nobody has asked for.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/json_checker.hpp"
#include "core/json_cursor.hpp"
#include "omnizarr/bytes.hpp"

namespace omnizarr {

/// A document, and its outline: the same text with some members left out. What is left out is
/// checked but not parsed, so the outline gives the errors and quirks that the whole would give.
/// A document that is malformed, or is not an object, is its own outline.
class JsonOutline {
 public:
  /// What the outline has of a member.
  enum class Part {
    everything,
    /// If the value is an object, the rule decides for each of its members.
    some_members,
    /// If the value is an object, the outline has none of its members.
    no_members,
    nothing,
  };
  /// `depth` is 1 for a member of the document itself. A name may still hold escapes, but none that
  /// stands for a letter, a digit or an underscore.
  using Rule = Part (*)(std::string_view name, int depth);

  /// Borrowed bytes must outlive the outline. If `document` is a slice of another, that one's
  /// large_values() save checking them again.
  JsonOutline(Bytes document, Rule rule, const CheckedValues& known = {});

  const Bytes& document() const { return document_; }
  std::string_view text() const { return text_.empty() ? document_.text() : text_; }
  const CheckedValues& large_values() const { return large_values_; }
  /// Works like JsonCursor::parse. An object that has lost members may hold a stand-in for them.
  JsonCursor parse(std::string_view key, QuirkLog* quirks = nullptr) const;

 private:
  Bytes document_;
  /// Empty if the document is its own outline.
  std::string text_;
  /// How many bare NaNs and infinities the document has beyond those of the outline.
  std::uint64_t hidden_bare_count_ = 0;
  CheckedValues large_values_;
};

/// The rule for a document that is only to be checked.
JsonOutline::Part outline_nothing(std::string_view name, int depth);

}  // namespace omnizarr
