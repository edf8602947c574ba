#include "zarr/engine/random_array_testing.hpp"

#include <vector>

#include "tests/support/testing.hpp"

namespace omnizarr::testing {
namespace {

std::string random_transpose(std::mt19937_64& random, Dims& shape) {
  Dims order = identity_permutation(shape.size());
  for (std::size_t i = 1; i < order.size(); ++i) std::swap(order[i], order[random() % (i + 1)]);
  shape = permuted(shape, order);
  return R"({"name": "transpose", "configuration": {"order": )" + to_string(order) + "}},";
}

std::string random_codecs(std::mt19937_64& random, Dims shape, int depth) {
  std::string text = "[";
  while (random() % 3 == 0) text += random_transpose(random, shape);
  if (depth < 2 && random() % 2 == 0) {
    for (std::int64_t& length : shape) {
      if (const std::int64_t divisor = pick(random, 1, 3); length % divisor == 0) length /= divisor;
    }
    text += R"({"name": "sharding_indexed", "configuration": {"chunk_shape": )" + to_string(shape) +
            R"(, "index_location": )" + (random() % 2 == 0 ? R"("start")" : R"("end")") +
            R"(, "codecs": )" + random_codecs(random, shape, depth + 1) + "}}";
  } else {
    text += random() % 3 == 0 ? R"({"name": "bytes", "configuration": {"endian": "big"}})"
                              : R"("bytes")";
  }
  const std::vector<std::string> extras{"zstd", "gzip", "blosc", "crc32c"};
  while (random() % 3 == 0) text += ",\"" + extras[random() % extras.size()] + "\"";
  return text + "]";
}

}  // namespace

std::string random_metadata(std::mt19937_64& random, const Dims& shape) {
  Dims chunk;
  std::string edges;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    chunk.push_back(pick(random, 1, 6));
    edges += (axis == 0 ? "[" : ",[") + std::to_string(2 * chunk[axis]) + "," +
             to_string(Dims{chunk[axis], 12}) + "]";
  }
  return R"({"zarr_format": 3, "node_type": "array", "data_type": "int32", "fill_value": -7,
             "chunk_key_encoding": "default", "shape": )" +
         to_string(shape) + R"(, "chunk_grid": )" +
         (random() % 5 == 0
              ? R"({"name": "rectilinear", "configuration": {"kind": "inline", "chunk_shapes": [)" +
                    edges + "]}}"
              : R"({"name": "regular", "configuration": {"chunk_shape": )" + to_string(chunk) +
                    "}}") +
         R"(, "codecs": )" + random_codecs(random, chunk, 0) + "}";
}

}  // namespace omnizarr::testing
