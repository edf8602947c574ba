// A program that leaves writing to destructors which run after the library's own state is gone.
//
//   late_writer PATH CODEC
//
// It makes the arrays PATH/static and PATH/thread, and appends 1 to 6 to each, in chunks of 4. The
// last value is stored by the destructor of a static, or thread_local, BufferedWriter. A
// third destructor makes PATH/created, which holds the same values, and copies them to PATH/started
// by asynchronous calls.
#include <array>
#include <optional>
#include <thread>

#include "omnizarr/omnizarr.hpp"

namespace oz = omnizarr;

namespace {

constexpr std::array<std::int32_t, 6> values{1, 2, 3, 4, 5, 6};
std::string root;
std::string codec;

oz::Array create(const std::string& name) {
  return oz::create_array(
      root + "/" + name,
      {.shape = {0}, .data_type = oz::DataType::parse("int32"), .chunks = {4}, .codecs = {codec}});
}

/// The first chunk is stored at once, so the thread's codec state is constructed after the writer,
/// and destroyed before it.
void start(std::optional<oz::BufferedWriter>& writer, const std::string& name) {
  writer.emplace(create(name)).append(std::span(values).first(5));
  writer->flush();
  writer->append(std::span(values).last(1));
}

std::optional<oz::BufferedWriter> static_writer;
thread_local std::optional<oz::BufferedWriter> thread_writer;
std::array<std::int32_t, 6> late_values;
oz::Operation late_read;

const struct LateCreator {
  ~LateCreator() {
    const oz::Array created = create("created");
    created.append(std::span(values));
    const oz::Array copy = create("started");
    copy.resize({values.size()});
    oz::NdArray<std::int32_t> read({values.size()});
    oz::start_read(created, {}, read.view()).wait();
    oz::start_write(copy, {}, read).wait();
  }
} late_creator;

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  root = arguments[1];
  codec = arguments[2];
  std::thread([] { start(thread_writer, "thread"); }).join();
  start(static_writer, "static");
  // This read is likely to be running when the process exits.
  late_read = oz::start_read(oz::open_array(root + "/thread"), {},
                             {late_values.data(), oz::DataType::parse("int32"), {6}});
}
