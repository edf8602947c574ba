#include "zarr/metadata/document_testing.hpp"

#include "core/json_text.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr::testing {
namespace {

std::string changed(std::string_view document, const Members& changes) {
  ObjectText members(document);
  for (const auto& [name, value] : changes) {
    value.empty() ? members.remove(name) : members.set(name, value);
  }
  return members.text();
}

Keys with_chunks(Keys keys, const Keys& chunks) {
  for (const auto& [key, hex] : chunks) keys[key] = from_hex(hex);
  return keys;
}

std::string number_hex(std::uint64_t number) {
  return to_hex({reinterpret_cast<const char*>(&number), sizeof number});
}

}  // namespace

std::string v2_document(const Members& changes) {
  return changed(R"({"zarr_format": 2, "shape": [2], "chunks": [2], "dtype": "<i2",
                     "fill_value": 0, "order": "C", "filters": null, "compressor": null})",
                 changes);
}

std::string v3_document(const Members& changes) {
  return changed(R"({"zarr_format": 3, "node_type": "array", "shape": [2], "data_type": "int16",
      "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}},
      "fill_value": 0, "attributes": {}, "chunk_grid": )" +
                     regular_grid("[2]") + R"(, "codecs": [)" + little_endian + "]}",
                 changes);
}

Keys v2_keys(const Members& changes, const Keys& chunks) {
  return with_chunks({{".zarray", v2_document(changes)}}, chunks);
}

Keys v3_keys(const Members& changes, const Keys& chunks) {
  return with_chunks({{"zarr.json", v3_document(changes)}}, chunks);
}

std::string regular_grid(const std::string& chunk_shape) {
  return extension_text("regular", ObjectText().add("chunk_shape", chunk_shape));
}

std::string sharded(const std::string& chunk_shape, const std::string& codecs,
                    const std::string& index_codecs) {
  return list_text(
      {extension_text("sharding_indexed", ObjectText()
                                              .add("chunk_shape", chunk_shape)
                                              .add("codecs", list_text({codecs}))
                                              .add("index_codecs", list_text({index_codecs})))});
}

std::string shard_hex(const std::vector<std::string>& inner_chunks) {
  std::string data;
  std::string index;
  for (const std::string& inner : inner_chunks) {
    const std::string bytes = from_hex(inner);
    index +=
        inner.empty() ? std::string(32, 'f') : number_hex(data.size()) + number_hex(bytes.size());
    data += bytes;
  }
  return to_hex(data) + index;
}

std::shared_ptr<Store> store_of(const Keys& keys) {
  auto store = memory_store();
  for (const auto& [key, value] : keys) store->set(key, Bytes(value));
  return store;
}

Keys keys_of(const Store& store) {
  Keys keys;
  walk_keys(store, "", [&](const std::string& key, std::uint64_t /*size*/) {
    keys[key] = store.get(key)->text();
    return true;
  });
  return keys;
}

Array open_keys(const Keys& keys, bool strict) {
  return open_array(store_of(keys), "", {.strict = strict});
}

std::string elements_hex(const Array& array) {
  const DataType type = array.data_type();
  if (!type.is_variable_length()) {
    std::string bytes(array.size() * type.size(), '\x55');
    array.read_into({}, {bytes.data(), type, array.shape()});
    return to_hex(bytes);
  }
  std::vector<std::string> elements(array.size());
  array.read_into({}, {elements.data(), type, array.shape()});
  std::string hex;
  for (const std::string& element : elements) hex += to_hex(element) + ",";
  return hex;
}

}  // namespace omnizarr::testing
