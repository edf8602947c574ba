// The part of Jinja that reference files use to spell URLs, keys and offsets.
//
// Between {{ and }} stands an expression of integers, quoted strings and names, with + - * // % ~
// and parentheses; a call such as f(c='text'); the filters int, string and format; and Python's
// '%03d' % i and '{:03d}'.format(i). Anything else is refused, and so is a name that is not
// defined.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace omnizarr::references {

using TemplateValue = std::variant<std::int64_t, std::string>;
using TemplateVariables = std::map<std::string, TemplateValue, std::less<>>;

class Templates {
 public:
  /// `budget` limits the bytes of text that all calls of render() together read and produce.
  explicit Templates(std::uint64_t budget) : budget_(budget) {}

  /// If `text` has expressions of its own, the template is a function of the names in them.
  void define(std::string name, std::string text) { named_[std::move(name)] = std::move(text); }
  bool empty() const { return named_.empty(); }

  /// Throws Errc::unsupported for a form that is not listed above, Errc::invalid_metadata for one
  /// that has no value, and Errc::limit_exceeded.
  std::string render(std::string_view text, const TemplateVariables& variables = {});

 private:
  class Renderer;

  std::map<std::string, std::string, std::less<>> named_;
  std::uint64_t budget_;
};

}  // namespace omnizarr::references
