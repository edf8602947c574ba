// Registers codecs of the program's own, one of each of the three kinds.
// Usage: custom_codec [FOLDER]    Without a folder, the arrays are kept in memory.
#include <algorithm>
#include <cstdint>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <omnizarr/omnizarr.hpp>
#include <vector>

namespace oz = omnizarr;

namespace {

/// From bytes to bytes: pairs of a count and a byte.
class RunLength final : public oz::BytesCodec {
 public:
  explicit RunLength(std::size_t longest_run) : longest_run_(longest_run) {}

  oz::Bytes encode(oz::Bytes in, oz::CodecContext& context) const override {
    oz::Buffer out = context.allocate(2 * in.size());
    std::size_t size = 0;
    for (std::size_t at = 0, run = 0; at < in.size(); at += run) {
      const std::size_t most = std::min(longest_run_, in.size() - at);
      run = 1;
      while (run < most && in.data()[at + run] == in.data()[at]) ++run;
      out.data()[size++] = static_cast<std::byte>(run);
      out.data()[size++] = in.data()[at];
    }
    out.truncate(size);
    return out;
  }

  oz::Bytes decode(oz::Bytes in, oz::CodecContext& context) const override {
    // omnizarr adds the chunk's key and the codec's name to the message.
    if (in.size() % 2 != 0) throw oz::Error(oz::Errc::corrupt_data, "the last run has no byte");
    std::size_t size = 0;
    for (std::size_t at = 0; at < in.size(); at += 2)
      size += static_cast<std::size_t>(in.data()[at]);
    oz::Buffer out = context.allocate(size);  // Refuses more than the metadata allows.
    std::byte* next = out.data();
    for (std::size_t at = 0; at < in.size(); at += 2) {
      next = std::fill_n(next, static_cast<std::size_t>(in.data()[at]), in.data()[at + 1]);
    }
    return out;
  }

 private:
  std::size_t longest_run_;
};

std::shared_ptr<const oz::BytesCodec> make_run_length(const nlohmann::json& settings) {
  const auto longest_run = settings.value("longest_run", std::size_t{255});
  if (longest_run < 1 || longest_run > 255) {
    throw oz::Error(oz::Errc::invalid_metadata, "longest_run must be from 1 to 255");
  }
  return std::make_shared<RunLength>(longest_run);
}

/// From arrays to arrays: each uint16 becomes its difference from the one before.
class Differences final : public oz::ArrayToArrayCodec {
 public:
  void encode(const oz::ConstArrayView& in, const oz::ArrayView& out) const override {
    const auto* first = static_cast<const std::uint16_t*>(in.data);
    std::adjacent_difference(first, first + oz::element_count(in.shape),
                             static_cast<std::uint16_t*>(out.data));
  }

  void decode(const oz::ConstArrayView& in, const oz::ArrayView& out) const override {
    const auto* first = static_cast<const std::uint16_t*>(in.data);
    std::partial_sum(first, first + oz::element_count(in.shape),
                     static_cast<std::uint16_t*>(out.data));
  }
};

oz::ChunkCodec make_differences(const nlohmann::json& /*settings*/, const oz::ChunkSpec& chunks) {
  if (chunks.data_type != oz::DataType::of<std::uint16_t>()) {
    throw oz::Error(oz::Errc::unsupported,
                    "the codec takes uint16, not " + chunks.data_type.name());
  }
  return std::make_shared<Differences>();
}

/// From arrays to bytes: the first byte of every element, then the second, and so on.
class BytePlanes final : public oz::ArrayToBytesCodec {
 public:
  explicit BytePlanes(std::size_t planes) : planes_(planes) {}

  // omnizarr refuses a stored chunk of any other size, so decode() need not check it.
  oz::SizeBound encoded_size(const oz::Shape& shape) const override {
    return {oz::element_count(shape, planes_) * planes_, true};
  }

  oz::Bytes encode(const oz::ConstArrayView& in) const override {
    const std::size_t count = oz::element_count(in.shape);
    oz::Buffer out(count * planes_);
    for (std::size_t at = 0; at < out.size(); ++at) {
      out.data()[at % planes_ * count + at / planes_] = static_cast<const std::byte*>(in.data)[at];
    }
    return out;
  }

  void decode(oz::Bytes in, const oz::ArrayView& out) const override {
    const std::size_t count = oz::element_count(out.shape);
    for (std::size_t at = 0; at < in.size(); ++at) {
      static_cast<std::byte*>(out.data)[at] = in.data()[at % planes_ * count + at / planes_];
    }
  }

 private:
  std::size_t planes_;
};

oz::ChunkCodec make_byte_planes(const nlohmann::json& /*settings*/, const oz::ChunkSpec& chunks) {
  if (chunks.data_type.is_variable_length()) {
    throw oz::Error(oz::Errc::unsupported, "the codec takes elements of a fixed size");
  }
  return std::make_shared<BytePlanes>(chunks.data_type.size());
}

bool store_mask(const std::shared_ptr<oz::Store>& store, const oz::Context& context) {
  std::vector<std::uint8_t> mask(1000, 0);
  std::fill_n(mask.begin() + 300, 400, 1);
  const oz::Array array = oz::create_array(store, "mask",
                                           {.shape = {1000},
                                            .data_type = oz::DataType::of<std::uint8_t>(),
                                            .codecs = {"example.run_length:longest_run=100"},
                                            .context = context});
  array.write({}, std::span(mask));
  const std::size_t stored = array.read_encoded_chunk({0}).value_or(oz::Bytes()).size();
  std::cout << mask.size() << " bytes are stored in " << stored << '\n';

  // Whoever opens the array needs the codec too.
  const auto found = oz::open_array(store, "mask", {.context = context}).read<std::uint8_t>();
  return stored == 20 && std::ranges::equal(found, mask);
}

bool store_ramp(const std::shared_ptr<oz::Store>& store, const oz::Context& context) {
  std::vector<std::uint16_t> ramp(3000);
  std::iota(ramp.begin(), ramp.end(), std::uint16_t{0});
  const oz::Array array =
      oz::create_array(store, "ramp",
                       {.shape = {50, 60},
                        .data_type = oz::DataType::of<std::uint16_t>(),
                        .chunks = {16, 32},
                        .shards = {32, 64},
                        .codecs = {"example.differences", "example.byte_planes", "zstd"},
                        .context = context});
  array.write({}, std::span(ramp));
  return std::ranges::equal(array.read<std::uint16_t>(), ramp);
}

}  // namespace

int main(int argc, char** argv) try {
  const oz::Context context({.codecs = {{"example.run_length", make_run_length}},
                             .chunk_codecs = {{"example.differences", make_differences},
                                              {"example.byte_planes", make_byte_planes}}});
  const auto store = argc > 1 ? oz::directory_store(argv[1]) : oz::memory_store();
  return store_mask(store, context) && store_ramp(store, context) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
