"""The sites that posts link to, for counting them and for choosing posts."""

import pyarrow as pa

from postcrunch.engine.name_index import ORIGIN
from postcrunch.engine.tables import Tables
from postcrunch.model import sql
from postcrunch.native.arrays import strings, table_of
from postcrunch.options.declaration import Names
from postcrunch.text.domains import domain_of


def _resolved(batch: pa.RecordBatch) -> pa.Table:
    origins = batch["origin"]
    return table_of(origin=origins, domain=strings(map(domain_of, origins.to_pylist())))


def linked_domains(db: Tables, posts: str, columns: str) -> str:
    """These columns of each post, once for each `domain` that it links to."""
    links = db.materialized(f"""
        select * exclude (url), {ORIGIN} as origin from (
            select {columns}, if(len(links) > 1, position, null) as of_several,
                unnest(links).url as url
            from {posts})""")
    domains = db.derive(f"select distinct origin from {links} where origin <> ''", _resolved)
    each = f"* exclude (origin) from {links} join {domains} using (origin) where domain <> ''"
    return f"""(
        select {each} and of_several is null
        union all select distinct {each} and of_several not null)"""


def links_at(db: Tables, links: str, given: Names) -> str:
    """Those of some rows with a `url` that lead to one of these domains. It reads them twice."""
    return f"(from {links} where {ORIGIN} in ({_fitting(_origins(db, links), given)}))"


def _origins(db: Tables, links: str) -> str:
    return db.derive(f"select distinct {ORIGIN} as origin from {links} where url <> ''", _resolved)


def _fitting(origins: str, given: Names) -> str:
    wanted = sql.literals(domain_of(x.strip()) or x for x in given)
    return f"select origin from {origins} where domain in ({wanted})"


def is_linking(db: Tables, given: Names) -> str:
    """A test that a post links to one of these domains."""

    def origins() -> pa.Table:
        return db.table(f"from {_origins(db, '(select unnest(links).url as url from copies)')}")

    def positions() -> str:
        near = "copies"
        if db.resident:
            known = db.register(db.remembered(("origins", db.parts_read), origins))
            near = db.naming(near, _fitting(known, given))
        links = db.materialized(f"select position, unnest(links).url as url from {near}")
        found = db.materialized(f"select position from {links_at(db, links, given)}")
        db.drop(links)
        return found

    return f"position in (from {db.memo(('linking', given), positions, of_all_groups=True)})"
