// The members that Store supplies itself.
#include "omnizarr/store.hpp"

#include "core/error.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {

bool Store::put(std::string_view key, std::span<const Bytes> /*parts*/,
                const PutOptions& /*options*/) {
  throw Error(Errc::read_only, "the store cannot be written", describe(key));
}

bool Store::erase(std::string_view key, const PutOptions& /*options*/) {
  throw Error(Errc::read_only, "the store cannot erase", describe(key));
}

void Store::erase_prefix(std::string_view prefix) {
  std::vector<std::string> keys;
  walk_keys(*this, std::string(prefix), [&](const std::string& key, std::uint64_t) {
    keys.push_back(std::string(prefix) + key);
    return true;
  });
  for (const std::string& key : keys) erase(key, {});
}

void Store::list(std::string_view prefix, const Visitor& /*visit*/) const {
  throw Error(Errc::unsupported, "the store cannot list its keys", describe(prefix));
}

std::optional<Bytes> Store::get(std::string_view key) const {
  return reread_on_conflict([&]() -> std::optional<Bytes> {
    const std::shared_ptr<Blob> blob = open(key, {});
    if (!blob) return std::nullopt;
    return blob->read(0, blob->size());
  });
}

void Store::set(std::string_view key, const Bytes& value) { put(key, {&value, 1}, {}); }

}  // namespace omnizarr
