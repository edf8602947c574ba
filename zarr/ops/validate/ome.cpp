#include "zarr/ops/validate/ome.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "zarr/conventions/cf_dimensions.hpp"
#include "zarr/conventions/ome_group.hpp"

namespace omnizarr {

/// The checks of one group that has OME-Zarr attributes. Each finding is placed in those
/// attributes.
class OmeSurvey::Check {
 public:
  Check(const std::map<std::string, Facts>& nodes, const Facts& group, Findings& findings,
        Severity severity)
      : nodes_(nodes),
        facts_(group),
        ome_(*group.ome),
        location_(group.group->location()),
        findings_(findings),
        severity_(severity) {}

  void run() const {
    const OmeIdentity& identity = ome_.identity;
    if (identity.fault) return add(FindingId::ome_metadata, *identity.fault);
    if (identity.version == OmeVersion::other) {
      return add(FindingId::unchecked,
                 {"", "found " + identity.description + "; only 0.4 and 0.5 are checked"});
    }
    if (identity.version != ome_version_for(facts_.subject.format)) {
      add(FindingId::ome_metadata,
          {"", fmt::format("found the attributes of OME-Zarr {}, which is not for Zarr v{}",
                           ome_version_name(identity.version),
                           static_cast<int>(facts_.subject.format))});
    }
    for (const OmeFault& fault : ome_.faults) add(FindingId::ome_metadata, fault);
    if (ome_.images) check_images();
    if (ome_.is_label_image && !ome_.images)
      disagree(ome_.pointer_to("image-label"), "the label image has no \"multiscales\"");
    if (ome_.labels) check_labels();
    if (ome_.wells) check_wells();
    if (ome_.fields) check_fields();
    if (ome_.is_collection) check_collection();
  }

  /// Returns null unless the group above is an OME-Zarr group of a known version.
  const OmeGroup* parent() const {
    const std::optional<Location> above = location_.parent();
    const auto found = above ? nodes_.find(above->prefix) : nodes_.end();
    if (found == nodes_.end() || !found->second.ome) return nullptr;
    return is_known(found->second.ome->identity.version) ? found->second.ome.get() : nullptr;
  }

  void add(FindingId id, const OmeFault& fault) const {
    const bool is_v2 = facts_.subject.format == Format::v2;
    findings_.add(facts_.subject, id,
                  {.key = location_.show(is_v2 ? v2_attributes_name : v3_document_name),
                   .pointer = (is_v2 ? "" : "/attributes") + fault.pointer,
                   .message = fault.message},
                  id == FindingId::unchecked ? std::nullopt : std::optional(severity_));
  }

 private:
  void disagree(const std::string& pointer, std::string message) const {
    add(FindingId::ome_hierarchy, {pointer, std::move(message)});
  }

  const Facts* known_at(const std::string& path) const {
    const auto found = nodes_.find(location_.key(path + "/"));
    return found == nodes_.end() ? nullptr : &found->second;
  }

  /// A node that is damaged, or cannot be reached, is not absent. Another finding reports it.
  bool is_absent(const std::string& path) const {
    try {
      return known_at(path) == nullptr && facts_.group->child(path) == nullptr;
    } catch (const Error& thrown) {
      if (thrown.code() == Errc::cancelled) throw;
      if (thrown.code() == Errc::io)
        findings_.add(facts_.subject, thrown, FindingId::io_error, {location_.show(path)});
      return false;
    }
  }

  /// Returns the node that `link` leads to, or null. `what` is a noun, such as "level".
  const Facts* follow(const OmeLink& link, std::string_view what, bool is_array) const {
    if (link.path.empty()) {
      disagree(link.pointer, fmt::format("the path of the {} does not lead below the group", what));
      return nullptr;
    }
    if (is_absent(link.path))
      disagree(link.pointer, fmt::format("the {} {} is missing", what, quote_json(link.path)));
    const Facts* node = known_at(link.path);
    if (node == nullptr || (node->group == nullptr) == is_array) return node;
    disagree(link.pointer, fmt::format("the {} {} is not {}", what, quote_json(link.path),
                                       is_array ? "an array" : "a group"));
    return nullptr;
  }

