#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "omnizarr/options.hpp"
#include "omnizarr/quirk.hpp"
#include "omnizarr/selection.hpp"
#include "omnizarr/store.hpp"
#include "omnizarr/view.hpp"

namespace omnizarr {

/// A position in the grid of stored chunks, which for a sharded array are its shards.
using ChunkIndex = std::vector<std::uint64_t>;

/// A handle to a stored array. Cheap to copy; any thread may call any member. The handle and its
/// copies know the metadata as it was on opening, or at their last call of refresh() or of a member
/// that changes metadata. Reads rely on that knowledge. Writes check it against the store.
class Array {
 public:
  /// Reads the metadata again, so that the handle sees what others have appended, resized or
  /// replaced. Later reads use no cached chunk that has changed before this call. Throws
  /// Errc::not_found, and leaves the handle as it was, if the array has been erased.
  void refresh() const;

  /// The path or URL, as messages show it.
  std::string path() const;
  Format format() const;
  Shape shape() const;
  std::size_t rank() const;
  /// The number of elements. Throws Errc::limit_exceeded beyond 2^63 - 1.
  std::uint64_t size() const;
  DataType data_type() const;
  /// The unit of reading; in a rectilinear grid, the greatest length along each axis.
  Shape chunks() const;
  /// The unit of storage of a sharded array; otherwise empty.
  Shape shards() const;
  /// What absent chunks read as. `T` must be the array's type.
  template <class T>
  T fill_value() const {
    T value{};
    copy_fill(&value, DataType::of<T>());
    return value;
  }
  /// The same for any type: one element's native bytes, or a string's text. Nothing if the metadata
  /// states none, and then absent chunks read as zeros.
  std::optional<std::string> fill_bytes() const;
  /// The metadata document, as stored.
  nlohmann::json metadata() const;
  /// Those met so far, in the metadata and in the chunks read.
  std::vector<Quirk> quirks() const;

  nlohmann::json attributes() const;
  /// Sets the members of the object `changes` and removes those named in `removed`. All else in
  /// the document stays as it is, byte for byte. NaN and infinities cannot be set.
  void update_attributes(const nlohmann::json& changes,
                         const std::vector<std::string>& removed = {}) const;
  /// An entry per axis. In v2 they are xarray's attribute `_ARRAY_DIMENSIONS`, and all or none
  /// are named.
  DimensionNames dimension_names() const;
  /// Takes an entry per axis, or {} to remove the names.
  void set_dimension_names(const DimensionNames& names) const;

  /// The shape of what `selection` selects.
  Shape shape_of(const Selection& selection) const;

  /// Fills `out` with the selected elements. Absent chunks read as the fill value. `out` must have
  /// the selection's shape. After a throw its contents are unspecified.
  void read_into(const Selection& selection, const ArrayView& out,
                 const ReadOptions& options = {}) const;
  /// The same, in C order, into exactly as many elements as are selected.
  template <class T, std::size_t N>
  void read_into(const Selection& selection, std::span<T, N> out,
                 const ReadOptions& options = {}) const {
    read_into(selection, {out.data(), DataType::of<T>(), shape_for(selection, out.size())},
              options);
  }
  template <class T>
  NdArray<T> read(const Selection& selection = {}, const ReadOptions& options = {}) const {
    NdArray<T> values(shape_of(selection));
    read_into(selection, values.view(), options);
    return values;
  }
  /// Starts to load the selected chunks into the Context's cache, as many as fit, and returns. With
  /// one thread it loads them first; with no cache it does nothing. A chunk that cannot be loaded
  /// is an error only when it is read.
  void prefetch(const Selection& selection) const;

  /// Stores `values`, which must have the selection's shape. Each chunk is replaced atomically;
  /// after a throw some may be new and some old. Writers of disjoint regions lose nothing, even
  /// within one chunk. The selection refers to shape(). Throws Errc::conflict, and writes nothing,
  /// if the array has been replaced or converted, or no longer has all the selected elements.
  void write(const Selection& selection, const ConstArrayView& values,
             const WriteOptions& options = {}) const;
  /// The same, in C order, from exactly as many elements as are selected.
  template <class T, std::size_t N>
  void write(const Selection& selection, std::span<T, N> values,
             const WriteOptions& options = {}) const {
    write(selection, {values.data(), DataType::of<T>(), shape_for(selection, values.size())},
          options);
  }

  /// Changes the lengths of the axes. What is cut off is erased; what is added reads as the fill
  /// value. It waits for a resize or an append that is under way, in any process.
  void resize(const Shape& shape) const;
  /// Lengthens `axis` by `values`, which must match the other axes; values that lack `axis` are one
  /// frame. The shape changes last, so a reader never sees elements that are not there yet. Any
  /// number of threads and processes may append: they take turns. After a throw nothing has been
  /// appended, unless the store also failed to undo the change, and then the message says so.
  void append(const ConstArrayView& values, std::size_t axis = 0,
              const WriteOptions& options = {}) const;
  /// The same, in C order, from the elements of any number of whole frames.
  template <class T, std::size_t N>
  void append(std::span<T, N> values, std::size_t axis = 0,
              const WriteOptions& options = {}) const {
    append({values.data(), DataType::of<T>(), frames_for(axis, values.size())}, axis, options);
  }

  /// The number of stored chunks along each axis, present or not.
  Shape grid_shape() const;
  /// The elements of one stored chunk, cut to the array's bounds: pass it to read() or write().
  Selection chunk_selection(const ChunkIndex& index) const;
  /// The chunk as it is stored, or nothing if it is absent.
  std::optional<Bytes> read_encoded_chunk(const ChunkIndex& index) const;
  /// Stores bytes that are already encoded, unchecked. This and erase_chunk() throw Errc::conflict
  /// as write() does, and also if the chunk has gained elements that the handle does not know of.
  void write_encoded_chunk(const ChunkIndex& index, const Bytes& encoded) const;
  /// Makes the chunk absent.
  void erase_chunk(const ChunkIndex& index) const;
  /// Visits each chunk that is present, with its stored size, in any order. Its time depends on
  /// those alone. Throws Errc::unsupported if the store cannot list.
  void list_chunks(const std::function<void(const ChunkIndex&, std::uint64_t)>& visit) const;

 private:
  friend struct Access;
  struct Impl;
  explicit Array(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}
  /// shape_of(selection), checked to hold `count` elements.
  Shape shape_for(const Selection& selection, std::size_t count) const;
  Shape frames_for(std::size_t axis, std::size_t count) const;
  void copy_fill(void* element, const DataType& type) const;

  std::shared_ptr<Impl> impl_;
};

/// Opens the array at a path or URL, in whichever format it has.
Array open_array(const std::string& path, const OpenOptions& options = {});
/// Opens the array at `path` within `store`; "" is the store's root.
Array open_array(std::shared_ptr<Store> store, const std::string& path,
                 const OpenOptions& options = {});

/// Creates an array with no chunks, and any groups that are missing between it and the root of its
/// hierarchy: the nearest folder above that is a group, or whose name ends in ".zarr".
Array create_array(const std::string& path, const ArrayOptions& options);
/// The same within `store`, whose root is the root of the hierarchy.
Array create_array(std::shared_ptr<Store> store, const std::string& path,
                   const ArrayOptions& options);

}  // namespace omnizarr
