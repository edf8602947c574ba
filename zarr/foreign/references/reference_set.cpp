#include "zarr/foreign/references/reference_set.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <unordered_map>
#include <utility>

#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/json_checker.hpp"
#include "core/json_cursor.hpp"
#include "core/json_scanner.hpp"
#include "core/text.hpp"
#include "zarr/foreign/references/templates.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr::references {
namespace {

/// kerchunk escapes the slash of every key, so that escape must not take a full parse.
std::string unquoted(std::string_view quoted) {
  std::string text;
  for (std::size_t at = 1; at + 1 < quoted.size(); ++at) {
    if (quoted[at] == '\\' && quoted[++at] != '/') return unquote_json(quoted);
    text += quoted[at];
  }
  return text;
}

bool starts_as_object(std::string_view text) { return MemberScanner(text).enter_object(); }

std::string pointer_to(std::string_view parent, std::string_view name) {
  std::string pointer = std::string(parent) + "/";
  for (const char c : name) pointer += c == '/' ? "~1" : c == '~' ? "~0" : std::string(1, c);
  return pointer;
}

std::uint64_t byte_count(std::string_view text, std::string_view meaning) {
  const std::optional<std::int64_t> number = parse_integer(trim(text));
  if (!number || *number < 0) {
    fail(Errc::invalid_metadata, "found the {} {}, expected an integer that is not negative",
         meaning, printable(trim(text).substr(0, 40)));
  }
  return static_cast<std::uint64_t>(*number);
}

/// The values of one variable of a generator: a list, or a range as Python has it.
struct GeneratorAxis {
  GeneratorAxis(std::string variable, const JsonCursor& values) : name(std::move(variable)) {
    constexpr std::int64_t most = std::int64_t{1} << 60;
    if (values.is_list()) {
      for (const JsonCursor& item : values.items()) {
        listed.push_back(item.is_string() ? TemplateValue(item.string())
                                          : TemplateValue(item.integer(-most, most)));
      }
      count = listed.size();
      return;
    }
    if (values["start"].exists()) start = values["start"].integer(-most, most);
    if (values["step"].exists()) step = values["step"].integer(-most, most);
    if (step == 0) values["step"].expected("an integer other than 0");
    const std::int64_t sign = step < 0 ? -1 : 1;
    const std::int64_t distance = sign * (values["stop"].integer(-most, most) - start);
    count = static_cast<std::uint64_t>(divide_up(std::max<std::int64_t>(distance, 0), sign * step));
  }

  TemplateValue operator[](std::uint64_t position) const {
    if (!listed.empty()) return listed[position];
    return start + static_cast<std::int64_t>(position) * step;
  }

  std::string name;
  std::vector<TemplateValue> listed;
  std::int64_t start = 0;
  std::int64_t step = 1;
  std::uint64_t count = 0;
};

/// A file may have millions of references, so `refs` is scanned, and never built as a JSON value.
class ReferenceParser {
 public:
  ReferenceParser(const std::string& shown, const ExpansionLimits& limits)
      : shown_(shown), limits_(limits), templates_(limits.template_bytes) {}

  ReferenceSet parse(std::string_view text) {
    require_json(text);
    std::string_view refs;
    std::string others;
    MemberScanner scanner(text);
    scanner.enter_object();
    while (const auto name = scanner.next_name()) {
      const std::string_view value = scanner.skip_value();
      if (*name == R"("refs")") refs = value;
      if (*name == R"("version")" || *name == R"("templates")" || *name == R"("gen")")
        others.append(others.empty() ? "" : ",").append(*name).append(":").append(value);
    }
    const JsonCursor root = JsonCursor::parse("{" + others + "}", shown_);
    if (root["version"].exists() || refs.starts_with('{')) {
      add_version_1(root, refs);
    } else {
      add_members(text, "");
    }
    keep_last_of_each_key();
    set_.inline_values = Bytes(std::move(inline_values_));
    return std::move(set_);
  }

 private:
  void require_json(std::string_view text) const {
    std::string_view bare = text;
    if (bare.starts_with(byte_order_mark)) bare.remove_prefix(byte_order_mark.size());
    const auto checked = check_json_value(bare, skip_json_space(bare, 0), 0);
    if (checked && skip_json_space(bare, checked->end) == bare.size() && starts_as_object(text))
      return;
    // The full parser names the place of the fault, but takes much memory.
    constexpr std::size_t most_parsed = std::size_t{16} << 20;
    if (text.size() <= most_parsed) JsonCursor::parse(text, shown_);
    throw Error(Errc::invalid_metadata, "the references are not a valid JSON object", shown_);
  }

