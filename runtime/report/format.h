#pragma once

#include <span>
#include <string>
#include <string_view>

#include "runtime/files/text_sink.h"
#include "runtime/report/row_order.h"
#include "runtime/result/result.h"

namespace benchc {

struct Comparison;

struct RenderOptions {
  /// Terminal colours, which only the table uses.
  bool color = false;
  /// The runs were read from files, so they should cover every rank of their job.
  bool saved = false;
  /// Tables list every layer and step of a large model, and CSV has a row for each step.
  bool all_steps = false;
  RowOrder order;
};

/// Each takes one run, or several to merge, and never none.
std::string render_table(Runs runs, const RenderOptions& options);
std::string render_json(Runs runs, const RenderOptions& options);
std::string render_csv(Runs runs, const RenderOptions& options);
std::string render_markdown(Runs runs, const RenderOptions& options);
std::string render_html(Runs runs, const RenderOptions& options);
std::string render_gbench(Runs runs, const RenderOptions& options);

struct Format {
  std::string_view name;
  /// How the name of a file in this format ends.
  std::string_view extension;
  std::string (*render)(Runs runs, const RenderOptions& options);
  /// Null if a comparison cannot be shown in this format.
  std::string (*render_comparison)(const Comparison& comparison, const RenderOptions& options);
  /// Gives what `render` does in pieces; null unless the format can be too long to hold.
  void (*render_in_pieces)(Runs runs, const TextSink& sink) = nullptr;

  /// Renders with as little memory as the format allows.
  void write(Runs runs, const RenderOptions& options, const TextSink& sink) const;
};

std::span<const Format> all_formats();

/// Both give null if there is none.
const Format* find_format(std::string_view name);
const Format* find_format_of_path(std::string_view path);

}  // namespace benchc
