#include "core/record_field.hpp"

#include "core/cast.hpp"
#include "core/elements.hpp"
#include "core/error.hpp"
#include "core/json.hpp"

namespace omnizarr {

RecordField::RecordField(const DataType& record, const std::vector<std::string>& path)
    : type_(record) {
  for (const std::string& name : path) {
    const DataType parent = type_;
    auto field = parent.fields().begin();
    // A field with no name is padding.
    for (; field != parent.fields().end() && (name.empty() || field->name != name); ++field) {
      offset_ += field_size(*field);
    }
    if (field == parent.fields().end()) {
      fail(Errc::invalid_argument, "the data type {} has no field {}", parent.name(),
           quote_json(name));
    }
    type_ = field->type;
    const Dims strides = packed_strides(to_dims(field->shape), type_.size());
    shape_.insert(shape_.end(), field->shape.begin(), field->shape.end());
    record_strides_.insert(record_strides_.end(), strides.begin(), strides.end());
  }
}

Shape RecordField::shape_in(Shape selected) const {
  selected.insert(selected.end(), shape_.begin(), shape_.end());
  return selected;
}

ArrayView RecordField::bind_output(const ArrayView& out, const Shape& selected) {
  if (shape_.empty()) return out;
  if (out.shape != shape_in(selected)) {
    fail(Errc::invalid_argument, "the values have the shape {}, but the selected field has {}",
         to_string(out.shape), to_string(shape_in(selected)));
  }
  std::vector<std::int64_t> strides = out.byte_strides;
  if (strides.empty()) {
    const Dims packed = packed_strides(to_dims(out.shape), out.data_type.size());
    strides.assign(packed.begin(), packed.end());
  } else if (strides.size() != out.shape.size()) {
    fail(Errc::invalid_argument, "found {} strides for {} axes", strides.size(), out.shape.size());
  }
  output_strides_.assign(strides.end() - std::ssize(shape_), strides.end());
  strides.resize(selected.size());
  return {out.data, out.data_type, selected, strides};
}

void RecordField::copy_out(const Block& records, const View& to, const DataType& to_type,
                           Cast cast) const {
  if (to.shape.size() + shape_.size() > max_rank) {
    fail(Errc::limit_exceeded, "the array and the field have more than {} axes", max_rank);
  }
  ConstView source = records.view;
  source.data += offset_;
  View target = to;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    source.shape.push_back(static_cast<std::int64_t>(shape_[axis]));
    source.strides.push_back(record_strides_[axis]);
    target.strides.push_back(output_strides_[axis]);
  }
  target.shape = source.shape;
  if (type_.kind() != Kind::boolean)
    return cast_elements(source, type_, target, to_type, cast, records.swap_width);
  // No codec has checked that a bool within a record is 0 or 1, so this cast does.
  const Elements checked(type_, source.shape);
  cast_elements(source, DataType::of<std::uint8_t>(), checked.view(), type_, Cast::exact);
  cast_elements(checked.block().view, type_, target, to_type, cast);
}

}  // namespace omnizarr