  void add_version_1(const JsonCursor& root, std::string_view refs) {
    if (const JsonCursor version = root["version"]; version.exists() && version.text() != "1") {
      version.refuse("found kerchunk references of the version " + version.shown() + ", expected 1",
                     Errc::unsupported);
    }
    if (const JsonCursor templates = root.optional("templates"); templates.exists()) {
      for (const std::string& name : templates.names())
        templates_.define(name, templates[name].string());
    }
    if (!refs.empty()) add_members(refs, "/refs");
    if (const JsonCursor generators = root.optional("gen"); generators.exists()) {
      for (const JsonCursor& generator : generators.items())
        generator.placing_errors([&] { generate(generator); });
    }
  }

  void add_members(std::string_view object, const std::string& pointer) {
    MemberScanner scanner(object);
    if (!scanner.enter_object())
      throw Error(Errc::invalid_metadata, "expected an object", shown_, pointer);
    while (const auto name = scanner.next_name()) {
      try {
        add(unquoted(*name), reference_in(scanner.skip_value()));
      } catch (const Error& error) {
        throw Error(error.code(), error.cause(), shown_, pointer_to(pointer, unquoted(*name)));
      }
    }
  }

  Reference reference_in(std::string_view value) {
    constexpr std::string_view base64_mark = "base64:";
    if (value.starts_with('{')) return inline_value(value);
    if (value.starts_with('"')) {
      const std::string text = unquoted(value);
      if (!text.starts_with(base64_mark)) return inline_value(text);
      const auto bytes = decode_base64(std::string_view(text).substr(base64_mark.size()));
      if (!bytes) fail(Errc::invalid_metadata, "what follows \"base64:\" is not base64");
      return inline_value(*bytes);
    }
    if (const std::size_t quote = skip_json_space(value, 1);
        value.starts_with('[') && value[quote] == '"') {
      const std::size_t end = end_of_json_string(value, quote);
      const std::vector<std::string_view> rest =
          split(value.substr(end, value.size() - end - 1), ',');
      const std::uint32_t target = target_quoted(value.substr(quote, end - quote));
      if (rest.size() == 1) return {.kind = Reference::Kind::whole_file, .target = target};
      if (rest.size() == 3) return range_of(target, rest[1], rest[2]);
    }
    fail(Errc::invalid_metadata,
         "found {}, expected a string, an object, [url] or [url, offset, length]",
         value.starts_with('[') ? "another list" : value.substr(0, 40));
  }

  Reference inline_value(std::string_view bytes) {
    inline_values_ += bytes;
    return {.offset = inline_values_.size() - bytes.size(), .length = bytes.size()};
  }

  static Reference range_of(std::uint32_t target, std::string_view offset,
                            std::string_view length) {
    return {.kind = Reference::Kind::range,
            .target = target,
            .offset = byte_count(offset, "offset"),
            .length = byte_count(length, "length")};
  }

  std::uint32_t target_quoted(std::string_view quoted) {
    if (const auto known = by_spelling_.find(quoted); known != by_spelling_.end())
      return known->second;
    std::string name = unquoted(quoted);
    if (!templates_.empty() && name.find("{{") != std::string::npos) name = templates_.render(name);
    return by_spelling_[quoted] = target_named(name);
  }

  std::uint32_t target_named(const std::string& name) {
    const auto [entry, is_new] =
        by_name_.try_emplace(name, static_cast<std::uint32_t>(set_.targets.size()));
    if (is_new) set_.targets.push_back(name);
    return entry->second;
  }

  void add(std::string key, Reference reference) {
    if (!is_key(key)) {
      key.erase(0, key.find_first_not_of('/'));
      if (!is_key(key)) {
        fail(Errc::invalid_metadata, R"(the key {} has a segment that is empty, "." or "..")",
             quote_json(key));
      }
    }
    reference.key = std::move(key);
    set_.references.push_back(std::move(reference));
  }

