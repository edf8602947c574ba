#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "omnizarr/array.hpp"
#include "omnizarr/export.hpp"

namespace omnizarr {

struct BufferedWriterOptions {
  /// The memory budget for buffered values and for the chunks being stored. The writer always
  /// allows itself at least one such chunk.
  std::uint64_t memory_bytes = std::uint64_t{256} << 20;
  /// The folder where buffered values that exceed the budget are spilled to an unnamed temporary
  /// file. The default is $TMPDIR or /tmp.
  std::string spill_folder{};
  WriteOptions write{};
};

/// Buffers rows, frames or tiles that arrive in any order, and stores each chunk or shard once:
/// when all its elements have arrived, or else at flush() or close(). Any thread may call any
/// member.
///
/// A call with an invalid argument throws and changes nothing. Any other error is fatal to the
/// writer: its buffered values are lost, and every later call, including close(), throws that error
/// again.
class OMNIZARR_EXPORT BufferedWriter {
 public:
  /// A later call that stores chunks throws Errc::conflict if the array has been replaced,
  /// converted or shortened since the writer was constructed.
  explicit BufferedWriter(const Array& array, const BufferedWriterOptions& options = {});
  BufferedWriter(BufferedWriter&& other) noexcept;
  BufferedWriter& operator=(BufferedWriter&& other) noexcept;
  /// The destructor and move assignment close the writer if it is still open. Neither can report an
  /// error, so call close() first.
  ~BufferedWriter();

  /// Works like Array::write. Where selections overlap, the later write wins.
  void write(const Selection& selection, const ConstArrayView& values);
  template <class T, std::size_t N>
  void write(const Selection& selection, std::span<T, N> values) {
    write(selection, {values.data(), DataType::of<T>(), shape_for(selection, values.size())});
  }
  /// Works like Array::append, but the array gets its new shape only at flush() or close(). Until
  /// then, other writers on this machine that append or resize get Errc::conflict. A writer on
  /// another machine waits instead, and takes over if this writer stores nothing for a minute; this
  /// writer then gets Errc::conflict.
  void append(const ConstArrayView& values, std::size_t axis = 0);
  template <class T, std::size_t N>
  void append(std::span<T, N> values, std::size_t axis = 0) {
    append({values.data(), DataType::of<T>(), frames_for(axis, values.size())}, axis);
  }

  /// Stores all buffered values. In an incomplete chunk, the other elements keep their values.
  void flush();
  /// Flushes the writer, which then accepts no more values.
  void close();

 private:
  class OMNIZARR_NO_EXPORT Impl;
  Impl& impl() const;
  Shape shape_for(const Selection& selection, std::size_t count) const;
  Shape frames_for(std::size_t axis, std::size_t count) const;

  std::unique_ptr<Impl> impl_;
};

}  // namespace omnizarr
