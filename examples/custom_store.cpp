// A store of the program's own: a whole hierarchy in one SQLite file, with ranged reads and
// conditional writes. A wrapper around it counts the values that are stored.
//
//   custom_store [DATABASE]
//
// has four writers, each with its own connection, fill one shard, and checks that nothing is lost.
#include <sqlite3.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <iostream>
#include <mutex>
#include <omnizarr/omnizarr.hpp>
#include <variant>

namespace oz = omnizarr;

namespace {

/// A connection that any thread may use.
class Database {
 public:
  using Value = std::variant<std::nullptr_t, std::int64_t, std::string, oz::Bytes>;
  using Row = std::vector<std::string>;

  explicit Database(std::string path) : path_(std::move(path)) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open(path_.c_str(), &opened);
    handle_.reset(opened);
    check(status);
    sqlite3_busy_timeout(opened, 60'000);
  }

  const std::string& path() const { return path_; }

  /// Runs a statement, and returns its rows as text.
  std::vector<Row> run(const char* sql, const std::vector<Value>& values = {}) {
    const std::lock_guard lock(mutex_);
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(handle_.get(), sql, -1, &statement, nullptr));
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> owner(statement,
                                                                           sqlite3_finalize);
    for (int place = 1; const Value& value : values) check(bind(statement, place++, value));
    std::vector<Row> rows;
    while (check(sqlite3_step(statement)) == SQLITE_ROW) {
      Row& row = rows.emplace_back();
      for (int column = 0; column < sqlite3_column_count(statement); ++column)
        row.emplace_back(reinterpret_cast<const char*>(sqlite3_column_text(statement, column)));
    }
    return rows;
  }

  /// Reads part of a row's value. Returns false if the row is gone.
  bool read(std::int64_t row, std::uint64_t offset, std::span<std::byte> out) {
    const std::lock_guard lock(mutex_);
    sqlite3_blob* blob = nullptr;
    const int status = sqlite3_blob_open(handle_.get(), "main", "zarr", "value", row, 0, &blob);
    if (status == SQLITE_ERROR) return false;
    check(status);
    const std::unique_ptr<sqlite3_blob, decltype(&sqlite3_blob_close)> owner(blob,
                                                                             sqlite3_blob_close);
    // SQLite holds no value that is too long for an int.
    check(sqlite3_blob_read(blob, out.data(), static_cast<int>(out.size()),
                            static_cast<int>(offset)));
    return true;
  }

 private:
  static int bind(sqlite3_stmt* statement, int place, const Value& value) {
    if (const auto* number = std::get_if<std::int64_t>(&value))
      return sqlite3_bind_int64(statement, place, *number);
    if (const auto* text = std::get_if<std::string>(&value))
      return sqlite3_bind_text64(statement, place, text->data(), text->size(), nullptr,
                                 SQLITE_UTF8);
    if (const auto* bytes = std::get_if<oz::Bytes>(&value))
      return sqlite3_bind_blob64(statement, place, bytes->data(), bytes->size(), nullptr);
    return SQLITE_OK;
  }

  int check(int status) const {
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return status;
    throw oz::Error(oz::Errc::io, sqlite3_errmsg(handle_.get()), path_);
  }

  std::string path_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> handle_{nullptr, sqlite3_close};
  std::mutex mutex_;
};

/// Each put makes a new row, so a row's number is the version of its value. A store that has no
/// ranged reads needs no such class: oz::Blob::of() wraps bytes that are in memory.
class RowBlob final : public oz::Blob {
 public:
  RowBlob(std::shared_ptr<Database> database, std::int64_t row, std::uint64_t size)
      : database_(std::move(database)), row_(row), size_(size) {}

  std::uint64_t size() const override { return size_; }
  std::string version() const override { return std::to_string(row_); }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    // On a conflict, omnizarr opens the key again and starts over.
    if (!database_->read(row_, offset, out))
      throw oz::Error(oz::Errc::conflict, "it was replaced while it was being read");
  }

 private:
  std::shared_ptr<Database> database_;
  std::int64_t row_;
  std::uint64_t size_;
};

