#include "conformance/catalogue/section.hpp"

#include <algorithm>

#include "conformance/catalogue/trees.hpp"
#include "core/error.hpp"

namespace omnizarr::conformance {
namespace {

/// What an array should hold as it is changed. It keeps only the changes, so it may be of any size.
class ArrayModel {
 public:
  /// Unless `is_stored`, the array starts with nothing written.
  ArrayModel(const Sample& sample, bool is_stored) : sample_(sample), shape_(sample.shape()) {
    if (is_stored) original_ = whole(shape_);
  }

  const Dims& shape() const { return shape_; }

  void resize(const Dims& shape) {
    shape_ = shape;
    for (std::size_t axis = 0; original_ && axis < shape.size(); ++axis) {
      (*original_)[axis].stop = std::min((*original_)[axis].stop, shape[axis]);
    }
    std::erase_if(written_, [&](const auto& entry) {
      return !std::ranges::equal(entry.first, shape, std::less());
    });
  }

  void write(const Ranges& ranges, const Values& values) {
    auto next = values.elements.begin();
    for_each_index(ranges,
                   [&](const Dims& at) { written_[Index(at.begin(), at.end())] = *next++; });
  }

  Values values(const Ranges& ranges) const {
    Values values{sample_.type(), shape_of(ranges)};
    for_each_index(ranges, [&](const Dims& at) {
      const auto written = written_.find(Index(at.begin(), at.end()));
      const bool is_original = original_ && contains(*original_, at);
      values.elements.push_back(written != written_.end() ? written->second
                                : is_original             ? sample_.element(at)
                                                          : sample_.fill());
    });
    return values;
  }

 private:
  using Index = std::vector<std::int64_t>;

  const Sample& sample_;
  Dims shape_;
  std::optional<Ranges> original_;  ///< The part of the sample that no resize has cut off.
  std::map<Index, Element> written_;
};

/// Adds the steps that make `changes` to an array that holds `model`, and the checks of the result.
Script changing(Script script, const Sample& sample, ArrayModel model, const Changes& changes,
                const Windows& windows) {
  ObjectText document = sample.document();
  std::uint64_t generation = 0;
  for (const Change& change : changes) {
    if (change.resize) {
      const std::string shape = to_string(*change.resize);
      script.steps.push_back({.op = "resize", .members = ObjectText().add("shape", shape)});
      document.set("shape", shape);
      model.resize(*change.resize);
      continue;
    }
    const Ranges ranges = change.selection.value_or(whole(model.shape()));
    Values values = sample.generate(ranges, ++generation);
    if (change.constant) values.elements.assign(values.elements.size(), *change.constant);
    model.write(ranges, values);
    script.steps.push_back({.op = "write", .selection = change.selection, .values = values});
  }
  const auto check = [&](const std::optional<Ranges>& window) {
    script.steps.push_back({.op = std::string(check_array_op),
                            .members = ObjectText().add("metadata", document.line()),
                            .selection = window,
                            .values = model.values(window.value_or(whole(model.shape())))});
  };
  if (windows.empty()) check(std::nullopt);
  for (const Ranges& window : windows) check(window);
  return script;
}

}  // namespace

Script creating(const Sample& sample, const Changes& changes, const Windows& windows) {
  const Step create{.op = "create",
                    .members = ObjectText().add("metadata", sample.document().line())};
  return changing({.steps = {create}}, sample, {sample, false}, changes, windows);
}

Script updating(const Sample& sample, const Changes& changes, const Windows& windows) {
  return changing({.files = sample.files()}, sample, {sample, true}, changes, windows);
}

Section::Section(CaseList& list, std::string feature, std::string_view clause_key)
    : list_(list), feature_(std::move(feature)), clause_(find_clause(clause_key)) {}

std::string Section::add(const std::string& format, const std::string& action,
                         const std::string& name, const std::string& summary,
                         std::function<Script()> script, const std::string& twin) const {
  // The only thing that the v2 spec asks a reader to refuse is a bad path.
  const bool is_robustness =
      format == "v2" && !twin.empty() && clause_.level == Level::core && clause_.key != "v2.paths";
  list_.cases.push_back({.info = {.id = fmt::format("{}/{}/{}/{}", format, action, feature_, name),
                                  .level = is_robustness ? Level::robustness : clause_.level,
                                  .feature = feature_,
                                  .format = format,
                                  .summary = summary,
                                  .spec = clause_.url,
                                  .valid = twin.empty(),
                                  .since = version_},
                         .script = std::move(script),
                         .twin = twin,
                         .clause = clause_.key});
  return list_.cases.back().info.id;
}

std::string Section::node(const Stores& stores, const std::string& name, const std::string& summary,
                          Script script, const std::string& twin) const {
  return add(
      stores.format(), twin.empty() ? "node" : "invalid", name, summary,
      [script = std::move(script)] { return script; }, twin);
}

void Section::reads(const std::string& name, const std::string& summary,
                    const Sample& sample) const {
  const std::string id = add(sample.format(), "read", name, summary, [sample] {
    return Script{sample.files(), {sample.read_step()}};
  });
  list_.cases.back().is_literal = sample.is_literal();
  if (!sample.has_variations()) list_.plain.emplace(sample.signature(), id);
}

void Section::refuses(const std::string& name, const std::string& summary,
                      const Sample& sample) const {
  const Sample twin = sample.without_variations();
  const std::string signature = twin.signature();
  if (!list_.plain.contains(signature)) {
    reads("twin-of-" + name, "The sound form of an array that invalid cases spoil", twin);
  }
  const auto script = [sample] {
    return Script{sample.files(),
                  {{.op = "read", .selection = sample.read_step().selection, .must_fail = true}}};
  };
  add(sample.format(), "invalid", name, summary, script, list_.plain.at(signature));
}

void Section::creates(const std::string& name, const std::string& summary, const Sample& sample,
                      const Changes& changes) const {
  add(sample.format(), "create", name, summary, [=] { return creating(sample, changes); });
}

void Section::updates(const std::string& name, const std::string& summary, const Sample& sample,
                      const Changes& changes) const {
  add(sample.format(), "update", name, summary, [=] { return updating(sample, changes); });
}

}  // namespace omnizarr::conformance
