#include "omnizarr/buffered_writer.hpp"

#include <algorithm>
#include <numeric>

#include "tests/support/testing.hpp"
#include "tests/support/watched_store.hpp"

namespace omnizarr {
namespace {

using testing::pick;
using testing::WatchedStore;
using Ints = std::vector<int>;

template <class T = int>
Array make(const std::shared_ptr<Store>& store, const Shape& shape, const Shape& chunks,
           const Shape& shards = {}) {
  return create_array(
      store, "",
      {.shape = shape, .data_type = DataType::of<T>(), .chunks = chunks, .shards = shards});
}

template <class T = int>
std::vector<T> contents(const Array& array) {
  const auto values = array.read<T>();
  return {values.begin(), values.end()};
}

Ints counting(int first, int count) {
  Ints values(static_cast<std::size_t>(count));
  std::iota(values.begin(), values.end(), first);
  return values;
}

ConstArrayView view_of(const Ints& values, Shape shape) {
  return {values.data(), DataType::of<int>(), std::move(shape)};
}

TEST_CASE("buffered writer: rows in any order put each chunk or shard once, in any memory") {
  for (const std::uint64_t memory : {1, 3000, 1 << 20}) {
    for (const Shape& shards : {Shape(), Shape{20, 32}}) {
      const auto store = std::make_shared<WatchedStore>();
      const Array array = make(store, {19, 50}, {10, 8}, shards);
      BufferedWriter writer(array, {.memory_bytes = memory});
      for (int i = 0; i < 19; ++i) {
        const int row = i * 7 % 19;
        writer.write({row}, view_of(counting(1 + 50 * row, 50), {50}));
      }
      const int files = shards.empty() ? 14 : 2;
      CHECK(store->puts == files);
      writer.close();
      CHECK(store->puts == files);
      CHECK(store->opens == 0);
      CHECK(contents(array) == counting(1, 19 * 50));
    }
  }
}

template <class T>
void check_against_direct_writes(const std::function<T(int)>& value_of) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const Array direct = make<T>(memory_store(), {9, 7}, {20, 20});
    const Array array =
        make<T>(memory_store(), {9, 7}, {2, 3}, seed % 2 == 0 ? Shape{4, 6} : Shape());
    int serial = 0;
    const auto values_for = [&](const Shape& shape) {
      NdArray<T> values(shape);
      for (T& value : values) value = value_of(++serial);
      return values;
    };
    const auto before = values_for({9, 7});
    for (const Array& each : {direct, array}) each.write({}, before);
    BufferedWriter writer(array, {.memory_bytes = seed % 3 == 0 ? 1U << 20 : 1500U});
    for (int step = 0; step < 25; ++step) {
      if (pick(random, 0, 9) == 0) writer.flush();
      if (pick(random, 0, 5) == 0) {
        const auto axis = static_cast<std::size_t>(pick(random, 0, 1));
        Shape shape = direct.shape();
        shape[axis] = static_cast<std::uint64_t>(pick(random, 0, 3));
        const auto values = values_for(shape);
        direct.append(values, axis);
        writer.append(values, axis);
        continue;
      }
      const auto any_range = [&] {
        const std::int64_t stride = pick(random, 1, 3);
        return pick(random, 0, 3) == 0 ? range(pick(random, 0, 12), {}, -stride)
                                       : range(pick(random, 0, 8), pick(random, 3, 16), stride);
      };
      const Selection selection{any_range(), any_range()};
      const auto values = values_for(direct.shape_of(selection));
      direct.write(selection, values);
      writer.write(selection, values);
    }
    writer.close();
    CHECK(array.shape() == direct.shape());
    CHECK(contents<T>(array) == contents<T>(direct));
  }
}

TEST_CASE("buffered writer: overlapping writes and appends end as direct ones do") {
  check_against_direct_writes<int>([](int n) { return n; });
  check_against_direct_writes<std::string>(
      [](int n) { return std::string(static_cast<std::size_t>(n % 30), 'x') + std::to_string(n); });
}

