from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

HTML_TAGS = {"div", "span", "code", "pre", "mark", "b", "i", "img", "details", "summary"}
HTML_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
SVG_TAGS = {"svg", "g", "rect", "path", "text", "polyline", "circle"}


class Drawing:
    """Asserts that an SVG is well-formed XML with only shapes and text."""

    def __init__(self, markup):
        self.root = ElementTree.fromstring(markup.encode())
        assert {element.tag.partition("}")[2] for element in self.root.iter()} <= SVG_TAGS
        self.texts = [element.text or "" for element in self.find_all("text")]
        self.width, self.height = float(self.root.get("width")), float(self.root.get("height"))

    def find_all(self, tag):
        return self.root.findall(f".//{{*}}{tag}")


class Page(HTMLParser):
    """Asserts that HTML is balanced and has no scripts, external resources or MathJax delimiter pairs."""

    def __init__(self, markup):
        super().__init__()
        self.text, self.marks, self.rows, self.drawings, self._open_tags = "", [], [], [], []
        self.feed(markup.encode().decode())
        self.close()
        assert not self._open_tags

    def handle_starttag(self, tag, attributes):
        assert tag in HTML_TAGS
        assert {name for name, _ in attributes} <= {"style", "class", "align", "src", "alt"}
        if tag == "img":
            kind, content = dict(attributes)["src"].split(",")
            assert kind == "data:image/svg+xml;base64"
            self.drawings.append(Drawing(b64decode(content).decode()))
            return
        self._open_tags.append(tag)
        if tag == "mark":
            self.marks.append("")
        elif tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        assert self._open_tags.pop() == tag

    def handle_data(self, text):
        assert len(text) == 1 or not {"$", "\\"} & set(text)
        self.text += text
        if "mark" in self._open_tags:
            self.marks[-1] += text
        if "tr" in self._open_tags:
            self.rows[-1][-1] += text


@pytest.fixture(scope="session")
def parse_display():
    """Returns a function that parses an object's HTML or SVG representation."""

    def parse_value(value):
        return Page(value._repr_html_()) if hasattr(value, "_repr_html_") else Drawing(value._repr_svg_())

    return parse_value
