// https://zarr-specs.readthedocs.io/en/latest/v3/codecs/transpose/
// Only the strides are permuted; the elements move in the copy that follows anyway.
#include "codecs/registry.hpp"
#include "codecs/setting_lists.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

class Transpose final : public ArrayCodec {
 public:
  explicit Transpose(const Dims& order) : order_(order), inverse_(inverse_permutation(order)) {}

  Dims encoded_shape(const Dims& decoded) const override { return permuted(decoded, order_); }
  const Dims* permutation() const override { return &order_; }

  Block encode(Block block, const ChunkContext& /*chunk*/) const override {
    block.view = block.view.permuted(order_);
    return block;
  }

  Block decode(Block block, const Dims& /*shape*/, const ChunkContext& /*chunk*/) const override {
    block.view = block.view.permuted(inverse_);
    return block;
  }

 private:
  Dims order_;
  Dims inverse_;
};

}  // namespace

std::shared_ptr<const ArrayCodec> transpose_codec(const Dims& order) {
  return std::make_shared<Transpose>(order);
}

AnyCodec make_transpose(CodecSetup& setup) {
  const JsonCursor setting = setup.settings.take("order");
  const Dims identity = identity_permutation(setup.shape.size());
  Dims order = reversed(identity);
  if (setting.is("C") || setting.is("F")) {
    setting.tolerate(QuirkId::transpose_letter, setting.shown() + " is not a list of axes");
    if (setting.is("C")) order = identity;
  } else if (setting.exists() || !setup.environment.completing) {
    order = parse_axis_setting(setting, 0);
  }
  if (!std::is_permutation(order.begin(), order.end(), identity.begin(), identity.end())) {
    setting.expected("a permutation of the axes " + to_string(identity));
  }
  setup.settings.record("order", to_string(order));
  return transpose_codec(order);
}

}  // namespace omnizarr
