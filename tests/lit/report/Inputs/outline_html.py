"""Checks that the HTML on standard input is well nested, inert and self-contained, and prints its
headings, captions, axis labels and each figure's count of marks."""

import re
import sys
from html.parser import HTMLParser

TAGS = """html head meta title style body h1 h2 small p div table thead tbody tr th td details
summary pre figure figcaption svg g path text span i strong"""
ATTRIBUTES = """lang charset name content http-equiv class tabindex open viewbox role aria-label d x
y text-anchor transform align opacity style"""


class Outline(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open_tags = []
        self.marks = 0

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        assert tag in TAGS.split(), tag
        assert set(attributes) <= set(ATTRIBUTES.split()), attrs
        assert not re.search("nan|inf", attributes.get("d", "")), attrs
        self.marks += attributes.get("class", "").startswith("mark")
        if tag != "meta":
            self.open_tags.append((tag, attributes.get("class")))

    def handle_endtag(self, tag):
        assert self.open_tags.pop()[0] == tag, tag
        if tag == "figure":
            print("marks:", self.marks)
            self.marks = 0

    def handle_data(self, data):
        tag, kind = self.open_tags[-1] if self.open_tags else (None, None)
        if tag == "style":
            assert "url(" not in data and "@import" not in data
        elif tag in ("h1", "h2", "figcaption", "summary", "span") or kind == "label":
            print(f"{tag}: {data.strip()}")


outline = Outline()
outline.feed(sys.stdin.read())
assert not outline.open_tags, outline.open_tags
