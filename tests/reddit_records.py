"""Small invented records of Reddit's."""

NOON = 1_709_294_400  # on 1 March 2024


def _common(id):
    return {"id": id, "author": "wren", "subreddit": "Kelp", "created_utc": NOON}


def comment(id, **more):
    return _common(id) | {"body": "Hello", "link_id": "t3_s1", "parent_id": "t3_s1"} | more


def submission(id, **more):
    return _common(id) | {"title": "Title", "selftext": ""} | more


def message(**more):
    own = {"name": "t4_m1", "subreddit": None, "dest": "otto", "subject": "hush", "body": "hush"}
    return _common("m1") | own | more


def thing(kind, data):
    return {"kind": kind, "data": data}


def listing(*things):
    return thing("Listing", {"after": None, "children": list(things)})
