"""Which texts hold a piece of text, for when so many are sought that reading all texts for each would cost more."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

_WORD = re.compile(r"\w+")


class WordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        # Most words are in one text only, and share its tuple.
        holders: dict[str, tuple[int] | list[int]] = {}
        for place, text in enumerate(texts):
            alone = (place,)
            for word in set(_WORD.findall(text)):
                known = holders.setdefault(word, alone)
                if isinstance(known, list):
                    known.append(place)
                elif known is not alone:
                    holders[word] = [*known, place]
        self._holders = list(holders.values())
        self._vocabulary = " ".join(holders)
        self._ends = list(accumulate(len(word) + 1 for word in holders))

    def holding(self, sought: str) -> list[int]:
        """The places of the texts, in order."""
        longest = max(_WORD.findall(sought), key=len, default="")
        places = sorted(set[int]().union(*self._holders_of(longest))) if longest else range(len(self._texts))
        return [place for place in places if (longest and longest == sought) or sought in self._texts[place]]

    def _holders_of(self, piece: str) -> Iterator[Sequence[int]]:
        """Those of each word that the piece is part of."""
        offset = self._vocabulary.find(piece)
        while offset >= 0:
            word = bisect_right(self._ends, offset)
            yield self._holders[word]
            offset = self._vocabulary.find(piece, self._ends[word])
