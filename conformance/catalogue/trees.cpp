#include "conformance/catalogue/trees.hpp"

#include "conformance/output_check.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr::conformance {
namespace {

std::string quoted_list(const Texts& texts) {
  Texts quoted;
  for (const std::string& text : texts) quoted.push_back(quote_json(text));
  return list_text(quoted);
}

}  // namespace

Files Stores::group(const std::string& attributes) const {
  ObjectText document;
  document.add("zarr_format", number());
  if (!array.is_v2()) document.add("node_type", R"("group")");
  if (attributes.empty()) return {{group_key(), document.text()}};
  if (array.is_v2()) return {{group_key(), document.text()}, {".zattrs", json(attributes)}};
  return {{group_key(), document.add("attributes", json(attributes)).text()}};
}

Files Stores::tree(const std::map<std::string, Files>& children,
                   const std::string& attributes) const {
  Files files = group(attributes);
  for (const auto& [name, child] : children) files.merge(below(name, child));
  return files;
}

Files Stores::consolidated(Files files) const {
  constexpr std::string_view v3_document = "/zarr.json";
  ObjectText copies;
  for (const auto& [key, content] : files) {
    if (key.ends_with(v3_document)) {
      copies.add(key.substr(0, key.size() - v3_document.size()), content);
    } else if (key.ends_with(".zarray") || key.ends_with(".zgroup") || key.ends_with(".zattrs")) {
      copies.add(key, content);
    }
  }
  ObjectText all(json(array.is_v2() ? "{'zarr_consolidated_format': 1}"
                                    : "{'kind': 'inline', 'must_understand': false}"));
  all.add("metadata", copies.text());
  if (array.is_v2()) {
    files[".zmetadata"] = all.text();
  } else {
    files["zarr.json"] =
        ObjectText(files["zarr.json"]).add("consolidated_metadata", all.text()).text();
  }
  return files;
}

Step Stores::create_group() const { return telling("create_group", "zarr_format", number()); }
Step Stores::check_group() const { return telling(check_group_op, "zarr_format", number()); }

Files below(const std::string& node, const Files& files) {
  Files moved;
  for (const auto& [key, content] : files) moved[node + "/" + key] = content;
  return moved;
}

Step asking(const char* op, const char* member, const std::string& answer,
            const std::string& node) {
  return {.op = op, .node = node, .reply = ObjectText().add(member, json(answer))};
}

Step telling(std::string_view op, const char* member, const std::string& value,
             const std::string& node) {
  return {.op = std::string(op), .node = node, .members = ObjectText().add(member, json(value))};
}

Step listing(const Texts& arrays, const Texts& groups) {
  ObjectText children;
  for (const std::string& name : arrays) children.add(name, R"("array")");
  for (const std::string& name : groups) children.add(name, R"("group")");
  return {.op = "list_children", .reply = ObjectText().add("children", children.line())};
}

Step describing(const Sample& sample, const Dims& chunks, const std::string& shards) {
  const bool has_fill = sample.document().get("fill_value") != "null";
  return {.op = "describe",
          .reply = ObjectText()
                       .add("zarr_format", sample.is_v2() ? "2" : "3")
                       .add("shape", to_string(sample.shape()))
                       .add("data_type", v3_type_text(sample.type()))
                       .add("chunks", to_string(chunks))
                       .add("shards", shards)
                       .add("fill_hex", has_fill ? quote_json(hex_text(sample.fill())) : "null")};
}

Step holding_files(Files files, const Texts& new_prefixes, const Texts& gone_prefixes) {
  Step step{.op = std::string(check_files_op), .files = std::move(files)};
  if (!new_prefixes.empty()) step.members.add("new", quoted_list(new_prefixes));
  if (!gone_prefixes.empty()) step.members.add("gone", quoted_list(gone_prefixes));
  return step;
}

Step failing(Step step) {
  step.must_fail = true;
  step.reply = {};
  if (step.op == "read") step.values.reset();
  return step;
}

Steps at(const std::string& node, Steps steps) {
  for (Step& step : steps) step.node = node;
  return steps;
}

Steps through_group(const std::string& child, Steps steps, const std::string& stored_at) {
  for (Step& step : steps) {
    if (is_check(step) && step.store().empty()) {
      step.node = stored_at.empty() ? child : stored_at;
    } else {
      step.members.add("child", quote_json(child));
    }
  }
  return steps;
}

Steps with_member(const char* name, const std::string& value, Steps steps) {
  for (Step& step : steps) step.members.add(name, json(value));
  return steps;
}

Steps operator+(Steps first, const Steps& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace omnizarr::conformance
