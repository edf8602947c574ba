#include "tools/cli/info_stats.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <variant>

#include "core/cast.hpp"
#include "core/data_type.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/json_cursor.hpp"
#include "core/json_text.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/process.hpp"

namespace omnizarr::cli {
namespace {

double nearest_double(const ExactNumber& number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

/// A float keeps its decimal point, since some parsers would otherwise read an integer.
std::string stats_number_json(const std::optional<ExactNumber>& number) {
  if (!number) return "null";
  const double* const real = std::get_if<double>(&*number);
  if (real != nullptr && !std::isfinite(*real))
    return std::isnan(*real) ? R"("NaN")" : *real > 0 ? R"("Infinity")" : R"("-Infinity")";
  const std::string text = exact_number_text(*number, DataType());
  return real != nullptr && text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string stats_numbers_json(const std::vector<ExactNumber>& numbers) {
  std::vector<std::string> items;
  items.reserve(numbers.size());
  for (const ExactNumber& number : numbers) items.push_back(stats_number_json(number));
  return list_text(items);
}

/// The date and time to the nearest second, or "" if the year does not have four digits.
std::string calendar_text(std::int64_t count, const DataType& type) {
  namespace chrono = std::chrono;
  std::int64_t seconds = 0;
  try {
    cast_elements({reinterpret_cast<const std::byte*>(&count), {}, {}}, type,
                  {reinterpret_cast<std::byte*>(&seconds), {}, {}}, DataType::parse("M8[s]"),
                  Cast::nearest);
  } catch (const Error&) {
    return "";
  }
  constexpr std::int64_t year_0 = -62'167'219'200;
  constexpr std::int64_t year_10000 = 253'402'300'800;
  if (seconds < year_0 || seconds >= year_10000) return "";
  const chrono::sys_seconds time{chrono::seconds(seconds)};
  const chrono::sys_days day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const auto clock = (time - day).count();
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock / 3600, clock / 60 % 60, clock % 60);
}

std::string extreme_text(const ExactNumber& number, const DataType& type) {
  const std::string date =
      type.kind() == Kind::datetime ? calendar_text(std::get<std::int64_t>(number), type) : "";
  return exact_number_text(number, type) + (date.empty() ? "" : " (" + date + ")");
}

/// Says which values would count as missing.
std::string missing_marks_text(const ValueSummary& summary) {
  std::vector<std::string> marks;
  if (number_format(summary.data_type)->has_nan()) marks.emplace_back("NaN");
  if (is_time(summary.data_type)) marks.emplace_back("NaT");
  for (const ExactNumber& mark : summary.missing_values)
    marks.push_back(exact_number_text(mark, summary.data_type));
  return marks.empty() ? "" : fmt::format(" ({})", fmt::join(marks, " or "));
}

std::vector<std::string> histogram_lines(const ValueSummary& summary) {
  constexpr double longest_bar = 30;
  const std::vector<std::uint64_t>& counts = summary.bin_counts;
  const std::uint64_t most = *std::max_element(counts.begin(), counts.end());
  std::vector<std::string> ranges(counts.size());
  std::size_t width = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    ranges[i] = fmt::format("[{}, {}{}", exact_number_text(summary.bin_edges[i], summary.data_type),
                            exact_number_text(summary.bin_edges[i + 1], summary.data_type),
                            i + 1 == counts.size() ? ']' : ')');
    width = std::max(width, ranges[i].size());
  }
  std::vector<std::string> lines(counts.size());
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const double share = static_cast<double>(counts[i]) / static_cast<double>(most);
    const std::string bar(static_cast<std::size_t>(std::ceil(longest_bar * share)), '#');
    lines[i] = fmt::format("{:<{}}  {:>{}}{}", ranges[i], width, counts[i],
                           std::to_string(most).size(), bar.empty() ? "" : " " + bar);
  }
  return lines;
}

}  // namespace

ValueSummary summarize_with_progress(const Array& array, const Selection& selection,
                                     const std::string& label) {
  ProgressBar bar(label);
  const auto show = [&](std::uint64_t done, std::uint64_t total) { bar.update(done, total); };
  return summarize(array, selection, {.progress = show, .stop = signal_stop()});
}

