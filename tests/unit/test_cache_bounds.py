from ct2serve.core.cache import Cache


def test_the_number_of_entries_is_bounded_and_the_least_used_goes():
    cache = Cache(entries=3, size=10**9)
    for key in "abc":
        cache.put(key, key.upper(), 10)
    cache.get("a")
    cache.put("d", "D", 10)
    assert [cache.get(key) for key in "abcd"] == ["A", None, "C", "D"]


def test_the_bytes_are_bounded():
    cache = Cache(entries=1000, size=100_000)
    for key in range(100):
        cache.put(key, "value", 19_000)
    assert len(cache) == 5
    cache.put("huge", "value", 200_000)
    assert cache.get("huge") is None
    assert len(cache) == 5