  void generate(const JsonCursor& generator) {
    constexpr std::size_t most_axes = 32;
    const auto text_of = [&](std::string_view name) {
      return generator[name].is_integer() ? generator[name].text() : generator[name].string();
    };
    const std::string key = generator["key"].string();
    const std::string url = generator["url"].string();
    const bool has_range = generator["offset"].exists() || generator["length"].exists();
    const std::string offset = has_range ? text_of("offset") : "";
    const std::string length = has_range ? text_of("length") : "";
    const JsonCursor dimensions = generator["dimensions"];
    std::vector<GeneratorAxis> axes;
    for (const std::string& name : dimensions.names()) axes.emplace_back(name, dimensions[name]);
    if (axes.size() > most_axes) dimensions.refuse("found over 32 of them", Errc::limit_exceeded);

    TemplateVariables variables;
    for (std::uint64_t number = 0, count = reserve(axes); number < count; ++number) {
      std::uint64_t rest = number;
      for (const GeneratorAxis& axis : axes) {
        variables[axis.name] = axis[rest % axis.count];
        rest /= axis.count;
      }
      const auto render = [&](const std::string& text) {
        return templates_.render(text, variables);
      };
      const std::uint32_t target = target_named(render(url));
      add(render(key), has_range
                           ? range_of(target, render(offset), render(length))
                           : Reference{.kind = Reference::Kind::whole_file, .target = target});
    }
  }

  /// Returns the number of references that the axes stand for, and counts it against the limit.
  std::uint64_t reserve(const std::vector<GeneratorAxis>& axes) {
    Dims counts;
    for (const GeneratorAxis& axis : axes) counts.push_back(static_cast<std::int64_t>(axis.count));
    const auto count = static_cast<std::uint64_t>(
        checked_product(counts).value_or(std::numeric_limits<std::int64_t>::max()));
    if (count > limits_.generated_references - generated_) {
      fail(Errc::limit_exceeded, "the generators exceed the limit of {} references",
           limits_.generated_references);
    }
    generated_ += count;
    return count;
  }

  void keep_last_of_each_key() {
    std::vector<Reference>& all = set_.references;
    std::ranges::reverse(all);
    std::ranges::stable_sort(all, {}, &Reference::key);
    all.erase(std::ranges::unique(all, {}, &Reference::key).begin(), all.end());
  }

  const std::string& shown_;
  const ExpansionLimits limits_;
  Templates templates_;
  std::uint64_t generated_ = 0;
  ReferenceSet set_;
  std::string inline_values_;
  std::unordered_map<std::string_view, std::uint32_t> by_spelling_;
  std::unordered_map<std::string, std::uint32_t> by_name_;
};

/// Whether `text`, which may be only the start of a file, has the members of a reference set.
bool has_references(std::string_view text) {
  MemberScanner scanner(text);
  if (!scanner.enter_object()) return false;
  bool has_version = false;
  bool has_generators = false;
  while (const auto name = scanner.next_name()) {
    if (*name == R"("refs")" && scanner.enter_object()) return true;
    const std::string_view key = name->substr(1, name->size() - 2);
    if (is_node_document_name(key.substr(key.rfind('/') + 1))) return true;
    has_version |= key == "version";
    has_generators |= key == "gen";
    scanner.skip_value();
  }
  return has_version && has_generators;
}

}  // namespace

ReferenceSet parse_references(std::string_view text, const std::string& shown,
                              const ExpansionLimits& limits) {
  return ReferenceParser(shown, limits).parse(text);
}

std::optional<ReferenceSet> read_references(const Blob& file, const std::string& shown) {
  constexpr std::uint64_t head_bytes = std::uint64_t{4} << 10;
  constexpr std::uint64_t most_bytes = std::uint64_t{1} << 30;
  const Bytes head = file.read(0, std::min(file.size(), head_bytes));
  if (!starts_as_object(head.text())) return std::nullopt;
  if (file.size() > most_bytes) {
    if (!has_references(head.text())) return std::nullopt;
    throw Error(
        Errc::limit_exceeded,
        fmt::format("kerchunk references of {} bytes exceed the limit of 1 GiB", file.size()),
        shown);
  }
  const Bytes text = file.read(0, file.size());
  if (!has_references(text.text())) return std::nullopt;
  return parse_references(text.text(), shown);
}

}  // namespace omnizarr::references
