// The requirements of the specs, in our own words. Every case of the catalogue tests one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "conformance/script.hpp"

namespace omnizarr::conformance {

struct Clause {
  std::string key;
  Level level;
  std::string url;
  std::string text;
};

const std::vector<Clause>& clauses();
/// Throws Errc::invalid_argument for an unknown key.
const Clause& find_clause(std::string_view key);

/// The spec of "v2", "v3" or "n5".
std::string format_url(std::string_view format);

/// The Markdown page that maps each clause to its cases.
std::string clause_page(const std::vector<Case>& cases);

}  // namespace omnizarr::conformance
