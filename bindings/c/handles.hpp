// What the opaque handles hold.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bindings/c/boundary.hpp"
#include "omnizarr/group.hpp"

struct oz_text : omnizarr::c::Handle<omnizarr::c::Tag::text> {
  std::string bytes;
};

struct oz_strings : omnizarr::c::Handle<omnizarr::c::Tag::strings> {
  void add(std::string_view string) {
    bytes += string;
    offsets.push_back(static_cast<std::int64_t>(bytes.size()));
  }

  std::vector<std::int64_t> offsets{0};
  std::string bytes;
};

struct oz_context : omnizarr::c::Handle<omnizarr::c::Tag::context> {
  omnizarr::Context context;
};

struct oz_store : omnizarr::c::Handle<omnizarr::c::Tag::store> {
  std::shared_ptr<omnizarr::Store> store;
};

struct oz_selection : omnizarr::c::Handle<omnizarr::c::Tag::selection> {
  omnizarr::Selection entries;
};

struct oz_node : omnizarr::c::Handle<omnizarr::c::Tag::node> {
  explicit oz_node(const omnizarr::ArrayOrGroup& opened);
  explicit oz_node(const omnizarr::Array& created) : any(created), array(created) {}
  explicit oz_node(const omnizarr::Group& created) : any(created), group(created) {}

  /// Its snapshot of the metadata is that of the opening; the next two keep theirs up to date.
  omnizarr::ArrayOrGroup any;
  std::optional<omnizarr::Array> array;
  std::optional<omnizarr::Group> group;
  /// Why an array has no `array`.
  std::exception_ptr unsupported;
};

namespace omnizarr::c {

const Array& array_of(const oz_node* node);
const Group& group_of(const oz_node* node);

inline Context context_of(const oz_context* context) {
  return context != nullptr ? checked(context, "context").context : Context();
}

/// Null gives null.
inline std::shared_ptr<Store> store_of(const oz_store* store) {
  return store != nullptr ? checked(store, "store").store : nullptr;
}

}  // namespace omnizarr::c
