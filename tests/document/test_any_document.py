"""A document with no tree or target behind it comes out in every format."""

import html
import io
import re
from datetime import UTC, datetime

import openpyxl
from pptx import Presentation
from pypdf import PdfReader

from rulemine.document.axis import axis
from rulemine.document.blocks import (
    Bar,
    Bars,
    Card,
    Cell,
    Diagram,
    DiagramPart,
    Document,
    Line,
    Opening,
    Panel,
    Plot,
    Section,
    Table,
    Text,
)
from rulemine.document.diagram.boxes import Box, Edge, Graph
from rulemine.document.rendering import render
from rulemine.document.terminal import summarise
from rulemine.document.theme import Theme
from rulemine.wording.language import Language
from tests.reports import PLAIN, mined, shoppers

FORMATS = ["html", "pdf", "pptx", "xlsx", "svg"]
THEME = Theme("#14629c", "A4", None, None)


def baskets():
    shares = axis([1.0], Language().percent_tick)
    graph = Graph(20, {"a": (Box("Bread"), 60), "b": (Box("Jam"), 60)}, [Edge("a", "b")])
    blocks = [
        Text("Pairs are counted once."),
        Table(["Pair", "Baskets"], [["Tea & <milk>", Cell(1250, "1,250", "count")], ["=Rice"]]),
        Panel("By week", [Plot(shares, shares, [Line([(0, 0.2), (1, 0.7)])], "A rising share")]),
        Panel("Stores", [Bars(shares, [Bar("Harbour", Cell(0.3, "30%"))])], width="half"),
        Card("Breakfast", (1, "high"), "", [Text("Eggs")], Cell(0.1, "10%"), "of baskets"),
        Panel("Caveat", [Text("Returns are left out.")]),
        Diagram(graph, [DiagramPart(graph)], "Two products"),
    ]
    chart = Bars(shares, [Bar("Bread and butter", Cell(0.42, "42%", "percent"))], "Share")
    return Document(
        "Baskets",
        "tills.csv",
        datetime(2025, 7, 1, tzinfo=UTC),
        Language(),
        Opening("Bread sells butter.", blocks=[chart]),
        [Section("pairs", "The pairs", "Tea comes second.", blocks)],
    )


def texts(document):
    """Each format's words, and the files."""
    files = render(document, THEME, FORMATS).contents
    page, pdf, deck, book = (files[f"{document.name}.{kind}"] for kind in FORMATS[:4])
    slides, sheets = Presentation(io.BytesIO(deck)).slides, openpyxl.load_workbook(io.BytesIO(book))
    found = {
        "html": [html.unescape(re.sub("<[^>]+>", " ", page.decode().partition("<main>")[2]))],
        "pdf": [each.extract_text() for each in PdfReader(io.BytesIO(pdf)).pages],
        "pptx": [text for slide in slides for text in slide.element.xpath(".//a:t/text()")],
        "xlsx": [str(cell) for sheet in sheets for row in sheet.values for cell in row],
    }
    return {kind: " ".join(" ".join(parts).split()) for kind, parts in found.items()}, files


def test_every_kind_of_block_reaches_every_format():
    found, files = texts(baskets())
    expected = ["Bread sells butter.", "Bread and butter", "Tea comes second.", "Pairs are counted once."]
    expected += ["Tea & <milk>", "=Rice", "By week", "Harbour", "Breakfast", "Returns are left out."]
    for kind, text in found.items():
        assert [each for each in expected if each not in text] == [], kind
        assert ("1250" if kind == "xlsx" else "1,250") in text
        assert ("Jam" in text) == (kind != "pptx")
    assert b"Jam" in files["tree.svg"]
    slides = Presentation(io.BytesIO(files["report.pptx"])).slides
    charts = [shape.chart for slide in slides for shape in slide.shapes if getattr(shape, "has_chart", False)]
    assert [each.plots[0].series[0].values for each in charts] == [(0.42,), (0.2, 0.7), (0.3,)]


def test_the_terminal_has_the_headline_and_the_first_figure():
    summary = summarise(baskets())
    assert (summary.headline, summary.table.rows) == ("Bread sells butter.", [["Bread and butter", "42%"]])


def test_the_index_of_a_split_table_is_such_a_document():
    frame = shoppers(1_200)
    found, _ = texts(mined(frame, by="region", formats="csv", **PLAIN).document())
    for text in found.values():
        assert "4 reports, by Region." in text
        for region, rows in frame["region"].value_counts().items():
            assert f"{region} {rows}" in text
