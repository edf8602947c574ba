// Reading, writing and appending. The C++ API trusts a view to lie within the caller's memory, so
// each is checked here against the size that the caller gives.
#include <algorithm>
#include <utility>

#include "bindings/c/handles.hpp"
#include "bindings/c/values.hpp"

using namespace omnizarr::c;

namespace omnizarr::c {
namespace {

std::string lengths_text(const Shape& shape) {
  std::string text;
  for (const std::uint64_t length : shape)
    text += (text.empty() ? "" : ", ") + std::to_string(length);
  return "[" + text + "]";
}

/// A copy shares the positions of lists.
Selection entries_of(const oz_selection* selection) {
  return selection != nullptr ? checked(selection, "selection").entries : Selection();
}

Shape appended_shape(const Array& array, std::size_t axis, std::int64_t length) {
  Shape shape = array.shape();
  if (axis >= shape.size())
    refuse("axis", "the shape " + lengths_text(shape) + " has no axis " + std::to_string(axis));
  shape[axis] = non_negative(length, "length");
  return shape;
}

/// The options of one call, which make its views.
class Transfer {
 public:
  enum class Direction { read, write };

  Transfer(const oz_node* node, const oz_io_options* options, Direction direction)
      : array(array_of(node)),
        given_(
            struct_from(options, OZ_SIZE_THROUGH(oz_io_options, progress_user), "oz_io_options")),
        is_write_(direction == Direction::write),
        flags_(given_.flags, OZ_COLUMN_MAJOR | OZ_CAST_EXACT | OZ_CAST_NEAREST |
                                 (is_write_ ? std::int64_t{OZ_STORE_FILL_CHUNKS} : 0)) {
    reading.cast = writing.cast = cast_from(flags_, Cast::none);
    reading.field = list_from(given_.field, "field");
    if (is_write_ && !reading.field.empty()) refuse("field", "a write takes whole records");
    writing.store_fill_chunks = flags_.has(OZ_STORE_FILL_CHUNKS);
    connect_progress(reading, given_.progress, given_.progress_user);
    connect_progress(writing, given_.progress, given_.progress_user);
  }

  /// The caller's memory, as elements of a fixed size. A write does not change it.
  ArrayView memory_view(const Shape& shape, const void* data, std::size_t size) const {
    const DataType type =
        given_.data_type != nullptr ? DataType::parse(given_.data_type) : stored_type();
    if (type.is_variable_length())
      refuse("data_type", "the type " + type.name() + " needs the functions named *_strings");
    auto* const bytes =
        items(static_cast<std::byte*>(const_cast<void*>(data)), size, "data").data();
    if (has_strides()) {
      ArrayView view{nullptr, type, shape, checked_strides(shape, type.size(), size)};
      if (element_count(shape) != 0) view.data = bytes + given_.byte_offset;
      return view;
    }
    const std::uint64_t needed = element_count(shape, type.size()) * type.size();
    if (size != needed) {
      refuse("size", "found " + std::to_string(size) + " bytes, expected " +
                         std::to_string(needed) + " for " + lengths_text(shape) + " " +
                         type.name());
    }
    return {bytes, type, shape, packed_strides(shape, type.size())};
  }

  /// A view of strings, which are in the caller's order. Strings of a fixed length are converted.
  ArrayView view_of_strings(const Shape& shape, std::vector<std::string>& strings) const {
    const DataType stored = stored_type();
    const bool is_bytes =
        stored.kind() == DataType::Kind::bytes || stored.kind() == DataType::Kind::fixed_bytes;
    return {strings.data(), DataType::parse(is_bytes ? "bytes" : "string"), shape,
            packed_strides(shape, sizeof(std::string))};
  }

  /// Must be called before strings are read or written.
  void prepare_for_strings() {
    if (given_.data_type != nullptr || has_strides())
      refuse("options", "strings take no data_type and no strides");
    const DataType stored = stored_type();
    if (!stored.is_variable_length() && stored.kind() != DataType::Kind::fixed_string &&
        stored.kind() != DataType::Kind::fixed_bytes) {
      throw Error(Errc::invalid_argument, "found " + stored.name() + ", expected strings or bytes",
                  array.path());
    }
    reading.cast = writing.cast = Cast::exact;
  }

