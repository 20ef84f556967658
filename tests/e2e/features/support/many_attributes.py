"""An entity with so many attributes that reads and edits look up only those that they name."""

from times import DAY, NOON, SECOND, stamp

KEY = "feature:user:wide"
DEFINITIONS = """
version: 1
entities: {user: {user: string}, shop: {shop: string}}
attributes: {user: {f1: float64, f2: int64, favourite: string}}
sources: {visits: {fields: {user: string, shop: string}}}
views:
  seen:
    source: visits
    entity: user
    features:
      visits: {op: count}
      double: {expr: '2 * "user:f1"'}
      more: {expr: double + 1}
      rating: {lookup: "shop:rating", key: "user:favourite"}
  run:
    source: visits
    entity: shop
    features: {credit: {lookup: "user:f2", key: "shop:owner"}}
"""


def check_many_attributes(project, rng):
    server = project.define(DEFINITIONS).serve()
    held = {f"f{n}": n for n in range(3000)}
    assert server.redis().hset(KEY, mapping=held | {"favourite": "s"}) == 3001
    server.patch("shop", "s", {"rating": 5, "owner": "wide"})
    first = dict(held)

    def text(name):
        return str(held[name]) if name in held else None

    def edit_and_read():
        redis = server.redis()
        for _ in range(15):
            a, b, c, d, e = (f"f{n}" for n in rng.sample(range(3, 4000), 5))
            assert redis.hset(KEY, mapping={a: -1, b: -2}) == len({a, b} - held.keys())
            assert redis.hincrby(KEY, c, 5) == held.get(c, 0) + 5
            assert redis.hdel(KEY, d) == (held.pop(d, None) is not None)
            server.patch("user", "wide", {e: None, "f1": 4})
            held.pop(e, None)
            held.update({a: -1, b: -2, c: held.get(c, 0) + 5, "f1": 4.0})
            assert redis.hmget(KEY, a, c, d, e, "more") == [text(a), text(c), None, None, "9.0"]
            assert redis.mget(f"{KEY}:{b}", f"{KEY}:rating") == [text(b), "5"]
        reply = server.online({"user": ["wide"]}, [f"user:{c}", "seen:more", "seen:rating"])
        assert [each["values"] for each in reply.json()["results"][1:]] == [[held[c]], [9], [5]]
        # A lookup sees the edit before it, and an attribute that the transaction does not name.
        both = redis.pipeline().hset(KEY, "f1", 4).hget("feature:shop:s", "credit")
        assert both.hget(KEY, "rating").execute() == [0, "2", "5"]
        assert held.items() <= server.features("user", "wide").items()
        assert redis.hlen(KEY) == len(held) + 5

    server.restart(now=NOON + SECOND)
    edit_and_read()
    changed = next(name for name in first if first[name] != held.get(name) and name != "f1")
    past = {"entities": {"user": ["wide"]}, "features": [f"user:{changed}"]}
    reply = server.post("/get-online-features", past | {"as_of": stamp(NOON)})
    assert reply.json()["results"][1]["values"] == [first[changed]]

    server.restart(now=NOON + 40 * DAY)
    assert server.maintain()["events_moved_to_cold"] > 3000
    server.restart()
    edit_and_read()
