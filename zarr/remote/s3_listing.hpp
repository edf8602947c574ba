// https://docs.aws.amazon.com/AmazonS3/latest/API/API_ListObjectsV2.html
#pragma once

#include "core/function_ref.hpp"
#include "omnizarr/store.hpp"
#include "zarr/remote/s3_client.hpp"

namespace omnizarr::remote {

enum class Depth { one_level, all };

/// Visits the objects whose names begin with `prefix`, page after page, while `visit` returns true.
/// Their names come without the prefix, and need not be keys: some tools mark a folder with an
/// object whose name ends in a slash.
void list_objects(const S3Client& client, const std::string& prefix, Depth depth,
                  FunctionRef<bool(const StoreEntry&)> visit);

/// Returns false only if the server says that listing is not permitted.
bool may_list(const S3Client& client, const std::string& prefix);

}  // namespace omnizarr::remote
