#include "zarr/foreign/references/templates.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <vector>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace omnizarr::references {
namespace {

/// The sum of two such integers cannot overflow.
constexpr std::int64_t greatest_template_integer = (std::int64_t{1} << 62) - 1;
constexpr std::string_view template_digits = "0123456789";

[[noreturn]] void refuse_large_integer() {
  fail(Errc::limit_exceeded, "an integer in a template reaches 2^62");
}

std::int64_t within_limit(std::int64_t value) {
  if (value > greatest_template_integer || value < -greatest_template_integer)
    refuse_large_integer();
  return value;
}

std::string value_text(const TemplateValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? *text : std::to_string(std::get<std::int64_t>(value));
}

std::int64_t value_integer(const TemplateValue& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return within_limit(*number);
  fail(Errc::invalid_metadata, "found the text {} in a template, expected an integer",
       quote_json(value_text(value).substr(0, 40)));
}

/// Python's // and %, which round towards minus infinity.
std::pair<std::int64_t, std::int64_t> floor_divide(std::int64_t left, std::int64_t right) {
  if (right == 0) fail(Errc::invalid_metadata, "a template divides by zero");
  const std::int64_t rest = left % right;
  if (rest != 0 && (rest < 0) != (right < 0)) return {left / right - 1, rest + right};
  return {left / right, rest};
}

}  // namespace

/// Evaluates one text as it parses it. The functions follow Jinja's order of precedence.
class Templates::Renderer {
 public:
  /// The body of a function sees only its arguments, so no template can call itself.
  Renderer(Templates& templates, std::string_view text, const TemplateVariables& variables,
           bool is_function)
      : templates_(templates),
        text_(text),
        rest_(text),
        variables_(variables),
        is_function_(is_function) {}

  std::string render() {
    spend(text_.size());
    std::string result;
    for (std::size_t brace = 0; (brace = rest_.find('{')) != std::string_view::npos;) {
      result += rest_.substr(0, brace);
      rest_.remove_prefix(brace);
      for (const std::string_view other : {"{%", "{#", "{{-", "{{+"}) {
        if (rest_.starts_with(other)) refuse_form();
      }
      if (take("{{")) {
        result += value_text(sum());
        expect("}}");
      } else {
        result += '{';
        rest_.remove_prefix(1);
      }
    }
    return result.append(rest_);
  }

 private:
  using Values = std::vector<TemplateValue>;

  [[noreturn]] void refuse_form() const {
    fail(Errc::unsupported, "the template {} has a form that omnizarr does not evaluate, at {}",
         quote_json(text_.substr(0, 200)), quote_json(rest_.substr(0, 20)));
  }

  void spend(std::uint64_t bytes) {
    if (bytes >= templates_.budget_)
      fail(Errc::limit_exceeded, "the templates exceed the limit on the text that they produce");
    templates_.budget_ -= bytes + 1;
  }

