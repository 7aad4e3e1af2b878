"""Damage in a page of bookmarks costs one bookmark at most, and its line is named."""

import pytest
from helpers import takes_linear_time
from reading import counts, pick, read

from postcrunch.dialects import netscape

HEAD = "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<TITLE>Bookmarks</TITLE>\n<DL><p>\n"
TITLES = [f"Title {x:02}" for x in range(20)]
STRAYS = ["<script>", "<style>", "<!--", "<textarea>", "<title>", "<![x", "<", "<int>", "<dl>"]


def mark(number, title=None):
    title = title or TITLES[number]
    return f'<DT><A HREF="https://example.org/{number}" ADD_DATE="1634637600">{title}</A>\n'


def page(sixth=None):
    """The sixth bookmark is on line 9."""
    marks = [sixth if sixth and x == 5 else mark(x) for x in range(20)]
    return HEAD + "".join(marks) + "</DL><p>\n"


@pytest.fixture
def saved(tmp_path):
    def texts_and_ledger(text):
        (tmp_path / "a.html").write_bytes(text.encode("utf-8", "surrogateescape"))
        rows, ledger = read(tmp_path / "a.html")
        return sorted(pick(rows, "text")), ledger

    return texts_and_ledger


@pytest.mark.slow
@pytest.mark.parametrize("stray", [*STRAYS, '<a href="x">', "<dt>", "\udcff"])
def test_a_stray_tag_in_a_title_is_text(saved, stray):
    texts, ledger = saved(page(mark(5, f"Title 05 {stray} x")))
    typed = stray.replace("\udcff", "\ufffd")
    assert texts == [*TITLES[:5], f"Title 05 {typed} x", *TITLES[6:]]
    assert not ledger.warnings()


@pytest.mark.slow
@pytest.mark.parametrize("stray", STRAYS)
def test_a_stray_tag_in_a_note_or_between_bookmarks_costs_nothing(saved, stray):
    texts, ledger = saved(page(f"{stray} x\n{mark(5)}<DD>On {stray} x\n"))
    if stray != "<dl>":  # which ends a note
        assert texts[5] == f"Title 05\nOn {stray} x"
    assert [x[:8] for x in texts] == TITLES and not ledger.warnings()


@pytest.mark.slow
@pytest.mark.parametrize("newline", ["\n", ""])
@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ('5" ', "5 "),
        ('00">', "00>"),
        ('HREF="', "HREF="),
        ("HREF", "HR\udcffF"),
        ("HREF", "HRXF"),
        ("<A", "\udcffA"),
        ("<A", "<\udcff"),
        ("<A", "<>"),
        ("example", "ex\udcffmple"),
        ("</A>", "</\udcff>"),
    ],
)
def test_a_damaged_bookmark_is_rejected_alone(saved, good, bad, newline):
    texts, ledger = saved(page(mark(5).replace(good, bad)).replace("\n", newline))
    assert texts == TITLES[:5] + TITLES[6:]
    assert [x.place for x in ledger.rejections] == ["line 9" if newline else "line 1"]
    assert counts(ledger) == {"read": 20, "posts": 19, "rejected": 1}


@pytest.mark.parametrize(
    ("end", "rejected"),
    [("", 0), ("<D", 0), (mark(2)[:20], 1), (mark(2)[:-8], 1), (mark(2) + "<DD>A no", 1)],
)
def test_a_cut_page_is_said_to_be_cut(saved, tmp_path, end, rejected):
    texts, ledger = saved(HEAD + mark(0) + mark(1) + end)
    assert texts == TITLES[:2] and ledger.read == 2 + rejected
    assert [(x.place, x.cause) for x in ledger.rejections] == [("line 6", netscape.CUT)] * rejected
    assert ledger.faults()[-1] == f"{tmp_path / 'a.html'} is cut short"


def test_a_page_cut_after_a_folder_or_in_its_head(saved):
    for text in (HEAD + f"<DT><H3>Folder</H3>\n<DL><p>\n{mark(0)}</DL><p>\n", HEAD[:45]):
        assert saved(text)[1].faults()[0].endswith("is cut short")


def test_markup_and_bookmarklets_are_no_damage(saved):
    code = "<DT><A HREF=\"javascript:w('<dl><dt><a href=x>')\"><b>Go</b></A><DD>a<br>b<HR>"
    script = "<script>w('<a href=\"x\">y</a>')</script>"
    texts, ledger = saved(f"{HEAD}{code}</DL>{script}")
    assert texts == ["Go\nab"] and not ledger.warnings()


def test_blocks_may_end_anywhere(saved, monkeypatch):
    monkeypatch.setattr(netscape, "BLOCK_CHARACTERS", 7)
    texts, ledger = saved(page())
    assert texts == TITLES and not ledger.warnings()


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["<!--", "<script ", "<a ", '<a x="', "<dt ", "<b ", "&a", " "])
def test_time_is_linear(saved, unit):
    def read_past(size):
        texts, _ = saved(page(f"{mark(5)}<DD>{unit * size}\n{mark(5, unit * size)}"))
        assert texts[-14:] == TITLES[6:]

    assert takes_linear_time(read_past, 100_000)
