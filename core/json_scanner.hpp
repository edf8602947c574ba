// Finding the members of JSON objects in a text, without parsing their values.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace omnizarr {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// The position after the string that starts at `quote`, or the end of `text`.
std::size_t end_of_json_string(std::string_view text, std::size_t quote);

/// The content of a JSON string, which is given with its quotes.
std::string unquote_json(std::string_view quoted);

/// The scanner accepts any text, such as the start of a document, and does not recurse. It checks
/// the punctuation of the objects that it enters, but nothing within the values that it skips.
class MemberScanner {
 public:
  explicit MemberScanner(std::string_view text);

  /// Steps into the next value and returns true, if that value is an object.
  bool enter_object();
  /// The quoted name of the next member, whose value must then be entered or skipped. At the end
  /// of the object it steps out and returns nothing. It also returns nothing after a failure.
  std::optional<std::string_view> next_name();
  /// Returns the text of the value.
  std::string_view skip_value();

  /// The offset of the first byte that has not been scanned.
  std::size_t position() const { return at_; }
  /// Whether the text has ended too soon, or has been found not to be JSON.
  bool has_failed() const { return has_failed_; }

 private:
  /// Skips white space, and then `wanted` if that comes next.
  bool take(char wanted);
  void skip_space();

  std::string_view text_;
  std::size_t at_ = 0;
  bool is_first_member_ = false;
  bool has_failed_ = false;
};

}  // namespace omnizarr
