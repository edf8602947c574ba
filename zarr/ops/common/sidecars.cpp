#include "zarr/ops/common/sidecars.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <string_view>
#include <utility>

#include "core/stop.hpp"
#include "zarr/conventions/ome_members.hpp"
#include "zarr/handles/members.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/store/entry_roles.hpp"

namespace omnizarr {
namespace {

/// Gathers the sidecars among some entries of a node's folder, and below them.
class SidecarScan {
 public:
  explicit SidecarScan(const Node& node) : node_(node) {}

  /// The entries of `folder` for which `is_wanted` holds, sorted by name.
  static std::vector<StoreEntry> entries_in(const Location& folder,
                                            FunctionRef<bool(const StoreEntry&)> is_wanted) {
    std::vector<StoreEntry> entries;
    folder.store->list(folder.prefix, [&](const StoreEntry& entry) {
      require_no_stop(current_stop().token);
      if (is_wanted(entry)) entries.push_back(entry);
      return true;
    });
    std::ranges::sort(entries, {}, &StoreEntry::name);
    return entries;
  }

  /// `above` is the path from the node to the entry's folder, with a slash at its end, or "".
  void add(const std::string& above, const StoreEntry& entry) {
    const std::string key = above + entry.name;
    const EntryRole role = role_of(node_.location().child(above), entry);
    if (role == EntryRole::history) {
      warnings.push_back("left out " + quote_json(key) + ", which belongs to version control");
    } else if (role == EntryRole::unusable) {
      warnings.push_back("left out " + quote_json(key) +
                         (entry.is_prefix ? ", a folder that has the name of a metadata document"
                                          : ", which is not a regular file"));
    } else if (role == EntryRole::litter || (role == EntryRole::document && !above.empty())) {
      strays.push_back(key);
    } else if (role == EntryRole::sidecar || role == EntryRole::chunk) {
      if (entry.is_prefix) return add_folder(key);
      files.push_back({key, false, entry.size});
      has_chunks |= role == EntryRole::chunk;
      has_other_files |= role == EntryRole::sidecar && !entry.name.starts_with('.');
    }
  }

  std::vector<StoreEntry> files;
  std::vector<std::string> strays;
  std::vector<std::string> warnings;
  bool has_chunks = false;
  bool has_other_files = false;

 private:
  void add_folder(const std::string& path) {
    constexpr std::ptrdiff_t deepest = 256;
    const Location folder = node_.location().child(path);
    if (std::ranges::count(path, '/') >= deepest) {
      throw Error(Errc::limit_exceeded, fmt::format("folders nest more than {} deep", deepest),
                  folder.shown);
    }
    for (const StoreEntry& entry : entries_in(folder, [](const StoreEntry&) { return true; }))
      add(path + "/", entry);
  }

