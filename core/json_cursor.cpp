#include "core/json_cursor.hpp"

#include <limits>
#include <nlohmann/json.hpp>

#include "core/error.hpp"

namespace omnizarr {

struct JsonCursor::Document {
  Json root;
  std::string key;
  QuirkLog* quirks;
};

JsonCursor JsonCursor::parse(std::string_view text, std::string_view key, QuirkLog* quirks) {
  auto document = std::make_shared<const Document>(
      Document{parse_json(text, key, quirks), std::string(key), quirks});
  const Json* root = &document->root;
  return {std::move(document), root, ""};
}

JsonCursor JsonCursor::replaced_by(std::string_view text) const {
  JsonCursor replacement = parse(text, document_->key, document_->quirks);
  replacement.pointer_ = pointer_;
  return replacement;
}

bool JsonCursor::is_null() const { return exists() && value_->is_null(); }
bool JsonCursor::is_bool() const { return exists() && value_->is_boolean(); }
bool JsonCursor::is_number() const { return exists() && value_->is_number(); }
bool JsonCursor::is_integer() const { return exists() && value_->is_number_integer(); }
bool JsonCursor::is_string() const { return exists() && value_->is_string(); }
bool JsonCursor::is_list() const { return exists() && value_->is_array(); }
bool JsonCursor::is_object() const { return exists() && value_->is_object(); }
bool JsonCursor::is(std::string_view text) const { return is_string() && string() == text; }

JsonCursor JsonCursor::operator[](std::string_view name) const {
  if (exists() && !is_object()) expected("an object");
  std::string pointer = pointer_ + "/";
  for (const char letter : name) {
    if (letter == '~' || letter == '/') {
      pointer += letter == '~' ? "~0" : "~1";
    } else {
      pointer += letter;
    }
  }
  const Json* member = nullptr;
  if (exists()) {
    if (const auto found = value_->find(name); found != value_->end()) member = &*found;
  }
  return {document_, member, std::move(pointer)};
}

JsonCursor JsonCursor::optional(std::string_view name) const {
  JsonCursor member = (*this)[name];
  if (member.is_null()) {
    member.tolerate(QuirkId::null_member, "an optional member is null");
    member.value_ = nullptr;
  }
  return member;
}

bool JsonCursor::boolean() const {
  if (!is_bool()) expected("true or false");
  return value_->get<bool>();
}

std::int64_t JsonCursor::integer(std::int64_t least, std::int64_t most) const {
  if (!is_integer() || number() < least || number() > most) {
    if (least == most) expected(std::to_string(least));
    const bool unbounded = most == std::numeric_limits<std::int64_t>::max();
    expected(fmt::format("an integer from {} to {}", least,
                         unbounded ? "2^63 - 1" : std::to_string(most)));
  }
  return value_->get<std::int64_t>();
}

Number JsonCursor::number() const {
  if (!is_number()) expected("a number");
  if (value_->is_number_unsigned()) return value_->get<std::uint64_t>();
  return is_integer() ? Number(value_->get<std::int64_t>()) : value_->get<double>();
}

const std::string& JsonCursor::string() const {
  if (!is_string()) expected("a string");
  return value_->get_ref<const std::string&>();
}

std::vector<JsonCursor> JsonCursor::items() const {
  if (!is_list()) expected("a list");
  std::vector<JsonCursor> items;
  items.reserve(value_->size());
  for (const Json& item : *value_) {
    items.push_back({document_, &item, pointer_ + "/" + std::to_string(items.size())});
  }
  return items;
}

std::vector<std::string> JsonCursor::names() const {
  if (!is_object()) expected("an object");
  std::vector<std::string> names;
  for (auto member = value_->begin(); member != value_->end(); ++member) {
    names.push_back(member.key());
  }
  return names;
}

Dims JsonCursor::dims(std::int64_t least) const {
  if (!is_list()) expected("a list of integers");
  if (value_->size() > max_rank) {
    refuse(fmt::format("rank {} exceeds the limit of {} axes", value_->size(), max_rank),
           Errc::limit_exceeded);
  }
  Dims dims;
  for (const JsonCursor& item : items()) {
    dims.push_back(item.integer(least, std::numeric_limits<std::int64_t>::max()));
  }
  return dims;
}

const Json& JsonCursor::json() const {
  if (!exists()) expected("a value");
  return *value_;
}

std::string JsonCursor::text() const { return dump_json(json()); }

std::string JsonCursor::shown() const {
  if (!exists()) return "nothing";
  constexpr std::size_t longest = 80;
  const std::string whole = text();
  return whole.size() <= longest ? whole : whole.substr(0, longest) + "...";
}

Error JsonCursor::error(std::string cause, Errc code) const {
  return {code, std::move(cause), document_->key, pointer_};
}

void JsonCursor::refuse(std::string cause, Errc code) const { throw error(std::move(cause), code); }

void JsonCursor::expected(std::string_view what) const {
  refuse(fmt::format("found {}, expected {}", shown(), what));
}

void JsonCursor::tolerate(QuirkId id, std::string_view found) const {
  if (document_->quirks != nullptr) document_->quirks->note(id, found, document_->key, pointer_);
}

}  // namespace omnizarr
