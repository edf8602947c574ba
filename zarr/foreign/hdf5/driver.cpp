#include "zarr/foreign/hdf5/driver.hpp"

#include "core/blob.hpp"

namespace omnizarr::hdf5 {
namespace {

struct OpenBlob : H5FD_t {
  std::shared_ptr<const Blob> content;
  haddr_t end_of_addresses = 0;
};

// These two variables are guarded by the Lock.
const std::shared_ptr<const Blob>* opening = nullptr;
ReadTrap* trap = nullptr;

H5FD_t* open_blob(const char* /*name*/, unsigned /*flags*/, hid_t /*access*/, haddr_t /*most*/) {
  return opening != nullptr ? new (std::nothrow) OpenBlob{{}, *opening} : nullptr;
}

herr_t read_blob(H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t offset,
                 std::size_t size, void* buffer) {
  try {
    const Blob& content = *static_cast<OpenBlob*>(file)->content;
    const std::span out(static_cast<std::byte*>(buffer), size);
    require_range(offset, size, content.size());
    if (trap == nullptr || !trap->catches(offset, out)) content.read_into(offset, out);
    return 0;
  } catch (...) {
    defer_current_exception();
    return -1;
  }
}

hid_t register_driver() {
  H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 511;  // The last of the numbers that need no registration with The HDF Group.
#endif
  driver.name = "omnizarr";
  driver.maxaddr = std::numeric_limits<std::int64_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.open = open_blob;
  driver.close = [](H5FD_t* file) {
    delete static_cast<OpenBlob*>(file);
    return 0;
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) {
    return static_cast<const OpenBlob*>(file)->end_of_addresses;
  };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    static_cast<OpenBlob*>(file)->end_of_addresses = end;
    return 0;
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t {
    return static_cast<const OpenBlob*>(file)->content->size();
  };
  driver.read = read_blob;
  driver.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, std::size_t, const void*) { return -1; };
  return check(H5FDregister(&driver), "register a file driver");
}

}  // namespace

Handle open_file(const std::shared_ptr<const Blob>& content) {
  static const hid_t driver = register_driver();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), "make a property list");
  check(H5Pset_driver(access, driver, nullptr), "choose the file driver");
  opening = &content;
  const hid_t file = H5Fopen("blob", H5F_ACC_RDONLY, access);
  opening = nullptr;
  return {file, "open the HDF5 file"};
}

ReadTrap::ReadTrap(std::span<std::byte> bait) : bait_(bait) { trap = this; }

ReadTrap::~ReadTrap() { trap = nullptr; }

bool ReadTrap::catches(std::uint64_t offset, std::span<std::byte> out) {
  if (out.data() != bait_.data() || out.size() != bait_.size()) return false;
  offset_ = offset;
  return true;
}

}  // namespace omnizarr::hdf5
