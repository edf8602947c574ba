// numcodecs' vlen-array: https://numcodecs.readthedocs.io/en/stable/other/vlen.html
// Stored form: that of vlen-bytes, in which each element is a row of packed items of `dtype`. An
// element is read as those bytes, in native byte order.
#include <algorithm>
#include <utility>

#include "codecs/read_only.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr {
namespace {

class VlenArray final : public Deserializer {
 public:
  VlenArray(std::shared_ptr<const Serializer> rows, StoredType item)
      : rows_(std::move(rows)), item_(std::move(item)) {}

  SizeBound encoded_size(const Dims& shape) const override { return rows_->encoded_size(shape); }

  Block decode(Bytes encoded, const Dims& shape, const ChunkContext& chunk) const override {
    std::byte* swappable = nullptr;
    if (!item_.order.is_native()) {
      Buffer copy(encoded.size());
      swappable = copy.data();
      std::copy_n(encoded.data(), encoded.size(), swappable);
      encoded = std::move(copy);
    }
    Block block = rows_->decode(encoded, shape, chunk);
    const std::size_t size = item_.type.size();
    for (std::int64_t i = 0, count = product(shape); i < count; ++i) {
      const auto row = as_bytes(load_le<std::string_view>(
          block.view.data + static_cast<std::size_t>(i) * sizeof(std::string_view)));
      if (row.size() % size != 0) {
        fail(Errc::corrupt_data, "element {} has {} bytes, which is no whole number of {}", i,
             row.size(), item_.type.name());
      }
      if (swappable != nullptr)
        item_.order.apply(swappable + (row.data() - encoded.data()), row.size() / size, size);
    }
    return block;
  }

 private:
  std::shared_ptr<const Serializer> rows_;
  StoredType item_;
};

}  // namespace

AnyCodec make_vlen_array(CodecSetup& setup) {
  auto rows = std::get<std::shared_ptr<const Serializer>>(make_vlen_bytes(setup));
  const Fill& fill = setup.elements.fill;
  if (fill.is_stated() && !fill.bytes().empty())
    fail(Errc::unsupported, "the fill value of ragged rows must be 0, null or \"\"");
  return std::make_shared<const VlenArray>(std::move(rows),
                                           parse_v2_type(setup.settings.value("dtype")));
}

}  // namespace omnizarr
