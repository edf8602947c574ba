#include "conformance/random_arrays.hpp"

#include <random>

#include "conformance/catalogue/recipe.hpp"
#include "conformance/catalogue/section.hpp"
#include "core/error.hpp"

namespace omnizarr::conformance {
namespace {

struct Axis {
  std::int64_t length;
  std::int64_t chunk;
  std::int64_t chunks_per_shard;
  /// Elements left unwritten, and then unread, at the start and at the end.
  std::array<std::int64_t, 4> margins;
  std::int64_t step;
};

struct RandomArray {
  Recipe recipe;
  std::vector<Axis> axes{};

  Ranges box(std::size_t margin, bool stepped) const {
    Ranges ranges;
    for (const Axis& axis : axes) {
      const std::int64_t start = std::min(axis.margins.at(margin), axis.length - 1);
      ranges.push_back({start, std::max(start + 1, axis.length - axis.margins.at(margin + 1)),
                        stepped ? axis.step : 1});
    }
    return ranges;
  }
  Ranges written() const { return box(0, false); }
  Ranges selection() const { return box(2, true); }

  Sample sample() const {
    Dims shape;
    Dims chunks;
    Dims shards;
    for (const Axis& axis : axes) {
      shape.push_back(axis.length);
      chunks.push_back(axis.chunk);
      shards.push_back(axis.chunk * axis.chunks_per_shard);
    }
    return recipe.sample(shape, chunks, shards);
  }

  std::string description() const {
    return fmt::format("{}, written at {} and read at {}", sample().document().line(),
                       ranges_text(written()), ranges_text(selection()));
  }
};

RandomArray draw_array(std::uint64_t seed, std::uint64_t number) {
  std::seed_seq sequence{seed, seed >> 32, number};
  std::mt19937_64 random(sequence);
  const auto pick = [&](std::uint64_t least, std::uint64_t most) {
    return static_cast<std::int64_t>(least + random() % (most - least + 1));
  };
  RandomArray array{{.v2 = pick(0, 2) == 0}};
  for (const auto& options : Recipe::factors(array.recipe.v2)) {
    array.recipe.choices.push_back(static_cast<std::size_t>(pick(0, options.size() - 1)));
  }
  const std::int64_t rank = pick(0, 9) == 0 ? 0 : pick(1, 4);
  const std::uint64_t longest = rank < 3 ? 24 : 6;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const std::int64_t length = pick(1, longest);
    const std::int64_t chunk = pick(1 + length / 5, length + 1);
    array.axes.push_back(
        {length, chunk, pick(1, 2), {pick(0, 3), pick(0, 2), pick(0, 2), pick(0, 2)}, pick(1, 3)});
  }
  return array;
}

/// Each is a step simpler than `array`; the boldest come first.
std::vector<RandomArray> simpler_arrays(const RandomArray& array) {
  std::vector<RandomArray> simpler;
  const auto another = [&]() -> RandomArray& { return simpler.emplace_back(array); };
  for (std::size_t i = 0; i < array.recipe.choices.size(); ++i) {
    if (array.recipe.choices[i] != 0) another().recipe.choices[i] = 0;
  }
  for (std::size_t i = 0; i < array.axes.size(); ++i) {
    std::vector<Axis>& fewer = another().axes;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
  }
  for (std::size_t i = 0; i < array.axes.size(); ++i) {
    const Axis& axis = array.axes[i];
    for (std::size_t m = 0; m < axis.margins.size(); ++m) {
      if (axis.margins.at(m) > 0) another().axes[i].margins.at(m) = 0;
      if (axis.margins.at(m) > 1) another().axes[i].margins.at(m) = 1;
    }
    for (const auto member : {&Axis::step, &Axis::chunks_per_shard, &Axis::length, &Axis::chunk}) {
      if (axis.*member > 2) another().axes[i].*member = axis.*member / 2;
      if (axis.*member > 1) another().axes[i].*member = axis.*member - 1;
    }
  }
  return simpler;
}

/// Who stores an array and who reads it. Without a writer it is the reference encoder; without a
/// reader the writer's output is checked.
struct Route {
  std::optional<std::size_t> writer;
  std::optional<std::size_t> reader;

