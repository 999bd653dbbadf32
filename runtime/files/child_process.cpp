#include "runtime/files/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>
#include <system_error>
#include <thread>

namespace benchc {
namespace {

std::vector<char*> as_pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size());
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  return pointers;
}

pid_t start_child(const ChildProcess& child) {
  std::vector<char*> words = as_pointers(child.words);
  words.push_back(nullptr);
  std::vector<char*> variables = as_pointers(child.environment);
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  variables.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // They go by way of high numbers, as one's source may be another's target.
  constexpr int spare = 200;
  const auto count = static_cast<int>(child.descriptors.size());
  for (int number = 0; number < count; ++number)
    posix_spawn_file_actions_adddup2(&actions, child.descriptors[number], spare + number);
  for (int number = 0; number < count; ++number) {
    posix_spawn_file_actions_adddup2(&actions, spare + number, number);
    posix_spawn_file_actions_addclose(&actions, spare + number);
  }
  pid_t id = 0;
  const int error =
      posix_spawnp(&id, words.front(), &actions, nullptr, words.data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw std::system_error(error, std::generic_category(),
                            "cannot start '" + child.words.front() + "'");
  return id;
}

}  // namespace

MemoryFile::MemoryFile(std::string_view content)
    : descriptor_(memfd_create("benchc", MFD_CLOEXEC)) {
  if (descriptor_ < 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
  write_all(descriptor_, content, {});
  lseek(descriptor_, 0, SEEK_SET);
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::content() const {
  std::ostringstream text;
  text << std::ifstream(path(), std::ios::binary).rdbuf();
  return std::move(text).str();
}

std::string ChildEnding::text() const {
  return exit_code ? "exited with " + std::to_string(*exit_code)
                   : std::string("crashed: ") + strsignal(signal);
}

ChildEnding run_child(const ChildProcess& child) {
  using namespace std::chrono_literals;
  constexpr auto pause = 5ms;
  const pid_t id = start_child(child);
  int status = 0;
  errno = 0;
  for (std::chrono::milliseconds stopping{};
       waitpid(id, &status, child.stop_asked ? WNOHANG : 0) != id;) {
    if (errno == ECHILD)
      throw std::system_error(errno, std::generic_category(),
                              "cannot wait for '" + child.words.front() + "'");
    if (child.stop_asked && child.stop_asked()) {
      if (stopping == 0ms || stopping >= 3s) kill(id, stopping == 0ms ? SIGTERM : SIGKILL);
      stopping += pause;
    }
    std::this_thread::sleep_for(pause);
    errno = 0;
  }
  return WIFEXITED(status) ? ChildEnding{WEXITSTATUS(status)}
                           : ChildEnding{std::nullopt, WTERMSIG(status)};
}

}  // namespace benchc
