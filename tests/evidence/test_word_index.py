import random

from importguard.evidence.word_index import WordIndex


def test_it_finds_what_a_search_of_each_text_does():
    chance = random.Random(0)

    def text(length):
        return "".join(chance.choices("abé_1 .(\n", k=length))

    texts = [text(chance.randrange(40)) for _ in range(30)]
    index = WordIndex(texts)
    for sought in (text(chance.randrange(6)) for _ in range(2000)):
        assert index.holding(sought) == [place for place, each in enumerate(texts) if sought in each], repr(sought)
