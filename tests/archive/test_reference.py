"""Both indexes against a matcher that is too simple to be wrong, from the typed query on."""

import random

import pytest
from rapidfuzz.distance import OSA

from tests.builders import add_item, add_sentences, add_speaker, find, index_all

# Each spelling, and the word that it is a form of.
FORMS = {"cat": "cat", "Cats": "cat", "cart": "cart", "carts": "cart", "dog": "dog", "dig": "dig"}
FORMS |= {"京": "京", "國": "国", "国": "国", "الكتاب": "كتاب", "کتاب": "كتاب", "7": "7", "٧": "7"}
LATIN = [form.lower() for form in FORMS if form.isascii() and form.isalpha()]
FIELDS = ("title", "transcript", "english", "screen")


def some_words(chance, most):
    return chance.choices(list(FORMS), k=chance.randint(1, most))


def random_item(chance, archive, ana):
    """By field: its words in order, each with its speaker."""
    title, seconds = some_words(chance, 2), chance.randint(1, 4)
    item_id = add_item(archive, ana, title=" ".join(title), seconds=seconds)
    said = [(some_words(chance, 4), some_words(chance, 3)) for _ in range(chance.randint(1, 3))]
    add_sentences(archive, item_id, *((" ".join(a), " ".join(b)) for a, b in said), language="fr")
    who = [chance.choice(["Eva", "Omar"]) for _ in said]
    for number, name in enumerate(who):
        add_speaker(archive, ana, item_id, slice(number, number + 1), name=name)
    add_sentences(archive, item_id, " ".join(shown := some_words(chance, 3)), kind="screen")
    spoken = [
        [(w, name) for each, name in zip(said, who, strict=True) for w in each[n]] for n in (0, 1)
    ]
    texts = [[(word, None) for word in title], *spoken, [(word, None) for word in shown]]
    return item_id, dict(zip(FIELDS, texts, strict=True)) | {"seconds": seconds}


def random_words(chance):
    """As typed, and a test of a list of words in which others' are None."""

    def places(words, form):
        return [n for n, word in enumerate(words) if word and FORMS[word] == FORMS[form]]

    def latin(words):
        return [word.lower() for word in words if word and word.lower() in LATIN]

    shape, forms, word = chance.randrange(5), some_words(chance, 3), chance.choice(LATIN)
    if shape == 0:
        prefix = word[: chance.randint(1, 4)]
        return f"{prefix}*", lambda words: any(each.startswith(prefix) for each in latin(words))
    if shape == 1:
        return f"{word}~1", lambda words: any(
            OSA.distance(each, word) <= 1 or each.rstrip("s") == word.rstrip("s")
            for each in latin(words)
        )
    if shape == 2:
        one, other = chance.sample(sorted(set(FORMS.values()) & set(FORMS)), 2)
        gap = chance.randint(0, 3)
        return f'"{one} {other}"~{gap}', lambda words: any(
            abs(a - b) <= gap + 1 for a in places(words, one) for b in places(words, other)
        )
    forms = forms if shape == 3 else forms[:1]
    return f'"{" ".join(forms)}"', lambda words: any(
        all(start + n in places(words, form) for n, form in enumerate(forms))
        for start in range(len(words))
    )


def random_query(chance, depth):
    """As typed, and a test of an item."""
    shape = chance.randrange(7 if depth else 4)
    if shape < 2:
        (typed, holds), field = random_words(chance), chance.choice([None, None, *FIELDS])
        return f"{field}:{typed}" if field else typed, lambda item: any(
            holds([word for word, _ in item[each]]) for each in ([field] if field else FIELDS)
        )
    if shape == 2:
        (typed, holds), name = random_words(chance), chance.choice(["Eva", "Omar"])
        return f"(speaker:{name} {typed})", lambda item: any(
            holds([word if who == name else None for word, who in item[each]]) for each in FIELDS
        )
    if shape == 3:
        seconds = chance.randint(1, 4)
        return f"duration:>={seconds}", lambda item: item["seconds"] >= seconds
    (first, one), (second, other) = (random_query(chance, depth - 1) for _ in range(2))
    if shape == 4:
        return f"(-({first}))", lambda item: not one(item)
    if shape == 5:
        return f"({first} AND {second})", lambda item: one(item) and other(item)
    return f"({first} OR {second})", lambda item: one(item) or other(item)


@pytest.mark.parametrize("seed", range(3))
def test_the_index_finds_exactly_what_a_naive_matcher_does(archive, ana, seed):
    chance = random.Random(seed)
    items = dict(random_item(chance, archive, ana) for _ in range(10))
    index_all(archive)
    totals = []
    for _ in range(120):
        typed, holds = random_query(chance, depth=3)
        found = find(archive, ana, typed)
        assert {hit.item_id for hit in found.hits} == {i for i in items if holds(items[i])}, typed
        if not any(sign in typed for sign in ("-", "duration")):
            assert all(hit.moments for hit in found.hits), typed
        totals.append(found.total)
    assert sum(0 < total < len(items) for total in totals) > 50
