#include "zarr/ops/common/zstd_form.hpp"

#include <zstd.h>

#include <algorithm>

namespace omnizarr {

bool ends_in_zstd(const CodecChain& codecs) {
  const std::vector<CodecDescription>& chain = codecs.descriptions();
  const auto last = std::find_if(chain.rbegin(), chain.rend(), [](const CodecDescription& codec) {
    return codec.name != "crc32c";
  });
  return last != chain.rend() && (last->name == "zstd" || last->name == "numcodecs.zstd");
}

std::string_view odd_zstd_form(const Bytes& stream) {
  constexpr std::size_t shortest_frame = 9;
  const std::size_t frame = ZSTD_findFrameCompressedSize(stream.data(), stream.size());
  if (ZSTD_isError(frame) != 0) return "";
  if (stream.size() - frame >= shortest_frame) return "the chunk is several zstd frames";
  const bool is_sized =
      ZSTD_getFrameContentSize(stream.data(), stream.size()) != ZSTD_CONTENTSIZE_UNKNOWN;
  return is_sized ? "" : "the zstd frame does not state its size";
}

}  // namespace omnizarr
