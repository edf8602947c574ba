#include "core/error.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

ForwardingStore::ForwardingStore(std::shared_ptr<Store> inner) : inner_(std::move(inner)) {
  if (!inner_) fail(Errc::invalid_argument, "the store is null");
}

std::shared_ptr<Blob> ForwardingStore::open(std::string_view key, const FirstRead& first) const {
  return inner_->open(key, first);
}
bool ForwardingStore::put(std::string_view key, std::span<const Bytes> parts,
                          const PutOptions& options) {
  return inner_->put(key, parts, options);
}
bool ForwardingStore::erase(std::string_view key, const PutOptions& options) {
  return inner_->erase(key, options);
}
void ForwardingStore::erase_prefix(std::string_view prefix) { inner_->erase_prefix(prefix); }
void ForwardingStore::list(std::string_view prefix, const Visitor& visit) const {
  inner_->list(prefix, visit);
}
void ForwardingStore::flush() { inner_->flush(); }
StoreTraits ForwardingStore::traits() const { return inner_->traits(); }
std::string ForwardingStore::describe(std::string_view key) const { return inner_->describe(key); }
void ForwardingStore::list_all(std::string_view prefix, const Visitor& visit) const {
  inner_->list_all(prefix, visit);
}
std::unique_ptr<Staging> ForwardingStore::stage(std::string_view prefix,
                                                const StagingOptions& options) {
  return inner_->stage(prefix, options);
}
std::string ForwardingStore::identity(std::string_view prefix) const {
  return inner_->identity(prefix);
}
unsigned ForwardingStore::concurrent_requests() const { return inner_->concurrent_requests(); }
bool ForwardingStore::is_atomic(StoreChange change, std::string_view key) const {
  return inner_->is_atomic(change, key);
}
std::optional<std::string> ForwardingStore::local_folder(std::string_view prefix) const {
  return inner_->local_folder(prefix);
}
std::vector<Quirk> ForwardingStore::quirks() const { return inner_->quirks(); }
std::vector<Error> ForwardingStore::faults(std::string_view prefix) const {
  return inner_->faults(prefix);
}

}  // namespace omnizarr
