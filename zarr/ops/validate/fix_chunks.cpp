// Repairs of chunks. A chunk is replaced only by one that has been decoded to the same elements.
#include "codecs/sharding.hpp"
#include "core/blob.hpp"
#include "zarr/engine/reader.hpp"
#include "zarr/ops/validate/survey.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {
namespace {

bool have_same_elements(const Block& one, const Block& other, const DataType& type) {
  const std::size_t size = element_size(type);
  const Bytes left = one.to_packed(size);
  const Bytes right = other.to_packed(size);
  if (!type.is_variable_length()) return left.text() == right.text();
  for (std::size_t at = 0; at < left.size(); at += size) {
    if (load_le<std::string_view>(left.data() + at) != load_le<std::string_view>(right.data() + at))
      return false;
  }
  return true;
}

/// `stored` cut to the length that its Blosc header states, if that is its only quirk.
std::optional<Bytes> without_padding(const CodecChain& codecs, const Bytes& stored,
                                     const QuirkLog& quirks) {
  constexpr std::size_t frame_size_offset = 12;
  if (!codecs.descriptions().back().name.ends_with("blosc") || quirks.entries().size() != 1 ||
      !quirks.contains(QuirkId::blosc_trailing_bytes)) {
    return std::nullopt;
  }
  const auto size = load_le<std::uint32_t>(stored.data() + frame_size_offset);
  return size < stored.size() ? std::optional(stored.first(size)) : std::nullopt;
}

Bytes repaired(const CodecChain& codecs, const BlobPtr& blob, const Dims& shape, const Dims& cut,
               const Job& job);

Bytes repaired_chunk(const CodecChain& codecs, const Blob& blob, const Dims& shape, const Dims& cut,
                     const Job& job) {
  const Bytes stored = blob.read(0, blob.size());
  QuirkLog quirks(false, false);
  const Block block = decode_chunk({codecs, Blob::of(stored), shape, cut}, {&quirks}, job);
  if (quirks.entries().empty()) return stored;
  const std::optional<Bytes> frame = without_padding(codecs, stored, quirks);
  const Bytes encoded = frame ? *frame : owned(codecs.encode(block, {}));
  const Block again = codecs.decode(encoded, shape, {});
  // Only the part within the array counts: a lossy filter may change the padding.
  const Region within = Region::whole(cut);
  if (!have_same_elements({block.view.select(within), block.swap_width},
                          {again.view.select(within), again.swap_width}, codecs.elements().type)) {
    fail(Errc::unsupported, "encoding it again would change its values");
  }
  return encoded;
}

/// Inner chunks without a quirk keep their bytes.
Bytes repaired_shard(const CodecChain& codecs, const BlobPtr& blob, const Dims& outer_shape,
                     const Dims& outer_cut, const Job& job) {
  const Sharding& sharding = *codecs.sharding();
  const Dims shape = codecs.serialized_shape(outer_shape);
  const Dims cut = codecs.permutation() ? permuted(outer_cut, *codecs.permutation()) : shape;
  const Dims counts = sharding.inner_counts(shape);
  const OpenShard shard = open_shard({codecs, blob, outer_shape, outer_cut}, {});
  std::vector<Parts> inner_chunks(static_cast<std::size_t>(product(counts)));
  job.scheduler.parallel_for(inner_chunks.size(), [&](std::uint64_t item) {
    const auto position = static_cast<std::int64_t>(item);
    const std::optional<ByteRange> range = shard.index.find(position, {});
    if (!range) return;
    const Dims inner = unravel(position, counts);
    inner_chunks[item] = {in_inner_chunk(inner, [&] {
      return repaired(sharding.inner_codecs(),
                      slice_of(shard.data(blob), range->offset, range->length),
                      sharding.inner_shape(), sharding.inner_grid().cut_of(inner, cut), job);
    })};
  });
  const Bytes assembled = join(sharding.assemble(std::move(inner_chunks), shape, {}));
  const Bytes encoded = owned(codecs.encode_bytes(assembled, {}));
  if (codecs.decode_bytes(encoded, codecs.serialized_size(outer_shape), {}).text() !=
      assembled.text()) {
    fail(Errc::unsupported, "encoding it again would change its bytes");
  }
  return encoded;
}

Bytes repaired(const CodecChain& codecs, const BlobPtr& blob, const Dims& shape, const Dims& cut,
               const Job& job) {
  return codecs.sharding() != nullptr ? repaired_shard(codecs, blob, shape, cut, job)
                                      : repaired_chunk(codecs, *blob, shape, cut, job);
}

void repair_chunk(const SurveyedArray& array, const std::string& key, bool durable,
                  const Job& job) {
  const ArrayMetadata& metadata = array.state->metadata;
  const Location& location = array.state->node->location();
  const Dims index = array.index_of(key);
  const auto attempt = [&] {
    const BlobPtr blob = location.store->open(location.key(key), {});
    if (!blob) return true;
    const Bytes value = repaired(*metadata.codecs, blob, metadata.grid.shape_of(index),
                                 metadata.grid.cut_of(index, metadata.shape), job);
    return location.store->put(location.key(key), {&value, 1},
                               {.if_version = blob->version(), .durable = durable});
  };
  with_key(location.show(key), [&] { retry_until_won(location.show(key), attempt); });
}

}  // namespace

void plan_chunk_repair(Survey& survey, const SurveyedArray& array, std::vector<std::string> chunks,
                       const std::set<std::string>& ids) {
  if (chunks.empty() || !array.has_keys) return;
  if (!array.state->node->location().store->traits().writable) return;
  std::string action = fmt::format("rewrite {} of its chunks with the same values", chunks.size());
  const auto repair_all = [quirky = SurveyedArray{array.subject, array.handle, array.state,
                                                  array.summary, true, std::move(chunks)},
                           durable = survey.options.durable] {
    const Job job = Access::of(quirky.handle).job(*quirky.state);
    job.scheduler.parallel_for(quirky.chunks.size(), [&](std::uint64_t position) {
      repair_chunk(quirky, quirky.chunks[position], durable, job);
    });
  };
  survey.repairs.push_back(
      {{{ids.begin(), ids.end()}, array.subject.path, std::move(action)}, repair_all});
}

}  // namespace omnizarr
