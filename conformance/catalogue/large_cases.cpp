// Numbers that do not fit 16, 32 or 53 bits, in stores that stay small.
#include <fmt/format.h>

#include "conformance/catalogue/section.hpp"
#include "conformance/catalogue/spellings.hpp"
#include "conformance/catalogue/trees.hpp"

namespace omnizarr::conformance {
namespace {

constexpr std::int64_t two_to(int exponent) { return std::int64_t{1} << exponent; }

/// The same array with no chunks.
Sample unwritten(const Sample& sample) { return sample.only(Ranges(sample.shape().size())); }

/// The driver changes an array that is too large to check as a whole.
void updates_within(const Section& s, const std::string& name, const std::string& summary,
                    const Sample& sample, const Changes& changes, const Windows& windows) {
  s.add(sample.format(), "update", name, summary,
        [=] { return updating(sample, changes, windows); });
}

void add_far_positions(const Section& s, const Stores& stores, int exponent) {
  const std::int64_t limit = two_to(exponent);
  const std::string suffix = fmt::format("-2-{}", exponent);
  const std::string beyond = fmt::format(" beyond 2^{}", exponent);
  const Sample plain = stores.array.padded_with_fill();
  const Sample line = plain.grid({limit + 11}, {4});
  // Odd ends, which no double holds beyond 2^53.
  const Ranges across = {{limit - 3, limit + 7}};
  const Ranges past = {{limit + 1, limit + 7}};
  const Windows ends = {{{0, 12}}, {{limit - 8, limit + 11}}};
  const Sample stored = line.only({{limit - 8, limit + 11}});

  s.reads("across" + suffix, "A selection that ends" + beyond, stored.select(across));
  s.reads("past" + suffix, "A selection that starts" + beyond, stored.select(past));
  s.reads("stepped" + suffix, "A step from a start" + beyond,
          stored.select({{limit + 1, limit + 10, 3}}));
  const Ranges corner = {{1, 3}, {limit + 1, limit + 6}};
  const Sample wide = plain.grid({3, limit + 11}, {2, 3});
  s.reads("last-axis" + suffix, "A position on the last axis" + beyond,
          wide.only(corner).select(corner));

  updates_within(s, "write" + suffix, "A write at an offset" + beyond, stored, {{past}}, ends);
  updates_within(s, "write-across" + suffix, "A write into absent chunks that ends" + beyond,
                 line.only({{0, 12}}), {{across}}, ends);
  // A library that counts chunks in a double would count for ever at 2^53.
  if (exponent < 53) {
    s.reads("chunk-number" + suffix, "A chunk number" + beyond,
            plain.grid({limit + 11}, {1}).only(past).select(past));
    updates_within(s, "write-chunk-number" + suffix, "A write to a chunk number" + beyond,
                   plain.grid({limit + 11}, {1}).only({{0, 12}}), {{past}}, ends);
  }
  s.add(stores.format(), "create", "shape" + suffix, "A new array has a length" + beyond, [=] {
    return creating(wide, {{corner}}, {{{0, 3}, {0, 9}}, corner});
  });
  const Sample start = plain.grid({8}, {4});
  updates_within(s, "grow" + suffix, "A resize to a length" + beyond, start,
                 {{.resize = Dims{limit + 11}}}, ends);
  updates_within(s, "grow-further" + suffix, "A resize from a length" + beyond, stored,
                 {{.resize = Dims{limit + 17}}, {Ranges{{limit + 9, limit + 17}}}},
                 {{{limit - 8, limit + 17}}});
  s.add(stores.format(), "node", "attribute" + suffix,
        "An attribute change keeps a length" + beyond, [=] {
          return Script{stored.files(),
                        {telling("set_attributes", "attributes", "{'a': 1}"),
                         holding_files(stored.attributes("{'a': 1}").files())}};
        });
  s.add(stores.format(), "describe", "shape" + suffix, "A length" + beyond, [=] {
    return Script{unwritten(wide).files(), {describing(wide, {2, 3})}};
  });
  if (plain.is_v2()) return;
  const Sample shards = plain.grid({limit + 11}, {8}).codecs({sharding({2})}).only(ends[1]);
  s.reads("sharded" + suffix, "A position in a shard" + beyond, shards.select(across));
  updates_within(s, "write-sharded" + suffix, "A write to a shard" + beyond, shards, {{past}},
                 ends);
}

void add_vast_grids(const Section& s, const Stores& stores) {
  const Sample plain = stores.array.padded_with_fill();
  for (const int exponent : {16, 32}) {
    const std::int64_t side = two_to(exponent) + 3;
    const Ranges corner = {{side - 3, side}, {side - 4, side}};
    const Sample square = plain.grid({side, side}, {1, 1}).only(corner);
    const std::string name = fmt::format("elements-2-{}", 2 * exponent);
    const std::string summary = fmt::format("More than 2^{} elements and chunks", 2 * exponent);
    s.reads(name, summary, square.select(corner));
    updates_within(s, name, summary, square, {{Ranges{{side - 2, side}, {side - 6, side - 2}}}},
                   {{{0, 4}, {0, 4}}, {{side - 4, side}, {side - 8, side}}});
  }
  s.reads("step-2-32", "A step is not cut to 32 bits",
          plain.select({{1, 5, two_to(32) + 1}, {0, 7}}));
  s.updates("step-2-32", "A step is not cut to 32 bits", plain,
            {{Ranges{{1, 5, two_to(32) + 1}, {0, 7}}}});
  // No step asks the driver for an element, which could make it allocate a whole chunk.
  const Sample bytes = plain.is_v2() ? Sample::v2("|u1") : Sample::v3("uint8");
  const Sample vast = unwritten(bytes.grid({two_to(33)}, {two_to(32) + 5}));
  const std::string vast_chunk = "A chunk's length beyond 2^32";
  s.add(stores.format(), "describe", "chunk-2-32", vast_chunk, [=] {
    return Script{vast.files(), {describing(vast, {two_to(32) + 5})}};
  });
  s.add(stores.format(), "update", "chunk-2-32", vast_chunk, [=] {
    const std::string shape = to_string(Dims{two_to(33) + 1});
    return Script{
        vast.files(),
        {telling("resize", "shape", shape), holding_files(vast.restate("shape", shape).files())}};
  });
  // Long chunks, since some libraries visit each chunk that a resize cuts off.
  const Sample sparse = unwritten(plain.grid({two_to(32) + 11}, {two_to(22)}));
  for (const int exponent : {31, 32}) {
    const std::int64_t length = two_to(exponent) + 5;
    updates_within(s, fmt::format("shrink-2-{}", exponent),
                   fmt::format("Shrinking to a length beyond 2^{}", exponent), sparse,
                   {{.resize = Dims{length}}}, {{{length - 4, length}}});
  }
  const std::int64_t odd = two_to(53) + 1;
  updates_within(s, "grow-other-axis", "A resize keeps the other axis, which no double holds",
                 plain.grid({odd, 3}, {2, 3}).only({{0, 2}, {0, 3}}), {{.resize = Dims{odd, 5}}},
                 {{{0, 3}, {0, 5}}});
}

void add_many(const Section& s, const Stores& stores) {
  constexpr int count = 1100;
  const auto crowd = [stores](Texts& names) {
    Files files = stores.tree({{"z", stores.small().files()}});
    for (int i = 0; i < count; ++i) {
      names.push_back(fmt::format("g{}", i));
      files.merge(below(names.back(), stores.group()));
    }
    return files;
  };
  s.under(stores.format() + ".groups")
      .add(stores.format(), "node", "children", "A listing does not end after 1,000 names", [=] {
        Texts names;
        Files files = crowd(names);
        return Script{std::move(files), {listing({"z"}, names)}};
      });
  s.reads("chunks", "A read of more than 1,000 chunks", stores.array.grid({count}, {1}));
  s.creates("chunks", "A write of more than 1,000 chunks", stores.array.grid({count}, {1}));

  const auto keeps = [&](const char* name, const char* summary, ObjectText (*attributes)()) {
    s.under(stores.format() + ".changes").add(stores.format(), "update", name, summary, [=] {
      const Sample array = stores.small().attributes(attributes().line());
      return Script{array.files(),
                    {telling("resize", "shape", "[4]"),
                     holding_files(array.restate("shape", "[4]").files())}};
    });
    s.under(stores.format() + ".attributes").add(stores.format(), "node", name, summary, [=] {
      const std::string all = attributes().line();
      return Script{stores.group(all),
                    {asking("get_attributes", "attributes", all),
                     telling("set_attributes", "attributes", "{'b': 1}"),
                     holding_files(stores.group(attributes().add("b", "1").line()))}};
    });
  };
  keeps("attributes", "More than 1,000 attributes", [] {
    ObjectText attributes;
    for (int i = 0; i < count; ++i) attributes.add(fmt::format("a{}", i), std::to_string(i));
    return attributes;
  });
  keeps("deep-attribute", "An attribute of 20 nested lists", []() -> ObjectText {
    return ObjectText().add("a", std::string(20, '[') + "1" + std::string(20, ']'));
  });
  keeps("long-attribute", "A document of more than 1 MiB", []() -> ObjectText {
    return ObjectText().add("a", '"' + std::string(1'100'000, 'x') + '"');
  });
}

void add_many_inner_chunks(const Section& s) {
  const Sample bytes = Sample::v3("uint8").padded_with_fill();
  const Sample line = bytes.grid({65544}, {65544}).codecs({sharding({1})});
  const Ranges end = {{65530, 65544}};
  const Windows ends = {{{0, 16}}, {{65520, 65544}}};
  s.reads("inner-chunks", "An inner chunk number beyond 65,535", line.only(end).select(end));
  const Ranges corner = {{254, 257}, {250, 257}};
  s.reads("inner-chunks-rank-2", "More than 65,535 inner chunks, though few on each axis",
          bytes.grid({257, 257}, {257, 257})
              .codecs({sharding({1, 1}, {little()}, {little(), crc32c()}, "start")})
              .only(corner)
              .select(corner));
  updates_within(s, "inner-chunks", "A write keeps the inner chunks beyond number 65,535",
                 line.only(end), {{Ranges{{65534, 65539}}}}, ends);
  s.add("v3", "create", "inner-chunks", "A new shard has more than 65,535 inner chunks",
        [=] { return creating(line, {{end}}, ends); });
}

void add_far_offsets(const Section& s) {
  const Sample shard = sharded().grid({4, 6}, {4, 6}).select({{2, 4}, {1, 6}});
  for (const int exponent : {31, 32}) {
    for (const char* location : {"end", "start"}) {
      s.add("v3", "read", fmt::format("offset-2-{}-index-{}", exponent, location),
            fmt::format("An offset in a shard beyond 2^{}", exponent),
            [=] { return reading_far_shard(location, two_to(exponent)); });
    }
  }
  // The low bits of these entries are right, so a reader that cuts them finds sound data.
  for (const std::size_t field : {0, 1}) {
    s.refuses(field == 0 ? "offset-2-32" : "length-2-32", "An index entry is not cut to 32 bits",
              shard.framed({.edit_index = [field](std::vector<std::uint64_t>& index) {
                index.at(6 + field) += two_to(32);
              }}));
  }
}

}  // namespace

Script reading_far_shard(const std::string& location, std::uint64_t gap) {
  const Sample shard = sharded(sharding({2, 3}, {little()}, {little(), crc32c()}, location))
                           .grid({4, 6}, {4, 6})
                           .select({{2, 4}, {1, 6}});
  const auto move_chunks = [gap](std::vector<std::uint64_t>& index) {
    for (std::size_t offset = 0; offset < index.size(); offset += 2) index[offset] += gap;
  };
  constexpr std::uint64_t index_size = 4 * 16 + 4;
  return {.files = shard.framed({.edit_index = move_chunks}).files(),
          .steps = {shard.read_step()},
          .gaps = {{"c/0/0", {location == "start" ? index_size : 0, gap}}}};
}

void add_large_cases(CaseList& list) {
  for (const Stores& stores : Stores::both()) {
    const Section s(list, "large", stores.array.is_v2() ? "v2.chunks" : "v3.grid");
    for (const int exponent : {31, 32, 53}) add_far_positions(s, stores, exponent);
    add_vast_grids(s, stores);
    add_many(s, stores);
  }
  const Section shards(list, "large", "v3.sharding");
  add_many_inner_chunks(shards);
  add_far_offsets(shards);
}

}  // namespace omnizarr::conformance
