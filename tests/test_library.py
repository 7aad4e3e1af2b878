"""The library as an editor, a notebook and `help()` see it."""

import doctest
import inspect
import pydoc
import runpy
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest
from helpers import dump, jsonl, tweet

import postcrunch
from postcrunch.analyses import ANALYSES, analysis_class
from postcrunch.options.declaration import declared
from postcrunch.options.shared import Options

ROOT = Path(__file__).parent.parent
METHODS = [name for name in dir(postcrunch.Dataset) if not name.startswith("_")]
FUNCTIONS = {"open": postcrunch.open} | {x: getattr(postcrunch.Dataset, x) for x in METHODS}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    postcrunch.open(dump(folder / "tweets.jsonl", count=1000)).ingest(folder / "store")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_has_an_example_that_holds(name, folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {"postcrunch": postcrunch, "tweets": postcrunch.open("tweets.jsonl")}
    names["store"] = postcrunch.open("store")
    example = doctest.DocTestParser().get_doctest(FUNCTIONS[name].__doc__, names, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_names_each_keyword(name):
    parameters = inspect.signature(FUNCTIONS[name]).parameters
    assert inspect.Parameter.VAR_KEYWORD not in [x.kind for x in parameters.values()]
    if name in ANALYSES:
        options = declared(analysis_class(name)) | declared(Options)
        assert parameters.keys() == {"self", *options}
        text = pydoc.render_doc(FUNCTIONS[name])
        assert all(f"{x.name}: {x.description}" in text for x in options.values())


def test_the_stub_is_current():
    stub = runpy.run_path(str(ROOT / "scripts/library_stub.py"))["stub"]()
    assert (ROOT / "src/postcrunch/library/methods.pyi").read_text() == stub, "run make reference"


@pytest.mark.slow
def test_mypy_rejects_a_wrong_keyword_or_value(tmp_path):
    wrong = ["authors(tpo=3)", "authors(sort='loudest')", "where(top=1)", "report('a', top='1')"]
    right = ["authors(3, lang=['en'])", "trends('a', '2021-01')", "write('tags', 'a', top=1)"]
    lines = [f"postcrunch.open('x', tz='UTC').{call}" for call in wrong + right]
    (tmp_path / "use.py").write_text(
        "\n".join(["import postcrunch", *lines, "postcrunch.open(zt=1)"])
    )
    command = [sys.executable, "-m", "mypy", tmp_path / "use.py"]
    found = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=300).stdout
    errors = {int(x.split(":")[1]) for x in found.splitlines() if ": error:" in x}
    assert errors == {2, 3, 4, 5, 9}, found


def test_a_wrong_keyword_fails_at_run_time_too():
    for call in (
        lambda x: x.authors(tpo=3),
        lambda x: x.report("a", tpo=3),
        lambda x: x.where(top=1),
    ):
        with pytest.raises(TypeError, match=r"tpo|top"):
            call(postcrunch.open("missing"))


def test_where_narrows_and_cannot_be_widened(tmp_path):
    records = [tweet(1, text="kelp reef", lang="en"), tweet(2, text="kelp", lang="fr"), tweet(3)]
    tweets = postcrunch.open(jsonl(tmp_path / "a", records), tz="Pacific/Kiritimati")
    kelp = tweets.where(match="kelp")

    def ids(dataset, **options):
        return dataset.posts(**options)["id"].to_pylist()

    assert (ids(tweets), ids(kelp)) == (["1", "2", "3"], ["1", "2"])
    assert ids(kelp.where(match="reef")) == ids(kelp, match=["reef", "hello"]) == ["1"]
    assert ids(kelp.where(lang="en").where(lang="fr")) == []
    assert ids(kelp.where(since="2021-10-20"), since="2020-01-01") == ["1", "2"]
    assert ids(kelp.where(since="2021-10-20", tz="UTC"), since="2020-01-01") == []


class OnlyAStream:
    """As a frame of any library looks from outside."""

    def __init__(self, table):
        self.__arrow_c_stream__ = table.to_reader().__arrow_c_stream__


@pytest.mark.slow
@pytest.mark.parametrize("wrap", [lambda x: x, pa.Table.to_reader, OnlyAStream])
def test_a_table_in_memory_is_a_source(folder, wrap):
    posts = postcrunch.open(folder / "tweets.jsonl").posts()
    dataset = postcrunch.open(wrap(posts), folder / "store")
    assert dataset.posts() == posts == dataset.posts()
    assert dataset.ledger.duplicates == 1000


def test_a_notebook_shows_sources_and_ledger_as_text(tmp_path):
    dataset = postcrunch.open(jsonl(tmp_path / "<b>.jsonl", [tweet(1)])).where(lang="<i>")
    assert "nothing has been read" in repr(dataset)
    dataset.summary()
    assert "1 read = 0 posts" in repr(dataset) and "<b>.jsonl" in repr(dataset)
    page = dataset._repr_html_()
    assert "&lt;b&gt;.jsonl" in page and "1 filtered" in page and "<i>" not in page
