#include "zarr/ops/join/append_journal.hpp"

#include <fmt/format.h>

#include <limits>
#include <utility>

#include "core/json_cursor.hpp"
#include "core/stop.hpp"
#include "zarr/hierarchy/copy_refresh.hpp"
#include "zarr/metadata/consolidated.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/v3.hpp"

namespace omnizarr {
namespace {

constexpr std::string_view append_journal_name = ".omnizarr-append";

std::string append_mark_name(std::uint32_t part) {
  return fmt::format("{}-part-{}", append_journal_name, part);
}

std::string append_mark_text(const AppendRecord& record, bool is_verified) {
  return fmt::format("{} {} {}\n", record.fingerprint, record.parts,
                     is_verified ? "verified" : "stored");
}

AppendRecord parse_append_record(const JsonCursor& stored) {
  constexpr std::int64_t longest = std::numeric_limits<std::int64_t>::max();
  AppendRecord record{stored["fingerprint"].string(),
                      static_cast<std::uint32_t>(stored["parts"].integer(0, 1'000'000)),
                      {},
                      stored["committing"].boolean(),
                      stored["consolidated_for_commit"].boolean()};
  for (const JsonCursor& growth : stored["arrays"].items()) {
    record.growths.push_back(
        {growth["path"].string(), static_cast<std::size_t>(growth["axis"].integer(0, max_rank - 1)),
         growth["before"].integer(0, longest), growth["after"].integer(0, longest)});
  }
  return record;
}

}  // namespace

std::optional<AppendRecord> AppendJournal::read() const {
  const std::optional<std::string> text = read_document(root_, append_journal_name);
  if (!text) return std::nullopt;
  // A power cut may leave a file empty that has not been synced.
  if (text->empty()) return AppendRecord();
  return parse_append_record(JsonCursor::parse(*text, root_.show(append_journal_name)));
}

void AppendJournal::write(const AppendRecord& record) const {
  std::vector<std::string> growths;
  growths.reserve(record.growths.size());
  for (const auto& [path, axis, before, after] : record.growths) {
    growths.push_back(fmt::format(R"({{"path": {}, "axis": {}, "before": {}, "after": {}}})",
                                  quote_json(path), axis, before, after));
  }
  ObjectText text;
  text.add("fingerprint", quote_json(record.fingerprint))
      .add("parts", std::to_string(record.parts))
      .add("committing", record.is_committing ? "true" : "false")
      .add("consolidated_for_commit", record.is_consolidated_for_commit ? "true" : "false")
      .add("arrays", list_text(growths));
  put_document(root_, append_journal_name, text.text() + "\n", {.durable = durable_});
}

void AppendJournal::erase(const AppendRecord& record) const {
  for (std::uint32_t part = 1; part <= record.parts; ++part) unmark(part);
  root_.store->erase(root_.key(append_journal_name), {.durable = durable_});
}

void AppendJournal::mark(const AppendRecord& record, std::uint32_t part, bool is_verified) const {
  put_document(root_, append_mark_name(part), append_mark_text(record, is_verified),
               {.durable = durable_});
}

void AppendJournal::unmark(std::uint32_t part) const {
  root_.store->erase(root_.key(append_mark_name(part)), {.durable = durable_});
}

std::optional<bool> AppendJournal::read_mark(const AppendRecord& record, std::uint32_t part) const {
  const std::optional<std::string> text = read_document(root_, append_mark_name(part));
  for (const bool is_verified : {false, true}) {
    if (text == append_mark_text(record, is_verified)) return is_verified;
  }
  return std::nullopt;
}

bool AppendJournal::is_consolidated() const {
  const std::string_view name = consolidated_holder_name(format_);
  const std::optional<std::string> holder = read_document(root_, name);
  return holder && CopyList::find(*holder, format_, root_.show(name));
}

void AppendJournal::commit(AppendRecord record) const {
  const StopScope stop = StopScope::uninterrupted();
  const std::string_view holder = consolidated_holder_name(format_);
  record.is_committing = true;
  record.is_consolidated_for_commit =
      is_group_ && record.growths.size() > 1 && root_.store->traits().listable &&
      root_.store->is_atomic(StoreChange::put, root_.key(holder)) &&
      has_document(root_, document_name(format_, false)) && !is_consolidated();
  write(record);
  try {
    set_lengths(record, true);
  } catch (const Error& error) {
    try {
      set_lengths(record, false);
      record.is_committing = record.is_consolidated_for_commit = false;
      write(record);
    } catch (const Error&) {
      throw Error(error.code(),
                  error.cause() + "; the append is cut off halfway, so run it again to complete it",
                  error.key(), error.pointer());
    }
    throw;
  }
  erase(record);
}

bool AppendJournal::recover() const {
  const std::optional<AppendRecord> record = read();
  if (!record || !record->is_committing) return false;
  const StopScope stop = StopScope::uninterrupted();
  set_lengths(*record, true);
  erase(*record);
  return true;
}

void AppendJournal::set_lengths(const AppendRecord& record, bool grows) const {
  if (record.is_consolidated_for_commit && !is_consolidated())
    write_consolidated(root_, format_, durable_);
  ChangeBatch copies;
  for (const Growth& growth : record.growths) {
    set_length(growth, grows ? growth.after : growth.before);
    copies.add({root_.child(growth.path), format_, Changed::node}, durable_);
  }
  copies.finish();
  if (record.is_consolidated_for_commit) remove_consolidated();
}

void AppendJournal::set_length(const Growth& growth, std::int64_t length) const {
  const Location array = root_.child(growth.path);
  const std::string_view name = document_name(format_, true);
  edit_document(array, name, durable_, [&](const std::optional<std::string>& text) {
    Dims shape =
        text ? parse_lengths(JsonCursor::parse(*text, array.show(name))["shape"], 0) : Dims();
    if (growth.axis >= shape.size() ||
        (shape[growth.axis] != growth.before && shape[growth.axis] != growth.after)) {
      throw Error(Errc::conflict,
                  fmt::format("another program has resized or erased it during the append that {} "
                              "records",
                              root_.show(append_journal_name)),
                  array.shown);
    }
    if (std::exchange(shape[growth.axis], length) == length) return std::optional<std::string>();
    return std::optional(ObjectText(*text).set("shape", to_string(shape)).text() + "\n");
  });
}

void AppendJournal::remove_consolidated() const {
  if (format_ == Format::v2) {
    root_.store->erase(root_.key(v2_consolidated_name), {.durable = durable_});
    return;
  }
  edit_document(root_, v3_document_name, durable_, [](const std::optional<std::string>& text) {
    return text ? std::optional(ObjectText(*text).remove(v3_consolidated_member).text() + "\n")
                : std::nullopt;
  });
}

}  // namespace omnizarr
