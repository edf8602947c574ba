// The XML of S3's responses: elements and their text, and no more.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace omnizarr::remote {

struct XmlElement {
  /// Returns nothing unless `document` is well-formed, shallow, and declares no entity.
  static std::optional<XmlElement> parse(std::string_view document);

  /// The text of the first child of that name, or "".
  std::string text_of(std::string_view child) const;

  std::string name{};  ///< Without the prefix of a namespace.
  std::string text{};
  std::vector<XmlElement> children{};
};

std::string xml_escaped(std::string_view text);

}  // namespace omnizarr::remote
