#include "conformance/catalogue/section.hpp"

#include "core/error.hpp"

namespace omnizarr::conformance {
namespace {

Values resized(const Values& old, const Dims& shape, const Element& fill) {
  Values values{old.type, shape};
  const Ranges kept = whole(old.shape);
  for_each_index(whole(shape), [&](const Dims& index) {
    values.elements.push_back(contains(kept, index) ? old.elements[ravel(index, old.shape)] : fill);
  });
  return values;
}

/// Adds the steps that make `changes` to an array that holds `model`, and the check of the result.
Script changing(Script script, const Sample& sample, Values model, const Changes& changes) {
  ObjectText document = sample.document();
  std::uint64_t generation = 0;
  for (const Change& change : changes) {
    if (change.resize) {
      const std::string shape = to_string(*change.resize);
      script.steps.push_back({.op = "resize", .members = ObjectText().add("shape", shape)});
      document.set("shape", shape);
      model = resized(model, *change.resize, sample.fill());
      continue;
    }
    const Ranges ranges = change.selection.value_or(whole(model.shape));
    Values values = sample.generate(ranges, ++generation);
    if (change.constant) values.elements.assign(values.elements.size(), *change.constant);
    auto next = values.elements.begin();
    for_each_index(ranges,
                   [&](const Dims& at) { model.elements[ravel(at, model.shape)] = *next++; });
    script.steps.push_back({.op = "write", .selection = change.selection, .values = values});
  }
  script.steps.push_back({.op = std::string(check_array_op),
                          .members = ObjectText().add("metadata", document.line()),
                          .values = std::move(model)});
  return script;
}

}  // namespace

Script creating(const Sample& sample, const Changes& changes) {
  const Step create{.op = "create",
                    .members = ObjectText().add("metadata", sample.document().line())};
  const auto count = static_cast<std::size_t>(product(sample.shape()));
  return changing({.steps = {create}}, sample,
                  {sample.type(), sample.shape(), std::vector(count, sample.fill())}, changes);
}

Script updating(const Sample& sample, const Changes& changes) {
  return changing({.files = sample.files()}, sample, sample.values(whole(sample.shape())), changes);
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
