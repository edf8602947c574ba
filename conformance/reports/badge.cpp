#include <fmt/format.h>

#include <algorithm>

#include "conformance/driver_log.hpp"
#include "conformance/reports/escaping.hpp"
#include "conformance/reports/reports.hpp"
#include "conformance/reports/scores.hpp"

namespace omnizarr::conformance {
namespace {

constexpr std::size_t badge_row_height = 20;
constexpr std::size_t badge_row_pitch = 24;
constexpr std::string_view badge_grey = "#6e7781";

struct BadgeField {
  std::string text;
  std::string_view colour;
};

/// White text has a contrast of at least 4.5 on each of these.
std::string_view badge_colour(const Score& score) {
  if (score.passed == score.total()) return "#1a7f37";
  if (10 * score.passed >= 9 * score.total()) return "#5c7a0a";
  return 2 * score.passed >= score.total() ? "#9a6700" : "#cf222e";
}

std::vector<BadgeField> badge_fields(const Run& run, std::size_t driver,
                                     const std::vector<FormatScore>& scores) {
  std::vector<BadgeField> fields{{abridged(run.drivers[driver].name, 36), "#24292f"},
                                 {"Zarr core", "#555"}};
  for (const FormatScore& one : scores) {
    if (one.driver != driver || one.column != name_of(Level::core)) continue;
    fields.push_back({one.format + " " + one.score.text(), badge_colour(one.score)});
  }
  if (fields.size() == 2) fields.push_back({"not run", badge_grey});
  return fields;
}

}  // namespace

std::string badge_report(const Run& run) {
  const std::vector<FormatScore> scores = format_scores(run);
  std::string shapes;
  std::string title;
  std::size_t width = 0;
  for (std::size_t driver = 0; driver < run.drivers.size(); ++driver) {
    const std::size_t y = driver * badge_row_pitch;
    std::size_t x = 0;
    for (const BadgeField& field : badge_fields(run, driver, scores)) {
      // The viewer's font is unknown, so textLength fits the text to an estimate of its width.
      const std::size_t length = field.text.size() * 13 / 2;
      constexpr std::size_t padding = 6;
      shapes += fmt::format(
          R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}"/>)"
          R"(<text x="{}" y="{}" textLength="{}" lengthAdjust="spacingAndGlyphs">{}</text>)"
          "\n",
          x, y, length + 2 * padding, badge_row_height, field.colour, x + padding, y + 14, length,
          xml_text(field.text));
      title += (title.empty() ? "" : x == 0 ? "; " : ", ") + field.text;
      x += length + 2 * padding;
    }
    width = std::max(width, x);
  }
  const std::size_t rows = std::max<std::size_t>(run.drivers.size(), 1);
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{}" height="{}" fill="#fff" )"
      R"(font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">)"
      "\n<title>{}</title>\n{}</svg>\n",
      width, (rows - 1) * badge_row_pitch + badge_row_height, xml_text(title), shapes);
}

}  // namespace omnizarr::conformance
