#include "tests/fuzz/store_checks.hpp"

#include <algorithm>
#include <deque>
#include <nlohmann/json.hpp>

#include "omnizarr/validate.hpp"
#include "zarr/handles/handles.hpp"
#include "zarr/open/open_node.hpp"

namespace omnizarr::fuzz {
namespace {

constexpr std::size_t most_nodes = 6;

/// Selected elements, in C order.
class Box {
 public:
  Box(const Array& array, const Selection& selection)
      : type_(array.data_type()), shape_(array.shape_of(selection)) {
    const std::uint64_t count = element_count(shape_);
    // Each box starts with different bytes, so that an element that a read skips is noticed.
    static char filler = 0;
    type_.is_variable_length() ? strings_.resize(count, {++filler})
                               : bytes_.resize(count * type_.size(), ++filler);
    array.read_into(selection, view());
  }

  ArrayView view() {
    return {type_.is_variable_length() ? static_cast<void*>(strings_.data()) : bytes_.data(), type_,
            shape_};
  }
  std::string_view element(std::int64_t position) const {
    const auto at = static_cast<std::size_t>(position);
    if (type_.is_variable_length()) return strings_[at];
    return std::string_view(bytes_).substr(at * type_.size(), type_.size());
  }
  bool operator==(const Box&) const = default;

 private:
  DataType type_;
  Shape shape_;
  std::string bytes_;
  std::vector<std::string> strings_;
};

/// A store that declares latency, which makes the engine fetch and merge ranges of a shard.
class DistantStore final : public Store {
 public:
  explicit DistantStore(std::shared_ptr<Store> store) : store_(std::move(store)) {}
  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override {
    return store_->open(key, first);
  }
  void list(std::string_view prefix, const Visitor& visit) const override {
    store_->list(prefix, visit);
  }
  StoreTraits traits() const override { return {.listable = true, .concurrent_requests = 1}; }

 private:
  std::shared_ptr<Store> store_;
};

/// Returns the Error that `action` throws, if any, and checks that it names the place of the fault.
std::optional<Error> error_of(FunctionRef<void()> action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    require(!error.key().empty(), "an error names its place", error.what());
    require(error.code() != Errc::io, "bad data is no I/O failure", error.what());
    return error;
  }
}

void require_success(std::string_view property, FunctionRef<void()> action) {
  const std::optional<Error> error = error_of(action);
  require(!error, property, error ? error->what() : "");
}

/// The lengths of a box at the origin that is quick to read.
Dims corner_of(const Array& array) {
  Dims corner = to_dims(array.shape());
  const Dims chunk = to_dims(array.chunks());
  auto elements =
      std::max<std::int64_t>(1, std::min<std::size_t>(1024, 65536 / array.data_type().size()));
  std::int64_t chunks = 8;
  for (std::size_t axis = corner.size(); axis-- > 0;) {
    const std::int64_t across = std::min(chunk[axis], elements) * std::min<std::int64_t>(chunks, 4);
    corner[axis] = std::min({corner[axis], elements, across});
    if (corner[axis] == 0) continue;
    elements /= corner[axis];
    chunks /= divide_up(corner[axis], chunk[axis]);
  }
  return corner;
}

Selection selection_of(const Dims& corner) {
  Selection selection;
  for (const std::int64_t length : corner) selection.push_back(range(0, length));
  return selection;
}

/// A part of a corner that is not empty, with steps of either sign.
Selection some_part(const Dims& corner, Random& random) {
  Selection part;
  for (const std::int64_t length : corner) {
    const auto start = static_cast<std::int64_t>(below(random, static_cast<std::size_t>(length)));
    const auto step = static_cast<std::int64_t>(1 + below(random, 3));
    part.push_back(below(random, 4) == 0 ? range(start, {}, -step) : range(start, length, step));
  }
  return part;
}

void check_partial_read(const Array& array, const Dims& corner, const Box& whole, Random& random) {
  if (product(corner) == 0) return;
  const Selection selection = some_part(corner, random);
  require_success("a part of what can be read can be read", [&] {
    const Box part(array, selection);
    const Dims shape = to_dims(array.shape_of(selection));
    for (std::int64_t position = 0; position < product(shape); ++position) {
      Dims index = unravel(position, shape);
      for (std::size_t axis = 0; axis < index.size(); ++axis) {
        index[axis] = *selection[axis].start + index[axis] * selection[axis].step;
      }
      require(part.element(position) == whole.element(ravel(index, corner)),
              "a partial read equals that part of a whole read", to_string(index));
    }
  });
}

bool mentions_codec(const Array& array, std::initializer_list<std::string_view> names) {
  const std::string codecs = Access::of(array).state()->metadata.codecs->v3_text(0);
  return std::ranges::any_of(names, [&](auto name) { return codecs.find(name) != codecs.npos; });
}

/// Stores a part of the corner again, which must change nothing.
void check_rewrite(const Array& array, const Dims& corner, const Box& whole, Random& random) {
  // The metadata may well ask lzma's encoder for hundreds of MiB.
  if (product(corner) == 0 || mentions_codec(array, {"lzma"})) return;
  const Selection selection = some_part(corner, random);
  if (error_of([&] {
        array.write(selection, Box(array, selection).view(), {.store_fill_chunks = true});
      })) {
    return;
  }
  const bool may_lose = mentions_codec(array, {"astype", "bitround", "cast_value", "categorize",
                                               "delta", "packbits", "quantize", "scale", "zfp"});
  require_success("what was written can be read", [&] {
    require(Box(array, selection_of(corner)) == whole || may_lose, "a rewrite changes no value");
  });
}

class StoreChecker {
 public:
  StoreChecker(const StoreChecks& checks, Random& random)
      : checks_(checks), options_{.context = Context(checks.options)}, random_(random) {}