  const Array& array;
  ReadOptions reading;
  WriteOptions writing;

 private:
  bool has_strides() const {
    return given_.byte_strides != nullptr || given_.stride_count != 0 || given_.byte_offset != 0;
  }

  /// The type of the array's elements, or of the field that is read.
  DataType stored_type() const {
    DataType type = array.data_type();
    for (const std::string& name : reading.field) {
      const std::vector<DataType::Field> fields = type.fields();
      const auto found = std::find_if(fields.begin(), fields.end(),
                                      [&](const DataType::Field& one) { return one.name == name; });
      if (found == fields.end()) refuse("field", type.name() + " has no field " + name);
      type = found->type;
    }
    return type;
  }

  /// An empty list stands for row-major order.
  std::vector<std::int64_t> packed_strides(const Shape& shape, std::size_t element_size) const {
    std::vector<std::int64_t> strides;
    if (!flags_.has(OZ_COLUMN_MAJOR) || element_count(shape, element_size) == 0) return strides;
    strides.reserve(shape.size());
    std::uint64_t stride = element_size;
    for (const std::uint64_t length : shape)
      strides.push_back(static_cast<std::int64_t>(std::exchange(stride, stride * length)));
    return strides;
  }

  std::vector<std::int64_t> checked_strides(const Shape& shape, std::size_t element_size,
                                            std::size_t size) const {
    if (flags_.has(OZ_COLUMN_MAJOR)) refuse("flags", "OZ_COLUMN_MAJOR takes no strides");
    if (given_.stride_count != shape.size()) {
      refuse("stride_count", "found " + std::to_string(given_.stride_count) +
                                 ", expected one for each axis of " + lengths_text(shape));
    }
    const auto stated = items(given_.byte_strides, given_.stride_count, "byte_strides");
    std::vector<std::int64_t> strides(shape.size());
    if (element_count(shape) == 0) return strides;
    const auto refuse_outside = [&] {
      refuse("size", "with these strides, " + lengths_text(shape) + " elements of " +
                         std::to_string(element_size) + " bytes reach outside the " +
                         std::to_string(size) + " bytes");
    };
    if (element_size > size || given_.byte_offset > size - element_size) refuse_outside();
    std::uint64_t room_before = given_.byte_offset;
    std::uint64_t room_after = size - element_size - given_.byte_offset;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) continue;
      strides[axis] = stated[axis];
      const auto bits = static_cast<std::uint64_t>(stated[axis]);
      const std::uint64_t distance = stated[axis] < 0 ? 0 - bits : bits;
      if (!is_write_ && distance < element_size)
        refuse("byte_strides", "the elements along axis " + std::to_string(axis) + " overlap");
      std::uint64_t& room = stated[axis] < 0 ? room_before : room_after;
      if (distance > room / (shape[axis] - 1)) refuse_outside();
      room -= distance * (shape[axis] - 1);
    }
    return strides;
  }

  const oz_io_options given_;
  const bool is_write_;
  const Flags flags_;
};

std::vector<std::string> strings_from(const Shape& shape, const std::int64_t* offsets,
                                      std::size_t count, const char* bytes, std::size_t size) {
  if (count != element_count(shape)) {
    refuse("count",
           "found " + std::to_string(count) + " strings for the shape " + lengths_text(shape));
  }
  const std::span<const char> text = items(bytes, size, "bytes");
  const std::span<const std::int64_t> ends = items(offsets, count + 1, "offsets");
  if (!std::is_sorted(ends.begin(), ends.end()) || ends.front() < 0 ||
      std::cmp_greater(ends.back(), size)) {
    refuse("offsets", "they must not fall, and must lie from 0 to " + std::to_string(size));
  }
  std::vector<std::string> strings(count);
  for (std::size_t i = 0; i < count; ++i)
    strings[i].assign(text.begin() + ends[i], text.begin() + ends[i + 1]);
  return strings;
}

}  // namespace
}  // namespace omnizarr::c

