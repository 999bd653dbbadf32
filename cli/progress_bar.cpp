#include "cli/progress_bar.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "runtime/result/units.h"

namespace benchc::cli {
namespace {

bool stderr_can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::size_t stderr_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// `0:07` or `1:02:03`.
std::string format_time_left(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::ceil(std::min(seconds, 1e9)));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

ProgressBar::ProgressBar(std::size_t cases, bool quiet)
    : cases_(cases), enabled_(!quiet && stderr_can_redraw()) {}

void ProgressBar::start_case(std::size_t finished, const std::string& title) {
  label_ = cases_ > 1 ? fmt::format("{}/{} {}", finished + 1, cases_, title) : title;
  // In ASCII a byte is a column, so the line never wraps.
  std::ranges::replace_if(
      label_, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  draw("setting up");
}

void ProgressBar::show(const Progress& progress) {
  constexpr std::size_t cells = 20;
  const auto filled = static_cast<std::size_t>(progress.fraction * cells);
  std::string status =
      fmt::format("[{:<{}}] {}", std::string(filled, '#'), cells,
                  progress.flops > 0 ? format_si(progress.flops, "FLOPS")
                                     : format_seconds(progress.seconds_per_iteration));
  if (progress.rounds > 1) status += fmt::format(", round {}/{}", progress.round, progress.rounds);
  if (progress.seconds_left) {
    status += fmt::format(", {} left", format_time_left(*progress.seconds_left));
  } else if (progress.warming_up) {
    status += ", warming up";
  }
  draw(status);
}

void ProgressBar::erase() {
  if (drawn_) std::fputs("\r\x1b[K", stderr);
  drawn_ = false;
}

void ProgressBar::draw(const std::string& status) {
  if (!enabled_ || clock_.now() < 0.5) return;
  const std::string line = (status + "  " + label_).substr(0, stderr_columns() - 1);
  std::fprintf(stderr, "\r%s\x1b[K", line.c_str());
  drawn_ = true;
}

}  // namespace benchc::cli
