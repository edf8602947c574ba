#include "zarr/ops/convert/blosc_wrapping.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "zarr/ops/common/survey.hpp"

namespace omnizarr {
namespace {

bool is_shuffled_zlib(const ChunkForm& form) {
  // A reader holds a few buffers of a block's size.
  constexpr double largest_block = 64 << 20;
  const std::vector<CodecDescription>& steps = form.encoding.steps;
  return is_core_number(form.type) && steps.size() == 2 && steps[0].name == "numcodecs.shuffle" &&
         steps[0].settings.get("elementsize") == std::to_string(form.type.size()) &&
         steps[1].name == "numcodecs.zlib" && steps[0].told.empty() && steps[1].told.empty() &&
         volume(form.shape) * static_cast<double>(form.type.size()) <= largest_block;
}

}  // namespace

bool is_zlib_to_blosc(const ChunkForm& from, const Encoding& to) {
  if (!is_shuffled_zlib(from) || to.order != from.encoding.order ||
      to.big_endian != from.encoding.big_endian || to.steps.size() != 1) {
    return false;
  }
  const CodecDescription& step = to.steps[0];
  const std::string size = std::to_string(from.type.size());
  return step.name == "blosc" && step.told.empty() && step.settings.get("cname") == R"("zlib")" &&
         step.settings.get("shuffle") == R"("shuffle")" &&
         step.settings.get("typesize").value_or(size) == size &&
         step.settings.get("blocksize").value_or("0") == "0";
}

std::optional<Encoding> blosc_encoding_for(const Mosaic& mosaic, const Shape& chunks) {
  const Mosaic::Plan& plan = mosaic.plan();
  if (!plan.axis || !is_shuffled_zlib({plan.type, plan.layout.chunks, plan.layout.encoding}))
    return std::nullopt;
  Encoding blosc = plan.layout.encoding;
  ObjectText settings(R"({"cname": "zlib", "shuffle": "shuffle"})");
  settings.set("clevel", blosc.steps[1].settings.get("level").value_or("5"));
  if (settings.get("clevel")->starts_with('-')) settings.set("clevel", "5");
  blosc.steps = {{"blosc", settings}};
  const auto copied = std::ranges::count_if(plan.pieces, [&](const MosaicPiece& piece) {
    const std::optional<ChunkForm> form = piece.chunk_form();
    return form && to_shape(form->shape) == chunks && is_zlib_to_blosc(*form, blosc);
  });
  const bool pays = copied != 0 && std::cmp_greater_equal(10 * copied, 9 * plan.pieces.size());
  return pays ? std::optional(blosc) : std::nullopt;
}

std::optional<Parts> as_blosc_frame(const Bytes& zlib, const Dims& shape, const DataType& type) {
  constexpr std::size_t header_size = 16;
  // The header is followed by the offset of the block, and then by the length of its one stream.
  constexpr std::size_t lead_size = header_size + 2 * sizeof(std::uint32_t);
  constexpr unsigned is_shuffled = 0x01;
  constexpr unsigned is_not_split = 0x10;
  constexpr unsigned has_zlib = 3U << 5;
  const auto size = static_cast<std::size_t>(product(shape, type.size()));
  if (lead_size + zlib.size() > header_size + size) return std::nullopt;
  Buffer lead(lead_size);
  std::byte* next = lead.data();
  // The first two are the versions of Blosc's format and of its use of zlib.
  for (const unsigned field :
       {2U, 1U, is_shuffled | is_not_split | has_zlib, static_cast<unsigned>(type.size())}) {
    *next++ = static_cast<std::byte>(field);
  }
  for (const std::size_t field :
       {size, size, lead_size + zlib.size(), header_size + sizeof(std::uint32_t), zlib.size()}) {
    store_le(next, static_cast<std::uint32_t>(field));
    next += sizeof(std::uint32_t);
  }
  return Parts{std::move(lead), zlib};
}

}  // namespace omnizarr
