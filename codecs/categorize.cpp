// numcodecs' categorize: https://numcodecs.readthedocs.io/en/stable/filter/categorize.html
// Stored form: each string's position among the labels, from 1; 0 for any other, read as "".
#include <unordered_map>

#include "codecs/filter.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

std::string_view without_padding(std::string_view bytes) {
  return bytes.substr(0, bytes.find_last_not_of('\0') + 1);
}

class Categorize final : public Filter {
 public:
  /// `labels` are the bytes of elements without their padding, the first of them empty.
  Categorize(const FilterTypes& types, std::vector<std::string> labels)
      : size_(element_size(types.decoded.type)),
        is_variable_(types.decoded.type.is_variable_length()),
        format_(numpy_format(types.encoded.type)),
        labels_(std::move(labels)) {
    for (std::size_t code = 0; code < labels_.size(); ++code) {
      codes_[is_variable_ ? labels_[code] : without_padding(labels_[code])] = code;
    }
  }

  void encode(const std::byte* from, std::byte* to, std::size_t count) const override {
    const Buffer codes(count * sizeof(std::uint64_t));
    for (std::size_t i = 0; i < count; ++i, from += size_) {
      const auto found =
          codes_.find(is_variable_ ? load_le<std::string_view>(from)
                                   : without_padding(Bytes::borrow({from, size_}).text()));
      store_le(codes.data() + i * sizeof(std::uint64_t), found == codes_.end() ? 0 : found->second);
    }
    numpy_cast(codes.data(), format_named("uint64"), to, format_, count);
  }

  void decode(const std::byte* from, std::byte* to, std::size_t count) const override {
    const Buffer codes(count * sizeof(std::uint64_t));
    numpy_cast(from, format_, codes.data(), format_named("uint64"), count);
    std::fill_n(to, count * size_, std::byte{0});
    for (std::size_t i = 0; i < count; ++i, to += size_) {
      const auto code = load_le<std::uint64_t>(codes.data() + i * sizeof(std::uint64_t));
      if (code >= labels_.size()) {
        fail(Errc::corrupt_data, "element {} is {}, expected a label's number from 0 to {}", i,
             format_.load(from + i * format_.size()).text(), labels_.size() - 1);
      }
      const std::string_view label = labels_[code];
      if (is_variable_) {
        store_le(to, label);
      } else {
        std::copy_n(as_bytes(label).data(), std::min(label.size(), size_), to);
      }
    }
  }

 private:
  std::size_t size_;
  bool is_variable_;
  const NumberFormat& format_;
  std::vector<std::string> labels_;
  std::unordered_map<std::string_view, std::uint64_t> codes_;
};

std::string label_bytes(const JsonCursor& label, Kind kind) {
  if (kind != Kind::fixed_string) return label.string();
  const std::u32string wide = to_utf32(label.string()).value_or(U"");
  return {reinterpret_cast<const char*>(wide.data()), wide.size() * sizeof(char32_t)};
}

}  // namespace

AnyCodec make_categorize(CodecSetup& setup) {
  const JsonCursor list = setup.settings.value("labels");
  const FilterTypes types = read_filter_types(setup, "dtype", "astype", "|u1");
  const Kind kind = types.decoded.type.kind();
  if (kind != Kind::string && kind != Kind::fixed_string && kind != Kind::fixed_bytes) {
    fail(Errc::invalid_metadata, "categorize works on strings, not on {}",
         types.decoded.type.name());
  }
  std::vector<std::string> labels(1);
  for (const JsonCursor& label : list.items()) labels.push_back(label_bytes(label, kind));

  const NumberFormat& format = numpy_format(types.encoded.type);
  const Number most = format.is_float() ? 2ULL << format.mantissa_bits : format.highest();
  if (format.size() != types.encoded.type.size() || labels.size() - 1 > most) {
    list.refuse(
        fmt::format("{} cannot number {} labels", types.encoded.type.name(), labels.size() - 1));
  }
  setup.items.is_flat = true;
  return numcodecs_filter(setup, types, std::make_shared<Categorize>(types, std::move(labels)));
}

}  // namespace omnizarr
