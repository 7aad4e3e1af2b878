"""Invented files in the layouts of collection tools. `checks.json` has their answers."""

import json

import pytest
from click.testing import CliRunner
from helpers import CASES
from reading import pick, read

from postcrunch.cli import postcrunch

EXPORTS = CASES / "exports"
CHECKS = json.loads((EXPORTS / "checks.json").read_bytes())
FIRST, SECOND, THIRD = "1371400812345675777", "1371415912345675779", "1371415912345675781"
POST = FIRST, "post", "ana", None, None
# The id, kind, handle, parent and original of each post.
OTHER_TOOLS = {
    "apify.csv": [POST, (SECOND, "post", "ben", None, None)],
    "brandwatch.csv": [
        POST,
        (SECOND, "reply", "ben", FIRST, None),
        (THIRD, "repost", "cy", None, FIRST),
    ],
    "getoldtweets.csv": [POST, (SECOND, "reply", "ben", None, None)],
    "json2csv.csv": [POST, (SECOND, "repost", "ben", None, FIRST)],
    "nodexl.csv": [POST, (SECOND, "reply", "ben", FIRST, None)],
    "ntscraper.json": [POST, (SECOND, "reply", "ben", None, None)],
    "scweet.csv": [(FIRST, "post", "ana_k", None, None), (SECOND, "reply", "ben", None, None)],
    "tags-sheet.csv": [POST, (SECOND, "repost", "ben", None, None)],
}


def part_of(answer, wanted):
    """As much of the answer as a check states."""
    if isinstance(wanted, dict) and isinstance(answer, dict):
        return {key: part_of(answer[key], x) for key, x in wanted.items()}
    if isinstance(wanted, list) and isinstance(answer, list) and len(answer) == len(wanted):
        return list(map(part_of, answer, wanted))
    return answer


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted({check["args"][1] for check in CHECKS}))
def test_an_export_gives_the_answers_of_its_story(name, tmp_path):
    for command, _, *options in (x["args"] for x in CHECKS if x["args"][1] == name):
        [wanted] = (x["expect"] for x in CHECKS if x["args"] == [command, name, *options])
        out = tmp_path / "answer.json"
        done = CliRunner().invoke(
            postcrunch, [command, str(EXPORTS / name), *options, "--out", str(out)]
        )
        assert done.exit_code == 0, done.output
        answer = json.loads(out.read_bytes())
        answer = sorted(answer, key=lambda row: row["id"]) if command == "posts" else answer
        assert part_of(answer, wanted) == wanted


@pytest.mark.parametrize("name", OTHER_TOOLS)
def test_another_tool_s_posts(name):
    rows, ledger = read(EXPORTS / name)
    found = pick(rows, "id", "kind", "author_handle", "reply_to_id", "repost_of_id")
    assert found == OTHER_TOOLS[name] and not ledger.warnings()
    assert (rows[0]["platform"], rows[0]["tags"][0]) == ("twitter", "weather")
    assert rows[0]["text"].startswith("Rain") and rows[0]["created_at"].hour == 10
