#include "zarr/foreign/hdf5/library.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>

namespace omnizarr::hdf5 {
namespace {

std::mutex mutex;
thread_local int depth = 0;
thread_local std::exception_ptr deferred;
std::atomic<bool> exiting = false;

void start_library() {
  H5open();
  // This runs just ahead of libhdf5's own handler, which closes every identifier, and complains
  // about those that a damaged file made it leak.
  std::atexit([] {
    exiting = true;
    const std::lock_guard lock(mutex);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  });
}

/// Only libhdf5's message tells a structure of a later release from other damage.
bool tells_of_newer_format(std::string_view reason) {
  const auto phrases = {"bad version number for", "bad superblock version number",
                        "wrong version number in dataspace", "unknown datatype class"};
  return std::ranges::any_of(phrases,
                             [&](const char* phrase) { return reason.starts_with(phrase); });
}

}  // namespace

Lock::Lock() {
  if (depth++ != 0) return;
  static std::once_flag started;
  std::call_once(started, start_library);
  mutex.lock();
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Lock::~Lock() {
  if (--depth != 0) return;
  deferred = nullptr;
  H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
  mutex.unlock();
}

std::string failure_reason() {
  const char* reason = "libhdf5 gives no reason";
  const auto keep_first = [](unsigned position, const H5E_error2_t* error, void* first) -> herr_t {
    if (position == 0 && error->desc != nullptr) *static_cast<const char**>(first) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &reason);
  return reason;
}

void defer_current_exception() noexcept { deferred = std::current_exception(); }

void rethrow_deferred() {
  if (deferred) std::rethrow_exception(std::exchange(deferred, nullptr));
}

void fail_call(std::string_view action) {
  rethrow_deferred();
  const std::string reason = failure_reason();
  if (!tells_of_newer_format(reason)) fail(Errc::corrupt_data, "cannot {}: {}", action, reason);
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  H5get_libversion(&major, &minor, &release);
  throw NewerFormat(
      Errc::unsupported,
      fmt::format("cannot {}: {}; unless the file is damaged, libhdf5 {}.{}.{} is too old for it, "
                  "so build omnizarr with a newer libhdf5{}",
                  action, reason, major, minor, release,
                  major < 2 ? " (HDF5's own complex numbers need 2.0)" : ""));
}

Handle::~Handle() {
  if (id_ < 0 || exiting) return;
  const Lock lock;
  H5Idec_ref(id_);
}

std::string take_text(char* text) {
  if (text == nullptr) fail_call("read a name");
  const std::unique_ptr<char, herr_t (*)(void*)> owner(text, H5free_memory);
  return text;
}

Dims shape_of_space(hid_t space) {
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  Sizes lengths(check(H5Sget_simple_extent_ndims(space), "read the rank"));
  check(H5Sget_simple_extent_dims(space, lengths.data(), nullptr), "read the shape");
  return from_sizes(lengths);
}

Dims shape_of_dataset(hid_t dataset) {
  return shape_of_space(Handle(H5Dget_space(dataset), "read the shape"));
}

hobj_ref_t address_of(hid_t object, const std::string& path) {
  hobj_ref_t address = 0;
  check(H5Rcreate(&address, object, path.c_str(), H5R_OBJECT, -1), "locate the object");
  return address;
}

std::string path_of(hid_t any_object, hobj_ref_t address) {
  return get_text("follow a reference", [&](char* text, std::size_t size) {
    return H5Rget_name(any_object, H5R_OBJECT, &address, text, size);
  });
}

std::vector<std::string> link_names(hid_t group) {
  std::vector<std::string> names;
  check(H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect_name<H5L_info_t>, &names),
        "list the group");
  return names;
}

Elements::Elements(hid_t type, hid_t space)
    : type_(type), space_(space), bytes_(product(shape_of_space(space), H5Tget_size(type))) {}

Elements::~Elements() {
  if (bytes_.empty()) return;
#if H5_VERSION_GE(1, 12, 0)
  H5Treclaim(type_, space_, H5P_DEFAULT, data());
#else
  H5Dvlen_reclaim(type_, space_, H5P_DEFAULT, data());
#endif
}

}  // namespace omnizarr::hdf5
