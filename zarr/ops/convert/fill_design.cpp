#include "zarr/ops/convert/fill_design.hpp"

#include "zarr/ops/convert/cf_types.hpp"

namespace omnizarr {
namespace {

using Element = std::optional<std::string>;

class FillDesigner {
 public:
  FillDesigner(const ArrayState& source, const StoredValues& survey, const DataType& meant_type,
               const DataType& type, const DesignRules& rules, Labels& labels, const Warn& warn)
      : source_(source.metadata),
        source_format_(source.node->format()),
        survey_(survey),
        meant_type_(meant_type),
        type_(type),
        rules_(rules),
        labels_(labels),
        warn_(warn) {}

  FillDesign design() {
    for (const std::string& change : labels_.fill_changes) warn_(change);
    const FillDesign kept = keep_fill();
    if (!labels_.is_for_xarray()) return kept;
    const Element mask = labels_.mask ? converted(*labels_.mask) : std::nullopt;
    if (rules_.format == Format::v3) {
      const bool stays = source_format_ == Format::v3 && type_ == source_.type() &&
                         has_v3_mask(labels_.attributes, type_);
      if (labels_.mask && !stays) set_mask_attribute(mask);
      return kept;
    }
    return source_format_ == Format::v2 && v2_mask_stays() ? kept : fill_as_mask(mask, kept);
  }

 private:
  Element converted(const std::string& element) const {
    return cast_element(element, meant_type_, type_, rules_.options.cast);
  }

  /// Whether xarray will read the mask of a v2 source from a v2 copy that is spelled alike. It
  /// takes an attribute in quotes as text, and NaN and the infinities will be in quotes.
  bool v2_mask_stays() const {
    const Fill& fill = source_.fill();
    if (fill.is_stated()) return labels_.mask == fill.bytes();
    const std::string text = labels_.attributes.get(mask_attribute).value_or("");
    return !labels_.mask || !quote_non_finite(text).starts_with('"');
  }

  std::string text_of(const std::string& element) const {
    try {
      return fill_text(element, type_, {.v2 = rules_.format == Format::v2});
    } catch (const Error& error) {
      if (error.code() != Errc::unsupported) throw;
      warn_("dropped the payload of the fill value's NaN, which v2 cannot state");
      const NumberFormat& format = *number_format(type_);
      std::string plain = element;
      for (std::size_t at = 0; at < plain.size(); at += format.size()) {
        std::byte* part = reinterpret_cast<std::byte*>(plain.data()) + at;
        if (!format.store(part, format.load(part))) throw;
      }
      return fill_text(plain, type_, {.v2 = true});
    }
  }

  FillDesign keep_fill() const {
    const Fill& fill = source_.fill();
    const bool is_v2 = rules_.format == Format::v2;
    const std::string zero = text_of(Fill::unstated(type_).bytes());
    const Element element = fill.is_usable() ? converted(fill.bytes()) : std::nullopt;
    if (!element) {
      // An absent chunk of the source is then refused when it is read.
      warn_(fmt::format("dropped the fill value, which {} cannot hold", type_.name()));
      return {is_v2 ? "null" : zero, survey_.may_lack_chunks()};
    }
    if (fill.is_stated()) return {text_of(*element)};
    // Only v2 leaves absent chunks undefined; HDF5 and the others mean zeros.
    const bool is_undefined = source_format_ == Format::v2;
    if (!is_v2 && is_undefined && survey_.may_lack_chunks())
      warn_("the source states no fill value, and v3 needs one; absent chunks read as " + zero);
    if (!is_v2 || is_undefined) return {is_v2 ? "null" : zero};
    if (!labels_.is_for_xarray() || !can_store_absent_chunks()) return {zero};
    return {"null", survey_.may_lack_chunks()};
  }

  void set_mask_attribute(const Element& mask) {
    if (mask && set_v3_mask(labels_.attributes, *mask, type_)) return;
    labels_.attributes.remove(mask_attribute);
    warn_(fmt::format("xarray will mask no value: in v3 it reads no such _FillValue for {}",
                      type_.name()));
  }

  /// Storing every absent chunk must not make a sparse array enormous.
  bool can_store_absent_chunks() const {
    constexpr double most_bytes = 1 << 30;
    constexpr double most_chunks = 1 << 16;
    return !survey_.is_sparse() ||
           (survey_.elements * survey_.element_bytes <= most_bytes &&
            survey_.elements / volume(source_.read_chunk_shape(), source_.shape) <= most_chunks);
  }

  /// v3 has no mask for bytes, so a fill value that is not empty is all that is left of one.
  bool has_chosen_fill_of_bytes() const {
    const Fill& fill = source_.fill();
    return source_format_ == Format::v3 &&
           (type_.kind() == Kind::bytes || type_.kind() == Kind::fixed_bytes) && fill.is_usable() &&
           fill.bytes().find_first_not_of('\0') != std::string::npos;
  }

  FillDesign fill_as_mask(const Element& mask, const FillDesign& kept) {
    const std::string wanted = mask ? text_of(*mask) : "null";
    // Masking NaN changes nothing, but xarray cannot save a mask that differs from missing_value.
    const bool is_harmless = kept.text == R"("NaN")" && !labels_.attributes.get(missing_attribute);
    if (!mask && (is_harmless || kept.text == wanted)) return kept;
    const bool changes = wanted != kept.text;
    const bool may_be_meant = !mask && (!rules_.is_dataset || has_chosen_fill_of_bytes());
    if (changes && (may_be_meant || !can_store_absent_chunks())) {
      warn_(fmt::format("xarray will mask the fill value {}, as it does in v2", kept.text));
      return kept;
    }
    if (mask) labels_.attributes.remove(mask_attribute);
    if (!changes) return kept;
    warn_(fmt::format("changed the fill value from {} to {}, since in v2 xarray masks it",
                      kept.text, wanted));
    return {wanted, survey_.may_lack_chunks()};
  }

  const ArrayMetadata& source_;
  const Format source_format_;
  const StoredValues& survey_;
  const DataType& meant_type_;
  const DataType& type_;
  const DesignRules& rules_;
  Labels& labels_;
  const Warn& warn_;
};

}  // namespace

FillDesign design_fill(const ArrayState& source, const StoredValues& survey,
                       const DataType& meant_type, const DataType& type, const DesignRules& rules,
                       Labels& labels, const Warn& warn) {
  return FillDesigner(source, survey, meant_type, type, rules, labels, warn).design();
}

}  // namespace omnizarr
