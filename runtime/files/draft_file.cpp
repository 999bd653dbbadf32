#include "runtime/files/draft_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <random>
#include <system_error>

namespace benchc {
namespace {

/// Hidden, so that `results/*.json` never matches it.
std::filesystem::path hidden_beside(const std::filesystem::path& target, std::uint64_t number) {
  return target.parent_path() / fmt::format(".benchc-{:016x}", number);
}

}  // namespace

DraftFile::DraftFile(std::filesystem::path target) : target_(std::move(target)), file_(create()) {}

DraftFile::~DraftFile() {
  if (!name_.empty()) unlink(name_.c_str());
}

int DraftFile::create() {
  constexpr mode_t permissions = 0666;
  // Only through /proc can an unnamed file be given a name.
  if (access("/proc/self/fd", X_OK) == 0) {
    const std::filesystem::path folder = target_.parent_path() / ".";
    const int unnamed = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, permissions);
    if (unnamed >= 0) return unnamed;
  }
  // A random name is unique among the hosts that share the folder.
  std::random_device random;
  name_ = hidden_beside(target_, std::uniform_int_distribution<std::uint64_t>()(random));
  return checked_call(open(name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
}

void DraftFile::commit() {
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) fchmod(descriptor(), old.st_mode);
  if (name_.empty()) {
    commit_unnamed();
    return;
  }
  file_.close();
  std::filesystem::rename(name_, target_);
  name_.clear();
}

/// False if the name is taken.
bool DraftFile::link_as(const std::filesystem::path& name) const {
  const std::string source = fmt::format("/proc/self/fd/{}", descriptor());
  const int result = linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW);
  if (result != 0 && errno == EEXIST) return false;
  checked_call(result);
  return true;
}

void DraftFile::commit_unnamed() const {
  if (link_as(target_)) return;
  // Linking cannot replace a file, so the draft has a name for an instant. That name follows from
  // the target's, so the next save clears away what a kill in that instant has left.
  const std::filesystem::path spare = hidden_beside(target_, hash_value(target_.filename()));
  while (!link_as(spare)) std::filesystem::remove(spare);
  std::error_code error;
  std::filesystem::rename(spare, target_, error);
  // If the name is gone, another writer of the same target has taken it, and its content wins.
  if (!error || error == std::errc::no_such_file_or_directory) return;
  unlink(spare.c_str());
  throw std::system_error(error);
}

}  // namespace benchc
