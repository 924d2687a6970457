"""A word-for-word translation task that a tiny model learns in seconds."""

import random

_TABLE = """
    the das le        a ein un          man Mann homme    woman Frau femme  child Kind enfant
    dog Hund chien    cat Katze chat    bird Vogel oiseau house Haus maison garden Garten jardin
    book Buch livre   gate Tor porte    water Wasser eau  bread Brot pain   is ist est
    sees sieht voit   reads liest lit   eats isst mange   finds findet trouve
    open offen ouvert small klein petit big groß grand    red rot rouge     green grün vert
    old alt vieux     new neu neuf      and und et        with mit avec     near bei près
    today heute jour  happy froh gai    unhappy unfroh ingai
""".split()  # noqa: SIM905

WORDS = dict(zip(_TABLE[::3], _TABLE[1::3], strict=True))  # English to German
TABLES = {
    "en": {word: word for word in WORDS},
    "de": WORDS,
    "fr": dict(zip(_TABLE[::3], _TABLE[2::3], strict=True)),
}


def write(words, language, end="."):
    """English words as a sentence in `language`."""
    text = " ".join(TABLES[language][word] for word in words)
    return text[0].upper() + text[1:] + end


def word_lists(count, shortest, longest, seed):
    """Distinct lists of English words."""
    rng = random.Random(seed)
    found = {}
    while len(found) < count:
        found[tuple(rng.choices(list(WORDS), k=rng.randint(shortest, longest)))] = None
    return list(found)
