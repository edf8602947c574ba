#include "conformance/catalogue/picks.hpp"

#include <utility>

#include "conformance/catalogue/trees.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace omnizarr::conformance {
namespace {

std::string positions_text(const Positions& positions) {
  Texts texts;
  for (const std::int64_t position : positions) texts.push_back(std::to_string(position));
  return list_text(texts);
}

Step checking_whole(const Sample& sample, Values values) {
  return {.op = std::string(check_array_op),
          .members = ObjectText().add("metadata", sample.document().line()),
          .values = std::move(values)};
}

}  // namespace

AxisPick AxisPick::range(const Range& range) {
  AxisPick axis{to_string(Dims{range.start, range.stop, range.step}), {}};
  for_each_index({range}, [&](const Dims& at) { axis.positions.push_back(at[0]); });
  return axis;
}

AxisPick AxisPick::list(const Positions& positions) {
  return {ObjectText().add("list", positions_text(positions)).line(), positions};
}

AxisPick AxisPick::mask(std::string_view flags) {
  Texts texts;
  Positions positions;
  for (std::size_t at = 0; at < flags.size(); ++at) {
    texts.emplace_back(flags[at] == '1' ? "true" : "false");
    if (flags[at] == '1') positions.push_back(static_cast<std::int64_t>(at));
  }
  return {ObjectText().add("mask", list_text(texts)).line(), positions};
}

Pick Pick::indices(const std::vector<AxisPick>& axes) {
  Pick pick;
  Texts texts;
  for (const AxisPick& axis : axes) {
    texts.push_back(axis.text);
    pick.axes_.push_back(axis.positions);
  }
  pick.members_.add("indices", list_text(texts));
  return pick;
}

Pick Pick::points(const std::vector<Positions>& axes) {
  Pick pick;
  Texts texts;
  for (const Positions& axis : axes) texts.push_back(positions_text(axis));
  pick.members_.add("points", list_text(texts));
  pick.axes_ = axes;
  pick.is_points_ = true;
  return pick;
}

Dims Pick::shape() const {
  Dims lengths;
  for (const Positions& axis : axes_) lengths.push_back(static_cast<std::int64_t>(axis.size()));
  return is_points_ ? Dims{lengths[0]} : lengths;
}

std::vector<Dims> Pick::elements(const Dims& array_shape) const {
  std::vector<Dims> picked;
  for_each_index(whole(shape()), [&](const Dims& at) {
    Dims index;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      const std::int64_t length = array_shape[axis];
      const std::int64_t given =
          axes_[axis].at(static_cast<std::size_t>(at[is_points_ ? 0 : axis]));
      if (given < -length || given >= length) {
        fail(Errc::out_of_range, "a valid case has the index {} on an axis of {}", given, length);
      }
      index.push_back(given < 0 ? given + length : given);
    }
    picked.push_back(index);
  });
  return picked;
}

Step Pick::write_step(const Sample& sample) const {
  // The values follow the position in the selection, so that repeats of an index get different
  // ones.
  return {.op = "write",
          .members = members_,
          .values = sample.grid(shape(), shape()).generate(whole(shape()), 1)};
}

Script Pick::reading(const Sample& sample) const {
  Values values{sample.type(), shape()};
  for (const Dims& at : elements(sample.shape())) values.elements.push_back(sample.element(at));
  return {sample.files(), {{.op = "read", .members = members_, .values = values}}};
}

Script Pick::writing(const Sample& sample, const std::optional<Element>& constant) const {
  Step write = write_step(sample);
  std::vector<Element>& written = write.values->elements;
  if (constant) written.assign(written.size(), *constant);
  Values after = sample.values(whole(sample.shape()));
  auto next = written.begin();
  for (const Dims& at : elements(sample.shape())) {
    after.elements[static_cast<std::size_t>(ravel(at, sample.shape()))] = *next++;
  }
  return {sample.files(), {write, checking_whole(sample, after)}};
}

Script Pick::refused_reading(const Sample& sample) const {
  return {sample.files(), {failing({.op = "read", .members = members_})}};
}

Script Pick::refused_writing(const Sample& sample) const {
  return {sample.files(),
          {failing(write_step(sample)), holding_files(sample.files()),
           checking_whole(sample, sample.values(whole(sample.shape())))}};
}

}  // namespace omnizarr::conformance