std::string exact_number_text(const ExactNumber& number, const DataType& type) {
  if (const double* real = std::get_if<double>(&number); real != nullptr && type.size() <= 4)
    return fmt::format("{}", static_cast<float>(*real));
  return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

std::optional<ArrayStats> ArrayStats::of(const Array& array, const std::string& label) {
  const DataType type = array.data_type();
  if (number_format(type) == nullptr || type.kind() == Kind::complex) return std::nullopt;
  ArrayStats stats;
  stats.summary_ = summarize_with_progress(array, {}, label);

  const JsonCursor attributes = JsonCursor::parse(array.attributes_text());
  const auto number_in = [&](std::string_view name) -> std::optional<double> {
    JsonCursor value = attributes[name];
    if (value.is_list() && value.items().size() == 1) value = value.items().front();
    return value.is_number() ? std::optional(static_cast<double>(value.number())) : std::nullopt;
  };
  const std::optional<double> scale = number_in("scale_factor");
  const std::optional<double> offset = number_in("add_offset");
  if (stats.summary_.valid == 0 || (!scale && !offset)) return stats;
  const auto unpack = [&](const ExactNumber& packed) {
    return nearest_double(packed) * scale.value_or(1) + offset.value_or(0);
  };
  const double from = unpack(*stats.summary_.min);
  const double to = unpack(*stats.summary_.max);
  stats.unpacked_ = Unpacked{std::min(from, to), std::max(from, to), unpack(*stats.summary_.mean)};
  return stats;
}

std::string ArrayStats::json(int depth) const {
  const auto add_extremes = [](ObjectText& object, const auto& source) {
    object.add("min", stats_number_json(source.min))
        .add("max", stats_number_json(source.max))
        .add("mean", stats_number_json(source.mean));
  };
  ObjectText object;
  object.add("data_type", quote_json(summary_.data_type.name()))
      .add("count", std::to_string(summary_.count))
      .add("missing", std::to_string(summary_.missing))
      .add("infinite", std::to_string(summary_.infinite))
      .add("valid", std::to_string(summary_.valid))
      .add("missing_values", stats_numbers_json(summary_.missing_values));
  add_extremes(object, summary_);
  object.add("bin_edges", stats_numbers_json(summary_.bin_edges))
      .add("bin_counts", fmt::format("[{}]", fmt::join(summary_.bin_counts, ", ")));
  ObjectText unpacked;
  if (unpacked_) add_extremes(unpacked, *unpacked_);
  return object.add("unpacked", unpacked_ ? unpacked.line() : "null").text(depth);
}

std::vector<std::pair<std::string, std::string>> ArrayStats::rows() const {
  std::vector<std::pair<std::string, std::string>> result;
  result.emplace_back("count", std::to_string(summary_.count));
  result.emplace_back("missing", std::to_string(summary_.missing) + missing_marks_text(summary_));
  if (summary_.infinite != 0)
    result.emplace_back("infinite", fmt::format("{} (left out below)", summary_.infinite));
  if (summary_.valid == 0) return result;
  result.emplace_back("min", extreme_text(*summary_.min, summary_.data_type));
  result.emplace_back("max", extreme_text(*summary_.max, summary_.data_type));
  result.emplace_back("mean", fmt::format("{}", *summary_.mean));
  if (unpacked_) {
    result.emplace_back("unpacked", fmt::format("min {:.9g}, max {:.9g}, mean {:.9g}",
                                                unpacked_->min, unpacked_->max, unpacked_->mean));
  }
  const char* label = "histogram";
  for (std::string& line : histogram_lines(summary_))
    result.emplace_back(std::exchange(label, ""), std::move(line));
  return result;
}

std::string ArrayStats::brief() const {
  std::string text = fmt::format("count {}, missing {}", summary_.count, summary_.missing);
  if (summary_.infinite != 0) text += fmt::format(", infinite {}", summary_.infinite);
  if (summary_.valid == 0) return text;
  if (unpacked_) {
    return fmt::format("{}, unpacked min {:.7g}, max {:.7g}, mean {:.7g}", text, unpacked_->min,
                       unpacked_->max, unpacked_->mean);
  }
  return fmt::format("{}, min {}, max {}, mean {:.7g}", text,
                     extreme_text(*summary_.min, summary_.data_type),
                     extreme_text(*summary_.max, summary_.data_type), *summary_.mean);
}

}  // namespace omnizarr::cli
