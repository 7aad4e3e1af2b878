"""DuckDB's regular expressions: `groups FILE`, `both STORE` or `words FILE STOP_WORDS`."""

import sys
from collections.abc import Sequence

from benchmarks.peers.texts import BOTH, GROUPS, LETTER, LINK, TOP_WORDS, given_stop_words
from benchmarks.peers.with_duckdb import connect, print_csv

GAP = f"[^{LETTER[1:]}"
SEARCHED = f"regexp_replace(lower(text), '{LINK}', ' ', 'g')"


def posts(path: str) -> str:
    columns = {"author_id": "bigint", "text": "varchar"}
    return f"read_json('{path}', format = 'newline_delimited', columns = {columns})"


def says(words: Sequence[str]) -> str:
    """The plain pattern first, which spares most texts the exact one."""
    either = "|".join(words)
    exact = f"regexp_matches({SEARCHED}, '(^|{GAP})({either})($|{GAP})')"
    return f"case when regexp_matches(text, '{either}', 'i') then {exact} end"


def groups(path: str) -> str:
    five = list(GROUPS.items())[:5]
    names = ", ".join(f"if({says(words)}, '{name}', null)" for name, words in five)
    anything = "|".join(word for _, words in five for word in words)
    return f"""
        select "group", count(*) as posts, count(distinct author_id) as authors from (
            select author_id, unnest([{names}]) as "group" from {posts(path)}
            where regexp_matches(text, '{anything}', 'i'))
        where "group" not null group by all"""


def both(store: str) -> str:
    return f"""
        select count(*) as posts, count(distinct author_id) as authors
        from '{store}/posts/*.parquet' where {" and ".join(says([word]) for word in BOTH)}"""


def words(path: str) -> str:
    stop_words = ", ".join("'" + word.replace("'", "''") + "'" for word in given_stop_words())
    each = f"list_distinct(regexp_extract_all({SEARCHED}, '{LETTER}+'))"
    return f"""
        with counts as materialized (
            select word, count(*) as posts from (select unnest({each}) as word from {posts(path)})
            group by all)
        from counts where word not in ({stop_words})
            and not regexp_full_match(word, '.|[0-9]+|brand[0-9]+')
        order by posts desc, word limit {TOP_WORDS}"""


if __name__ == "__main__":
    question = {"groups": groups, "both": both, "words": words}[sys.argv[1]]
    print_csv(question(sys.argv[2]), connect())
