#include "core/json.hpp"

#include <cmath>
#include <deque>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/json_text.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

/// The parser refuses bare NaN and infinities, so each is replaced by a null before parsing. It is
/// recognized afterwards by the number of nulls that come before it.
struct MaskedToken {
  std::size_t nulls_before;
  double value;
  std::string_view spelling;
};

std::deque<MaskedToken> mask_bare_tokens(std::string_view text, std::string& masked) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr auto bare = std::to_array<std::pair<std::string_view, double>>(
      {{"NaN", std::numeric_limits<double>::quiet_NaN()},
       {"Infinity", infinity},
       {"-Infinity", -infinity}});
  std::deque<MaskedToken> tokens;
  std::size_t nulls = 0;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == '"') {
      at = end_of_json_string(text, at);
      continue;
    }
    const std::string_view rest = text.substr(at++);
    if (rest.starts_with("null")) ++nulls;
    for (const auto& [spelling, value] : bare) {
      if (!rest.starts_with(spelling)) continue;
      tokens.push_back({nulls++, value, spelling});
      masked.append(text.substr(copied, at - 1 - copied)).append("null");
      at = copied = at - 1 + spelling.size();
      break;
    }
  }
  if (!tokens.empty()) masked.append(text.substr(copied));
  return tokens;
}

/// The SAX handler that builds the document.
class Builder {
 public:
  Builder(Json& root, std::deque<MaskedToken> masked, std::string_view key, QuirkLog* quirks)
      : root_(root), masked_(std::move(masked)), key_(key), quirks_(quirks) {}

  bool null() {
    const std::size_t ordinal = nulls_++;
    if (masked_.empty() || masked_.front().nulls_before != ordinal) return add(nullptr);
    const MaskedToken token = masked_.front();
    masked_.pop_front();
    if (quirks_ != nullptr) {
      quirks_->note(QuirkId::json_bare_nan, fmt::format("a bare {} is not JSON", token.spelling),
                    key_, outermost_member_.empty() ? "" : "/" + outermost_member_);
    }
    return add(token.value);
  }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  static bool binary(Json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& name) {
    if (open_.size() == 1) outermost_member_ = name;
    member_ = &(*open_.back())[name];
    return true;
  }
  static bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                          const Json::exception& error) {
    // The text starts with the library's own error number, and may quote any amount of input.
    const std::string_view reason = error.what();
    fail(Errc::invalid_metadata, "not valid JSON: {}",
         printable(reason.substr(reason.find("] ") + 2, 240)));
  }

 private:
  Json& place(Json value) {
    if (open_.empty()) return root_ = std::move(value);
    if (open_.back()->is_array()) return open_.back()->emplace_back(std::move(value));
    return *member_ = std::move(value);
  }
  bool add(Json value) {
    place(std::move(value));
    return true;
  }
  /// A document within the limit must still be readable as a copy in consolidated metadata.
  std::size_t levels_around_copies() const {
    if (key_.ends_with(".zmetadata")) return 2;
    return outermost_member_ == "consolidated_metadata" && !key_.ends_with(".zattrs") ? 3 : 0;
  }
  bool open(Json container) {
    if (open_.size() >= max_json_depth && open_.size() >= max_json_depth + levels_around_copies()) {
      fail(Errc::limit_exceeded, "the JSON nests deeper than the limit of {}", max_json_depth);
    }
    open_.push_back(&place(std::move(container)));
    return true;
  }
  bool close() {
    open_.pop_back();
    return true;
  }

  Json& root_;
  std::deque<MaskedToken> masked_;
  std::string_view key_;
  QuirkLog* quirks_;
  std::vector<Json*> open_;
  Json* member_ = nullptr;
  std::string outermost_member_;
  std::size_t nulls_ = 0;
};

std::string dump_scalar(const Json& value) {
  if (value.is_number_float() && !std::isfinite(value.get<double>())) {
    const auto number = value.get<double>();
    return std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
  }
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

void dump(const Json& value, int indent, int depth, std::string& text) {
  if (!value.is_structured() || value.empty()) {
    text += dump_scalar(value);
    return;
  }
  const bool one_line =
      indent == 0 ||
      (value.is_array() && std::none_of(value.begin(), value.end(),
                                        [](const Json& item) { return item.is_structured(); }));
  const auto break_line = [&](int level) {
    if (!one_line) text.append("\n").append(static_cast<std::size_t>(indent) * level, ' ');
  };
  text += value.is_array() ? '[' : '{';
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (item != value.begin()) text += one_line && indent != 0 ? ", " : ",";
    break_line(depth + 1);
    if (value.is_object()) text += quote_json(item.key()) + (indent == 0 ? ":" : ": ");
    dump(*item, indent, depth + 1, text);
  }
  break_line(depth);
  text += value.is_array() ? ']' : '}';
}

void check_value(const Json& value, bool must_be_finite, const std::string& pointer, int depth) {
  const auto refuse = [&](std::string_view cause) {
    throw Error(Errc::invalid_argument, std::string(cause), "", printable(pointer));
  };
  if (must_be_finite && value.is_number_float() && !std::isfinite(value.get<double>())) {
    refuse("JSON has no NaN or infinity, and not every reader takes them; use a string");
  }
  if (value.is_binary()) refuse("JSON has no binary values");
  if (!is_utf8(pointer) || (value.is_string() && !is_utf8(value.get_ref<const std::string&>()))) {
    refuse("the text is not UTF-8");
  }
  if (!value.is_structured()) return;
  // Consolidated metadata holds a node's attributes five levels down.
  if (depth + 5 > max_json_depth) refuse("the value nests too deeply");
  for (const auto& item : value.items()) {
    check_value(item.value(), must_be_finite, pointer + "/" + item.key(), depth + 1);
  }
}

}  // namespace

Json parse_json(std::string_view text, std::string_view key, QuirkLog* quirks) {
  return with_key(key, [&] {
    if (const auto content = recognize_content(text)) {
      fail(Errc::invalid_metadata, "found {}, expected a JSON document", *content);
    }
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
      fail(Errc::invalid_metadata, "found UTF-16 text, expected a JSON document in UTF-8");
    }
    if (text.starts_with(byte_order_mark) && quirks != nullptr) {
      quirks->note(QuirkId::json_byte_order_mark, "it starts with a byte-order mark", key);
    }
    // The parser would take a zero byte for the end of the document.
    if (const std::size_t at = text.find('\0'); at != std::string_view::npos) {
      fail(Errc::invalid_metadata, "not valid JSON: byte {} is zero", at);
    }
    Json root;
    std::string masked;
    Builder builder(root, mask_bare_tokens(text, masked), key, quirks);
    if (!masked.empty()) text = masked;
    Json::sax_parse(text.data(), text.data() + text.size(), &builder);
    return root;
  });
}

std::shared_ptr<const Json> parse_shared_json(std::string_view text, std::string_view key,
                                              QuirkLog* quirks) {
  return std::make_shared<const Json>(parse_json(text, key, quirks));
}

std::string dump_json(const Json& value, int indent) {
  std::string text;
  dump(value, indent, 0, text);
  return text;
}

std::string quote_json(std::string_view text) { return dump_scalar(Json(text)); }

void require_storable_json(const Json& value) { check_value(value, false, "", 0); }

void require_portable_json(const Json& value, const std::string& pointer) {
  check_value(value, true, pointer, 0);
}

}  // namespace omnizarr
