#include "tests/fuzz/archive.hpp"

#include "tests/fuzz/mutation.hpp"

namespace omnizarr::fuzz {
namespace {

constexpr std::string_view file_mark = "\n==> ";

/// Picks the key of a metadata document or of another file, as asked, if the archive has one.
std::string some_key(const Files& files, bool of_document, Random& random) {
  std::vector<std::string> keys;
  for (const auto& [key, content] : files) {
    if (is_document(key) == of_document) keys.push_back(key);
  }
  return keys.empty() ? files.begin()->first : one_of(random, keys);
}

}  // namespace

std::string pack(const Files& files) {
  std::string input;
  for (const auto& [key, content] : files) input.append(file_mark).append(key + "\n" + content);
  return input;
}

Files unpack(std::string_view input) {
  Files files;
  for (std::size_t at = input.find(file_mark); at != std::string_view::npos;) {
    const std::size_t start = at + file_mark.size();
    at = input.find(file_mark, start);
    const std::string_view file = input.substr(start, at - start);
    if (const std::size_t end = file.find('\n'); end != std::string_view::npos) {
      files.emplace(file.substr(0, end), file.substr(end + 1));
    }
  }
  return files;
}

bool is_document(std::string_view key) {
  return key.ends_with(".json") || key.substr(key.rfind('/') + 1).starts_with(".z");
}

void mutate_archive(std::string& input, std::string_view donor, Random& random,
                    std::size_t percent_documents) {
  Files files = unpack(input);
  Files offered = unpack(donor);
  if (files.empty() || offered.empty()) return mutate_bytes(input, donor, random);
  const bool of_document = below(random, 100) < percent_documents;
  std::string key = some_key(files, of_document, random);
  const std::string given = some_key(offered, of_document, random);
  switch (below(random, 50)) {
    case 0: files.erase(key); break;
    case 1: files[given] = offered[given]; break;
    case 2: files[key] = offered[given]; break;
    case 3: {
      std::string content = files.extract(key).mapped();
      mutate_bytes(key, given, random);
      files[key] = std::move(content);
      break;
    }
    default: (is_document(key) ? mutate_json : mutate_binary)(files[key], offered[given], random);
  }
  input = pack(files);
}

}  // namespace omnizarr::fuzz
