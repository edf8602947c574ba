#include "zarr/ops/convert/encoding.hpp"

#include <algorithm>

#include "codecs/sharding.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

using Steps = std::vector<CodecDescription>;

constexpr std::string_view numcodecs = "numcodecs.";

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::string_view bare_name(const CodecDescription& step) {
  return std::string_view(step.name).substr(step.name.starts_with(numcodecs) ? numcodecs.size()
                                                                             : 0);
}

bool is_core_compressor(std::string_view name) {
  return is_one_of(name, {"blosc", "gzip", "zstd"});
}

bool is_checksum(const CodecDescription& step) {
  return is_one_of(bare_name(step),
                   {"crc32c", "crc32", "adler32", "fletcher32", "jenkins_lookup3"});
}

/// The codec under its v3 name, with its settings spelled in one way.
CodecDescription normalized(CodecDescription step, Format format) {
  if (is_core_compressor(bare_name(step))) {
    step.name = std::string(bare_name(step));
  } else if (format != Format::v3 && find_builtin_codec(step.name, Dialect::v2) != nullptr) {
    step.name.insert(0, numcodecs);
  }
  if (step.name == "zstd" && step.settings.get("checksum") == "false")
    step.settings.remove("checksum");
  if (step.name == "blosc") {
    const auto shuffle = step.settings.get("shuffle");
    if (shuffle == "0") step.settings.set("shuffle", R"("noshuffle")");
    if (shuffle == "1") step.settings.set("shuffle", R"("shuffle")");
    if (shuffle == "2") step.settings.set("shuffle", R"("bitshuffle")");
  }
  return step;
}

void add_chain(const CodecChain& codecs, Format format, Encoding& encoding) {
  for (const CodecDescription& codec : codecs.descriptions()) {
    if (codec.name == "sharding_indexed" && codecs.sharding() != nullptr) {
      add_chain(codecs.sharding()->inner_codecs(), format, encoding);
    } else if (codec.name == "transpose" && encoding.steps.empty()) {
      const Dims order = JsonCursor::parse(codec.settings.get("order").value_or("[]")).dims(0);
      encoding.order = permuted(encoding.order, order);
    } else if (codec.name == "bytes") {
      encoding.big_endian = codec.settings.get("endian") == R"("big")" &&
                            !ByteOrder::big_endian(codecs.serialized_elements().type).is_native();
    } else if (!is_one_of(bare_name(codec), {"vlen-utf8", "vlen-bytes"})) {
      encoding.steps.push_back(normalized(codec, format));
    }
  }
}

bool is_same_step(const CodecDescription& a, const CodecDescription& b) {
  const auto is_within = [](const CodecDescription& some, const CodecDescription& all) {
    const auto& members = some.settings.members();
    return std::all_of(members.begin(), members.end(), [&](const ObjectText::Member& member) {
      const auto other = all.settings.get(member.name);
      // A v2 filter with a big-endian type makes other bytes than the v3 codec of its name.
      if (member.value.starts_with("\">")) return false;
      return other ? *other == member.value : member.name == "typesize";  // v2 does not state it.
    });
  };
  return a.name == b.name && a.told == b.told && is_within(a, b) && is_within(b, a);
}

std::string names_text(const Steps& steps) {
  std::string text;
  for (const CodecDescription& step : steps)
    text.append(text.empty() ? "" : " + ").append(bare_name(step));
  return text.empty() ? "no codec" : text;
}

/// The vlen codec that the output's type implies takes the place of a codec of Python's objects.
void drop_object_codec(Steps& steps, const Warn& warn) {
  const std::string_view name = steps.empty() ? "" : bare_name(steps[0]);
  if (name == "vlen-array") {
    warn(
        fmt::format("stored each ragged row of {} as its little-endian bytes, since few "
                    "implementations read vlen-array",
                    steps[0].settings.get("dtype").value_or("")));
  } else if (name == "json2" || name == "msgpack2") {
    warn(fmt::format("stored the objects as strings, since few implementations read {}", name));
  } else {
    return;
  }
  steps.erase(steps.begin());
}

/// Filters go, since the values that they gave are stored. What was compressed stays so.
Steps portable_steps(const Steps& steps, Format format) {
  Steps kept;
  bool checked = false;
  bool shuffled = false;
  bool shrunk = false;
  for (CodecDescription step : steps) {
    if (step.name == "numcodecs.zlib" && format == Format::v3) step.name = "gzip";
    if (step.name == "blosc" && !is_portable(step, format)) step.settings.set("cname", R"("lz4")");
    if (is_portable(step, format)) {
      kept.push_back(std::move(step));
    } else if (is_checksum(step)) {
      checked = true;
    } else if (step.name == "numcodecs.shuffle") {
      shuffled = true;
    } else {
      shrunk = true;
    }
  }
  const auto compressor = std::find_if_not(kept.begin(), kept.end(), is_checksum);
  const bool is_compressed = compressor != kept.end();
  if (shuffled && (is_compressed || shrunk)) {
    // Blosc is the one portable codec that shuffles. Its level 2 is zstd's default level, 3.
    const CodecDescription blosc{"blosc", ObjectText(R"({"cname": "zstd", "clevel": 2})")};
    kept.insert(is_compressed ? kept.erase(compressor) : kept.begin(), blosc);
  } else if (shrunk && !is_compressed) {
    kept.insert(kept.begin(), {"zstd"});
  }
  if (format == Format::v2 && kept.size() > 1) kept.resize(1);
  if (checked && format == Format::v3 && std::none_of(kept.begin(), kept.end(), is_checksum))
    kept.push_back({"crc32c"});
  return kept;
}

