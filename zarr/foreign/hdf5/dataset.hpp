// A dataset as an array: its elements, its chunks, and whether omnizarr or libhdf5 decodes them.
#pragma once

#include "omnizarr/store.hpp"
#include "zarr/foreign/hdf5/filters.hpp"
#include "zarr/foreign/hdf5/types.hpp"

namespace omnizarr::hdf5 {

/// A Dataset is immutable. Its shapes include the axes of an HDF5 array type, which come last.
struct Dataset {
  /// `presented_shape` may exceed the dataset's own shape. Throws Errc::unsupported if the values
  /// are in other files.
  Dataset(std::shared_ptr<const Handle> dataset, std::shared_ptr<const Blob> file_content,
          const Dims& presented_shape);

  /// Returns the codecs of a chunk with this filter mask. The caller needs no Lock.
  std::shared_ptr<const CodecChain> codecs(const CodecEnvironment& environment,
                                           unsigned mask = 0) const;
  /// Describes the dataset as JSON text, which serves as its metadata document.
  std::string description() const;

  std::shared_ptr<const Handle> handle;
  std::shared_ptr<const Blob> content;
  Handle properties;
  H5D_layout_t layout;
  Handle file_type;
  ElementType element;
  Fill fill;
  std::vector<Filter> filters;
  /// The shape of the dataspace.
  Dims extent;
  Dims shape;
  /// A dataset without chunks is cut into slabs. Each slab is one byte range, and acts as a chunk.
  Dims chunk_shape;
  /// Whether chunks are taken from the file as they are. Otherwise libhdf5 decodes them.
  bool is_raw;
};

}  // namespace omnizarr::hdf5
