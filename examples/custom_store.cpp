// A store of the program's own: a table of rows with revisions, as a database would keep it.
#include <algorithm>
#include <iostream>
#include <map>
#include <mutex>
#include <omnizarr/omnizarr.hpp>

namespace oz = omnizarr;

namespace {

/// A read-only store would need open() alone.
class TableStore final : public oz::Store {
 public:
  oz::StoreTraits traits() const override { return {.writable = true, .listable = true}; }

  std::shared_ptr<oz::Blob> open(std::string_view key,
                                 const oz::FirstRead& /*first*/) const override {
    const std::lock_guard lock(mutex_);
    const auto row = rows_.find(key);
    return row == rows_.end() ? nullptr : row->second;  // Null means absent; throw for a failure.
  }

  bool put(std::string_view key, std::span<const oz::Bytes> parts,
           const oz::PutOptions& options) override {
    std::string value;
    for (const oz::Bytes& part : parts) value += part.text();
    const std::lock_guard lock(mutex_);
    if (!conditions_hold(key, options)) return false;
    rows_[std::string(key)] =
        oz::Blob::of(oz::Bytes(std::move(value)), std::to_string(++revision_));
    return true;
  }

  bool erase(std::string_view key, const oz::PutOptions& options) override {
    const std::lock_guard lock(mutex_);
    if (!conditions_hold(key, options)) return false;
    rows_.erase(std::string(key));
    return true;
  }

  void list(std::string_view prefix, const Visitor& visit) const override {
    // The visitor may use the store, so it is called without the lock.
    for (const oz::StoreEntry& entry : entries_below(prefix)) {
      if (!visit(entry)) return;
    }
  }

  std::string describe(std::string_view key) const override { return "table:" + std::string(key); }

 private:
  /// With these, writers who share a chunk lose none of each other's elements.
  bool conditions_hold(std::string_view key, const oz::PutOptions& options) const {
    const auto row = rows_.find(key);
    if (row == rows_.end()) return !options.if_version;
    return !options.if_absent &&
           (!options.if_version || options.if_version == row->second->version());
  }

  std::vector<oz::StoreEntry> entries_below(std::string_view prefix) const {
    const std::lock_guard lock(mutex_);
    std::vector<oz::StoreEntry> entries;
    for (auto row = rows_.lower_bound(prefix); row != rows_.end() && row->first.starts_with(prefix);
         ++row) {
      const std::string rest = row->first.substr(prefix.size());
      const std::string name = rest.substr(0, rest.find('/'));
      if (name == rest) {
        entries.push_back({.name = name, .size = row->second->size()});
      } else if (entries.empty() || !entries.back().is_prefix || entries.back().name != name) {
        entries.push_back({.name = name, .is_prefix = true});
      }
    }
    return entries;
  }

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<oz::Blob>, std::less<>> rows_;
  std::uint64_t revision_ = 0;
};

}  // namespace

int main() try {
  const auto store = std::make_shared<TableStore>();
  const oz::Array array =
      oz::create_array(store, "run/counts",
                       {.shape = {4, 4}, .data_type = oz::DataType::of<int>(), .chunks = {2, 2}});
  const std::vector<int> row{1, 2, 3, 4};
  array.write({0}, std::span(row));
  array.write({1}, std::span(row));

  int chunks = 0;
  array.list_chunks([&](const oz::ChunkIndex& /*index*/, std::uint64_t /*size*/) { ++chunks; });
  std::cout << array.path() << " has " << chunks << " of its 4 chunks\n";

  const auto column = oz::open_array(store, "run/counts").read<int>({oz::all, 2});
  return chunks == 2 && std::ranges::equal(column, std::vector{3, 3, 0, 0}) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
