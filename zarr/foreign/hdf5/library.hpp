// Calling libhdf5: its lock, its identifiers and its errors.
#pragma once

#include <hdf5.h>

#include <exception>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/dims.hpp"
#include "core/error.hpp"
#include "core/os/fork_guard.hpp"

namespace omnizarr::hdf5 {

/// A Lock must be held around every call of libhdf5, and keeps libhdf5 from printing errors. A
/// thread may nest locks. The caller of any function in this folder must hold one, unless the
/// function's comment says otherwise.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

 private:
  const ForkGuard guard_{ForkStage::library_call};
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// Why the last call failed: the innermost of libhdf5's messages.
std::string failure_reason();
/// An exception must not unwind through libhdf5, so a callback saves it with this function, and
/// rethrow_deferred() throws it later.
void defer_current_exception() noexcept;
void rethrow_deferred();

/// An Errc::unsupported for a structure in a version that this libhdf5 does not know.
struct NewerFormat : Error {
  using Error::Error;
};

/// Throws the deferred exception, or NewerFormat, or else Errc::corrupt_data. The message is
/// "cannot <action>: <reason>".
[[noreturn]] void fail_call(std::string_view action);

/// Returns `result`, or throws if it is negative, which is how libhdf5 reports a failure.
template <class Result>
Result check(Result result, std::string_view action) {
  if (result < 0) fail_call(action);
  return result;
}

/// Owns an identifier of any kind. It may be destroyed without a Lock.
class Handle {
 public:
  Handle() = default;
  /// Takes ownership of the identifier that a call returned. If the call failed, it throws an error
  /// that names `action`.
  Handle(hid_t id, std::string_view action) : id_(check(id, action)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

  operator hid_t() const { return id_; }

 private:
  hid_t id_ = -1;
};

/// Copies and frees text that libhdf5 allocated.
std::string take_text(char* text);

/// Returns the text from `get(buffer, size)`, a libhdf5 call that returns the text's length.
template <class Get>
std::string get_text(std::string_view action, Get get) {
  std::string text(static_cast<std::size_t>(check(get(nullptr, 0), action)), '\0');
  check(get(text.data(), text.size() + 1), action);
  return text;
}

/// The callback of an iteration that adds each name to `names`, a std::vector<std::string>.
template <class Info>
herr_t collect_name(hid_t /*object*/, const char* name, const Info* /*info*/, void* names) {
  try {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
  } catch (...) {
    defer_current_exception();
    return -1;
  }
}

using Sizes = std::vector<hsize_t>;

inline Sizes to_sizes(const Dims& dims) { return {dims.begin(), dims.end()}; }
inline Dims from_sizes(const Sizes& sizes) { return to_dims({sizes.begin(), sizes.end()}); }

/// Returns the shape of a dataspace. A null dataspace holds nothing, and has the shape [0].
Dims shape_of_space(hid_t space);
Dims shape_of_dataset(hid_t dataset);

/// The address of an object, which is the same by whichever link it was reached.
/// With `path`, that of the object which the path leads to.
hobj_ref_t address_of(hid_t object, const std::string& path = ".");
/// Returns a path of the object at `address` in the file of `any_object`, by searching the whole
/// file.
std::string path_of(hid_t any_object, hobj_ref_t address);
std::vector<std::string> link_names(hid_t group);

/// Elements that libhdf5 reads into memory, and the strings and sequences that it allocates for
/// them.
class Elements {
 public:
  /// `type` and `space` must outlive this object.
  Elements(hid_t type, hid_t space);
  Elements(const Elements&) = delete;
  Elements& operator=(const Elements&) = delete;
  ~Elements();

  std::byte* data() { return bytes_.data(); }

 private:
  hid_t type_;
  hid_t space_;
  std::vector<std::byte> bytes_;
};

}  // namespace omnizarr::hdf5