  /// Returns the group that `link` leads to, if it is of this version and has the `member`.
  template <class Member>
  const OmeGroup* follow_to_group(const OmeLink& link, std::string_view what,
                                  Member OmeGroup::*member, std::string_view member_name) const {
    const Facts* node = follow(link, what, false);
    if (node == nullptr) return nullptr;
    const OmeGroup& other = *node->ome;
    const OmeVersion version = other.identity.version;
    const std::string named = fmt::format("the {} {}", what, quote_json(link.path));
    // Before 0.5, each group may have a version of its own.
    const bool may_differ =
        ome_.identity.version == OmeVersion::v0_4 && version == OmeVersion::other;
    if (version != OmeVersion::none && version != ome_.identity.version) {
      if (!may_differ) disagree(link.pointer, named + " is of another version of OME-Zarr");
      return nullptr;
    }
    if (other.*member) return &other;
    disagree(link.pointer, fmt::format("{} has no \"{}\"", named, member_name));
    return nullptr;
  }

  const OmeGroup* follow_to_image(const OmeLink& link, std::string_view what) const {
    return follow_to_group(link, what, &OmeGroup::images, "multiscales");
  }

  void check_images() const {
    for (const OmeMultiscale& image : *ome_.images) check_levels(image);
    if (ome_.is_label_image) check_label_types(nullptr, ome_);
    if (const Facts* labels = known_at("labels"); labels != nullptr && labels->group != nullptr) {
      follow_to_group({"labels", ome_.pointer_to("multiscales")}, "group", &OmeGroup::labels,
                      "labels");
    }
  }

  void check_levels(const OmeMultiscale& image) const {
    const Facts* previous = nullptr;
    for (std::size_t number = 0; number < image.links.size(); ++number) {
      const OmeLink& link = image.links[number];
      const Facts* level = follow(link, "level", true);
      if (level != nullptr) check_axes(image, link, *level);
      if (level != nullptr && previous != nullptr && exceeds(level->shape, previous->shape)) {
        disagree(link.pointer, fmt::format("the levels are out of order: the shape {} follows {}",
                                           to_string(level->shape), to_string(previous->shape)));
      } else if (number != 0 &&
                 is_finer(image.info.levels[number].scale, image.info.levels[number - 1].scale)) {
        disagree(link.pointer,
                 "the levels are out of order: this one has smaller pixels than the one before it");
      }
      if (level != nullptr) previous = level;
    }
  }

  static bool exceeds(const Shape& shape, const Shape& bound) {
    return shape.size() == bound.size() && !std::ranges::equal(shape, bound, std::less_equal());
  }

  static bool is_finer(const std::vector<double>& scale, const std::vector<double>& other) {
    constexpr double rounding = 1e-6;
    return scale.size() == other.size() &&
           !std::ranges::equal(scale, other, [](double a, double b) {
             return std::fabs(a) >= std::fabs(b) * (1 - rounding);
           });
  }

  void check_axes(const OmeMultiscale& image, const OmeLink& link, const Facts& level) const {
    const std::vector<OmeAxis>& axes = image.info.axes;
    if (axes.empty()) return;
    const std::string named = "the level " + quote_json(link.path);
    if (level.shape.size() != axes.size()) {
      return disagree(link.pointer, fmt::format("{} has rank {}, but the image has {} axes", named,
                                                level.shape.size(), axes.size()));
    }
    DimensionNames names(axes.size());
    std::ranges::transform(axes, names.begin(), &OmeAxis::name);
    const bool needs_names = ome_.identity.version == OmeVersion::v0_5;
    if (level.names == names || (level.names.empty() && !needs_names)) return;
    disagree(link.pointer, fmt::format("{} has {}, but the image's axes are {}", named,
                                       level.names.empty() ? "no dimension names"
                                                           : "the dimension names " +
                                                                 dimension_names_text(level.names),
                                       dimension_names_text(names)));
  }

  /// `label` is this group if `listed` is null, and else the group that `listed` leads to.
  void check_label_types(const OmeLink* listed, const OmeGroup& label) const {
    static const std::set<std::string> integers{"int8",  "int16",  "int32",  "int64",
                                                "uint8", "uint16", "uint32", "uint64"};
    for (const OmeMultiscale& image : *label.images) {
      for (const OmeLink& link : image.links) {
        const std::string path = listed != nullptr ? listed->path + "/" + link.path : link.path;
        const Facts* level = known_at(path);
        if (level == nullptr || level->group || integers.contains(level->type.name())) continue;
        disagree(listed != nullptr ? listed->pointer : link.pointer,
                 fmt::format("the labels {} are {}, expected integers", quote_json(path),
                             level->type.name()));
      }
    }
  }

