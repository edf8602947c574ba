// The handle to a node of either kind.
#include "zarr/handles/handles.hpp"
#include "zarr/hierarchy/attributes.hpp"
#include "zarr/open/open_node.hpp"

namespace omnizarr {

ArrayOrGroup open(const std::string& path, const OpenOptions& options) {
  return array_or_group_handle(open_node(path, options), options);
}

ArrayOrGroup open(std::shared_ptr<Store> store, const std::string& path,
                  const OpenOptions& options) {
  return array_or_group_handle(open_node(locate(std::move(store), path), options), options);
}

ArrayOrGroup::ArrayOrGroup(const Array& array)
    : impl_(std::make_shared<Impl>(Access::of(array).state()->node, Access::of(array).options)) {}

ArrayOrGroup::ArrayOrGroup(const Group& group)
    : impl_(std::make_shared<Impl>(Access::of(group).node(), Access::of(group).options)) {}

std::string ArrayOrGroup::path() const { return impl_->node()->location().shown; }
Format ArrayOrGroup::format() const { return impl_->node()->format(); }
bool ArrayOrGroup::is_array() const { return impl_->node()->is_array(); }
Array ArrayOrGroup::array() const { return array_handle(impl_->node(), impl_->options); }
Group ArrayOrGroup::group() const { return group_handle(impl_->node(), impl_->options); }
std::vector<Quirk> ArrayOrGroup::quirks() const { return impl_->quirks.entries(); }
void ArrayOrGroup::flush() const { impl_->node()->location().store->flush(); }

std::string ArrayOrGroup::attributes_text() const {
  const NodePtr node = impl_->node();
  if (!node->is_array()) node->check_group(impl_->quirks);
  return node->attributes_text(impl_->quirks);
}

void ArrayOrGroup::update_attributes_text(std::string_view changes,
                                          const std::vector<std::string>& removed) const {
  impl_->edit([&](const Node& node) {
    return omnizarr::update_attributes_text(node, impl_->options.durable, changes, removed);
  });
}

}  // namespace omnizarr