  void check(const Location& root) {
    std::deque<NodePtr> nodes;
    error_of([&] { nodes.push_back(open_node(root, options_)); });
    for (std::size_t seen = 0; !nodes.empty() && seen < most_nodes; ++seen, nodes.pop_front()) {
      const NodePtr node = nodes.front();
      error_of([&] { node->is_array() ? check_array(node) : check_group(node, nodes); });
    }
    if (checks_.thorough)
      error_of([&] { validate(root.store, root.prefix, {.context = options_.context}); });
  }

 private:
  void check_group(const NodePtr& node, std::deque<NodePtr>& nodes) const {
    const Group group = group_handle(node, options_);
    error_of([&] { group.attributes(); });
    for (const Child& child : group.children()) {
      nodes.push_back(node->child(child.name));
      require(nodes.back() && nodes.back()->is_array() == child.is_array,
              "a member that is listed is there", child.name);
    }
  }

  void check_array(const NodePtr& node) const {
    const Array array = array_handle(node, options_);
    if (checks_.thorough) check_description(array);
    const Dims corner = corner_of(array);
    const Box whole(array, selection_of(corner));
    check_partial_read(array, corner, whole, random_);
    check_other_reader(array, node->location(), corner, whole);
    if (checks_.thorough && (node->format() == Format::v2 || node->format() == Format::v3)) {
      check_rewrite(array_handle(node, {.mode = Mode::read_write, .context = options_.context}),
                    corner, whole, random_);
    }
  }

  static void check_description(const Array& array) {
    error_of([&] { require(array.attributes().is_object(), "attributes are an object"); });
    error_of(
        [&] { require(array.dimension_names().size() == array.rank(), "each axis has a name"); });
    error_of([&] { array.list_chunks([](const ChunkIndex&, std::uint64_t) {}); });
    ChunkIndex last = array.grid_shape();
    if (std::ranges::count(last, 0) != 0) return;
    for (std::uint64_t& position : last) --position;
    require_success("the last chunk lies within the array",
                    [&] { array.shape_of(array.chunk_selection(last)); });
    error_of([&] { Box(array, Selection(array.rank(), -1)); });
  }

  /// The cache and a store with latency have their own ways through a shard.
  void check_other_reader(const Array& array, Location location, const Dims& corner,
                          const Box& whole) const {
    ContextOptions other = checks_.options;
    if (below(random_, 2) == 0) {
      other.cache_bytes = std::uint64_t{1} << 20;
      other.read_ahead = false;
    } else {
      location.store = std::make_shared<DistantStore>(location.store);
    }
    const OpenOptions options{.strict = true, .context = Context(other)};
    const bool is_lawful = std::ranges::none_of(array.quirks(), &Quirk::forbidden);
    NodePtr node;
    // A node that came from consolidated metadata may differ from the one in the store.
    error_of([&] { node = open_node(location, options); });
    if (!node || node->document() != Access::of(array).state()->node->document()) return;
    const std::optional<Error> error = error_of([&] {
      require(Box(array_handle(node, options), selection_of(corner)) == whole,
              "every reader finds the same values");
    });
    // The cache decodes whole chunks, and so may meet damage that lies beyond the corner.
    require(!error || !is_lawful || other.cache_bytes != 0,
            "strict mode refuses only what is reported as forbidden", error ? error->what() : "");
  }

  const StoreChecks& checks_;
  const OpenOptions options_;
  Random& random_;
};

}  // namespace

ContextOptions small_limits() { return {.threads = 1, .max_chunk_bytes = std::uint64_t{64} << 10}; }

void check_store(const std::shared_ptr<Store>& store, const std::string& path,
                 const StoreChecks& checks, Random& random) {
  StoreChecker(checks, random).check(locate(store, path));
}

void check_new_array(const Array& array, Random& random) {
  const Dims corner = corner_of(array);
  require_success("a new array can be read",
                  [&] { check_rewrite(array, corner, Box(array, selection_of(corner)), random); });
}

}  // namespace omnizarr::fuzz
