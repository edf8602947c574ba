// Records a camera's frames as they come, for as long as they come, while others watch.
//
//   camera_writer [GROUP]
//
// replaces GROUP, by default recording.zarr, with the arrays `frames` and `seconds`. The camera is
// simulated, so the recording is then checked against its formula.
#include <iostream>
#include <nlohmann/json.hpp>
#include <omnizarr/omnizarr.hpp>
#include <optional>
#include <span>
#include <vector>

namespace oz = omnizarr;

namespace {

constexpr std::uint64_t height = 48;
constexpr std::uint64_t width = 60;
constexpr std::uint64_t frames_per_shard = 16;

/// As drivers give it: in a buffer that the next frame overwrites, with padding after each row.
struct Frame {
  const std::uint16_t* pixels;
  std::int64_t row_bytes;
  double seconds;
};

class Camera {
 public:
  static std::uint16_t pixel(std::uint64_t frame, std::uint64_t y, std::uint64_t x) {
    return static_cast<std::uint16_t>(1000 * frame + 7 * y + x);
  }

  std::optional<Frame> grab() {
    if (count_ == 40) return std::nullopt;
    for (std::uint64_t at = 0; at < buffer_.size(); ++at)
      buffer_[at] = pixel(count_, at / pitch, at % pitch);
    return Frame{buffer_.data(), pitch * 2, static_cast<double>(count_++) / 8};
  }

 private:
  static constexpr std::uint64_t pitch = 64;
  std::vector<std::uint16_t> buffer_ = std::vector<std::uint16_t>(height * pitch);
  std::uint64_t count_ = 0;
};

class Recorder {
 public:
  explicit Recorder(const oz::Group& group)
      // A chunk per frame makes any frame quick to read; shards keep the files few.
      : frames_(group.create_array("frames", {.shape = {0, height, width},
                                              .data_type = oz::DataType::of<std::uint16_t>(),
                                              .chunks = {1, height, width},
                                              .shards = {frames_per_shard, height, width},
                                              .codecs = {"blosc:lz4", "crc32c"},
                                              .dimension_names = {"time", "y", "x"}})),
        seconds_(group.create_array("seconds", {.shape = {0},
                                                .data_type = oz::DataType::of<double>(),
                                                .chunks = {4096},
                                                .dimension_names = {"time"}})) {}

  /// The frame is copied, so its buffer is free again on return.
  void add(const Frame& frame) {
    frames_.append({.data = frame.pixels,
                    .data_type = oz::DataType::of<std::uint16_t>(),
                    .shape = {height, width},
                    .byte_strides = {frame.row_bytes, 2}});
    seconds_.append(std::span(&frame.seconds, 1));
    // Readers see what has been flushed, and it survives a kill. At the end of a shard, flushing
    // rewrites no frame.
    if (++count_ % frames_per_shard == 0) {
      seconds_.flush();
      frames_.flush();
    }
  }

  /// Throws if anything could not be stored.
  void finish() {
    seconds_.close();
    frames_.close();
  }

 private:
  oz::BufferedWriter frames_;
  oz::BufferedWriter seconds_;
  std::uint64_t count_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "recording.zarr";
  const oz::Group group = oz::create_group(path, {.overwrite = true});
  group.update_attributes({{"camera", "simulated"}, {"exposure_ms", 12.5}});

  Camera camera;
  Recorder recorder(group);
  while (const std::optional<Frame> frame = camera.grab()) recorder.add(*frame);
  // A viewer, in any process, opens the array again to see how far it has grown.
  const std::uint64_t seen_early = oz::open_array(path + "/frames").shape()[0];
  recorder.finish();

  const auto frames = oz::open_array(path + "/frames").read<std::uint16_t>();
  std::cout << frames.shape()[0] << " frames, of which " << seen_early << " were seen early\n";
  bool right = seen_early == 32 && frames.shape() == oz::Shape{40, height, width} &&
               group.open_array("seconds").read<double>({-1})[0] == 39.0 / 8;
  for (std::uint64_t at = 0; right && at < frames.size(); ++at)
    right = frames[at] == Camera::pixel(at / (height * width), at / width % height, at % width);
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
