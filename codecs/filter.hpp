// Filters: codecs that turn each element into one element of another type. In v2 a filter works on
// bytes, which it reads as the types in its settings. In v3 it works on arrays.
#pragma once

#include <memory>

#include "codecs/numpy_math.hpp"
#include "codecs/registry.hpp"

namespace omnizarr {

/// Elements are native and packed, at any alignment. `from` and `to` do not overlap.
class Filter {
 public:
  virtual ~Filter() = default;
  virtual void encode(const std::byte* from, std::byte* to, std::size_t count) const = 0;
  virtual void decode(const std::byte* from, std::byte* to, std::size_t count) const = 0;
  /// Whether decode() only copies, so that it need not be called.
  virtual bool decodes_to_same() const { return false; }
};

class FormulaFilter final : public Filter {
 public:
  /// An element is `parts` numbers.
  FormulaFilter(Formula encoding, Formula decoding, std::size_t parts = 1)
      : encoding_(std::move(encoding)), decoding_(std::move(decoding)), parts_(parts) {}

  void encode(const std::byte* from, std::byte* to, std::size_t count) const override {
    encoding_.evaluate(from, to, count * parts_);
  }
  void decode(const std::byte* from, std::byte* to, std::size_t count) const override {
    decoding_.evaluate(from, to, count * parts_);
  }
  bool decodes_to_same() const override { return decoding_.is_identity(); }

 private:
  Formula encoding_;
  Formula decoding_;
  std::size_t parts_;
};

struct FilterTypes {
  StoredType decoded;
  StoredType encoded;
};

/// Reads two settings that are NumPy type strings. The first defaults to the type that arrives, and
/// the second to `encoded_fallback` or else the first.
FilterTypes read_filter_types(CodecSetup& setup, std::string_view decoded_name = "dtype",
                              std::string_view encoded_name = "astype",
                              std::string_view encoded_fallback = {});

/// The format of one of NumPy's numbers or times. Throws Errc::unsupported for another type.
const NumberFormat& numpy_format(const DataType& type);
/// Works like numpy_format, for any integer or float type.
const NumberFormat& real_format(const DataType& type);

/// Wraps a numcodecs filter for the dialect of `setup`, and updates `setup` for the codecs that
/// follow.
AnyCodec numcodecs_filter(CodecSetup& setup, const FilterTypes& types,
                          std::shared_ptr<const Filter> filter);

/// Returns `elements` as zarr-python passes them on after a filter: the fill value is not encoded,
/// but is only converted to the new type.
ArraySpec with_same_fill(const ArraySpec& elements, const DataType& type);

/// Wraps a v3 filter, which encodes the fill value like any element. If `fill_must_survive`, the
/// encoded fill value must decode to the original. A fill value that fails is reported at `place`.
AnyCodec value_filter(CodecSetup& setup, const DataType& encoded,
                      std::shared_ptr<const Filter> filter, const JsonCursor& place,
                      bool fill_must_survive);

}  // namespace omnizarr
