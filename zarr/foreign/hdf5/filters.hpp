// HDF5's filter pipeline as a chain of codecs.
#pragma once

#include "codecs/chain_builder.hpp"
#include "zarr/foreign/hdf5/library.hpp"

namespace omnizarr::hdf5 {

struct Filter {
  H5Z_filter_t id;
  std::string name;
  std::vector<unsigned> values;
};

/// Returns the filters in encoding order.
std::vector<Filter> filters_of(hid_t creation_properties);

/// Whether omnizarr's own codecs can decode all of `filters`.
bool have_codecs(const std::vector<Filter>& filters);
/// Returns a chunk's filter mask without the bits of filters that would have changed nothing.
unsigned effective_mask(const std::vector<Filter>& filters, unsigned mask);
/// Adds the codec of each filter whose bit in `mask` is clear. The caller needs no Lock.
void add_codecs(ChainBuilder& builder, const std::vector<Filter>& filters, unsigned mask);

}  // namespace omnizarr::hdf5
