#include "zarr/ops/convert/ledger.hpp"

#include <algorithm>
#include <random>

#include "core/json_cursor.hpp"
#include "omnizarr/omnizarr.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/ops/convert/source_guard.hpp"
#include "zarr/store/copy_staging.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {
namespace {

constexpr const char* clearing = "clearing";
constexpr const char* writing = "writing";
constexpr const char* publishing = "publishing";

std::string mark_name(std::uint64_t part) { return fmt::format("part-{}", part); }

/// Formats the numbers as "2,5-7", which is how Slurm takes the indices of an array.
std::string ranges_text(const std::vector<std::uint32_t>& numbers) {
  constexpr std::size_t longest = 2000;
  std::string text;
  for (std::size_t first = 0; first < numbers.size();) {
    if (text.size() > longest) return text + ",...";
    std::size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += fmt::format("{}{}", text.empty() ? "" : ",", numbers[first]);
    if (last != first) text += fmt::format("-{}", numbers[last]);
    first = last + 1;
  }
  return text;
}

}  // namespace

std::string Ledger::Record::text() const {
  return ObjectText()
             .add("stage", quote_json(stage))
             .add("settings", quote_json(ingredients.settings))
             .add("source", quote_json(ingredients.source))
             .add("parts", std::to_string(parts))
             .add("run", quote_json(run))
             .line() +
         "\n";
}

Ledger::Ledger(Destination& destination, const Tree& source, Ingredients ingredients,
               const ConvertOptions& options)
    : destination_(destination),
      work_(destination.work()),
      source_(source),
      options_(options),
      scheduler_(scheduler_for(*work_.store, options.context)),
      record_{writing, std::move(ingredients), options.part ? options.part->count : 0} {
  std::random_device random;
  record_.run = options.part ? std::string(version()) : fmt::format("{:x}{:x}", random(), random());
}

void Ledger::refuse(Errc code, std::string cause) const {
  throw Error(code, std::move(cause), destination_.output().shown);
}

std::string Ledger::stored_text() const { return read_document(work_, record_name).value_or(""); }

std::optional<Ledger::Record> Ledger::read() const {
  const std::optional<std::string> text = read_document(work_, record_name);
  if (!text) return std::nullopt;
  try {
    const JsonCursor record = JsonCursor::parse(*text);
    return Record{record["stage"].string(),
                  {record["settings"].string(), record["source"].string()},
                  static_cast<std::uint32_t>(record["parts"].integer(0, 1'000'000)),
                  record["run"].string()};
  } catch (const Error&) {
    return Record{clearing};  // Release 0.1.0's plain write, or a power cut, left it.
  }
}

void Ledger::write(std::string stage) {
  record_.stage = std::move(stage);
  put_document(work_, record_name, record_.text(), {.durable = options_.durable});
}

std::optional<Ledger::Record> Ledger::require_usable() const {
  // Whoever wrote chunks has put the record first, so the record is read second.
  const Location& output = destination_.output();
  const bool has_output =
      output.store->traits().listable && has_entries(*output.store, output.prefix);
  std::optional<Record> found = read();
  const bool goes_on = options_.finish_parts || (options_.resume && !options_.part);
  destination_.require_room(
      {has_output, found.has_value(), found && found->stage == publishing && goes_on});
  if (!found && has_output && options_.part)
    refuse(Errc::already_exists, "an earlier conversion left chunks; remove " + work_.shown);
  if (!found) return found;
  if (options_.part) {
    require_joinable(*found);
  } else if (goes_on) {
    if (found->stage != clearing) require_same_ingredients(*found);
  } else if (found->parts != 0 && !options_.overwrite) {
    refuse(Errc::already_exists,
           fmt::format("a conversion in {} parts is under way; finish it, or ask to overwrite it",
                       found->parts));
  } else if (!destination_.is_local() && !options_.overwrite) {
    refuse(Errc::already_exists,
           "an unfinished conversion is there; once it no longer runs, ask to resume or to "
           "overwrite it");
  }
  return found;
}

void Ledger::require_same_ingredients(const Record& found) const {
  const char* const begun = found.parts != 0 ? "the parts so far" : "the unfinished conversion";
  const std::string way_out =
      options_.part || options_.finish_parts
          ? "to start over, remove " + (destination_.is_local() ? work_.shown : "all of it")
          : "to start over, ask to overwrite it and not to resume";
  if (found.ingredients.source != record_.ingredients.source) {
    refuse(Errc::invalid_argument,
           fmt::format("{} had another source, or it has changed since; {}", begun, way_out));
  }
  if (found.ingredients.settings != record_.ingredients.settings)
    refuse(Errc::invalid_argument, fmt::format("{} had other options; {}", begun, way_out));
}

