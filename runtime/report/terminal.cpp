#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "dsl/unicode.h"
#include "runtime/report/document.h"
#include "runtime/report/escape.h"

namespace benchc {
namespace {

constexpr std::size_t line_width = 100;
/// Before each column, and so also the indent of a table.
constexpr std::size_t column_gap = 2;
/// Wider keys leave too little room to repeat them in each part of a split table.
constexpr std::size_t widest_repeated_keys = 60;
/// The least room in which a last column of text is wrapped rather than moved to the next part.
constexpr std::size_t narrowest_wrapped_text = 28;

constexpr std::string_view bold_style = "1";
constexpr std::string_view faint_style = "2";

std::string_view style_of(Tone tone) {
  static constexpr std::array<std::string_view, 4> styles{"", "32", "33", "31"};
  return styles[static_cast<std::size_t>(tone)];
}

std::size_t display_width(std::string_view text) {
  if (std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; })) return text.size();
  // fmt pads by the columns that a terminal uses, which are two for East Asian characters.
  const std::size_t padded = 2 * text.size();
  return padded - (fmt::format("{:<{}}", text, padded).size() - text.size());
}

/// It gives at least one line, and breaks at spaces where there are any.
std::vector<std::string> wrap_text(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  while (true) {
    std::size_t end = 0;
    for (std::size_t used = 0; end < text.size();) {
      std::size_t next = end + 1;
      while (next < text.size() && !dsl::starts_character(text[next])) ++next;
      used += next == end + 1 ? 1 : display_width(text.substr(end, next - end));
      if (used > width && end > 0) break;
      end = next;
    }
    if (end == text.size()) break;
    const std::size_t space = text.rfind(' ', end);
    const bool at_space = space != std::string_view::npos && space > 0;
    lines.emplace_back(text.substr(0, at_space ? space : end));
    text.remove_prefix(at_space ? space + 1 : end);
  }
  lines.emplace_back(text);
  return lines;
}

/// It counts bytes, of which a character never has fewer than it has columns.
std::string cut_middle(const std::string& text, std::size_t width) {
  if (display_width(text) <= width) return text;
  constexpr std::string_view gap = "...";
  const std::size_t kept = width - std::min(width, gap.size());
  std::size_t head = kept - kept / 2;
  std::size_t tail = text.size() - kept / 2;
  while (head > 0 && !dsl::starts_character(text[head])) --head;
  while (tail < text.size() && !dsl::starts_character(text[tail])) ++tail;
  return text.substr(0, head).append(gap).append(text, tail);
}

struct PlacedColumn {
  const Column* column = nullptr;
  std::size_t width = 0;
};

/// The columns that are printed side by side.
using TablePart = std::vector<PlacedColumn>;

std::size_t natural_width(const Column& column) {
  std::size_t width = display_width(column.title);
  for (const std::string& cell : column.cells) width = std::max(width, display_width(cell));
  return column.cut_to != 0 ? std::min(width, column.cut_to) : width;
}

std::size_t part_width(const TablePart& part) {
  std::size_t width = 0;
  for (const PlacedColumn& placed : part) width += column_gap + placed.width;
  return width;
}

bool has_only_keys(const TablePart& part, std::size_t row) {
  return std::ranges::all_of(part, [&](const PlacedColumn& placed) {
    return placed.column->kind == ColumnKind::key || placed.column->cells[row].empty();
  });
}

bool keys_are_unique(const Table& table) {
  std::set<std::vector<std::string_view>> seen;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    std::vector<std::string_view> keys;
    for (const Column& column : table.columns) {
      if (column.kind == ColumnKind::key) keys.emplace_back(column.cells[row]);
    }
    if (!seen.insert(std::move(keys)).second) return false;
  }
  return true;
}

/// A copy that is safe to print. If it must be split, and its keys cannot link the parts, its rows
/// are numbered.
std::vector<Column> printable_columns(const Table& table) {
  std::vector<Column> columns = table.columns;
  std::size_t key_width = 0;
  std::size_t full_width = 0;
  for (Column& column : columns) {
    column.title = printable_line(column.title);
    for (std::string& cell : column.cells) cell = printable_line(cell);
    const std::size_t width = column_gap + natural_width(column);
    full_width += width;
    if (column.kind == ColumnKind::key) key_width += width;
  }
  for (std::ptrdiff_t at = std::ssize(columns); at-- > 0 && full_width > line_width;) {
    if (!columns[at].is_minor) continue;
    full_width -= column_gap + natural_width(columns[at]);
    columns.erase(columns.begin() + at);
  }
  const bool keys_fit = key_width <= widest_repeated_keys;
  if (full_width <= line_width || (keys_fit && keys_are_unique(table))) return columns;

  for (Column& column : columns) {
    if (!keys_fit && column.kind == ColumnKind::key) column.kind = ColumnKind::text;
  }
  Column numbers{"#", ColumnKind::key};
  for (std::size_t row = 1; row <= table.rows(); ++row)
    numbers.cells.push_back(std::to_string(row));
  columns.insert(columns.begin(), std::move(numbers));
  return columns;
}

