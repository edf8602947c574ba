#include "core/file_blob.hpp"

#include <utility>

#include "core/blob.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

class FileBlob final : public Blob {
 public:
  FileBlob(File file, const FileStatus& status) : file_(std::move(file)), status_(status) {}

  std::uint64_t size() const override { return status_.size; }
  std::string version() const override { return file_version(status_); }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    require_range(offset, out.size(), size());
    file_.read_at(offset, out);
  }

 private:
  File file_;
  FileStatus status_;
};

}  // namespace

std::shared_ptr<Blob> file_blob(File file) {
  const FileStatus status = file.status();
  if (!status.is_regular()) {
    throw Error(Errc::corrupt_data,
                fmt::format("found a {}, expected a regular file",
                            status.is_folder() ? "folder" : "special file"),
                file.path());
  }
  return std::make_shared<FileBlob>(std::move(file), status);
}

std::shared_ptr<Blob> open_file_blob(std::string path) {
  File file = File::read_if_present(std::move(path));
  return file.is_open() ? file_blob(std::move(file)) : nullptr;
}

}  // namespace omnizarr
