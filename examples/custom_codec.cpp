// Registers a codec of the program's own: run-length encoding, as pairs of a count and a byte.
#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <omnizarr/omnizarr.hpp>

namespace oz = omnizarr;

namespace {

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

}  // namespace

int main() try {
  const oz::Context context({.codecs = {{"example.run_length", make_run_length}}});
  const auto store = oz::memory_store();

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
  return stored == 20 && std::ranges::equal(found, mask) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
