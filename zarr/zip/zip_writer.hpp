// Changing a local zip file. Values go straight into a new, hidden file. flush() adds the entries
// of the old file that are left, and the directory, and renames the new file over the old. If a
// value was replaced after it went into the new file, that file is first copied without it.
#pragma once

#include <mutex>

#include "zarr/store/staging_folder.hpp"
#include "zarr/zip/zip_output.hpp"
#include "zarr/zip/zip_store.hpp"

namespace omnizarr {

class ZipWriter final : public ZipStore {
 public:
  /// `path` is absolute, and has no links.
  explicit ZipWriter(std::string path);
  ZipWriter(const ZipWriter&) = delete;
  ZipWriter& operator=(const ZipWriter&) = delete;
  /// Flushes, unless an exception is propagating.
  ~ZipWriter() override;

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override;
  bool put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options) override;
  bool erase(std::string_view key, const PutOptions& options) override;
  void erase_prefix(std::string_view prefix) override;
  void list(std::string_view prefix, const Visitor& visit) const override;
  void flush() override;
  std::unique_ptr<Staging> stage(std::string_view prefix, const StagingOptions& options) override;
  StoreTraits traits() const override { return {.writable = true, .listable = true}; }
  std::vector<Quirk> quirks() const override;
  std::vector<Error> faults(std::string_view prefix) const override;

  /// Works like an unconditional put(), but copies a piece at a time, so that the value need not
  /// fit in memory.
  void put_from(std::string_view key, const std::shared_ptr<const Blob>& value, bool durable);
  /// Works like put_from(), but leaves the copying to flush(), which chooses the order of the
  /// entries. `value` must stay readable until then.
  void put_at_flush(std::string_view key, const std::shared_ptr<const Blob>& value, bool durable);

  /// Reloads the file if another process has changed it, unless this writer has staged changes.
  void refresh();

 private:
  class Replacement;

  // These are called with the mutex held.
  void reload_if_changed() const;
  void require_usable() const;
  /// Locks the file against other processes. Call it ahead of looking at a condition.
  void begin_change();
  ZipContent& content_for(std::string_view key);
  const ZipContent& content_for(std::string_view key) const;
  bool holds(std::string_view key, const PutOptions& options) const;
  void open_output();
  void write_out();
  /// Runs `write`. If that fails, the new file may be cut anywhere, so every later change and flush
  /// fails too.
  template <class Write>
  void writing(Write write);

  const std::string path_;
  const int exceptions_at_start_ = std::uncaught_exceptions();
  mutable std::mutex mutex_;
  /// Holds the leases of arrays, which never go into the file.
  const std::shared_ptr<Store> leases_ = memory_store();
  mutable ZipContent content_;
  /// The keys of nodes that are being built, which flush() leaves out.
  ZipContent staged_;
  std::uint64_t stagings_begun_ = 0;
  /// The version of the file that `content_` was read from, or "" if there was no file.
  mutable std::string file_version_;
  std::optional<StagingFolder> staging_;
  std::optional<ZipOutput> output_;
  std::uint64_t bytes_in_memory_ = 0;
  bool changed_ = false;
  bool durable_ = false;
  std::optional<Error> failure_;
};

}  // namespace omnizarr
