#include "omnizarr/rewrite_metadata.hpp"

#include "zarr/handles/handles.hpp"
#include "zarr/metadata/authoring.hpp"
#include "zarr/ops/common/ignored_extensions.hpp"

namespace omnizarr {

RewrittenMetadata rewrite_metadata(std::string_view document, const Context& context) {
  const ContextOptions& options = Access::of(context).options;
  AuthoredArray array = author_from_document(document, "", options);
  return {std::move(array.document), std::move(array.repaired),
          ignored_extensions(std::string(document), options)};
}

}  // namespace omnizarr
