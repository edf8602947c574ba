// Interactions: few arrays, among which every two options of different factors meet.
#include <set>

#include "conformance/catalogue/recipe.hpp"
#include "conformance/catalogue/section.hpp"

namespace omnizarr::conformance {
namespace {

using Row = std::vector<std::size_t>;
/// A factor and its option, and then a later factor and its option.
using Pair = std::array<std::size_t, 4>;

constexpr std::size_t unchosen = ~std::size_t{0};

std::vector<Pair> pairs_of(const Row& row) {
  std::vector<Pair> pairs;
  for (std::size_t a = 0; a < row.size(); ++a) {
    for (std::size_t b = a + 1; b < row.size(); ++b) {
      if (row[a] != unchosen && row[b] != unchosen) pairs.push_back({a, row[a], b, row[b]});
    }
  }
  return pairs;
}

std::set<Pair> all_pairs(const Row& counts) {
  std::set<Pair> pairs;
  for (const auto& [a, count_a, b, count_b] : pairs_of(counts)) {
    for (std::size_t i = 0; i < count_a * count_b; ++i)
      pairs.insert({a, i / count_b, b, i % count_b});
  }
  return pairs;
}

/// Greedily: each row starts from a pair that has not met, and takes the options that meet the
/// most.
std::vector<Row> covering_rows(const Row& counts) {
  std::vector<Row> rows;
  for (std::set<Pair> unmet = all_pairs(counts); !unmet.empty();) {
    const Pair first = *unmet.begin();
    Row row(counts.size(), unchosen);
    row[first[0]] = first[1];
    row[first[2]] = first[3];
    for (std::size_t factor = 0; factor < row.size(); ++factor) {
      if (row[factor] != unchosen) continue;
      std::pair<std::size_t, std::size_t> best{0, rows.size() % counts[factor]};
      for (std::size_t i = 0; i < counts[factor]; ++i) {
        row[factor] = (i + rows.size()) % counts[factor];
        std::size_t gain = 0;
        for (const Pair& pair : pairs_of(row)) gain += unmet.count(pair);
        if (gain > best.first) best = {gain, row[factor]};
      }
      row[factor] = best.second;
    }
    for (const Pair& pair : pairs_of(row)) unmet.erase(pair);
    rows.push_back(row);
  }
  return rows;
}

struct Geometry {
  const char* name;
  Dims shape;
  Dims chunks;
  Dims shards;
};

void add_recipe(const Section& section, const Recipe& recipe, const Geometry& geometry,
                bool is_sparse) {
  const Sample sample = recipe.sample(geometry.shape, geometry.chunks, geometry.shards);
  const std::string name = recipe.name() + "." + geometry.name + (is_sparse ? ".sparse" : ".full");
  const Section s = section.under(recipe.clause());
  const std::string summary = "Options that work apart also work together";
  s.reads(name, summary, is_sparse ? sample.hole(whole(geometry.chunks)) : sample);
  const Dims& shape = geometry.shape;
  s.creates(name, summary, sample,
            {is_sparse ? Change{Ranges{{2, shape[0]}, {1, shape[1]}, {0, shape[2]}}} : Change{}});
}

/// The recipe's factors, and two more: the geometry, and whether every chunk is there.
void add_format(const Section& section, bool v2) {
  const std::vector<Geometry> geometries = {{"exact", {4, 6, 4}, {2, 3, 4}, {2, 6, 4}},
                                            {"edges", {3, 5, 3}, {2, 3, 4}, {4, 3, 8}}};
  Row counts;
  for (const Texts& options : Recipe::factors(v2)) counts.push_back(options.size());
  // Rank 0 meets each option once. It is no factor, as it would make other pairs meet in vain.
  for (std::size_t i = 0; i < counts[0]; ++i) {
    Recipe recipe{v2};
    for (const std::size_t count : counts) {
      recipe.choices.push_back((i + recipe.choices.size() * (i / count)) % count);
    }
    add_recipe(section, recipe, {"scalar", {}, {}, {}}, false);
  }
  counts.insert(counts.end(), {geometries.size(), 2});
  for (const Row& row : covering_rows(counts)) {
    add_recipe(section, {v2, {row.begin(), row.end() - 2}}, geometries[row[row.size() - 2]],
               row.back() == 1);
  }
}

}  // namespace

void add_pairwise_cases(CaseList& list) {
  const Section section(list, "pairwise", "v3.codecs");
  for (const bool v2 : {true, false}) add_format(section, v2);
}

}  // namespace omnizarr::conformance
