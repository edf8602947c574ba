#include "zarr/engine/keyed_chunks.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "core/blocking_tasks.hpp"
#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/stop.hpp"
#include "core/text.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/store/entry_roles.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {
namespace {

void note_mismatch(const KeyEncoding& declared, std::string_view place, QuirkLog& quirks) {
  quirks.note(QuirkId::separator_mismatch,
              fmt::format("the key's separator is not \"{}\", which the metadata states or implies",
                          declared.separator),
              place);
}

}  // namespace

KeyedChunks::KeyedChunks(Location location, KeyEncoding keys, std::size_t rank, bool durable)
    : location_(std::move(location)),
      keys_(std::move(keys)),
      other_keys_(keys_.with_other_separator()),
      rank_(rank),
      durable_(durable),
      concurrent_requests_(location_.store->concurrent_requests()) {}

StoredChunk KeyedChunks::open(const Dims& index, const FirstRead& first, QuirkLog& quirks) const {
  const auto open_with = [&](const KeyEncoding& keys) {
    const std::string key = keys.key(index);
    StoredChunk chunk{nullptr, location_.show(key)};
    chunk.blob =
        with_key(chunk.place, [&] { return location_.store->open(location_.key(key), first); });
    return chunk;
  };
  StoredChunk chunk = open_with(keys_);
  if (chunk.blob || !keys_.separator_in_doubt) return chunk;
  StoredChunk other = open_with(other_keys_);
  if (!other.blob) return chunk;
  note_mismatch(keys_, other.place, quirks);
  return other;
}

bool KeyedChunks::start_open_key(const std::string& key, const FirstRead& first,
                                 const std::stop_token& stop, const OpenCallback& done) const {
  const std::string place = location_.show(key);
  const auto opened = [place, done](std::shared_ptr<Blob> blob, std::exception_ptr error) {
    try {
      if (error) with_key(place, [&] { std::rethrow_exception(error); });
    } catch (...) {
      error = std::current_exception();
    }
    done({std::move(blob), place}, std::move(error));
  };
  if (with_key(place, [&] {
        return location_.store->start_open(location_.key(key), first, stop, opened);
      }))
    return true;
  may_start_open_ = false;
  return false;
}

bool KeyedChunks::start_open(const Dims& index, const FirstRead& first, QuirkLog& quirks,
                             const std::stop_token& stop, const OpenCallback& done) const {
  if (!keys_.separator_in_doubt) return start_open_key(keys_.key(index), first, stop, done);
  const auto take_other = [this, index, &quirks, done](StoredChunk other,
                                                       std::exception_ptr error) {
    try {
      if (other.blob) {
        note_mismatch(keys_, other.place, quirks);
      } else {
        other.place = place_of(index);
      }
    } catch (...) {
      error = std::current_exception();
    }
    done(std::move(other), std::move(error));
  };
  const auto take_declared = [this, index, first, &quirks, stop, done, take_other](
                                 StoredChunk chunk, std::exception_ptr error) {
    try {
      if (!chunk.blob && !error) {
        if (start_open_key(other_keys_.key(index), first, stop, take_other)) return;
        // The store has changed its mind, and this thread must not wait.
        return submit_blocking(Blocking::store_call, [this, index, first, &quirks, stop, done] {
          StoredChunk found;
          std::exception_ptr failure;
          try {
            const StopScope scope(stop);
            found = open(index, first, quirks);
          } catch (...) {
            failure = std::current_exception();
          }
          done(std::move(found), std::move(failure));
        });
      }
    } catch (...) {
      error = std::current_exception();
    }
    done(std::move(chunk), std::move(error));
  };
  return start_open_key(keys_.key(index), first, stop, take_declared);
}

void KeyedChunks::list(Visitor visit, QuirkLog& quirks) const {
  walk_keys(*location_.store, location_.prefix, [&](const std::string& key, std::uint64_t size) {
    if (const auto index = keys_.parse(key, rank_)) {
      visit(*index, size);
    } else if (const auto other =
                   keys_.separator_in_doubt ? other_keys_.parse(key, rank_) : std::nullopt) {
      note_mismatch(keys_, location_.show(key), quirks);
      if (!has_document(location_, keys_.key(*other))) visit(*other, size);
    } else if (is_stray_in_array(key) && std::ranges::none_of(split(key, '/'), is_temporary_name)) {
      quirks.note(QuirkId::stray_file, "it is not the key of a chunk", location_.show(key));
    }
    return true;
  });
}

