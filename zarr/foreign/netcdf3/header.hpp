// The header of a netCDF-3 file, which says where every value lies:
// https://docs.unidata.ucar.edu/netcdf-c/current/file_format_specifications.html
//
// The values of the fixed variables follow the header, one variable after another. Then come the
// records, each with one step along the unlimited dimension of every variable that has it. All
// numbers are big-endian. CDF-2 widens the offsets to 64 bits, and CDF-5 the counts as well.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "omnizarr/data_type.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr::netcdf3 {

inline constexpr std::uint64_t max_header_bytes = std::uint64_t{64} << 20;

struct Attribute {
  std::string name{};
  DataType type{};
  std::string values{};  ///< In native byte order.
};

struct Dimension {
  std::string name{};
  std::uint64_t length = 0;
  bool is_unlimited = false;
};

struct Variable {
  std::string name{};
  DataType type{};
  std::vector<std::size_t> dimensions{};  ///< Positions in Header::dimensions.
  std::vector<Attribute> attributes{};
  bool has_records = false;
  /// The offset and size of the values, or of those in the first record.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct Header {
  int version = 0;  ///< 1, 2 or 5.
  std::vector<Dimension> dimensions{};
  std::vector<Attribute> attributes{};
  std::vector<Variable> variables{};  ///< Sorted by name.
  std::uint64_t records = 0;
  std::uint64_t record_size = 0;

  /// The offset after the variable's last value, or 0 if it has no values.
  std::uint64_t end_of(const Variable& variable) const;
};

/// Whether a file that starts with `head` is a netCDF-3 file.
bool has_signature(std::string_view head);

/// In the result, no two variables overlap and no offset exceeds 2^62. The values may still lie
/// beyond the end of the file. Throws Errc::invalid_metadata or Errc::limit_exceeded.
Header read_header(const Blob& file);

/// Returns `bytes` as UTF-8. Other text is taken as Latin-1, which keeps every byte, and zeros at
/// the end are dropped, since many programs store the one that ends a C string.
std::string decoded_text(std::string_view bytes);

}  // namespace omnizarr::netcdf3
