#include <filesystem>
#include <memory>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/input_files.h"
#include "cli/output_path.h"
#include "compiler/import/import_model.h"
#include "runtime/files/output_file.h"

namespace benchc::cli {
namespace {

struct ImportOptions {
  std::vector<std::string> models;
  std::vector<std::string> assignments;
  std::optional<std::string> path;
};

int import_script(const ImportOptions& options) {
  namespace fs = std::filesystem;
  if (options.models.size() != 1)
    throw UsageError("import needs one model, as in 'benchc import model.onnx'");
  const fs::path model = options.models.front();
  if (!options.path) {
    write_stdout(importer::import_model(model, model, options.assignments).script);
    return exit_ok;
  }
  require_destination(*options.path);
  // The model itself may be a link, whose external data lies beside the link.
  const fs::path folder =
      fs::proximate(fs::absolute(model).parent_path(), fs::absolute(*options.path).parent_path());
  const auto [script, files] = importer::import_model(
      model, (folder / model.filename()).lexically_normal(), options.assignments);
  InputFiles inputs;
  for (const std::string& file : files) inputs.add(file, "model");
  inputs.protect_from("--out", *options.path);
  replace_file(*options.path, script);
  return exit_ok;
}

}  // namespace

Command import_command() {
  const auto options = std::make_shared<ImportOptions>();
  return {.name = "import",
          .summary = "Write an ONNX model as a script",
          .examples = {"benchc import model.onnx --out model.bench",
                       "benchc import bert.onnx --set sequence_length=512"},
          .options = {{"MODEL", "", "An ONNX file", &options->models},
                      {"--set", "NAME=VALUE", "Give a symbolic size its default",
                       &options->assignments},
                      {"--out", "FILE", "Write it here rather than to standard output",
                       &options->path}},
          .run = [options] { return import_script(*options); }};
}

}  // namespace benchc::cli