  std::size_t judged() const { return reader ? *reader : *writer; }
};

class Explorer {
 public:
  Explorer(Runner& runner, std::string arguments)
      : runner_(runner), arguments_(std::move(arguments)) {}

  void explore(const RandomArray& array, const Route& route, const std::string& id) {
    if (!runner_.filter().takes(id)) return;
    std::optional<Outcome> outcome = attempt(array, route);
    if (!outcome) return;
    RandomArray smallest = array;
    if (is_failure(outcome->verdict)) {
      smallest = shrink(array, route, outcome->verdict);
      // This leaves the smallest array's store in place, unless the failure comes and goes.
      const std::optional<Outcome> again = attempt(smallest, route);
      if (again && again->verdict == outcome->verdict) outcome = again;
    }
    const std::string format = array.recipe.v2 ? "v2" : "v3";
    const std::size_t index =
        runner_.add_case({.id = id,
                          .suite = Suite::random,
                          .level = find_clause(smallest.recipe.clause()).level,
                          .feature = "random",
                          .format = format,
                          .summary = smallest.description(),
                          .spec = format_url(format)});
    const std::size_t judged = route.judged();
    runner_.record(judged, index, *outcome, runner_.session(judged).store(),
                   runner_.writer_argument(route.writer.value_or(judged), judged) + arguments_);
  }

 private:
  /// Nothing if the writer gives the reader nothing sound to read.
  std::optional<Outcome> attempt(const RandomArray& array, const Route& route) {
    const Sample sample = array.sample().only(array.written()).select(array.selection());
    const CaseInfo info{.id = "a random array", .format = sample.format()};
    Script reading{.steps = {sample.read_step()}};
    if (!route.writer) {
      reading.files = sample.files();
      return runner_.session(*route.reader).perform(info, reading);
    }
    const Script writing = creating(sample, {{array.written()}});
    Session& writer = runner_.session(*route.writer);
    const Outcome outcome = writer.perform(info, writing);
    if (!route.reader) return outcome;
    if (outcome.verdict != Verdict::pass) return std::nullopt;
    reading.files = load_files(writer.store());
    const Values& stored = *writing.steps.back().values;
    auto next = reading.steps[0].values->elements.begin();
    for_each_index(array.selection(),
                   [&](const Dims& at) { *next++ = stored.elements[ravel(at, stored.shape)]; });
    return runner_.session(*route.reader).perform(info, reading);
  }

  RandomArray shrink(RandomArray array, const Route& route, Verdict verdict) {
    // Each attempt that hangs takes the whole time limit.
    int attempts_left = verdict == Verdict::timeout ? 10 : 500;
    for (bool shrunk = true; shrunk;) {
      shrunk = false;
      for (const RandomArray& candidate : simpler_arrays(array)) {
        if (attempts_left-- == 0) return array;
        const std::optional<Outcome> outcome = attempt(candidate, route);
        shrunk = outcome && outcome->verdict == verdict;
        if (!shrunk) continue;
        array = candidate;
        break;
      }
    }
    return array;
  }

  Runner& runner_;
  const std::string arguments_;
};

}  // namespace

void run_random_arrays(Runner& runner, std::uint64_t count, std::uint64_t seed) {
  const std::vector<std::size_t> drivers = runner.running();
  for (std::uint64_t number = 0; number < count; ++number) {
    const RandomArray array = draw_array(seed, number);
    Explorer explorer(runner, fmt::format(" --random {} --seed {}", number + 1, seed));
    for (const std::size_t driver : drivers) {
      const std::string id = fmt::format("random/{}/{}/{}/", seed, number, runner.label(driver));
      explorer.explore(array, {std::nullopt, driver}, id + "reads");
      explorer.explore(array, {driver, std::nullopt}, id + "writes");
      for (const std::size_t writer : drivers) {
        explorer.explore(array, {writer, driver}, id + "reads-" + runner.label(writer));
      }
    }
  }
}

}  // namespace omnizarr::conformance
