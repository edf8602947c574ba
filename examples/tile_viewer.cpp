// A viewer's loop: one thread keeps all visible tiles in flight, and draws each as it arrives. When
// the view moves, it drops the tiles that have left it, which cancels their reads.
//
//   tile_viewer [ARRAY]
//
// pans across a two-dimensional image, which may be a URL, and prints the first pixel of each tile.
// Without an argument it makes a sample in memory, and checks the tiles against the sample.
#include <condition_variable>
#include <deque>
#include <iostream>
#include <map>
#include <mutex>
#include <numeric>
#include <omnizarr/omnizarr.hpp>

namespace oz = omnizarr;

namespace {

constexpr std::uint64_t edge = 32;
constexpr std::uint64_t visible = 8;
using Place = std::pair<std::uint64_t, std::uint64_t>;

class Viewer {
 public:
  explicit Viewer(oz::Array image) : image_(std::move(image)) {
    if (image_.rank() != 2)
      throw oz::Error(oz::Errc::invalid_argument, "an image needs two axes", image_.path());
  }

  /// Shows 8 x 8 tiles from `left` on. It waits for nothing.
  void pan_to(std::uint64_t left) {
    std::erase_if(loading_, [&](const auto& entry) {
      return entry.first.second < left || entry.first.second >= left + visible;
    });
    const oz::Shape shape = image_.shape();
    for (std::uint64_t row = 0; row < visible && row * edge < shape[0]; ++row) {
      for (std::uint64_t column = left; column < left + visible && column * edge < shape[1];
           ++column)
        if (!loading_.contains({row, column})) load({row, column});
    }
  }

  /// Calls `draw` with each tile as it arrives, until none is loading.
  template <class Draw>
  void draw_arrivals(const Draw& draw) {
    while (!loading_.empty()) {
      const auto tile = loading_.find(next_arrival());
      if (tile == loading_.end() || !tile->second.read.is_done()) continue;  // It was dropped.
      tile->second.read.wait();  // This throws the tile's error, if it has one.
      draw(tile->first, tile->second.pixels);
      loading_.erase(tile);
    }
  }

 private:
  struct Tile {
    oz::NdArray<float> pixels;
    /// It is destroyed first, so the read has let go of the pixels before they are freed.
    oz::Operation read;
  };

  void load(Place place) {
    const oz::Selection selection{oz::range(place.first * edge, (place.first + 1) * edge),
                                  oz::range(place.second * edge, (place.second + 1) * edge)};
    Tile& tile = loading_[place];
    tile.pixels = oz::NdArray<float>(image_.shape_of(selection));
    tile.read = oz::start_read(image_, selection, tile.pixels.view(), {.cast = oz::Cast::nearest});
    // The callback may run on any thread, so it only posts an event.
    tile.read.on_done([this, place](const std::optional<oz::Error>&) {
      const std::lock_guard lock(mutex_);
      arrivals_.push_back(place);
      arrived_.notify_one();
    });
  }

  Place next_arrival() {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [this] { return !arrivals_.empty(); });
    const Place place = arrivals_.front();
    arrivals_.pop_front();
    return place;
  }

  oz::Array image_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Place> arrivals_;
  /// It is destroyed first, since cancelling a read calls its callback.
  std::map<Place, Tile> loading_;
};

/// 256 x 512 pixels, numbered in C order.
oz::Array make_sample() {
  const oz::Array image = oz::create_array(
      oz::memory_store(), "",
      {.shape = {256, 512}, .data_type = oz::DataType::of<float>(), .chunks = {edge, edge}});
  oz::NdArray<float> pixels(image.shape());
  std::iota(pixels.begin(), pixels.end(), 0.0F);
  oz::start_write(image, {}, pixels).wait();
  return image;
}

}  // namespace

int main(int argc, char** argv) try {
  const bool has_path = argc > 1;
  Viewer viewer(has_path ? oz::open_array(argv[1]) : make_sample());
  viewer.pan_to(0);
  viewer.pan_to(4);
  std::uint64_t right = 0;
  viewer.draw_arrivals([&](Place place, const oz::NdArray<float>& pixels) {
    std::cout << "tile " << place.first << ", " << place.second << ": " << pixels[0] << '\n';
    right += pixels[0] == static_cast<float>((place.first * 512 + place.second) * edge) ? 1 : 0;
  });
  return has_path || right == visible * visible ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
