"""report.html as a tree of elements, after Chromium has run its scripts."""

import atexit
import functools
import shutil
from dataclasses import dataclass, field
from html.parser import HTMLParser

import pytest

from tests.python.browser import Browser


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    def all(self, tag=None):
        found = [[child, *child.all()] for child in self.children if isinstance(child, Element)]
        return [element for branch in found for element in branch if tag in (None, element.tag)]

    def part(self, name):
        return next(element for element in self.all() if element.attributes.get("id") == name)

    def having(self, name):
        return [element for element in self.all() if name in element.attributes.get("class", "").split()]

    def text(self):
        return "".join(child if isinstance(child, str) else child.text() for child in self.children)

    def rows(self):
        return [row.all("td") for row in self.all("tbody")[0].all("tr")]


class TreeBuilder(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("", {})]

    def handle_starttag(self, tag, attributes):
        self.open[-1].children.append(element := Element(tag, dict(attributes)))
        if tag not in ("meta", "link", "input"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


@functools.cache
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    started = Browser()
    atexit.register(started.close)
    return started


def as_it_stands():
    """The open page's <main>."""
    builder = TreeBuilder()
    builder.feed(browser().evaluate("document.querySelector('main').outerHTML"))
    assert not browser().complaints()
    (main,) = builder.open[0].all("main")
    shown = main.text() + str([element.attributes for element in main.all()])
    assert not [word for word in ("NaN", "undefined", "Infinity", "null", "[object") if word in shown]
    return main


def show(out):
    browser().open(out / "report.html")
    return as_it_stands()


def parts(page):
    return {section.attributes["id"] for section in page.all("section")}


def fact(card, term):
    """What a cluster's card says under that term."""
    return next(value for name, value in zip(card.all("dt"), card.all("dd"), strict=True) if name.text() == term)