oz_status oz_array_selection_shape(const oz_node* array, const oz_selection* selection,
                                   const oz_io_options* options, int64_t* lengths, size_t capacity,
                                   size_t* rank) {
  return guarded([&] {
    const Transfer transfer(array, options, Transfer::Direction::read);
    give_lengths(transfer.array.shape_of(entries_of(selection), transfer.reading), lengths,
                 capacity, rank);
  });
}

oz_status oz_array_read(const oz_node* array, const oz_selection* selection, void* data,
                        size_t size, const oz_io_options* options) {
  return guarded([&] {
    const Transfer transfer(array, options, Transfer::Direction::read);
    const omnizarr::Selection entries = entries_of(selection);
    const omnizarr::Shape shape = transfer.array.shape_of(entries, transfer.reading);
    transfer.array.read_into(entries, transfer.memory_view(shape, data, size), transfer.reading);
  });
}

oz_status oz_array_write(oz_node* array, const oz_selection* selection, const void* data,
                         size_t size, const oz_io_options* options) {
  return guarded([&] {
    const Transfer transfer(array, options, Transfer::Direction::write);
    const omnizarr::Selection entries = entries_of(selection);
    const omnizarr::Shape shape = transfer.array.shape_of(entries);
    transfer.array.write(entries, transfer.memory_view(shape, data, size), transfer.writing);
  });
}

oz_status oz_array_append(oz_node* array, size_t axis, int64_t length, const void* data,
                          size_t size, const oz_io_options* options) {
  return guarded([&] {
    const Transfer transfer(array, options, Transfer::Direction::write);
    const omnizarr::Shape shape = appended_shape(transfer.array, axis, length);
    transfer.array.append(transfer.memory_view(shape, data, size), axis, transfer.writing);
  });
}

oz_status oz_array_read_strings(const oz_node* array, const oz_selection* selection,
                                const oz_io_options* options, oz_strings** strings) {
  return hand_over(strings, [&] {
    Transfer transfer(array, options, Transfer::Direction::read);
    transfer.prepare_for_strings();
    const omnizarr::Selection entries = entries_of(selection);
    const omnizarr::Shape shape = transfer.array.shape_of(entries, transfer.reading);
    std::vector<std::string> values(omnizarr::element_count(shape, sizeof(std::string)));
    transfer.array.read_into(entries, transfer.view_of_strings(shape, values), transfer.reading);
    oz_strings list;
    list.offsets.reserve(values.size() + 1);
    for (std::string& value : values) list.add(std::exchange(value, {}));
    return list;
  });
}

oz_status oz_array_write_strings(oz_node* array, const oz_selection* selection,
                                 const int64_t* offsets, size_t count, const char* bytes,
                                 size_t size, const oz_io_options* options) {
  return guarded([&] {
    Transfer transfer(array, options, Transfer::Direction::write);
    transfer.prepare_for_strings();
    const omnizarr::Selection entries = entries_of(selection);
    const omnizarr::Shape shape = transfer.array.shape_of(entries);
    std::vector<std::string> values = strings_from(shape, offsets, count, bytes, size);
    transfer.array.write(entries, transfer.view_of_strings(shape, values), transfer.writing);
  });
}

oz_status oz_array_append_strings(oz_node* array, size_t axis, int64_t length,
                                  const int64_t* offsets, size_t count, const char* bytes,
                                  size_t size, const oz_io_options* options) {
  return guarded([&] {
    Transfer transfer(array, options, Transfer::Direction::write);
    transfer.prepare_for_strings();
    const omnizarr::Shape shape = appended_shape(transfer.array, axis, length);
    std::vector<std::string> values = strings_from(shape, offsets, count, bytes, size);
    transfer.array.append(transfer.view_of_strings(shape, values), axis, transfer.writing);
  });
}
