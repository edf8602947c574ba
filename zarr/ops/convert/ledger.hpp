// The ledger: the records of an unfinished conversion, which tell a later run what it may resume.
// The key `record` says which conversion it is; each part that is done adds a key `part-K`.
#pragma once

#include "zarr/ops/convert/destination.hpp"

namespace omnizarr {

/// Digests of everything that determines the content of the output's chunks.
struct Ingredients {
  std::string settings;
  std::string source;
};

class Ledger {
 public:
  /// The references must outlive it.
  Ledger(Destination& destination, const Tree& source, Ingredients ingredients,
         const ConvertOptions& options);

  /// Throws what the start of a run would throw, as far as that can be known without changing
  /// anything.
  void check() const { require_usable(); }

  // A run starts with one of these three.
  /// Resumes the work that an earlier run has left, or clears it.
  void begin_whole();
  void begin_part();
  /// Throws unless all parts are done. Returns whether they were all verified.
  bool collect_parts();

  /// The record as the store has it now, or "".
  std::string stored_text() const;

  // A run ends with one of these three, unless it leaves its work for a later run.
  void finish_part();
  void publish(const OutputDocuments& documents);
  /// Removes the work, unless parts have done some of it.
  void discard();

 private:
  struct Record {
    /// "clearing" while the output may hold what is not this conversion's, then "writing", and
    /// last "publishing".
    std::string stage;
    Ingredients ingredients{};
    /// 0 for a conversion that is not in parts.
    std::uint32_t parts = 0;
    /// Distinguishes two runs with the same ingredients: a random number, or for parts the release,
    /// which decides how they divide the work.
    std::string run{};

    std::string text() const;
  };

  std::optional<Record> read() const;
  void write(std::string stage);
  /// Checks that this run may use the destination, and returns the stored record, if there is one.
  std::optional<Record> require_usable() const;
  void require_same_ingredients(const Record& found) const;
  void require_joinable(const Record& found) const;
  /// Checks that the source is not the destination under another name. Call it after putting the
  /// record and before erasing anything.
  void require_source_elsewhere();
  void require_still_ours() const;
  void erase_marks(std::uint32_t parts) const;
  void remove();
  [[noreturn]] void refuse(Errc code, std::string cause) const;

  Destination& destination_;
  const Location& work_;
  const Tree& source_;
  const ConvertOptions& options_;
  const Scheduler scheduler_;
  Record record_;
};

}  // namespace omnizarr
