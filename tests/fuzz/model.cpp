// A model's file to a plan.
#include "compiler/elaborate/elaborate.h"
#include "compiler/import/import_model.h"
#include "compiler/ir/script_mistake.h"
#include "compiler/passes/pipeline.h"
#include "runtime/files/output_file.h"
#include "tests/fuzz/target.h"

#include <unistd.h>

#include <filesystem>

namespace benchc {
namespace {

void fuzz_model(const std::string& bytes) {
  // A file is known by its name, size and time, which may not tell two in a row apart.
  static int count = 0;
  const std::string path =
      std::filesystem::temp_directory_path() /
      ("fuzz-" + std::to_string(getpid()) + "-" + std::to_string(++count) + ".onnx");
  replace_file(path, bytes, {.durable = false});
  try {
    CaseSet({importer::model_source(path, {})}, {}).for_each([](const Case& each) {
      make_plan(each.graph, each.settings.plan);
      return true;
    });
  } catch (const UsageError&) {
  } catch (const ScriptError&) {
    // Only the script shows some limits, such as that of the FLOP.
  } catch (const ScriptMistake&) {
  }
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace benchc

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  benchc::fuzz_model({data, data + size});
  return 0;
}
