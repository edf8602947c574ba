#include "omnizarr/stack.hpp"

#include "core/buffer_pool.hpp"
#include "core/cast.hpp"
#include "core/local_paths.hpp"
#include "core/text.hpp"
#include "zarr/engine/delivery.hpp"
#include "zarr/engine/writer.hpp"
#include "zarr/handles/handles.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/hierarchy/new_node.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/open/locate.hpp"

namespace omnizarr {
namespace {

/// A chunk that is being stored is there as its elements, shuffled, and encoded.
constexpr std::uint64_t copies_while_encoding = 3;
/// A row is converted in pieces of this many items.
constexpr std::uint64_t converted_at_once = std::uint64_t{16} << 10;

const std::string& source_of(const StackRow& row) {
  return row.source.empty() ? row.name : row.source;
}

Cast cast_to(const DataType& type) {
  return type.kind() == Kind::floating || type.kind() == Kind::complex ? Cast::nearest
                                                                       : Cast::exact;
}

void check_row(const StackRow& row, const StackRow& first, const StackOptions& options) {
  if (!row.read) fail(Errc::invalid_argument, "the row has no function to read it");
  if (!is_utf8(row.name))
    fail(Errc::invalid_argument, "the name \"{}\" is not UTF-8", printable(row.name));
  if (row.length != first.length) {
    fail(Errc::invalid_argument, "found {} items, but {} has {}", row.length, source_of(first),
         first.length);
  }
  if (options.data_type) {
    require_number_cast(row.data_type, *options.data_type, cast_to(*options.data_type));
  } else if (row.data_type != first.data_type) {
    fail(Errc::invalid_argument, "found {}, but {} has {}; choose a data type to convert them to",
         row.data_type.name(), source_of(first), first.data_type.name());
  }
}

/// How many columns go into a chunk, and into a stripe.
struct Widths {
  std::uint64_t chunk;
  std::uint64_t stripe;
};

Widths choose_widths(std::uint64_t column_bytes, std::uint64_t columns, unsigned threads,
                     const StackOptions& options) {
  const std::uint64_t affordable = options.memory_bytes / column_bytes;
  const std::uint64_t chunk =
      std::max<std::uint64_t>(std::min({options.chunk_bytes / column_bytes,
                                        affordable / (copies_while_encoding + 1), columns}),
                              1);
  // Each thread that has a chunk to encode needs memory too.
  const std::uint64_t chunks = affordable / chunk;
  const std::uint64_t encoding =
      std::min<std::uint64_t>(threads, chunks / (copies_while_encoding + 1));
  return {chunk,
          std::min(std::max<std::uint64_t>(chunks - copies_while_encoding * encoding, 1) * chunk,
                   columns)};
}

/// Fills `out`, a packed row of `type`.
void read_row(const StackRow& row, std::uint64_t start, std::uint64_t count, const DataType& type,
              std::byte* out) {
  if (is_same_in_memory(row.data_type, type)) return row.read(start, {out, row.data_type, {count}});
  for (std::uint64_t done = 0; done < count; done += converted_at_once) {
    const Dims shape{static_cast<std::int64_t>(std::min(count - done, converted_at_once))};
    const Elements items(row.data_type, shape);
    row.read(start + done, {items.view().data, row.data_type, to_shape(shape)});
    cast_elements(items.view().as_const(), row.data_type,
                  View::packed(out + done * type.size(), shape, type.size()), type, cast_to(type));
  }
}

void write_stripes(const Array& values, const std::vector<StackRow>& rows, std::uint64_t width,
                   const StackOptions& options) {
  const DataType type = values.data_type();
  const std::uint64_t columns = rows.front().length;
  const std::uint64_t column_bytes = rows.size() * type.size();
  const Elements stripe(type, to_dims({rows.size(), width}));
  const View& view = stripe.view();
  const auto state = Access::of(values).state();
  WriteJob job = Access::of(values).write_job(*state, {.stop = options.stop});
  // The stripe leaves memory for one chunk a thread, however slow the disk is.
  job.scheduler = job.scheduler.widening_at_most_to(job.scheduler.threads());
  const BufferReuse reuse;
  for (std::uint64_t start = 0; start < columns; start += width) {
    const std::uint64_t count = std::min(width, columns - start);
    Access::of(options.context).scheduler.parallel_for(rows.size(), [&](std::uint64_t i) {
      if (options.stop.stop_requested()) fail(Errc::cancelled, "a stop was requested");
      with_key(source_of(rows[i]),
               [&] { read_row(rows[i], start, count, type, view.data + i * width * type.size()); });
    });
    const Dims shape = to_dims({rows.size(), count});
    write_region(state->metadata, *state->keyed, state->metadata.shape,
                 Region::box(to_dims({0, start}), shape), {},
                 view.box(Dims(2, 0), shape).as_const(), job);
    if (options.progress) options.progress((start + count) * column_bytes, columns * column_bytes);
  }
}

/// Makes a member of a group that has no metadata yet.
void add_member(const Location& location, const AuthoredArray& array, const OpenOptions& open,
                FunctionRef<void(const Array&)> populate) {
  populate(array_handle(make_zarr_node(location, array.format, true, array.document), open,
                        ArrayOrigin::staged));
  const PutOptions plainly{.durable = open.durable};
  if (!array.attributes.empty())
    put_document(location, v2_attributes_name, array.attributes, plainly);
  put_document(location, document_name(array.format, true), array.document, plainly);
}

}  // namespace

Group stack(const std::string& path, const std::vector<StackRow>& rows,
            const StackOptions& options) {
  if (rows.empty()) throw Error(Errc::invalid_argument, "there are no rows to stack", path);
  std::vector<std::string> names;
  for (const StackRow& row : rows) {
    with_key(source_of(row), [&] { check_row(row, rows.front(), options); });
    if (options.overwrite && !row.source.empty()) require_input_kept(row.source, path);
    names.push_back(row.name);
  }
  const auto& context = Access::of(options.context);
  const DataType type = options.data_type.value_or(rows.front().data_type);
  const Shape shape{rows.size(), rows.front().length};
  const Widths widths = choose_widths(std::max<std::uint64_t>(shape[0] * type.size(), 1), shape[1],
                                      context.scheduler.threads(), options);
  const Location location = locate(path, Mode::read_write, options.context);
  const Format format = options.format ? *options.format : inherited_format(location);
  const auto author = [&](const ArrayOptions& array) {
    return with_key(location.shown, [&] { return author_array(array, format, context.options); });
  };
  // xarray takes a v2 fill value for the mark of a missing one, and would turn each 0 into NaN.
  const bool has_no_fill = format == Format::v2 && number_format(type) != nullptr;
  const AuthoredArray values =
      author({.shape = shape,
              .data_type = type,
              .chunks = {shape[0], widths.chunk},
              .codecs = options.codecs.empty()
                            ? std::vector<std::string>{"blosc:cname=zstd,clevel=3,shuffle=shuffle"}
                            : options.codecs,
              .fill_value = has_no_fill ? "null" : "",
              .dimension_names = {"subject", "item"}});
  const AuthoredArray labels = author({.shape = {shape[0]},
                                       .data_type = DataType::of<std::string>(),
                                       .dimension_names = {"subject"}});

  const OpenOptions open{
      .mode = Mode::read_write, .durable = options.durable, .context = options.context};
  NewNode group(location, format, options.overwrite, options.durable);
  const Location& workplace = group.workplace();
  add_member(workplace.child("values"), values, open,
             [&](const Array& array) { write_stripes(array, rows, widths.stripe, options); });
  add_member(workplace.child("names"), labels, open,
             [&](const Array& array) { array.write({}, std::span(names)); });
  const std::string document = author_group(format);
  group.publish(false, document);
  location.store->flush();
  return group_handle(make_zarr_node(location, format, false, document), open);
}

}  // namespace omnizarr