const KeyEncoding& KeyedChunks::keys_for_writing() const {
  if (!keys_.separator_in_doubt || !location_.store->traits().listable) return keys_;
  if (const KeyEncoding* const chosen = writing_keys_) return *chosen;
  const KeyEncoding& flat = keys_.separator == '.' ? keys_ : other_keys_;
  bool has_declared = false;
  bool has_other = false;
  location_.store->list(location_.prefix, [&](const StoreEntry& entry) {
    if (entry.is_prefix ? entry.name == "c" || parse_integer(entry.name).has_value()
                        : flat.parse(entry.name, rank_).has_value()) {
      (entry.is_prefix == (keys_.separator == '/') ? has_declared : has_other) = true;
    }
    return !has_declared;
  });
  // If several threads list at once, the first decides, since the others may see its new chunks.
  const KeyEncoding* undecided = nullptr;
  writing_keys_.compare_exchange_strong(undecided,
                                        has_other && !has_declared ? &other_keys_ : &keys_);
  return *writing_keys_;
}

bool KeyedChunks::erases_atomically(const Dims& index) const {
  return location_.store->is_atomic(StoreChange::erase, location_.key(keys_.key(index)));
}

std::string KeyedChunks::key_for_writing(const Dims& index, const StoredChunk* expected) const {
  std::string declared = keys_.key(index);
  // A condition can only be put on the key that was read.
  if (expected != nullptr && expected->blob)
    return expected->place == location_.show(declared) ? declared : other_keys_.key(index);
  // Another program may have stored the declared key by now, which would hide the other one.
  if (&keys_for_writing() == &keys_ || has_document(location_, declared)) return declared;
  return other_keys_.key(index);
}

PutOptions KeyedChunks::condition_for(const std::string& key, const StoredChunk* expected) const {
  PutOptions options{.durable = durable_};
  if (expected != nullptr && expected->blob && expected->place == location_.show(key)) {
    options.if_version = expected->blob->version();
  } else {
    options.if_absent = expected != nullptr;
  }
  return options;
}

bool KeyedChunks::start_store(const Dims& index, const Parts& parts, const StoredChunk* expected,
                              const std::stop_token& stop, const Store::PutCallback& done) const {
  if (parts.empty() && expected != nullptr && !expected->blob) {
    done(true, nullptr);
    return true;
  }
  // An erase, and the choice between two keys, take requests that cannot be started.
  if (parts.empty() || &keys_for_writing() != &keys_) return false;
  const std::string key = key_for_writing(index, expected);
  const auto change = std::make_shared<std::optional<Change>>(std::in_place, folder_, &index);
  return location_.store->start_put(location_.key(key), parts, condition_for(key, expected), stop,
                                    [change, done](bool is_stored, std::exception_ptr error) {
                                      change->reset();
                                      done(is_stored, std::move(error));
                                    });
}

bool KeyedChunks::store(const Dims& index, const Parts& parts, const StoredChunk* expected) const {
  const Change change(folder_, &index);
  Store& store = *location_.store;
  if (!parts.empty()) {
    const std::string key = key_for_writing(index, expected);
    return store.put(location_.key(key), parts, condition_for(key, expected));
  }
  if (expected != nullptr && !expected->blob) return true;
  // The choice of separator depends on the existing chunks, so it must be made before an erase.
  keys_for_writing();
  // The other key goes first: it would show through once the declared one is gone.
  if (keys_.separator_in_doubt) {
    const std::string other = other_keys_.key(index);
    PutOptions options = condition_for(other, expected);
    options.if_absent = false;
    if (!store.erase(location_.key(other), options)) return false;
  }
  return store.erase(location_.key(keys_.key(index)), condition_for(keys_.key(index), expected));
}

}  // namespace omnizarr
