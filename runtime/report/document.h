#pragma once

// What a report says, apart from how it looks. All text is raw, and is escaped by each renderer.

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace benchc {

enum class Tone : std::uint8_t { plain, good, warning, bad };

struct Heading {
  std::string text;
  /// Shown beside it, less prominently.
  std::string detail;
};

struct Paragraph {
  std::string text;
  Tone tone = Tone::plain;
};

/// A `key` says which row this is, and is repeated if a table is split. A `number` aligns right.
enum class ColumnKind : std::uint8_t { key, number, text };

struct Column {
  std::string title;
  ColumnKind kind = ColumnKind::text;
  /// Leading spaces are an indent, which every format keeps.
  std::vector<std::string> cells;
  /// Unless it is 0, a terminal cuts the middle out of a wider cell, and never wraps one.
  std::size_t cut_to = 0;
  /// A terminal leaves it out of a table that is too wide.
  bool is_minor = false;
};

struct Table {
  std::string caption;
  /// Keys first. All have a cell for each row.
  std::vector<Column> columns;
  /// None, or one for each row; most are empty.
  std::vector<Paragraph> remarks;

  [[nodiscard]] std::size_t rows() const;
  [[nodiscard]] bool has_remarks() const;

  /// Leaves out a column whose cells are all empty.
  void add(Column column);

  template <class Row, class MakeCell>
  void add(std::string title, ColumnKind kind, const std::vector<Row>& rows, MakeCell make_cell,
           std::size_t cut_to = 0) {
    Column column{std::move(title), kind, {}, cut_to};
    for (const Row& row : rows) column.cells.emplace_back(make_cell(row));
    add(std::move(column));
  }
};

using Block = std::variant<Heading, Paragraph, Table>;
using Document = std::vector<Block>;

void append(Document& document, Document more);

/// No line is wider than 100 columns: text wraps, and a wide table is split.
std::string to_terminal_text(const Document& document, bool color);
/// How many lines a terminal gives the table, with the empty one before it.
std::size_t terminal_lines(const Table& table);
std::string to_markdown(const Document& document);

}  // namespace benchc
