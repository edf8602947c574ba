#include "conformance/catalogue/recipe.hpp"

#include <algorithm>

#include "core/data_type.hpp"
#include "core/error.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr::conformance {
namespace {

enum Factor : std::size_t { type, byte_order, axis_order, keys, fill, compressor, layout };

const std::string& option(const Recipe& recipe, Factor factor) {
  return Recipe::factors(recipe.v2)[factor][recipe.choices[factor]];
}

/// The spelling that is hardest to get right: NaN, or an integer's extreme.
Sample with_extreme_fill(const Sample& sample) {
  const DataType& type = sample.type();
  const std::size_t size = number_format(type)->size();
  const Element nan = bits(size == 2 ? "7e00" : size == 4 ? "7fc00000" : "7ff8000000000000");
  const std::uint64_t all_ones = ~std::uint64_t{0} >> (64 - 8 * size);
  switch (type.kind()) {
    case Kind::floating: return sample.fill("'NaN'", nan);
    case Kind::complex: return sample.fill("[0.0, 'NaN']", Element(size, '\0') + nan);
    case Kind::unsigned_integer:
      return sample.fill(std::to_string(all_ones), Element(size, '\xFF'));
    case Kind::signed_integer:
      return sample.fill(
          fmt::format("-{}", all_ones / 2),
          ("\x01" + Element(size - 1, '\0')).replace(size - 1, 1, size == 1 ? "\x81" : "\x80"));
    default: return sample;
  }
}

Sample with_fill(const Sample& sample, const std::string& choice) {
  if (choice == "small") return sample;
  if (choice == "extreme") return with_extreme_fill(sample);
  const Kind kind = sample.type().kind();
  const char* const zero = kind == Kind::boolean ? "false" : kind == Kind::complex ? "[0, 0]" : "0";
  return sample.fill(zero, Element(sample.type().size(), '\0'));
}

Sample v2_sample(const Recipe& recipe, const Dims& shape, const Dims& chunks) {
  std::string dtype = numpy_type_string(DataType::parse(option(recipe, type)));
  if (dtype[0] == '<' && option(recipe, byte_order) == "be") dtype[0] = '>';
  const std::string& name = option(recipe, compressor);
  const std::string& separator = option(recipe, keys);
  return Sample::v2(dtype)
      .grid(shape, chunks)
      .set("order", option(recipe, axis_order) == "f" ? "'F'" : "'C'")
      .keys("", separator == "dot"     ? "."
                : separator == "slash" ? "/"
                                       : "")
      .compressor(name == "raw"     ? "null"
                  : name == "blosc" ? v2_blosc("lz4", 1)
                                    : v2_codec(name, "'level': 4"));
}

Texts chunk_codecs(const Recipe& recipe, std::size_t rank, int item_size) {
  Texts codecs;
  Dims order = identity_permutation(rank);
  const std::string& axes = option(recipe, axis_order);
  if (axes == "rotated" && rank > 0) std::rotate(order.begin(), order.begin() + 1, order.end());
  if (axes != "c" && rank > 0) codecs.push_back(transpose(axes == "f" ? reversed(order) : order));
  codecs.push_back(option(recipe, byte_order) == "be" ? big() : little());
  const std::string& name = option(recipe, compressor);
  if (name == "gzip") codecs.push_back(gzip());
  if (name == "zstd") codecs.push_back(zstd());
  if (name == "blosc") codecs.push_back(blosc("lz4", "shuffle", item_size));
  if (name == "crc32c") codecs.push_back(crc32c());
  return codecs;
}

Sample v3_sample(const Recipe& recipe, const Dims& shape, const Dims& chunks, const Dims& shards) {
  const std::string& encoding = option(recipe, keys);
  const Sample sample =
      Sample::v3(option(recipe, type))
          .keys(encoding.starts_with("v2") ? "v2" : "default", encoding.ends_with("dot")     ? "."
                                                               : encoding.ends_with("slash") ? "/"
                                                                                             : "");
  const Texts codecs = chunk_codecs(recipe, shape.size(), static_cast<int>(sample.type().size()));
  const std::string& index = option(recipe, layout);
  if (index == "flat") return sample.grid(shape, chunks).codecs(codecs);
  return sample.grid(shape, shards).codecs({sharding(chunks, codecs, {little(), crc32c()}, index)});
}

}  // namespace

const std::vector<Texts>& Recipe::factors(bool v2) {
  static const Texts types = {"uint8",   "bool",    "int8",      "int16",     "uint16",
                              "int32",   "uint32",  "int64",     "uint64",    "float16",
                              "float32", "float64", "complex64", "complex128"};
  static const Texts fills = {"zero", "small", "extreme"};
  static const std::vector<Texts> of_v2 = {types,      {"le", "be"},
                                           {"c", "f"}, {"dot", "slash", "unstated"},
                                           fills,      {"raw", "zlib", "gzip", "blosc", "zstd"}};
  static const std::vector<Texts> of_v3 = {types,
                                           {"le", "be"},
                                           {"c", "f", "rotated"},
                                           {"slash", "dot", "unstated", "v2dot", "v2slash"},
                                           fills,
                                           {"raw", "gzip", "blosc", "crc32c", "zstd"},
                                           {"flat", "end", "start"}};
  return v2 ? of_v2 : of_v3;
}

Sample Recipe::sample(const Dims& shape, const Dims& chunks, const Dims& shards) const {
  return with_fill(v2 ? v2_sample(*this, shape, chunks) : v3_sample(*this, shape, chunks, shards),
                   option(*this, fill));
}

std::string Recipe::name() const {
  std::string text;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    text += (i == 0 ? "" : ".") + option(*this, static_cast<Factor>(i));
  }
  return text;
}

std::string_view Recipe::clause() const {
  if (option(*this, compressor) == "zstd") return "zstd";
  if (!v2) return "v3.codecs";
  return option(*this, type).starts_with("complex") ? "v2.fill.complex" : "v2.chunks";
}

}  // namespace omnizarr::conformance