  const Node& node_;
};

bool keeps_files_in_folders(const Node& node) {
  return is_zarr(node.format()) || node.format() == Format::n5;
}

/// Whether an entry of a node's own folder is a sidecar, or a folder that may hold some.
bool may_lead_to_sidecars(const Node& node, const StoreEntry& entry) {
  if (node.format() == Format::n5 && entry.name == "attributes.json") return false;
  const EntryRole role = role_of(node.location(), entry);
  if (role == EntryRole::chunk) return entry.is_prefix && !node.is_array();
  return role != EntryRole::document && (role != EntryRole::litter || entry.is_prefix);
}

std::vector<StoreEntry> list_array_files(const TreeNode& array) {
  const Node& node = *array.node;
  SidecarScan scan(node);
  const auto is_wanted = [&](const StoreEntry& entry) { return may_lead_to_sidecars(node, entry); };
  for (const StoreEntry& entry : SidecarScan::entries_in(node.location(), is_wanted))
    scan.add("", entry);
  // The listing of the chunks notes the litter.
  for (const std::string& warning : scan.warnings)
    array.handle().quirks.note(QuirkId::stray_file, warning, node.location().shown);
  return std::move(scan.files);
}

std::vector<StoreEntry> guess_group_files(const TreeNode& group) {
  const Location& folder = group.node->location();
  std::vector<StoreEntry> files;
  const auto take = [&](const std::string& name) {
    const std::optional<std::uint64_t> size = size_of_guessed_file(folder, name);
    if (size) files.push_back({name, false, *size});
    return size.has_value();
  };
  with_key(folder.shown, [&] {
    find_conventional_files(JsonCursor::parse(group.attributes_text()), folder.name(), take);
  });
  return files;
}

std::vector<StoreEntry> files_of_node(const TreeNode& node) {
  if (!keeps_files_in_folders(*node.node)) return {};
  if (is_listable(*node.node)) return node.array ? list_array_files(node) : node.files;
  return node.array ? std::vector<StoreEntry>() : guess_group_files(node);
}

/// Some tools mark each folder in a bucket with an empty key of the folder's name.
void drop_folder_markers(const Tree& tree, std::vector<Sidecar>& files) {
  std::set<std::string> paths;
  for (const TreeNode& node : tree) paths.insert(node.path + "/");
  for (const Sidecar& file : files) paths.insert(file.path);
  std::erase_if(files, [&](const Sidecar& file) {
    const auto next = paths.lower_bound(file.path + "/");
    return file.size == 0 && next != paths.end() && next->starts_with(file.path + "/");
  });
}

}  // namespace

void list_group_files(TreeNode& group, const std::set<std::string>& members) {
  const Node& node = *group.node;
  if (!keeps_files_in_folders(node)) return;
  const auto is_wanted = [&](const StoreEntry& entry) {
    return !(entry.is_prefix && members.contains(entry.name)) && entry.name != "__MACOSX" &&
           may_lead_to_sidecars(node, entry);
  };
  const auto note_stray = [&](const std::string& key) {
    group.handle().quirks.note(QuirkId::stray_file, "it is not part of the hierarchy",
                               node.location().show(key));
  };
  for (const StoreEntry& entry : SidecarScan::entries_in(node.location(), is_wanted)) {
    if (entry.name == undotted_consolidated_name && !entry.is_prefix && is_zarr(node.format())) {
      group.has_undotted_copies = true;
      continue;
    }
    SidecarScan scan(node);
    scan.add("", entry);
    if (scan.has_chunks && !scan.has_other_files) {
      group.warnings.push_back("left out " + quote_json(entry.name) +
                               ", which holds chunks but no metadata");
      continue;
    }
    std::ranges::move(scan.files, std::back_inserter(group.files));
    std::ranges::move(scan.warnings, std::back_inserter(group.warnings));
    std::ranges::for_each(scan.strays, note_stray);
  }
}

std::vector<Sidecar> sidecars_of(const Tree& tree, const Context& context) {
  std::vector<std::vector<StoreEntry>> found(tree.size());
  for_each_member(*tree.front().node->location().store, context, tree.size(),
                  [&](std::size_t number) { found[number] = files_of_node(tree[number]); });
  std::vector<Sidecar> files;
  for (std::size_t number = 0; number < tree.size(); ++number) {
    const TreeNode& node = tree[number];
    for (const StoreEntry& entry : found[number]) {
      files.push_back({node.path.empty() ? entry.name : node.path + "/" + entry.name,
                       &node.node->location(), entry.name, entry.size});
    }
  }
  std::ranges::sort(files, {}, &Sidecar::path);
  // Two groups may have guessed the same file.
  const auto is_same = [](const Sidecar& a, const Sidecar& b) { return a.path == b.path; };
  files.erase(std::unique(files.begin(), files.end(), is_same), files.end());
  if (!files.empty()) drop_folder_markers(tree, files);
  return files;
}

std::optional<std::uint64_t> size_of_guessed_file(const Location& folder, const std::string& name) {
  try {
    const std::shared_ptr<Blob> value = open_document(folder, name, 1);
    return value ? std::optional(value->size()) : std::nullopt;
  } catch (const Error& error) {
    if (!may_mean_absent(error)) throw;
    return std::nullopt;
  }
}

SidecarWork::SidecarWork(const Context& context, std::uint64_t memory_bytes, unsigned requests,
                         std::stop_token stop)
    : scheduler_(Access::of(context).scheduler),
      memory_bytes_(memory_bytes),
      block_bytes_(
          std::clamp<std::uint64_t>(memory_bytes / 8, 64 << 10, requests == 0 ? 1 << 20 : 8 << 20)),
      requests_(requests),
      stop_(std::move(stop)) {}

void SidecarWork::for_each_claimed(Crew& crew, const std::vector<Sidecar>& files,
                                   FunctionRef<void(std::size_t)> visit) const {
  constexpr std::size_t most_files_in_task = 64;
  constexpr std::uint64_t ample_task_bytes = std::uint64_t{256} << 20;
  for (std::size_t first = 0, end = 0; first < files.size(); first = end) {
    std::uint64_t bytes = 0;
    std::uint64_t largest = 1;
    for (; end < files.size() && end - first < most_files_in_task && bytes < ample_task_bytes;
         ++end) {
      bytes += files[end].size;
      largest = std::max(largest, files[end].size);
    }
    if (!crew.claim(static_cast<double>(bytes))) continue;
    // A store may hold all of a file that is open, as a zip file does with a compressed entry.
    const auto width = static_cast<unsigned>(
        std::clamp<std::uint64_t>(memory_bytes_ / 4 / largest, 1, most_files_in_task));
    scheduler_.narrowed(width)
        .widened(std::min(width, requests_))
        .parallel_for(end - first, [&](std::uint64_t number) {
          require_no_stop(stop_);
          visit(first + number);
        });
  }
}

std::shared_ptr<const Blob> SidecarWork::open(const Sidecar& file) const {
  return with_key(file.folder->show(file.name), [&] {
    std::shared_ptr<const Blob> value = file.folder->store->open(
        file.folder->key(file.name), {FirstRead::Part::head, block_bytes_});
    if (!value) fail(Errc::not_found, "the file is not there");
    return value;
  });
}

Bytes SidecarWork::read_block(const Sidecar& file, const Blob& value, std::uint64_t offset) const {
  require_no_stop(stop_);
  return with_key(file.folder->show(file.name), [&] {
    return value.read(offset, std::min(block_bytes_, value.size() - offset));
  });
}

std::optional<std::uint64_t> SidecarWork::first_difference(const Sidecar& a, const Sidecar& b,
                                                           Progress& progress) const {
  const std::shared_ptr<const Blob> a_value = open(a);
  const std::shared_ptr<const Blob> b_value = open(b);
  const std::uint64_t shared_size = std::min(a_value->size(), b_value->size());
  for (std::uint64_t offset = 0; offset < shared_size; offset += block_bytes_) {
    const Bytes a_block = read_block(a, *a_value, offset);
    const Bytes b_block = read_block(b, *b_value, offset);
    if (std::memcmp(a_block.data(), b_block.data(), std::min(a_block.size(), b_block.size())) !=
        0) {
      progress.advance(static_cast<double>(a_value->size() - offset));
      const std::string_view text = a_block.text();
      return offset + static_cast<std::uint64_t>(std::ranges::mismatch(text, b_block.text()).in1 -
                                                 text.begin());
    }
    progress.advance(static_cast<double>(a_block.size()));
  }
  return a_value->size() == b_value->size() ? std::nullopt : std::optional(shared_size);
}

}  // namespace omnizarr