void Ledger::require_joinable(const Record& found) const {
  if (found.parts == 0) {
    refuse(Errc::already_exists,
           "a conversion that is not in parts is unfinished; resume it whole, or remove " +
               (destination_.is_local() ? work_.shown : "all of it"));
  }
  if (found.stage != writing)
    refuse(Errc::already_exists, "all parts are done, and are being published");
  if (found.parts != record_.parts) {
    refuse(Errc::invalid_argument,
           fmt::format("the conversion was begun in {} parts, and this is one of {}", found.parts,
                       record_.parts));
  }
  require_same_ingredients(found);
  if (found.run != record_.run) {
    refuse(Errc::invalid_argument,
           fmt::format("the parts so far ran omnizarr {}, and this is {}", found.run, record_.run));
  }
}

void Ledger::begin_whole() {
  require_usable();
  destination_.lock(false);
  const std::optional<Record> found = destination_.is_local() ? require_usable() : read();
  if (found && found->stage != clearing && options_.resume) {
    require_same_ingredients(*found);
    record_ = *found;
    return destination_.tidy();
  }
  const bool must_clear = found || !destination_.is_in_place();
  record_.stage = must_clear ? clearing : writing;
  const bool replaces = found && (destination_.is_local() || options_.overwrite || options_.resume);
  if (!put_document(work_, record_name, record_.text(),
                    {.if_absent = !replaces, .durable = options_.durable}) &&
      stored_text() != record_.text()) {
    refuse(Errc::conflict, "another process is writing it");
  }
  // A plain write puts its claim and then looks for a record, so one of the two sees the other.
  if (!found && destination_.has_rival()) {
    work_.store->erase(work_.key(record_name), {});
    refuse(Errc::conflict, "another process is writing it");
  }
  if (!must_clear) return;
  require_source_elsewhere();
  if (found) erase_marks(found->parts);
  destination_.clear();
  write(writing);
}

void Ledger::begin_part() {
  require_usable();
  destination_.lock(true);
  put_document(work_, record_name, record_.text(),
               {.if_absent = true, .durable = options_.durable});
  require_joinable(read().value_or(Record{clearing}));
  if (!destination_.is_in_place()) require_source_elsewhere();
  if (!options_.resume)
    work_.store->erase(work_.key(mark_name(options_.part->number)), {.durable = options_.durable});
}

void Ledger::finish_part() {
  require_still_ours();
  put_document(work_, mark_name(options_.part->number),
               record_.text() + (options_.verify ? "verified\n" : ""),
               {.durable = options_.durable});
}

bool Ledger::collect_parts() {
  const std::optional<Record> found = require_usable();
  if (!found) refuse(Errc::not_found, "no part of a conversion has been begun there");
  if (found->parts == 0 || (found->stage != writing && destination_.is_local())) {
    // The chunks may have left the work folder, so the marks say nothing of them any more.
    refuse(Errc::invalid_argument,
           found->parts == 0 ? "the unfinished conversion is not in parts; ask to resume it"
                             : "its publishing was cut short; ask to resume it, with no part");
  }
  record_ = *found;
  if (record_.stage == publishing) return !options_.verify;

  std::vector<std::string> marks(record_.parts);
  scheduler_.parallel_for(marks.size(), [&](std::uint64_t number) {
    marks[number] = read_document(work_, mark_name(number + 1)).value_or("");
  });
  const std::string expected = record_.text();
  std::vector<std::uint32_t> missing;
  for (std::uint32_t number = 0; number < record_.parts; ++number) {
    if (!marks[number].starts_with(expected)) missing.push_back(number + 1);
  }
  if (!missing.empty()) {
    refuse(Errc::not_found,
           fmt::format("{} of the {} parts {} not done: {}", missing.size(), record_.parts,
                       missing.size() == 1 ? "is" : "are", ranges_text(missing)));
  }
  destination_.lock(false);
  require_still_ours();
  destination_.tidy();
  return std::none_of(marks.begin(), marks.end(),
                      [&](const std::string& mark) { return mark == expected; });
}

void Ledger::require_source_elsewhere() {
  if (destination_.is_local()) return;
  try {
    require_unseen(source_, destination_.output().shown,
                   work_.name() + "/" + std::string(record_name), record_.text());
  } catch (const Error&) {
    remove();
    throw;
  }
}

void Ledger::require_still_ours() const {
  if (stored_text() != record_.text())
    refuse(Errc::conflict, "another conversion has taken it over or finished it meanwhile");
}

void Ledger::publish(const OutputDocuments& documents) {
  require_still_ours();
  write(publishing);
  destination_.publish(documents);
  remove();
}

void Ledger::discard() {
  // Without a lock, output that is being published may be the only copy left, or another writer's
  // by now.
  if (record_.stage == publishing && !destination_.is_local()) return;
  if (record_.parts != 0 || !destination_.output().store->traits().listable) return;
  try {
    require_still_ours();
    write(clearing);
    destination_.clear();
    remove();
  } catch (const Error&) {
    // The record stays, so the next run clears the rest.
  }
}

void Ledger::erase_marks(std::uint32_t parts) const {
  scheduler_.parallel_for(parts, [&](std::uint64_t number) {
    work_.store->erase(work_.key(mark_name(number + 1)), {});
  });
}

void Ledger::remove() {
  erase_marks(record_.parts);
  work_.store->erase(work_.key(record_name), {.durable = options_.durable});
  destination_.remove_work();
}

}  // namespace omnizarr