  TemplateValue counted(std::string text) {
    spend(text.size());
    return text;
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool take(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse_form();
  }

  /// Takes a name or a number.
  std::string_view word() {
    skip_space();
    const auto end = std::ranges::find_if_not(rest_, [](char c) {
      return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    });
    const std::string_view found(rest_.begin(), end);
    if (found.empty()) refuse_form();
    rest_.remove_prefix(found.size());
    return found;
  }

  TemplateValue sum() {
    constexpr int most_levels = 32;
    if (++depth_ > most_levels)
      fail(Errc::limit_exceeded, "a template nests more than {} deep", most_levels);
    TemplateValue left = concatenation();
    for (bool adds = false; (adds = take("+")) || take("-");) {
      const TemplateValue right = concatenation();
      if (adds && std::holds_alternative<std::string>(left) && left.index() == right.index()) {
        left = counted(value_text(left) + value_text(right));
      } else {
        left = within_limit(value_integer(left) + (adds ? 1 : -1) * value_integer(right));
      }
    }
    --depth_;
    return left;
  }

  TemplateValue concatenation() {
    TemplateValue left = term();
    while (take("~")) left = counted(value_text(left) + value_text(term()));
    return left;
  }

  TemplateValue term() {
    for (TemplateValue left = filtered();;) {
      if (take("*")) {
        const std::int64_t first = value_integer(left);
        const std::int64_t second = value_integer(filtered());
        if (second != 0 && std::abs(first) > greatest_template_integer / std::abs(second))
          refuse_large_integer();
        left = first * second;
      } else if (take("//")) {
        left = floor_divide(value_integer(left), value_integer(filtered())).first;
      } else if (!take("%")) {
        return left;
      } else if (std::holds_alternative<std::string>(left)) {
        left = percent_format(value_text(left), take("(") ? arguments() : Values{filtered()});
      } else {
        left = floor_divide(value_integer(left), value_integer(filtered())).second;
      }
    }
  }

  TemplateValue filtered() {
    TemplateValue value = take("-") ? TemplateValue(-value_integer(primary())) : primary();
    while (take(".format(")) value = brace_format(value_text(value), arguments());
    while (take("|")) {
      if (take("format(")) {
        value = percent_format(value_text(value), arguments());
      } else if (take("string")) {
        value = counted(value_text(value));
      } else {
        expect("int");
        const std::optional<std::int64_t> number = parse_integer(value_text(value));
        value = number ? *number : value_integer(value);
      }
    }
    return value;
  }

  /// Takes what follows an opening parenthesis.
  Values arguments() {
    Values values{sum()};
    while (take(",")) values.push_back(sum());
    expect(")");
    return values;
  }

  TemplateValue primary() {
    if (take("(")) {
      TemplateValue value = sum();
      expect(")");
      return value;
    }
    if (rest_.starts_with('\'') || rest_.starts_with('"')) {
      const std::size_t end = rest_.find(rest_[0], 1);
      const std::string_view text = rest_.substr(1, end - 1);
      if (end == std::string_view::npos || text.find('\\') != std::string_view::npos) refuse_form();
      rest_.remove_prefix(end + 1);
      return std::string(text);
    }
    const std::string_view name = word();
    if (name.find_first_not_of(template_digits) != std::string_view::npos) return named(name);
    const std::optional<std::int64_t> number = parse_integer(name);
    if (!number) refuse_large_integer();
    return *number;
  }

  TemplateValue named(std::string_view name) {
    if (const auto variable = variables_.find(name); variable != variables_.end()) {
      const auto* text = std::get_if<std::string>(&variable->second);
      return text != nullptr ? counted(*text) : variable->second;
    }
    const auto found = templates_.named_.find(name);
    if (is_function_ || found == templates_.named_.end()) {
      fail(Errc::invalid_metadata, "the template {} uses the name {}, which is not defined",
           quote_json(text_.substr(0, 200)), quote_json(name));
    }
    spend(found->second.size());
    if (found->second.find("{{") == std::string::npos) return found->second;
    expect("(");
    TemplateVariables given;
    while (!take(")")) {
      if (!given.empty()) expect(",");
      const std::string parameter(word());
      expect("=");
      given[parameter] = sum();
    }
    return Renderer(templates_, found->second, given, true).render();
  }

  /// Formats one of `values`. `spec` is "", "s", or a width of up to two digits and perhaps "d".
  std::string field(const Values& values, std::size_t position, std::string_view spec) {
    if (position >= values.size()) refuse_form();
    std::string text;
    if (spec.empty() || spec == "s") {
      text = value_text(values[position]);
    } else {
      if (spec.ends_with('d')) spec.remove_suffix(1);
      const bool has_zeros = spec.starts_with('0');
      if (has_zeros) spec.remove_prefix(1);
      if (spec.size() > 2 || spec.find_first_not_of(template_digits) != std::string_view::npos)
        refuse_form();
      const std::int64_t width = parse_integer(spec).value_or(1);
      const std::int64_t number = value_integer(values[position]);
      text = has_zeros ? fmt::format("{:0{}}", number, width) : fmt::format("{:{}}", number, width);
    }
    spend(text.size());
    return text;
  }

  TemplateValue percent_format(std::string_view form, const Values& values) {
    std::string result;
    std::size_t used = 0;
    for (std::size_t mark = 0; (mark = form.find('%')) != std::string_view::npos;) {
      const std::size_t last = form.find_first_not_of(template_digits, mark + 1);
      if (last == std::string_view::npos) refuse_form();
      const std::string_view spec = form.substr(mark + 1, last - mark);
      result.append(form.substr(0, mark)).append(spec == "%" ? "%" : field(values, used++, spec));
      form.remove_prefix(last + 1);
    }
    if (used != values.size()) refuse_form();
    return counted(result.append(form));
  }

  TemplateValue brace_format(std::string_view form, const Values& values) {
    std::string result;
    std::size_t used = 0;
    for (std::size_t open = 0; (open = form.find_first_of("{}")) != std::string_view::npos;) {
      const std::size_t close = form.find('}', open + 1);
      if (form[open] != '{' || close == std::string_view::npos) refuse_form();
      const std::string_view inside = form.substr(open + 1, close - open - 1);
      if (!inside.empty() && !inside.starts_with(':')) refuse_form();
      result.append(form.substr(0, open));
      result.append(field(values, used++, inside.substr(inside.empty() ? 0 : 1)));
      form.remove_prefix(close + 1);
    }
    return counted(result.append(form));
  }

  Templates& templates_;
  const std::string_view text_;
  std::string_view rest_;
  const TemplateVariables& variables_;
  const bool is_function_;
  int depth_ = 0;
};

std::string Templates::render(std::string_view text, const TemplateVariables& variables) {
  return Renderer(*this, text, variables, false).render();
}

}  // namespace omnizarr::references