/// A read-only store would need open() alone. The default of every other function suits this store,
/// so an overwrite, for example, is staged under a hidden prefix before the old array is touched.
class SqliteStore final : public oz::Store {
 public:
  explicit SqliteStore(const std::string& path) : database_(std::make_shared<Database>(path)) {
    database_->run(R"(CREATE TABLE IF NOT EXISTS zarr (
        version INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE NOT NULL, value BLOB NOT NULL))");
  }

  oz::StoreTraits traits() const override { return {.writable = true, .listable = true}; }

  std::string describe(std::string_view key) const override {
    return database_->path() + "/" + std::string(key);
  }

  std::shared_ptr<oz::Blob> open(std::string_view key,
                                 const oz::FirstRead& /*first*/) const override {
    const auto rows =
        database_->run("SELECT version, length(value) FROM zarr WHERE key = ?", {std::string(key)});
    if (rows.empty()) return nullptr;  // Null means absent. Any failure must be thrown.
    return std::make_shared<RowBlob>(database_, std::stoll(rows[0][0]), std::stoull(rows[0][1]));
  }

  /// The conditions are what lets writers share a chunk. SQLite makes every change durable.
  bool put(std::string_view key, std::span<const oz::Bytes> parts,
           const oz::PutOptions& options) override {
    std::string value;
    for (const oz::Bytes& part : parts) value += part.text();
    const auto stored = database_->run(
        R"(REPLACE INTO zarr (key, value) SELECT ?1, ?2
           WHERE ?3 IS NULL OR ?3 = ifnull((SELECT version FROM zarr WHERE key = ?1), 0)
           RETURNING version)",
        {std::string(key), oz::Bytes(std::move(value)), required_version(options)});
    return !stored.empty();
  }

  bool erase(std::string_view key, const oz::PutOptions& options) override {
    const auto erased = database_->run(
        "DELETE FROM zarr WHERE key = ?1 AND (?2 IS NULL OR ?2 = version) RETURNING version",
        {std::string(key), required_version(options)});
    return !erased.empty() || (!options.if_version && (!options.if_absent || !open(key, {})));
  }

  void list(std::string_view prefix, const Visitor& visit) const override {
    // No byte of UTF-8 is 0xFF, so that ends the keys with this prefix.
    const auto rows = database_->run(
        "SELECT key, length(value) FROM zarr WHERE key >= ? AND key < ? ORDER BY key",
        {std::string(prefix), std::string(prefix) + '\xFF'});
    std::string last_folder;
    for (const Database::Row& row : rows) {
      const std::string rest = row[0].substr(prefix.size());
      const std::string name = rest.substr(0, rest.find('/'));
      if (name == rest) {
        if (!visit({.name = name, .size = std::stoull(row[1])})) return;
      } else if (std::exchange(last_folder, name) != name) {
        if (!visit({.name = name, .is_prefix = true})) return;
      }
    }
  }

 private:
  /// Null for any version, and 0 for none.
  static Database::Value required_version(const oz::PutOptions& options) {
    if (options.if_version) return std::int64_t{std::stoll(*options.if_version)};
    if (options.if_absent) return std::int64_t{0};
    return nullptr;
  }

  std::shared_ptr<Database> database_;
};

/// A wrapper overrides the calls that it cares about. Its base class passes on all others, so it
/// keeps the guarantees of whatever store it wraps.
class CountingStore final : public oz::ForwardingStore {
 public:
  using ForwardingStore::ForwardingStore;

  bool put(std::string_view key, std::span<const oz::Bytes> parts,
           const oz::PutOptions& options) override {
    ++puts_;
    return ForwardingStore::put(key, parts, options);
  }

  int puts() const { return puts_; }

 private:
  std::atomic<int> puts_ = 0;
};

void write_row(const std::string& path, int row) {
  const oz::Array counts = oz::open_array(std::make_shared<SqliteStore>(path), "run/counts",
                                          {.mode = oz::Mode::read_write});
  const std::vector<int> values(8, row + 1);
  counts.write({row}, std::span(values));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "arrays.sqlite";
  const auto store = std::make_shared<CountingStore>(std::make_shared<SqliteStore>(path));
  const oz::Array counts = oz::create_array(store, "run/counts",
                                            {.shape = {16, 8},
                                             .data_type = oz::DataType::of<int>(),
                                             .chunks = {2, 4},
                                             .shards = {8, 8},
                                             .fill_value = -1,
                                             .overwrite = true});
  std::cout << "creating it took " << store->puts() << " puts\n";
  std::vector<std::future<void>> writers(4);
  for (int row = 0; row < 4; ++row)
    writers[row] = std::async(std::launch::async, write_row, path, row);
  for (std::future<void>& writer : writers) writer.get();

  int shards = 0;
  counts.list_chunks([&](const oz::ChunkIndex& /*index*/, std::uint64_t /*size*/) { ++shards; });
  std::cout << counts.path() << " has " << shards << " of its 2 shards\n";

  const auto column = counts.read<int>({oz::range(0, 5), 6});
  const bool is_listed = oz::open_group(store, "run").children().at(0).name == "counts";
  return shards == 1 && is_listed && std::ranges::equal(column, std::vector{1, 2, 3, 4, -1}) ? 0
                                                                                             : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