std::vector<TablePart> split_into_parts(const std::vector<Column>& columns) {
  TablePart keys;
  for (const Column& column : columns) {
    if (column.kind == ColumnKind::key) keys.push_back({&column, natural_width(column)});
  }
  std::vector<TablePart> parts{keys};
  for (const Column& column : columns) {
    if (column.kind == ColumnKind::key) continue;
    const std::size_t width = natural_width(column);
    const std::size_t needed =
        column.kind == ColumnKind::text ? std::min(width, narrowest_wrapped_text) : width;
    const bool fits = part_width(parts.back()) + column_gap + needed <= line_width;
    if (!fits && parts.back().size() > keys.size()) parts.push_back(keys);
    const std::size_t room = line_width - column_gap - part_width(parts.back());
    parts.back().push_back({&column, std::min(width, room)});
  }
  return parts;
}

class TerminalWriter {
 public:
  explicit TerminalWriter(bool color) : color_(color) {}

  std::string take() { return std::move(text_); }

  void write(const Heading& heading) {
    separate();
    const std::string title = printable_line(heading.text);
    const std::string detail = printable_line(heading.detail);
    if (display_width(title) + column_gap + display_width(detail) <= line_width) {
      text_ += styled(title, bold_style) + (detail.empty() ? "" : "  " + detail) + '\n';
    } else {
      write_wrapped(title, 0, bold_style);
      if (!detail.empty()) write_wrapped(detail, column_gap, "");
    }
    indent_ = column_gap;
  }

  void write(const Paragraph& paragraph) {
    write_wrapped(paragraph.text, indent_, style_of(paragraph.tone));
  }

  void write(const Table& table) {
    const std::vector<Column> columns = printable_columns(table);
    bool first = true;
    for (const TablePart& part : split_into_parts(columns)) {
      separate();
      if (first && !table.caption.empty()) write_wrapped(table.caption, column_gap, "");
      if (!part.empty()) {
        write_cells(part, std::nullopt, faint_style);
        text_ += '\n';
      }
      for (std::size_t row = 0; row < table.rows(); ++row) {
        if (!first && has_only_keys(part, row)) continue;
        const std::size_t used = write_cells(part, row, "");
        end_row(used, first && !table.remarks.empty() ? table.remarks[row] : Paragraph{});
      }
      first = false;
    }
  }

 private:
  [[nodiscard]] std::string styled(const std::string& text, std::string_view style) const {
    return color_ && !style.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : text;
  }

  void separate() {
    if (!text_.empty()) text_ += '\n';
  }

  void write_wrapped(std::string_view text, std::size_t indent, std::string_view style) {
    for (const std::string& line : wrap_text(printable_line(text), line_width - indent)) {
      text_.append(indent, ' ').append(styled(line, style)).append(1, '\n');
    }
  }

  /// Writes a row, or the titles, but not the last line's end. Returns that line's width.
  std::size_t write_cells(const TablePart& part, std::optional<std::size_t> row,
                          std::string_view style) {
    std::vector<std::string> lines(1);
    std::size_t start = 0;
    for (const auto& [column, width] : part) {
      const std::string& text = row ? column->cells[*row] : column->title;
      const auto pieces = wrap_text(column->cut_to != 0 ? cut_middle(text, width) : text, width);
      lines.resize(std::max(lines.size(), pieces.size()));
      start += column_gap;
      for (std::size_t i = 0; i < pieces.size(); ++i) {
        if (pieces[i].empty()) continue;
        const std::size_t slack = width - std::min(width, display_width(pieces[i]));
        const std::size_t at = start + (column->kind == ColumnKind::number ? slack : 0);
        lines[i].append(at - std::min(at, display_width(lines[i])), ' ').append(pieces[i]);
      }
      start += width;
    }
    for (const std::string& line : lines) {
      text_ += styled(line, style) + (&line == &lines.back() ? "" : "\n");
    }
    // A remark lines up with the end of the keys, or of the row if it has figures.
    std::size_t keys_end = 0;
    for (const auto& [column, width] : part) {
      if (column->kind == ColumnKind::key) keys_end += column_gap + width;
    }
    used_ = display_width(lines.back());
    return used_ <= keys_end ? keys_end : start;
  }

  void end_row(std::size_t row_width, const Paragraph& remark) {
    const std::string note = printable_line(remark.text);
    if (note.empty()) {
      text_ += '\n';
    } else if (row_width + column_gap + display_width(note) <= line_width) {
      text_.append(row_width + column_gap - used_, ' ');
      text_ += styled(note, style_of(remark.tone)) + '\n';
    } else {
      if (used_ > 0) text_ += '\n';
      write_wrapped(note, used_ > 0 ? 2 * column_gap : column_gap, style_of(remark.tone));
    }
  }

  bool color_;
  std::size_t indent_ = 0;
  /// The width of the unfinished line.
  std::size_t used_ = 0;
  std::string text_;
};

}  // namespace

std::string to_terminal_text(const Document& document, bool color) {
  TerminalWriter writer(color);
  for (const Block& block : document) {
    std::visit([&](const auto& content) { writer.write(content); }, block);
  }
  return writer.take();
}

std::size_t terminal_lines(const Table& table) {
  return 1 + static_cast<std::size_t>(std::ranges::count(to_terminal_text({table}, false), '\n'));
}

}  // namespace benchc
