#include "zarr/ops/common/ignored_extensions.hpp"

#include "codecs/chain_builder.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

class IgnoredExtensions {
 public:
  explicit IgnoredExtensions(const ContextOptions& context) : context_(context) {}

  void add_codecs(const JsonCursor& list) {
    if (!list.is_list()) return;
    for (const JsonCursor& codec : list.items()) {
      if (may_be_ignored(codec) && !is_known_codec(codec["name"].string(), context_)) {
        found.push_back("the unknown codec " + codec["name"].shown());
      } else {
        add_settings(codec);
      }
    }
  }

  void add_settings(const JsonCursor& extension) {
    if (!extension.is_object() || !extension["configuration"].is_object()) return;
    const JsonCursor settings = extension["configuration"];
    for (const std::string& name : settings.names()) {
      if (may_be_ignored(settings[name])) found.push_back("the member " + settings[name].pointer());
    }
    if (!extension["name"].is("sharding_indexed")) return;
    add_codecs(settings["codecs"]);
    add_codecs(settings["index_codecs"]);
  }

  std::vector<std::string> found;

 private:
  const ContextOptions& context_;
};

}  // namespace

bool may_be_ignored(const JsonCursor& value) {
  return value.is_object() && value["must_understand"].is_bool() &&
         !value["must_understand"].boolean();
}

std::vector<std::string> ignored_extensions(const std::string& document,
                                            const ContextOptions& context) {
  if (document.find("must_understand") == std::string::npos) return {};
  const JsonCursor root = JsonCursor::parse(document);
  IgnoredExtensions ignored(context);
  ignored.add_codecs(root["codecs"]);
  for (const char* name : {"data_type", "chunk_grid", "chunk_key_encoding"})
    ignored.add_settings(root[name]);
  return std::move(ignored.found);
}

}  // namespace omnizarr
