#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "omnizarr/array.hpp"

namespace omnizarr {

struct BufferedWriterOptions {
  /// For the values that wait and the chunks being stored, of which there is room for one at least.
  std::uint64_t memory_bytes = std::uint64_t{256} << 20;
  /// Where values that exceed the memory wait, in a nameless file. By default $TMPDIR or /tmp.
  std::string spill_folder{};
  WriteOptions write{};
};

/// Takes rows, frames or tiles in any order, and stores each chunk or shard once: when all its
/// elements have come, or else at flush() or close(). Any thread may call any member.
///
/// A call with a wrong argument throws and changes nothing. Any other error ends the writer: what
/// it held is lost, and every later call throws that error again, close() too.
class BufferedWriter {
 public:
  /// A call that stores chunks throws Errc::conflict if the array has since been replaced,
  /// converted or shortened.
  explicit BufferedWriter(const Array& array, const BufferedWriterOptions& options = {});
  BufferedWriter(BufferedWriter&& other) noexcept;
  BufferedWriter& operator=(BufferedWriter&& other) noexcept;
  /// Closes the writer if it is still open, as assigning to it does. Neither can report an error,
  /// so call close() first.
  ~BufferedWriter();

  /// As Array::write. Where selections overlap, the later one counts.
  void write(const Selection& selection, const ConstArrayView& values);
  template <class T, std::size_t N>
  void write(const Selection& selection, std::span<T, N> values) {
    write(selection, {values.data(), DataType::of<T>(), shape_for(selection, values.size())});
  }
  /// As Array::append, but the array gets its new shape at flush() or close(). Until then, others
  /// who append or resize get Errc::conflict. One on another machine waits instead, and takes over
  /// if this writer stores nothing for a minute; this writer then gets Errc::conflict.
  void append(const ConstArrayView& values, std::size_t axis = 0);
  template <class T, std::size_t N>
  void append(std::span<T, N> values, std::size_t axis = 0) {
    append({values.data(), DataType::of<T>(), frames_for(axis, values.size())}, axis);
  }

  /// Stores all that waits. The other elements of incomplete chunks keep their values.
  void flush();
  /// Flushes, and takes no more values.
  void close();

 private:
  class Impl;
  Impl& impl() const;
  Shape shape_for(const Selection& selection, std::size_t count) const;
  Shape frames_for(std::size_t axis, std::size_t count) const;

  std::unique_ptr<Impl> impl_;
};

}  // namespace omnizarr
