#include "zarr/foreign/hdf5/references.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/bytes.hpp"
#include "core/json.hpp"
#include "core/json_text.hpp"

namespace omnizarr::hdf5 {
namespace {

constexpr std::string_view following_reference = "follow a reference";
constexpr hssize_t most_region_parts = 1 << 20;

herr_t collect_hard_link(hid_t group, const char* path, const H5L_info_t* link, void* paths) {
  return link->type == H5L_TYPE_HARD ? collect_name(group, path, link, paths) : 0;
}

std::size_t checked_part_count(hssize_t count) {
  if (check(count, following_reference) > most_region_parts) {
    fail(Errc::unsupported, "found a region of {} points or blocks, and the limit is {}", count,
         most_region_parts);
  }
  return static_cast<std::size_t>(count);
}

std::string points_text(hid_t space, std::size_t rank) {
  std::vector<std::string> points(checked_part_count(H5Sget_select_elem_npoints(space)));
  Sizes numbers(points.size() * rank);
  check(H5Sget_select_elem_pointlist(space, 0, points.size(), numbers.data()), following_reference);
  const hsize_t* next = numbers.data();
  for (std::string& point : points) {
    point = to_string(Shape(next, next + rank));
    next += rank;
  }
  return list_text(points);
}

/// Each block is a pair of its first index and the index that it stops before.
std::string blocks_text(hid_t space, H5S_sel_type kind, std::size_t rank) {
  if (kind == H5S_SEL_NONE) return "[]";
  if (kind == H5S_SEL_ALL) {
    return list_text({list_text({to_string(Shape(rank, 0)), to_string(shape_of_space(space))})});
  }
  std::vector<std::string> blocks(checked_part_count(H5Sget_select_hyper_nblocks(space)));
  Sizes corners(blocks.size() * 2 * rank);
  check(H5Sget_select_hyper_blocklist(space, 0, blocks.size(), corners.data()),
        following_reference);
  const hsize_t* next = corners.data();
  for (std::string& block : blocks) {
    Shape stop(next + rank, next + 2 * rank);
    for (std::uint64_t& last : stop) ++last;
    block = list_text({to_string(Shape(next, next + rank)), to_string(stop)});
    next += 2 * rank;
  }
  return list_text(blocks);
}

bool has_hdmf_mark(hid_t root) {
  // A root whose attributes cannot be read is reported when they are asked for.
  return H5Aexists(root, ".specloc") > 0 || H5Aexists(root, "nwb_version") > 0;
}

}  // namespace

References::References(hid_t any_object)
    : root_(H5Gopen2(any_object, "/", H5P_DEFAULT), "open the root group"),
      is_hdmf_(has_hdmf_mark(root_)) {}

const std::string& References::path(const std::byte* bytes) {
  return path_at(load_le<hobj_ref_t>(bytes));
}

std::string References::region(const std::byte* bytes) {
  const auto is_zero = [](std::byte byte) { return byte == std::byte{0}; };
  if (std::all_of(bytes, bytes + sizeof(hdset_reg_ref_t), is_zero)) return "";
  const Handle target(H5Rdereference2(root_, H5P_DEFAULT, H5R_DATASET_REGION, bytes),
                      following_reference);
  const std::string& target_path = path_at(address_of(target));
  if (target_path.empty()) return "";
  const Handle space(H5Rget_region(root_, H5R_DATASET_REGION, bytes), following_reference);
  const H5S_sel_type kind = check(H5Sget_select_type(space), following_reference);
  const std::size_t rank = shape_of_space(space).size();
  const bool has_points = kind == H5S_SEL_POINTS;
  return ObjectText()
      .add("path", quote_json(target_path))
      .add(has_points ? "points" : "blocks",
           has_points ? points_text(space, rank) : blocks_text(space, kind, rank))
      .line();
}

const std::string& References::path_at(hobj_ref_t address) {
  static const std::string none;
  if (address == 0) return none;
  if (paths_.empty()) find_paths();
  const auto found = paths_.find(address);
  return found != paths_.end() ? found->second : none;
}

void References::find_paths() {
  std::vector<std::string> links;
  check(H5Lvisit(root_, H5_INDEX_NAME, H5_ITER_INC, collect_hard_link, &links),
        following_reference);
  std::map<hobj_ref_t, std::string> paths{{address_of(root_), "/"}};
  for (const std::string& link : links) paths.try_emplace(address_of(root_, link), "/" + link);
  paths_ = std::move(paths);
}

}  // namespace omnizarr::hdf5
