#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>

#include "runtime/report/document.h"
#include "runtime/report/escape.h"
#include "runtime/report/html/scale.h"
#include "runtime/result/units.h"

namespace benchc {
namespace {

TEST(Units, PrefixesArePowersOfOneThousand) {
  EXPECT_EQ(format_si(137'438'953'472, "FLOP"), "137.4 GFLOP");
  EXPECT_EQ(format_si(1'814'073'344, ""), "1.814 G");
  EXPECT_EQ(format_si(288, "FLOP"), "288 FLOP");
  EXPECT_EQ(format_si(0, "B"), "0 B");
  EXPECT_EQ(format_si(1.64, ""), "1.640");
}

TEST(Units, RoundingCarriesIntoTheNextPrefix) {
  EXPECT_EQ(format_si(999.96e9, "FLOPS"), "1.000 TFLOPS");
  EXPECT_EQ(format_si(99.996e9, "FLOPS"), "100.0 GFLOPS");
  EXPECT_EQ(format_seconds(0.99996), "1.000 s");
}

TEST(Units, TimesAndCounts) {
  EXPECT_EQ(format_seconds(0.61), "610.0 ms");
  EXPECT_EQ(format_seconds(42e-9), "42.00 ns");
  EXPECT_EQ(format_seconds(5400), "1.500 h");
  EXPECT_EQ(format_count(-137'438'953'472), "-137,438,953,472");
  EXPECT_EQ(format_count(1, "case"), "1 case");
  EXPECT_EQ(format_count(1200, "case"), "1,200 cases");
}

TEST(Escape, CsvHoldsNoFormulaButKeepsNumbers) {
  for (const std::string formula : {"=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "-1+1", "-inf"}) {
    EXPECT_EQ(escape_csv(formula), "'" + formula);
  }
  EXPECT_EQ(escape_csv("\t=1"), "' =1");
  EXPECT_EQ(escape_csv("-1.5e-07"), "-1.5e-07");
  EXPECT_EQ(escape_csv("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(escape_csv(""), "");
}

TEST(Escape, MarkdownLeavesOrdinaryNamesReadable) {
  EXPECT_EQ(escape_markdown("gemm_shapes 1.5 GFLOP (cuda:0)"), "gemm_shapes 1.5 GFLOP (cuda:0)");
  EXPECT_EQ(escape_markdown("_a_|<b>"), "\\_a\\_\\|&lt;b&gt;");
  EXPECT_EQ(escape_markdown("1. a"), "1\\. a");
}

TEST(Escape, StrayBytesBecomeValidText) {
  EXPECT_EQ(printable_line("a\xff\x1b\nb"), "a\uFFFD\uFFFD b");
  EXPECT_EQ(escape_html("\"<&>\"\n"), "&quot;&lt;&amp;&gt;&quot;\n");
}

TEST(Terminal, AnyTableFitsAndLosesNothing) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::size_t letters = 0;
    const auto text = [&](char letter) {
      const std::size_t size = random() % 8 == 0 ? random() % 250 : random() % 14;
      letters += letter == 'x' ? size : 0;
      return std::string(size, letter);
    };
    Table table{.caption = text('x')};
    const std::size_t keys = random() % 8;
    const std::size_t columns = keys + random() % 10;
    for (std::size_t i = 0; i < columns; ++i) {
      const ColumnKind other = random() % 2 == 0 ? ColumnKind::number : ColumnKind::text;
      // Keys may be repeated, so they are not counted.
      const char letter = i < keys ? 'k' : 'x';
      table.columns.push_back(
          {text(letter), i < keys ? ColumnKind::key : other, {text(letter), text(letter)}});
    }
    table.remarks = {{text('x')}, {text('x')}};

    const std::string shown = to_terminal_text({Heading{text('x'), text('x')}, table}, false);
    std::istringstream lines(shown);
    for (std::string line; std::getline(lines, line);) ASSERT_LE(line.size(), 100U) << shown;
    ASSERT_EQ(static_cast<std::size_t>(std::ranges::count(shown, 'x')), letters) << shown;
  }
}

TEST(Terminal, ASplitTableNumbersRowsThatLookAlike) {
  const std::string wide(60, '7');
  const Table table{.columns = {{"op", ColumnKind::key, {"add", "add"}},
                                {"a", ColumnKind::number, {wide, wide}},
                                {"b", ColumnKind::number, {"", wide}}}};
  const std::string shown = to_terminal_text({table}, false);
  EXPECT_TRUE(shown.ends_with("b\n  2  add  " + wide + '\n')) << shown;
}

TEST(ChartScale, PlacesEveryValueAndAFewTicksOnTheAxis) {
  using html::Spacing;
  const std::vector<std::vector<double>> data{
      {}, {0}, {5}, {-3}, {1e-300}, {1e300}, {0, 1e50}, {1e-50, 1e50}, {1e9, 1e9 + 1}, {-7, 0.25}};
  for (const Spacing spacing : {Spacing::linear, Spacing::linear_from_zero, Spacing::logarithmic}) {
    for (std::vector<double> values : data) {
      const html::Scale scale(values, spacing, 10, 110);
      EXPECT_GE(scale.ticks().size(), 2U);
      EXPECT_LE(scale.ticks().size(), 10U);
      values.insert(values.end(), scale.ticks().begin(), scale.ticks().end());
      for (const double value : values) {
        EXPECT_LE(std::abs(scale.position(value) - 60), 50.001) << value;
        if (scale.can_place(value)) {
          EXPECT_TRUE(value >= scale.low() && value <= scale.high()) << value;
        }
      }
    }
  }
}

}  // namespace
}  // namespace benchc
