// omnizarr's own side of the driver protocol (docs/drivers.md). It uses the library as any program
// would, in its default, tolerant mode.
#include <iostream>
#include <nlohmann/json.hpp>

#include "conformance/files.hpp"
#include "conformance/output_check.hpp"
#include "conformance/requested_selection.hpp"
#include "core/error.hpp"
#include "core/json_cursor.hpp"
#include "core/text.hpp"
#include "core/type_spelling.hpp"
#include "omnizarr/omnizarr.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"

namespace omnizarr::cli {
namespace {

struct Request {
  JsonCursor members;
  std::string_view line;
  /// The zip file, if the request changes one. It is flushed before the reply.
  std::shared_ptr<Store> zip{};

  const std::string& path() const { return members["path"].string(); }
  bool has_child() const { return members["child"].exists(); }
  std::string child() const { return has_child() ? members["child"].string() : ""; }
  bool overwrites() const {
    return members["overwrite"].exists() && members["overwrite"].boolean();
  }

  /// The store whose root is `path`.
  std::shared_ptr<Store> store() const { return zip ? zip : directory_store(path()); }

  OpenOptions options(Mode mode) const {
    if (!members["store"].is("http")) return {.mode = mode};
    // The default retries would spend seconds on each server error.
    static const Context impatient({.remote = {.retries = 1}});
    return {.mode = mode, .context = impatient};
  }

  Group root(Mode mode) const {
    return zip ? open_group(zip, "", options(mode)) : open_group(path(), options(mode));
  }
  Group group(Mode mode = Mode::read) const {
    return has_child() ? root(mode).open_group(child()) : root(mode);
  }
  Array array(Mode mode = Mode::read) const {
    if (has_child()) return root(mode).open_array(child());
    return zip ? open_array(zip, "", options(mode)) : open_array(path(), options(mode));
  }

  Selection selection() const { return conformance::requested_selection(members); }

  /// Calls `action` with the array or the group.
  template <class Action>
  auto with_node(Mode mode, Action action) const {
    if (holds_group()) return action(group(mode));
    return action(array(mode));
  }

