#include "core/json_outline.hpp"

#include <utility>

#include "core/json_checker.hpp"
#include "core/json_scanner.hpp"

namespace omnizarr {
namespace {

/// Whether a valid JSON string may have an escape for a character from "0" to the end of ASCII.
bool may_escape_letter(std::string_view quoted) {
  for (std::size_t at = 0; at + 6 < quoted.size(); ++at) {
    if (quoted[at] == '\\' && quoted.substr(at + 1, 3) == "u00" && quoted[at + 4] >= '3' &&
        quoted[at + 4] <= '7') {
      return true;
    }
  }
  return false;
}

/// The first bare NaN or infinity that is left out gets a stand-in, so that a parse of the outline
/// notes the quirk with the same place and in the same order. The others are only counted.
class Outliner {
 public:
  Outliner(std::string_view document, JsonOutline::Rule rule, const CheckedValues& known)
      : document_(document), rule_(rule), known_(known) {}

  /// Returns false unless the document is a valid object.
  bool run() {
    if (document_.starts_with(byte_order_mark)) {
      text = byte_order_mark;
      at_ = text.size();
    }
    return take('{') && add_members(1) && skip_json_space(document_, at_) == document_.size();
  }

  std::string text;
  std::uint64_t hidden_bare_count = 0;
  CheckedValues large_values;

 private:
  using Part = JsonOutline::Part;

  bool is_next(char wanted) {
    at_ = skip_json_space(document_, at_);
    return at_ < document_.size() && document_[at_] == wanted;
  }

  bool take(char wanted) {
    const bool is_there = is_next(wanted);
    if (is_there) ++at_;
    return is_there;
  }

  /// Returns the text of the next value, or "" if it is malformed.
  std::string_view pass_value(int depth, CheckedJson& checked) {
    if (const auto found = known_.find(document_.data() + at_); found != known_.end()) {
      checked = found->second;
      checked.end += at_;
    } else if (const auto result = check_json_value(document_, at_, depth, &large_values)) {
      checked = *result;
    } else {
      return {};
    }
    const std::size_t start = std::exchange(at_, checked.end);
    return document_.substr(start, at_ - start);
  }

  /// Counts the bare tokens of a value that is left out. Returns whether it needs a stand-in.
  bool hide(const CheckedJson& value) {
    const bool is_first = value.bare_count != 0 && !std::exchange(has_stand_in_, true);
    hidden_bare_count += value.bare_count - (is_first ? 1 : 0);
    return is_first;
  }

  void add_name(std::string_view quoted) {
    if (text.back() != '{') text += ',';
    text.append(quoted) += ':';
  }

  bool add_member(int depth) {
    CheckedJson checked;
    const std::string_view name = is_next('"') ? pass_value(depth, checked) : "";
    if (name.empty() || !take(':')) return false;
    const Part part = may_escape_letter(name) ? rule_(unquote_json(name), depth)
                                              : rule_(name.substr(1, name.size() - 2), depth);
    if (part == Part::some_members && depth < max_json_depth && take('{')) {
      add_name(name);
      return add_members(depth + 1);
    }
    const bool is_emptied = part == Part::no_members && is_next('{');
    const std::string_view value = pass_value(depth, checked);
    if (is_emptied) {
      add_name(name);
      text += hide(checked) ? R"({"":)" + std::string(checked.first_bare) + "}" : "{}";
    } else if (part != Part::nothing || hide(checked)) {
      add_name(name);
      text += part == Part::nothing ? checked.first_bare : value;
    }
    return !value.empty();
  }

  /// Adds the object whose opening brace has been passed.
  bool add_members(int depth) {
    text += '{';
    if (!is_next('}')) {
      do {
        if (!add_member(depth)) return false;
      } while (take(','));
    }
    text += '}';
    return take('}');
  }

  std::string_view document_;
  JsonOutline::Rule rule_;
  const CheckedValues& known_;
  std::size_t at_ = 0;
  bool has_stand_in_ = false;
};

}  // namespace

JsonOutline::JsonOutline(Bytes document, Rule rule, const CheckedValues& known)
    : document_(std::move(document)) {
  Outliner outliner(document_.text(), rule, known);
  if (!outliner.run()) return;
  text_ = std::move(outliner.text);
  large_values_ = std::move(outliner.large_values);
  hidden_bare_count_ = outliner.hidden_bare_count;
}

JsonCursor JsonOutline::parse(std::string_view key, QuirkLog* quirks) const {
  JsonCursor root = JsonCursor::parse(text(), key, quirks);
  if (quirks != nullptr && hidden_bare_count_ != 0) {
    Quirk more;
    more.id = quirk_kind(QuirkId::json_bare_nan).name;
    more.count = hidden_bare_count_;
    quirks->merge({more});
  }
  return root;
}

JsonOutline::Part outline_nothing(std::string_view /*name*/, int /*depth*/) {
  return JsonOutline::Part::nothing;
}

}  // namespace omnizarr
