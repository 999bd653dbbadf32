#include "compiler/elaborate/imports.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "compiler/library/library.h"
#include "dsl/diagnostic.h"
#include "dsl/parser.h"

namespace benchc::elaborate {
namespace {

class ImportReader {
 public:
  ImportReader(dsl::Source& script, const ElaborateOptions& options)
      : script_(script), options_(options), bytes_(script.text.size()) {
    std::error_code error;
    const std::filesystem::path own = std::filesystem::canonical(script.name, error);
    if (!error) numbers_[own] = 0;
  }

  ImportedFiles read_all(dsl::Block& statements) && {
    try {
      follow(statements);
    } catch (dsl::Diagnostic& mistake) {
      std::vector<dsl::Note> trail;
      for (std::size_t i = open_.size(); i-- > 0;)
        trail.push_back({open_[i].location, "imported here"});
      mistake.add_trail(std::move(trail));
      throw;
    }
    return std::move(files_);
  }

 private:
  void follow(dsl::Block& statements) {
    for (dsl::Statement& statement : statements) {
      auto* import = std::get_if<dsl::Import>(&statement.form);
      if (import == nullptr) continue;
      const std::size_t known = script_.imports.size();
      try {
        import->file = import->is_library ? add_library() : add_file(import->target);
      } catch (const std::runtime_error& error) {
        throw dsl::Diagnostic(import->target.location, error.what());
      }
      if (script_.imports.size() > known) parse(*import);
    }
  }

  void parse(const dsl::Import& import) {
    open_.push_back({import.target.location, import.file});
    dsl::Block statements = dsl::parse_script(script_.file(import.file).text, import.file);
    follow(statements);
    files_.statements.resize(script_.imports.size());
    files_.statements[import.file - 1] = std::move(statements);
    open_.pop_back();
  }

  int add(dsl::Source source) {
    script_.imports.push_back(std::move(source));
    return static_cast<int>(script_.imports.size());
  }

  int add_library() {
    if (files_.library == 0) files_.library = add({"<nn>", std::string(nn_library_text())});
    return files_.library;
  }

  /// Throws `std::runtime_error`.
  int add_file(const dsl::Name& target) {
    const std::string path =
        std::filesystem::path(script_.file(target.location.file).folder) / target.text;
    const auto refuse = [&](std::string_view reason) {
      throw std::runtime_error(
          fmt::format("cannot import '{}': {}", dsl::abbreviate(path, 400), reason));
    };
    if (options_.check_import) options_.check_import(path);
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(path, error);
    if (error)
      refuse(target.text == "nn" ? "for the library, write 'import nn' without quotes"
                                 : error.message());
    if (std::filesystem::is_directory(real, error)) refuse("it is a folder");
    // A pipe or a terminal could keep the reader waiting for ever.
    if (!std::filesystem::is_regular_file(real, error)) refuse("it is not a regular file");

    if (const auto known = numbers_.find(real); known != numbers_.end()) {
      if (known->second == 0 || std::ranges::count(open_, known->second, &OpenImport::file) != 0) {
        refuse("the imports form a cycle");
      }
      return known->second;
    }
    if (open_.size() == dsl::max_nesting) {
      refuse(fmt::format("the nesting of imports is past the limit of {} deep", dsl::max_nesting));
    }
    const std::string bytes = dsl::read_bytes(real, dsl::max_script_bytes);
    bytes_ += bytes.size();
    if (bytes_ > dsl::max_script_bytes) {
      refuse(fmt::format("the script and its imports are past the limit of {} MiB",
                         dsl::max_script_bytes >> 20));
    }
    if (dsl::decode_text(bytes).find('\0') != std::string::npos)
      refuse("it is binary data, not a script");
    return numbers_[real] = add(dsl::decode_source(path, bytes));
  }

  struct OpenImport {
    Location location;
    int file = 0;
  };

  dsl::Source& script_;
  const ElaborateOptions& options_;
  std::size_t bytes_;
  ImportedFiles files_;
  /// By the path without links, so that two paths to one file give one number.
  std::map<std::filesystem::path, int> numbers_;
  /// The imports that led to the file being read.
  std::vector<OpenImport> open_;
};

}  // namespace

ImportedFiles read_imports(dsl::Source& script, dsl::Block& statements,
                           const ElaborateOptions& options) {
  script.imports.clear();
  return ImportReader(script, options).read_all(statements);
}

}  // namespace benchc::elaborate