  static std::size_t level_count(const OmeGroup* group) {
    const bool has_image = group != nullptr && group->images && !group->images->empty();
    return has_image ? group->images->front().links.size() : 0;
  }

  void check_labels() const {
    const std::size_t expected = level_count(parent());
    for (const OmeLink& link : *ome_.labels) {
      const OmeGroup* label = follow_to_image(link, "label image");
      if (label == nullptr) continue;
      if (!label->is_label_image) check_label_types(&link, *label);
      if (const std::size_t found = level_count(label);
          found != 0 && expected != 0 && found != expected) {
        disagree(
            link.pointer,
            fmt::format("the number of levels is {} in the label image {}, but {} in its image",
                        found, quote_json(link.path), expected));
      }
    }
  }

  void check_wells() const {
    for (const OmeLink& link : *ome_.wells) {
      if (follow_to_group(link, "well", &OmeGroup::fields, "well") != nullptr)
        check_acquisitions(*known_at(link.path));
    }
  }

  void check_acquisitions(const Facts& well) const {
    const std::vector<double>& ids = ome_.acquisitions;
    for (const OmeField& field : *well.ome->fields) {
      const bool is_wrong = field.acquisition
                                ? !ids.empty() && std::ranges::count(ids, *field.acquisition) == 0
                                : ids.size() > 1;
      if (!is_wrong) continue;
      Check(nodes_, well, findings_, severity_)
          .disagree(field.acquisition_pointer,
                    field.acquisition
                        ? fmt::format("the plate has no acquisition {}", *field.acquisition)
                        : "the plate has several acquisitions, so the field must name its own");
    }
  }

  void check_fields() const {
    for (const OmeField& field : *ome_.fields) follow_to_image(field.image, "field of view");
  }

  void check_collection() const {
    const std::string pointer = ome_.pointer_to("bioformats2raw.layout");
    const Facts* list = known_at("OME");
    if (list != nullptr && list->ome && list->ome->series) {
      for (const OmeLink& link : *list->ome->series)
        follow_to_image({link.path, pointer}, "series");
    } else if (!ome_.wells) {
      for (int number = 0; number == 0 || known_at(std::to_string(number)) != nullptr; ++number)
        follow_to_image({std::to_string(number), pointer}, "series");
    }
  }

  const std::map<std::string, Facts>& nodes_;
  const Facts& facts_;
  const OmeGroup& ome_;
  const Location& location_;
  Findings& findings_;
  const Severity severity_;
};

void OmeSurvey::add_group(const NodePtr& group, const std::string& attributes) {
  const Location& location = group->location();
  auto ome = std::make_shared<const OmeGroup>(
      read_ome_group(attributes, location.name(), group->format()));
  nodes_.insert_or_assign(location.prefix,
                          Facts{{location.shown, group->format()}, group, std::move(ome)});
}

void OmeSurvey::add_array(const Node& array, const ArrayMetadata& metadata,
                          const std::string& attributes) {
  const Location& location = array.location();
  Facts facts{.subject = {location.shown, array.format()},
              .shape = to_shape(metadata.shape),
              .type = metadata.type(),
              .names = metadata.dimension_names};
  if (array.format() == Format::v2) {
    facts.names =
        names_in_attribute(ObjectText(attributes), facts.shape.size()).value_or(DimensionNames());
  }
  nodes_.insert_or_assign(location.prefix, std::move(facts));
}

void OmeSurvey::merge(OmeSurvey& other) { nodes_.merge(other.nodes_); }

void OmeSurvey::report(Findings& findings, bool is_required) const {
  const Severity severity = is_required ? Severity::error : Severity::warning;
  for (const auto& [prefix, node] : nodes_) {
    const bool must_follow = is_required && prefix == nodes_.begin()->first;
    if (node.ome && node.ome->identity.version != OmeVersion::none) {
      const Check check(nodes_, node, findings, severity);
      const bool is_doubtful = node.ome->identity.evidence == OmeIdentity::Evidence::list;
      if (!is_doubtful || must_follow || check.parent() != nullptr) check.run();
    } else if (must_follow) {
      findings.add(node.subject, FindingId::ome_metadata,
                   {.key = node.subject.path,
                    .message = "it is not a Zarr group with the attributes of OME-Zarr"},
                   severity);
    }
  }
}

}  // namespace omnizarr