TEST_CASE("buffered writer: appended frames fill each chunk once, and the shape changes last") {
  const auto store = std::make_shared<WatchedStore>();
  const Array array = make(store, {0, 3}, {4, 3});
  BufferedWriter writer(array);
  for (int i = 0; i < 10; ++i) writer.append(view_of(counting(1 + 3 * i, 3), {3}));
  CHECK(store->puts == 2);
  CHECK(array.shape() == Shape{0, 3});
  writer.close();
  CHECK(store->puts == 3);
  CHECK(contents(open_array(store, "")) == counting(1, 30));
}

TEST_CASE("buffered writer: it and an array append spans of whole frames, along any axis") {
  const Array array = make(std::make_shared<WatchedStore>(), {2, 0}, {2, 3});
  const Ints values = counting(1, 4);
  array.append(std::span(values), 1);
  array.append(view_of({5, 6}, {2}), 1);
  CHECK_ERROR(array.append(std::span(values).first(3), 1), Errc::invalid_argument, "3 elements");
  CHECK_ERROR(array.append(std::span(values), 2), Errc::invalid_argument, "no axis 2");
  BufferedWriter writer(array);
  writer.append(std::span(values).first(2), 1);
  CHECK_ERROR(writer.append(std::span(values).first(1), 1), Errc::invalid_argument, "[2, 1]");
  writer.close();
  CHECK(contents(array) == Ints{1, 2, 5, 1, 3, 4, 6, 2});
}

TEST_CASE("buffered writer: another writer's elements between its own survive") {
  const auto store = std::make_shared<WatchedStore>();
  const Array array = make(store, {3}, {3});
  BufferedWriter writer(array);
  writer.write({range(0, 3, 2)}, view_of({1, 3}, {2}));
  store->before_put = [&](auto) {
    if (store->puts == 1) array.write({1}, view_of({2}, {}));
  };
  writer.close();
  CHECK(contents(array) == Ints{1, 2, 3});
}

TEST_CASE("buffered writer: no error is lost") {
  const auto store = std::make_shared<WatchedStore>();
  const Array array = make(store, {4}, {2});
  const Ints one{1};
  const auto break_store = [&] {
    store->before_put = [](auto) { throw Error(Errc::io, "the disk is full"); };
  };
  const auto write_without_closing = [&] { BufferedWriter(array).write({0}, std::span(one)); };

  SUBCASE("a wrong argument changes nothing") {
    BufferedWriter writer(array);
    CHECK_ERROR(writer.write({4}, std::span(one)), Errc::invalid_argument, "outside");
    CHECK_ERROR(writer.append(view_of(one, {1, 1})), Errc::invalid_argument, "appended");
    writer.write({3}, std::span(one));
    writer.close();
    CHECK(contents(array) == Ints{0, 0, 0, 1});
    CHECK_ERROR(writer.write({0}, std::span(one)), Errc::invalid_argument, "closed");
    CHECK_ERROR(BufferedWriter(open_array(store, "")), Errc::read_only, "reading only");
  }
  SUBCASE("a failed put is reported again by close") {
    BufferedWriter writer(array);
    break_store();
    CHECK_ERROR(writer.append(view_of({1, 2}, {2})), Errc::io, "c/2");
    store->before_put = nullptr;
    CHECK_ERROR(writer.close(), Errc::io, "disk is full");
    CHECK(array.shape() == Shape{4});
  }
  SUBCASE("a spill that fails") {
    const testing::TempDir dir;
    BufferedWriter writer(array, {.memory_bytes = 1, .spill_folder = dir / "absent"});
    CHECK_ERROR(writer.write({0}, std::span(one)), Errc::io, "absent");
    CHECK_ERROR(writer.close(), Errc::io, "absent");
  }
  SUBCASE("assignment closes the writer that it replaces") {
    BufferedWriter writer(array);
    writer.write({0}, std::span(one));
    writer = BufferedWriter(array);
    CHECK(contents(array) == Ints{1, 0, 0, 0});
  }
  SUBCASE("the destructor stores, and never throws") {
    write_without_closing();
    CHECK(contents(array) == Ints{1, 0, 0, 0});
    break_store();
    CHECK_NOTHROW(write_without_closing());
  }
}

}  // namespace
}  // namespace omnizarr