bool is_typed_filter(const CodecDescription& step) {
  return step.name.starts_with(numcodecs) &&
         is_one_of(bare_name(step),
                   {"astype", "bitround", "delta", "fixedscaleoffset", "packbits", "quantize"});
}

/// The compressor of an N5 block, whose header has no place in Zarr.
Steps n5_compression(const ObjectText& compression) {
  const JsonCursor given = JsonCursor::parse(compression.line());
  const std::string type = given["type"].string();
  if (type == "raw") return {};
  CodecDescription step{type == "bzip2" ? "bz2" : type == "xz" ? "lzma" : type};
  const auto keep_number = [&](std::string_view name, int least, int most) {
    const JsonCursor setting = given[name];
    if (setting.is_integer() && setting.number() >= least && setting.number() <= most)
      step.settings.set(name, setting.text());
  };
  if (type == "blosc") {
    if (given["cname"].is_string()) step.settings.set("cname", given["cname"].text());
    keep_number("clevel", 0, 9);
    keep_number("shuffle", 0, 2);
  } else if (is_core_compressor(type)) {
    keep_number("level", 0, type == "zstd" ? 22 : 9);
  }
  return {normalized(step, Format::n5)};
}

void drop_v3_settings(Steps& steps, const Warn& warn) {
  for (CodecDescription& step : steps) {
    if (step.name == "blosc") step.settings.remove("typesize");
    if (step.name == "zstd" && step.settings.get("checksum")) {
      step.settings.remove("checksum");
      warn("dropped zstd's checksum, which several v2 readers refuse");
    }
  }
}

}  // namespace

Encoding Encoding::of(const CodecChain& codecs, Format format, std::size_t rank) {
  Encoding encoding{identity_permutation(rank)};
  add_chain(codecs, format, encoding);
  return encoding;
}

std::vector<std::string> Encoding::requests() const {
  std::vector<std::string> texts;
  if (order != identity_permutation(order.size()))
    texts.push_back(extension_text("transpose", ObjectText().add("order", to_string(order))));
  if (big_endian) texts.push_back(extension_text("bytes", ObjectText().add("endian", R"("big")")));
  for (const CodecDescription& step : steps)
    texts.push_back(extension_text(step.name, step.settings));
  if (texts.empty()) texts.emplace_back("none");
  return texts;
}

std::string Encoding::text() const {
  std::vector<std::string> texts = requests();
  std::erase(texts, "none");
  return list_text(texts);
}

bool is_same_encoding(const Encoding& a, const Encoding& b, const DataType& type) {
  // In v2 each field has a byte order of its own, which `big_endian` does not tell.
  if (a.big_endian && type.kind() == Kind::structured) return false;
  return a.order == b.order && a.big_endian == b.big_endian &&
         std::equal(a.steps.begin(), a.steps.end(), b.steps.begin(), b.steps.end(), is_same_step);
}

bool is_zlib_to_gzip(const Encoding& from, const Encoding& to, const DataType& type) {
  if (from.steps.size() != 1 || from.steps[0].name != "numcodecs.zlib") return false;
  Encoding rewrapped = from;
  rewrapped.steps[0].name = "gzip";
  return is_same_encoding(rewrapped, to, type);
}

bool is_portable(const CodecDescription& step, Format format) {
  // numcodecs is built without Snappy.
  if (step.name == "blosc") return step.settings.get("cname") != R"("snappy")";
  return is_core_compressor(step.name) ||
         step.name == (format == Format::v2 ? "numcodecs.zlib" : "crc32c");
}

Encoding carry_over(Encoding encoding, const DataType& type, Format format, bool keep_codecs,
                    const Warn& warn) {
  Steps& steps = encoding.steps;
  const Dims natural = identity_permutation(encoding.order.size());
  if (format == Format::v2 && encoding.order != natural && encoding.order != reversed(natural)) {
    warn(fmt::format("dropped the axis order {}, which v2 cannot state; chunks are in C order",
                     to_string(encoding.order)));
    encoding.order = natural;
  }
  if (steps.size() == 1 && steps[0].name == "n5") steps = n5_compression(steps[0].settings);
  if (type.kind() == Kind::structured) encoding.big_endian = false;
  if (format == Format::v2) drop_v3_settings(steps, warn);
  if (keep_codecs) {
    // A v3 filter comes ahead of the byte order, where a v2 filter comes after it.
    const auto is_users = [](const CodecDescription& step) { return !step.told.empty(); };
    if (format == Format::v3 && !steps.empty() &&
        (is_typed_filter(steps[0]) || std::any_of(steps.begin(), steps.end(), is_users)))
      encoding.big_endian = false;
    return encoding;
  }
  if (type.is_variable_length()) drop_object_codec(steps, warn);
  const Steps portable = portable_steps(steps, format);
  if (!std::equal(steps.begin(), steps.end(), portable.begin(), portable.end(), is_same_step)) {
    const bool is_snappy = names_text(steps) == names_text(portable);
    warn(fmt::format("replaced {} by {}, since not every implementation reads it",
                     is_snappy ? "Blosc's snappy" : names_text(steps),
                     is_snappy ? "lz4" : names_text(portable)));
  }
  steps = portable;
  return encoding;
}

}  // namespace omnizarr