  bool holds_group() const {
    try {
      group();
      return true;
    } catch (const Error&) {
      return false;
    }
  }
};

std::string type_text(const DataType& type) {
  try {
    return v3_type_text(type);
  } catch (const Error&) {
    return "null";  // Only v2 can spell it.
  }
}

ObjectText read(const Request& request) {
  const conformance::Values values = conformance::read_values(request.array(), request.selection());
  conformance::save_file(request.members["out"].string(), to_element_file(values));
  return ObjectText()
      .add("shape", to_string(values.shape))
      .add("data_type", type_text(values.type));
}

ObjectText describe(const Request& request) {
  const Array array = request.array();
  const std::optional<std::string> fill = array.fill_bytes();
  return ObjectText()
      .add("zarr_format", std::to_string(static_cast<int>(array.format())))
      .add("shape", to_string(array.shape()))
      .add("data_type", type_text(array.data_type()))
      .add("chunks", to_string(array.chunks()))
      .add("shards", array.shards().empty() ? "null" : to_string(array.shards()))
      .add("fill_hex", fill ? quote_json(conformance::hex_text(*fill)) : "null");
}

ObjectText create(const Request& request) {
  if (const JsonCursor metadata = request.members["metadata"]; !metadata.is_object()) {
    metadata.expected("a metadata document");
  }
  const ArrayOptions options{.metadata = *ObjectText(request.line).get("metadata"),
                             .overwrite = request.overwrites()};
  ArrayOrGroup(request.has_child() || request.zip
                   ? create_array(request.store(), request.child(), options)
                   : create_array(request.path(), options))
      .flush();
  return {};
}

ObjectText write(const Request& request) {
  const Array array = request.array(Mode::read_write);
  const DataType type = array.data_type();
  const Dims shape = request.members["shape"].dims(0);
  const std::string content = conformance::load_required_file(request.members["in"].string());
  conformance::write_values(array, request.selection(),
                            conformance::from_element_file(content, type, shape));
  ArrayOrGroup(array).flush();
  return {};
}

ObjectText resize(const Request& request) {
  const Array array = request.array(Mode::read_write);
  array.resize(to_shape(request.members["shape"].dims(0)));
  ArrayOrGroup(array).flush();
  return {};
}

ObjectText get_dimension_names(const Request& request) {
  std::vector<std::string> names;
  for (const auto& name : request.array().dimension_names()) {
    names.push_back(name ? quote_json(*name) : "null");
  }
  return ObjectText().add("dimension_names", list_text(names));
}

ObjectText make_group(const Request& request) {
  const auto format = static_cast<Format>(request.members["zarr_format"].integer(2, 3));
  const GroupOptions options{.format = format, .overwrite = request.overwrites()};
  ArrayOrGroup(request.has_child() || request.zip
                   ? create_group(request.store(), request.child(), options)
                   : create_group(request.path(), options))
      .flush();
  return {};
}

ObjectText erase(const Request& request) {
  request.root(Mode::read_write).erase(request.members["child"].string());
  return {};
}

ObjectText list_children(const Request& request) {
  ObjectText children;
  for (const Child& child : request.group().children()) {
    children.add(child.name, quote_json(child.is_array ? "array" : "group"));
  }
  return ObjectText().add("children", children.line());
}

ObjectText get_attributes(const Request& request) {
  const Json attributes =
      request.with_node(Mode::read, [](const auto& node) { return node.attributes(); });
  return ObjectText().add("attributes", dump_json(attributes));
}

ObjectText set_attributes(const Request& request) {
  const JsonCursor changes = request.members["attributes"];
  request.with_node(Mode::read_write, [&](const auto& node) {
    node.update_attributes(changes.json());
    ArrayOrGroup(node).flush();
  });
  return {};
}

struct Operation {
  std::string_view name;
  ObjectText (*perform)(const Request&);
  Mode mode = Mode::read;
};

constexpr auto operations = std::to_array<Operation>({
    {"read", read},
    {"describe", describe},
    {"create", create, Mode::read_write},
    {"write", write, Mode::read_write},
    {"resize", resize, Mode::read_write},
    {"get_dimension_names", get_dimension_names},
    {"create_group", make_group, Mode::read_write},
    {"list_children", list_children},
    {"get_attributes", get_attributes},
    {"set_attributes", set_attributes, Mode::read_write},
    {"erase", erase, Mode::read_write},
});

ObjectText hello() {
  std::vector<std::string> names;
  names.reserve(operations.size());
  for (const Operation& operation : operations) names.push_back(quote_json(operation.name));
  return ObjectText()
      .add("protocol", "1")
      .add("name", quote_json("omnizarr"))
      .add("version", quote_json(version()))
      .add("ops", list_text(names))
      .add("any_path", "true")
      .add("features", R"(["child", "overwrite", "http", "zip", "indices", "points"])");
}

ObjectText perform(Request request) {
  const std::string op = request.members["op"].string();
  if (op == "hello") return hello();
  for (const Operation& operation : operations) {
    if (operation.name != op) continue;
    if (operation.mode == Mode::read_write && request.members["store"].is("zip")) {
      request.zip = zip_store(request.path(), Mode::read_write);
    }
    const ObjectText reply = operation.perform(request);
    if (request.zip) request.zip->flush();
    return reply;
  }
  fail(Errc::unsupported, "there is no operation {}", quote_json(op));
}

std::string answer(std::string_view line) {
  ObjectText reply;
  reply.add("id", "null").add("status", quote_json("ok"));
  try {
    const Request request{JsonCursor::parse(line, "the request"), line};
    if (const JsonCursor id = request.members["id"]; id.exists()) reply.set("id", id.text());
    reply.update(perform(request));
  } catch (const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    const bool lacking = error != nullptr && error->code() == Errc::unsupported;
    reply.set("status", quote_json(lacking ? "unsupported" : "error"))
        .add("message", quote_json(failure.what()));
  }
  return reply.line();
}

}  // namespace

void add_driver(CommandLine& line) {
  line.add("driver", "Answer requests of the driver protocol on standard input",
           /*takes_urls=*/false)
      .examples(
          {R"(driver <<< '{"id":1,"op":"hello"}')", R"(conform --driver "self=omnizarr driver")"})
      .runs([] {
        for (std::string request; std::getline(std::cin, request);) {
          if (trim(request).empty()) continue;
          print(answer(request) + "\n");
          flush_output();
        }
        return exit_done;
      });
}

}  // namespace omnizarr::cli
