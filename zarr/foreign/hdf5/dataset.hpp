// A dataset as an array: its elements, its chunks, and whether omnizarr or libhdf5 decodes them.
#pragma once

#include <memory>
#include <optional>

#include "core/function_ref.hpp"
#include "omnizarr/store.hpp"
#include "zarr/foreign/hdf5/filters.hpp"
#include "zarr/foreign/hdf5/text_fields.hpp"
#include "zarr/foreign/hdf5/types.hpp"

namespace omnizarr::hdf5 {

/// A Dataset is immutable. Its shapes include the axes of an HDF5 array type, which come last.
struct Dataset {
  /// `presented_shape` may exceed the dataset's own shape. Throws Errc::unsupported if the values
  /// are in other files. Records with text fields are all read, in order to measure the text.
  Dataset(std::shared_ptr<const Handle> dataset, std::shared_ptr<const Blob> file_content,
          std::shared_ptr<References> file_references, const Dims& presented_shape);
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;

  /// Returns the codecs of a chunk with this filter mask. The caller needs no Lock.
  std::shared_ptr<const CodecChain> codecs(const CodecEnvironment& environment,
                                           unsigned mask = 0) const;
  /// Describes the dataset as JSON text, which serves as its metadata document.
  std::string description() const;

  /// Lets libhdf5 read the part of a chunk that lies within the dataspace. `out` has room for the
  /// whole chunk, as elements of `element.in_memory`.
  void read_chunk(const Dims& index, std::byte* out) const;
  /// Reads a chunk whose elements have text, and calls `visit` with each item of the part within
  /// the dataspace, in native byte order, and its position in the chunk. It then calls `finish`,
  /// after which the text is freed.
  void visit_chunk(
      const Dims& index, FunctionRef<void(std::size_t, const std::byte*)> visit,
      FunctionRef<void()> finish = [] {}) const;

  std::shared_ptr<const Handle> handle;
  std::shared_ptr<const Blob> content;
  std::shared_ptr<References> references;
  Handle properties;
  H5D_layout_t layout;
  Handle file_type;
  ElementType element;
  /// Present if the elements are records with text fields.
  std::optional<TextFields> text_fields;
  /// The elements as they are presented: `element.stored`, with any text fields widened.
  StoredType stored;
  Fill fill;
  std::vector<Filter> filters;
  /// The shape of the dataspace.
  Dims extent;
  Dims shape;
  /// A dataset without chunks is cut into slabs. Each slab is one byte range, and acts as a chunk.
  Dims chunk_shape;
  /// Whether chunks are taken from the file as they are. Otherwise libhdf5 decodes them.
  bool is_raw = false;
};

}  // namespace omnizarr::hdf5
