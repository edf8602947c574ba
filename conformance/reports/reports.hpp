// A run as a document. Whatever a driver supplied is shown as text, and never read as markup.
#pragma once

#include <string>

#include "conformance/results.hpp"

namespace omnizarr::conformance {

/// A finding for each of a driver's first ten causes, or with `verbose` every finding; then the
/// changes since the baseline, and tables. It has no control characters but line ends.
std::string terminal_report(const Run& run, bool verbose);

/// docs/conformance.md describes it.
std::string json_report(const Run& run);

/// A test suite per driver. Only a result that fails the run is a failure; those that are
/// unsupported, known or tolerated are skipped, and so is a driver that was not run.
std::string junit_report(const Run& run);

/// GitHub's Markdown, short enough for a job summary: it lists each driver's first causes.
std::string markdown_report(const Run& run);

/// One page that loads nothing else, with every result.
std::string html_report(const Run& run);

/// An SVG image with a row for each driver, which gives its score on the core cases of each format.
std::string badge_report(const Run& run);

}  // namespace omnizarr::conformance
