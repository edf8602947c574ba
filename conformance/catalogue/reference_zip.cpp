// https://pkware.cachefly.net/webdocs/casestudies/APPNOTE.TXT, section 4.3
#include "conformance/catalogue/reference_zip.hpp"

#include "conformance/catalogue/stream_codecs.hpp"

namespace omnizarr::conformance {
namespace {

std::string le16(std::uint64_t value) { return little_endian(value, 2); }
std::string le32(std::uint64_t value) { return little_endian(value, 4); }
std::string le64(std::uint64_t value) { return little_endian(value, 8); }

std::string zip64_field(const std::string& values) {
  return le16(1) + le16(values.size()) + values;
}

std::string zip_ending(std::uint64_t count, std::uint64_t start, std::uint64_t size,
                       const ZipStyle& style) {
  std::string ending;
  if (style.is_zip64) {
    ending = "PK\6\6" + le64(44) + le16(45) + le16(45) + le32(0) + le32(0) + le64(count) +
             le64(count) + le64(size) + le64(start);
    ending += "PK\6\7" + le32(0) + le64(start + size) + le32(1);
    count = size = start = 0xFFFFFFFF;
  }
  return ending + "PK\5\6" + le16(0) + le16(0) + le16(count) + le16(count) + le32(size) +
         le32(start) + le16(style.comment.size()) + style.comment;
}

}  // namespace

std::string zip_file(const Files& entries, const ZipStyle& style) {
  constexpr std::uint64_t utf8_names = 0x800;
  constexpr std::uint64_t first_of_1980 = 0x21;
  const std::string version = le16(style.is_zip64 ? 45 : 20);
  const std::string method = version + le16(utf8_names | (style.has_descriptors ? 8 : 0)) +
                             le16(style.deflates ? 8 : 0) + le16(0) + le16(first_of_1980);
  const auto or_zip64 = [&](std::uint64_t value) {
    return le32(style.is_zip64 ? 0xFFFFFFFF : value);
  };
  std::string body;
  std::string directory;
  for (const auto& [name, content] : entries) {
    // A gzip member is a header of 10 bytes, a deflate stream, the CRC-32 and the size.
    const std::string member = encode_stream("gzip", "{}", content);
    const std::string data = style.deflates ? member.substr(10, member.size() - 18) : content;
    const std::string sums =
        member.substr(member.size() - 8, 4) + or_zip64(data.size()) + or_zip64(content.size());
    const std::string sizes = le64(content.size()) + le64(data.size());

    const std::string extra = style.is_zip64 ? zip64_field(sizes + le64(body.size())) : "";
    directory += "PK\1\2" + version + method + sums + le16(name.size()) + le16(extra.size()) +
                 le16(0) + le16(0) + le16(0) + le32(0) + or_zip64(body.size()) + name + extra;

    std::string local_extra = style.is_zip64 ? zip64_field(sizes) : "";
    if (style.pads_local_headers) local_extra += le16(0xD935) + le16(3) + le16(1) + '\0';
    body += "PK\3\4" + method + (style.has_descriptors ? std::string(12, '\0') : sums) +
            le16(name.size()) + le16(local_extra.size()) + name + local_extra + data;
    if (style.has_descriptors) body += "PK\7\10" + sums;
  }
  return body + directory + zip_ending(entries.size(), body.size(), directory.size(), style);
}

}  // namespace omnizarr::conformance
