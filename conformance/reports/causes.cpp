#include "conformance/reports/causes.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "core/text.hpp"

namespace omnizarr::conformance {
namespace {

bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

/// A number becomes "N", unless it is part of a name such as "int8".
std::string without_numbers(std::string_view word) {
  std::string out;
  for (std::size_t at = 0; at < word.size();) {
    const std::size_t end =
        std::min(word.find_first_not_of(
                     "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", at),
                 word.size());
    const std::string_view token = word.substr(at, std::max<std::size_t>(end - at, 1));
    out += is_decimal_digit(token[0]) ? "N" : token;
    at += token.size();
  }
  return out;
}

std::string without_particulars(std::string message) {
  std::ranges::replace(message, '\n', ' ');
  std::string out;
  for (const std::string_view word : split(message, ' ')) {
    if (word.empty()) continue;
    if (!out.empty()) out += ' ';
    out += word.find('/') == std::string_view::npos ? without_numbers(word) : "PATH";
  }
  return out;
}

std::ptrdiff_t urgency_order(Verdict verdict) {
  using enum Verdict;
  constexpr std::array order = {crash,          wrong_data,       timeout,     bad_output,
                                rejected_valid, accepted_invalid, unsupported, pass};
  return std::ranges::find(order, verdict) - order.begin();
}

}  // namespace

std::string cause_of(const Run& run, const Result& result) {
  if (result.verdict == Verdict::pass) return result.reason;
  const std::string message = without_particulars(result.message);
  const bool is_silent = result.verdict == Verdict::wrong_data ||
                         result.verdict == Verdict::accepted_invalid || message.empty();
  if (!is_silent) return message;
  return run.cases.at(result.test_case).feature + (message.empty() ? "" : ": " + message);
}

std::vector<Cause> causes_of(const Run& run) {
  std::vector<Cause> causes;
  std::map<std::tuple<std::size_t, Verdict, Standing, std::string>, std::size_t> positions;
  for (const Result& result : run.results) {
    if (result.standing == Standing::fine) continue;
    const std::string text = cause_of(run, result);
    const auto [entry, is_new] = positions.try_emplace(
        {result.driver, result.verdict, result.standing, text}, causes.size());
    if (is_new) causes.push_back({text, {}});
    causes[entry->second].results.push_back(&result);
  }
  std::ranges::stable_sort(causes, {}, [](const Cause& cause) {
    const Result& example = cause.example();
    return std::tuple(!fails_run(example.standing), example.driver,
                      example.standing == Standing::tolerated, urgency_order(example.verdict),
                      -std::ssize(cause.results));
  });
  return causes;
}

}  // namespace omnizarr::conformance
