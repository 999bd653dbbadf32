#include "runtime/files/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <new>
#include <optional>
#include <system_error>
#include <thread>

#include "runtime/files/draft_file.h"

namespace benchc {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_write_error(const std::string& path, int error) {
  throw WriteError(
      fmt::format("cannot write '{}': {}", path, std::generic_category().message(error)));
}

template <class Action>
void with_write_errors(const std::string& path, const Action& action) {
  try {
    action();
  } catch (const std::system_error& error) {
    throw_write_error(path, error.code().value());
  } catch (const std::bad_alloc&) {
    throw_write_error(path, ENOMEM);
  }
}

/// A link there stands for an open descriptor, and not for the name that it shows.
bool is_in_proc(const fs::path& path) {
  struct statfs system {};
  return statfs((path.parent_path() / ".").c_str(), &system) == 0 &&
         system.f_type == PROC_SUPER_MAGIC;
}

/// Where the links lead, even if nothing is there yet. Those in a loop are left for the system to
/// refuse.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  for (int links = 0; links < most_links && !is_in_proc(path); ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

/// The number of the open descriptor of this process that `path` leads to, if any.
std::optional<int> own_descriptor(const std::string& path) {
  const fs::path target = follow_links(path);
  std::error_code error;
  if (!fs::is_symlink(target, error)) return std::nullopt;
  if (!fs::equivalent(target.parent_path(), "/proc/self/fd", error)) return std::nullopt;
  return std::stoi(target.filename());
}

int open_stream(const std::string& path, const StopAsked& stop_asked) {
  // Opening it anew would lose its position, and write over what else goes there.
  if (const std::optional<int> own = own_descriptor(path)) {
    return checked_call(fcntl(*own, F_DUPFD_CLOEXEC, 0));
  }
  constexpr int nap_milliseconds = 10;
  const bool is_fifo = fs::is_fifo(path);
  // A blocking open would wait for a FIFO's reader whatever signal came.
  for (int patience = reader_patience_milliseconds; patience > 0;) {
    const int descriptor = open(path.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0 || errno != ENXIO || !is_fifo) return checked_call(descriptor);
    std::this_thread::sleep_for(std::chrono::milliseconds(nap_milliseconds));
    if (stop_asked && stop_asked()) patience -= nap_milliseconds;
  }
  throw_write_error(path, ECANCELED);
}

}  // namespace

bool is_stream(const std::string& path) {
  std::error_code absent;
  const fs::file_status status = fs::symlink_status(follow_links(path), absent);
  return fs::is_other(status) || fs::is_symlink(status);
}

void require_writable(const std::string& path) {
  if (path.empty()) throw_write_error(path, ENOENT);
  std::error_code error;
  if (path.ends_with('/') || fs::is_directory(path, error)) throw_write_error(path, EISDIR);
  if (const std::optional<int> own = own_descriptor(path)) {
    if ((fcntl(*own, F_GETFL) & O_ACCMODE) == O_RDONLY) throw_write_error(path, EBADF);
    return;
  }
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) throw_write_error(path, errno);
  if (is_stream(path)) return;

  with_write_errors(path, [&] {
    const fs::path target = follow_links(path);
    if (target.has_parent_path()) fs::create_directories(target.parent_path());
    const DraftFile trial(target);
  });
}

void replace_file(const std::string& path, const std::function<void(const TextSink&)>& produce,
                  const WriteOptions& options) {
  const auto write_to = [&](int descriptor) {
    produce([&](std::string_view piece) { write_all(descriptor, piece, options.stop_asked); });
  };
  with_write_errors(path, [&] {
    if (is_stream(path)) {
      Descriptor stream(open_stream(path, options.stop_asked));
      write_to(stream.number());
      stream.close();
      return;
    }
    DraftFile draft(follow_links(path));
    write_to(draft.descriptor());
    if (options.durable && fsync(draft.descriptor()) != 0 && errno != EINVAL) {
      throw_write_error(path, errno);
    }
    draft.commit();
  });
}

void replace_file(const std::string& path, std::string_view content, const WriteOptions& options) {
  const auto produce = [&](const TextSink& sink) { sink(content); };
  replace_file(path, produce, options);
}

}  // namespace benchc
