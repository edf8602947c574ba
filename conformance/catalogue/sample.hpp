// Describing an array for a case. Documents and their parts are JSON text in which ' stands for ".
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conformance/catalogue/edits.hpp"
#include "conformance/catalogue/notation.hpp"
#include "conformance/catalogue/reference_encoder.hpp"
#include "conformance/script.hpp"

namespace omnizarr::conformance {

/// An array whose values follow the formula, whose fill value is not zero, and whose edge chunks
/// are padded with something else again. Each modifier returns a changed copy.
class Sample {
 public:
  /// `type` is a name, or JSON. The array is 5 x 7, in uncompressed chunks of 2 x 3.
  static Sample v2(const std::string& type = "<i4");
  static Sample v3(const std::string& type = "int32");

  // What the array is. The chunks are encoded to match.

  Sample set(const std::string& member, const std::string& value) const;
  Sample grid(const Dims& shape, const Dims& chunks) const;
  /// With chunks that are large and regular enough for any compressor to compress.
  Sample roomy() const;
  Sample codecs(const Texts& list) const;
  Sample compressor(const std::string& value) const { return set("compressor", value); }
  /// `members` is the text of an object.
  Sample attributes(const std::string& members) const;
  Sample filters(const Texts& list) const;
  /// For v2, `encoding` is ignored. A `separator` of "" is left out.
  Sample keys(const std::string& encoding, const std::string& separator) const;
  Sample fill(const std::string& spelling, Element element) const;
  /// These, over and over, in place of the formula's.
  Sample holding(std::vector<Element> elements) const;
  /// Leaves `box` unwritten.
  Sample hole(Ranges box) const;
  /// Leaves the first chunk unwritten.
  Sample sparse() const;
  /// Leaves all but `box` unwritten.
  Sample only(Ranges box) const;
  Sample padded_with_fill() const;
  /// A single chunk of `elements`, which is stored as the bytes that `hex` spells.
  Sample literal(const Dims& shape, std::vector<Element> elements, std::string_view hex) const;
  /// Reads this much of it.
  Sample select(Ranges selection) const;

  // Variations in how it is stored: other valid forms, quirks or faults. None changes the values.

  Sample framed(Framing framing) const;
  Sample encoding(const std::string& codec_name, Edit encoder) const;
  Sample edit_files(std::function<void(Files&)> edit) const;
  Sample with_file(const std::string& key, const std::string& content) const;
  /// Changes a member of the document after the chunks are encoded; "" removes it.
  Sample restate(const std::string& member, const std::string& value) const;
  /// Replaces the first `from` in the document's text, which must have one.
  Sample respell(const std::string& from, const std::string& to) const;
  Sample edit_document(const Edit& edit) const;
  /// Of the chunk whose key sorts first.
  Sample edit_chunk(const Edit& edit) const;
  Sample without_variations() const;

  bool is_v2() const { return document_.get("zarr_format") == "2"; }
  std::string format() const { return is_v2() ? "v2" : "v3"; }
  std::string document_key() const { return is_v2() ? ".zarray" : "zarr.json"; }
  const ObjectText& document() const { return document_; }
  const DataType& type() const { return type_; }
  const Dims& shape() const { return shape_; }
  const Element& fill() const { return fill_; }
  bool is_literal() const { return literal_.has_value(); }
  bool has_variations() const { return is_framed_ || !edits_.empty(); }
  /// Equal for two samples without variations if they make the same case.
  std::string signature() const;

  /// What writing `ranges` for the nth time writes; the array itself holds generation 0.
  Values generate(const Ranges& ranges, std::uint64_t generation) const;
  Element element(const Dims& index) const { return written(index).value_or(fill_); }
  Values values(const Ranges& ranges) const;
  Files files() const;
  Step read_step() const;

 private:
  Sample(const DataType& type, ObjectText document);
  template <class Change>
  Sample changed(Change change) const;
  Element generated(const Dims& index, std::uint64_t generation) const;
  std::optional<Element> written(const Dims& index) const;

  ObjectText document_;
  DataType type_;
  Dims shape_;
  Dims chunks_;
  Element fill_;
  std::uint64_t run_ = 1;
  std::vector<Element> elements_;
  std::vector<Ranges> holes_;
  std::optional<Ranges> only_;
  bool pads_with_fill_ = false;
  std::optional<std::string> literal_;
  std::optional<Ranges> selection_;
  bool is_framed_ = false;
  Framing framing_;
  std::vector<std::function<void(Files&)>> edits_;
};

}  // namespace omnizarr::conformance
