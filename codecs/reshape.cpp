// https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/reshape
#include "codecs/registry.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

/// How one axis of the result gets its length.
struct Axis {
  static constexpr std::int64_t the_rest = -1;
  static constexpr std::int64_t from_inputs = 0;

  std::int64_t length = from_inputs;
  Dims inputs{};
};

std::int64_t product_of(const Dims& shape, std::size_t first, std::size_t end) {
  Dims part;
  for (std::size_t axis = first; axis < end; ++axis) part.push_back(shape[axis]);
  return product(part);
}

class Reshape final : public ArrayCodec {
 public:
  Reshape(std::vector<Axis> axes, std::size_t element_size)
      : axes_(std::move(axes)), element_size_(element_size) {}

  Dims encoded_shape(const Dims& decoded) const override {
    Dims shape;
    for (const Axis& axis : axes_) {
      shape.push_back(axis.length > 0 ? axis.length : product(permuted(decoded, axis.inputs)));
    }
    const std::int64_t count = product(decoded);
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      if (axes_[i].length != Axis::the_rest) continue;
      shape[i] = std::max<std::int64_t>(count / checked_product(shape).value_or(count), 1);
    }
    if (checked_product(shape) != count) {
      fail(Errc::invalid_metadata, "a chunk of {} cannot take the shape {}", to_string(decoded),
           to_string(shape));
    }
    for (std::size_t i = 0; i < axes_.size(); ++i) require_aligned(decoded, shape, i);
    return shape;
  }

  Block encode(Block decoded, const ChunkContext& /*chunk*/) const override {
    const Dims shape = encoded_shape(decoded.view.shape);
    return reshaped(decoded, shape);
  }

  Block decode(Block encoded, const Dims& shape, const ChunkContext& /*chunk*/) const override {
    return reshaped(encoded, shape);
  }

 private:
  /// An axis that is made of input axes must run over just those.
  void require_aligned(const Dims& from, const Dims& to, std::size_t axis) const {
    const Dims& inputs = axes_[axis].inputs;
    if (inputs.empty()) return;
    const auto first = static_cast<std::size_t>(inputs[0]);
    const auto last = static_cast<std::size_t>(inputs[inputs.size() - 1]);
    if (product_of(to, 0, axis) != product_of(from, 0, first) ||
        product_of(to, axis + 1, to.size()) != product_of(from, last + 1, from.size())) {
      fail(Errc::invalid_metadata, "axis {} of {} does not line up with the axes {} of {}", axis,
           to_string(to), to_string(inputs), to_string(from));
    }
  }

  Block reshaped(const Block& block, const Dims& shape) const {
    Block result =
        Block::packed(block.to_packed(element_size_, block.swap_width), shape, element_size_);
    result.swap_width = block.swap_width;
    // A copy of strings still refers to the text of the original.
    if (result.view.data != block.view.data) result.owner = both(result.owner, block.owner);
    return result;
  }

  std::vector<Axis> axes_;
  std::size_t element_size_;
};

}  // namespace

AnyCodec make_reshape(CodecSetup& setup) {
  const JsonCursor list = setup.settings.value("shape");
  std::vector<Axis> axes;
  std::int64_t next_input = 0;
  bool has_rest = false;
  for (const JsonCursor& entry : list.items()) {
    if (axes.size() == max_rank) list.refuse("more than 32 axes", Errc::limit_exceeded);
    Axis& axis = axes.emplace_back();
    if (!entry.is_list()) {
      axis.length = entry.integer(Axis::the_rest, INT64_MAX);
      if (axis.length == 0 || (axis.length == Axis::the_rest && std::exchange(has_rest, true))) {
        entry.expected("a positive length, a list of axes, or the only -1");
      }
      continue;
    }
    axis.inputs = entry.dims(0);
    for (const std::int64_t input : axis.inputs) {
      if (input < next_input || input >= static_cast<std::int64_t>(setup.shape.size())) {
        entry.expected(fmt::format("axes below {}, in increasing order", setup.shape.size()));
      }
      next_input = input + 1;
    }
  }
  return std::make_shared<const Reshape>(std::move(axes), element_size(setup.elements.type));
}

}  // namespace omnizarr
