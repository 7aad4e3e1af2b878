"""Made-up histories of posts that change, and what a plain replay of each leaves."""

import random
from datetime import UTC, datetime, timedelta

START = datetime(2025, 3, 13, tzinfo=UTC)
AUTHORS = range(101, 107)


class History:
    """`records` are in the order in which they happened, and the rest is the state after them."""

    def __init__(self, seed, steps=70):
        self.random, self.now, self.records = random.Random(seed), START, []
        self.posts, self.accounts, self._numbers = {}, {}, iter(range(1000, 10**6))
        happenings = {
            self.tweet: 5,
            self.retweet: 2,
            self.edit_tweet: 3,
            self.count_again: 4,
            self.delete_tweet: 1,
            self.twitter_notice: 2,
            self.scrub: 1,
            self.skeet: 4,
            self.change_skeet: 5,
            self.bluesky_notice: 2,
            self.toot: 2,
            self.edit_toot: 2,
        }
        for happen in self.random.choices(list(happenings), list(happenings.values()), k=steps):
            self.now += timedelta(minutes=1)
            happen()

    def shown(self):
        """The posts that count, as rows."""
        rows = []
        for post in self.posts.values():
            original = self.posts.get(post.get("original"))
            sides = [post, *filter(None, [original])]
            states = [self.accounts.get(x["author"], {}) for x in sides]
            if not any(x.get("deleted") for x in (*sides, *states)):
                parent = self.posts.get(post.get("parent"))
                rows.append(
                    {
                        "id": post["id"],
                        "tags": [] if original else post["tags"],
                        "likes": post.get("likes"),
                        "lon": post.get("lon"),
                        "reply_to_id": parent and parent["id"],
                        "repost_of_id": original and original["id"],
                        "public": not any(x.get("protected") or x.get("suspended") for x in states),
                    }
                )
        return sorted(rows, key=lambda row: row["id"])

    def _new(self, platform, author, **more):
        key = next(self._numbers)
        post = {"key": key, "platform": platform, "author": author, "tags": [self._tag()]} | more
        return self.posts.setdefault(key, post)

    def _tag(self):
        return f"tag{self.random.randrange(5)}"

    def _any(self, platform, deleted=False):
        found = [x for x in self.posts.values() if x["platform"] == platform]
        found = [x for x in found if "original" not in x and (deleted or not x.get("deleted"))]
        return self.random.choice(found) if found else None

    def _send_tweet(self, post):
        tags = [] if "original" in post else [{"tag": x} for x in post["tags"]]
        tweet = {
            "id": post["id"],
            "text": "hello",
            "author_id": post["author"],
            "created_at": post["at"],
            "edit_history_tweet_ids": list(post["versions"]),
            "public_metrics": {"like_count": post["likes"]},
            "entities": {"hashtags": tags},
            "referenced_tweets": post["refers"],
        }
        if post.get("lon"):
            tweet["geo"] = {"coordinates": {"type": "Point", "coordinates": [post["lon"], 1.5]}}
        self.records.append({"data": [tweet], "__twarc": {"retrieved_at": self.now.isoformat()}})

    def _add_version(self, post):
        post |= {"id": str(next(self._numbers)), "at": self.now.isoformat(), "likes": 0}
        post.setdefault("versions", []).append(post["id"])
        self._send_tweet(post)

    def tweet(self, relation="replied_to"):
        other, more = self._any("twitter"), {"refers": [], "lon": 10.5}
        if other and (relation == "retweeted" or self.random.random() < 0.4):
            more["refers"] = [{"type": relation, "id": other["id"]}]
            more["original" if relation == "retweeted" else "parent"] = other["key"]
        self._add_version(self._new("twitter", str(self.random.choice(AUTHORS)), **more))

    def retweet(self):
        self.tweet("retweeted")

    def edit_tweet(self):
        if post := self._any("twitter"):
            post["tags"] = [self._tag()]
            self._add_version(post)

    def count_again(self):
        if post := self._any("twitter"):
            post["likes"] = self.random.randrange(50)
            self._send_tweet(post)

    def delete_tweet(self):
        if post := self._any("twitter"):
            post["deleted"], id = True, self.random.choice(post["versions"])
            self.records.append(
                {"delete": {"status": {"id_str": id, "user_id_str": post["author"]}}}
            )

    def _notice(self, name, **body):
        self.records.append({name: body | {"timestamp_ms": str(int(self.now.timestamp() * 1000))}})

    def twitter_notice(self):
        author, holds = self.random.choice(AUTHORS), self.random.random() < 0.45
        verb, state = self.random.choice([("delete", "deleted"), ("protect", "protected")])
        self.accounts.setdefault(str(author), {})[state] = holds
        self._notice(f"user_{'' if holds else 'un'}{verb}", id=author)

    def scrub(self):
        if last := self._any("twitter"):
            for post in self.posts.values():
                if post["author"] == last["author"] and post["key"] < int(last["id"]):
                    post["lon"] = None
            self._notice("scrub_geo", user_id_str=last["author"], up_to_status_id_str=last["id"])

    def _event(self, did, kind, body):
        micros = int(self.now.timestamp()) * 10**6
        self.records.append({"did": did, "time_us": micros, "kind": kind, kind: body})

    def _commit(self, post, operation):
        commit = {
            "operation": operation,
            "collection": "app.bsky.feed.post",
            "rkey": f"k{post['key']}",
        }
        if operation != "delete":
            post["tags"] = [self._tag()]
            commit["record"] = {"text": "hi", "createdAt": START.isoformat(), "tags": post["tags"]}
        post["deleted"] = operation == "delete"
        self._event(post["author"], "commit", commit)

    def skeet(self):
        post = self._new("bluesky", f"did:plc:a{self.random.choice(AUTHORS)}")
        post["id"] = f"at://{post['author']}/app.bsky.feed.post/k{post['key']}"
        self._commit(post, "create")

    def change_skeet(self):
        if post := self._any("bluesky", deleted=True):
            self._commit(
                post, "create" if post["deleted"] else self.random.choice(["update", "delete"])
            )

    def bluesky_notice(self):
        did = f"did:plc:a{self.random.choice(AUTHORS)}"
        status = self.random.choice([None, None, "deleted", "takendown", "deactivated"])
        self.accounts[did] = {
            "deleted": status in ("deleted", "takendown"),
            "suspended": bool(status),
        }
        self._event(did, "account", {"did": did, "active": not status, "status": status})

    def _send_toot(self, post, edited_at):
        self.records.append(
            {
                "id": str(post["key"]),
                "uri": post["id"],
                "created_at": START.isoformat(),
                "edited_at": edited_at,
                "in_reply_to_id": post.get("parent") and str(post["parent"]),
                "visibility": "public",
                "content": "<p>hi</p>",
                "favourites_count": post["likes"],
                "tags": [{"name": x} for x in post["tags"]],
                "account": {"id": "1", "acct": "wren", "url": post["author"]},
            }
        )

    def toot(self):
        parent = self._any("mastodon")
        post = self._new("mastodon", "https://m.example/@wren", likes=9)
        post |= {
            "id": f"https://m.example/notes/n{post['key']}",
            "parent": parent and parent["key"],
        }
        self._send_toot(post, None)

    def edit_toot(self):
        if post := self._any("mastodon"):
            post |= {"tags": [self._tag()], "likes": self.random.randrange(20)}
            self._send_toot(post, self.now.isoformat())

    def shuffled_into(self, count):
        """Lists of records in no order, with a few of them twice."""
        records = self.records + self.random.sample(self.records, 8)
        self.random.shuffle(records)
        return [records[start::count] for start in range(count)]
