"""Reading a word order out of prose: its initials, a list of roles, or a description."""

import re
from itertools import permutations

from reanalogy.suites.answers import Claim, Weight, final_answer, lead_in

Order = tuple[str, ...]

ROLES = ("subject", "verb", "object")

_ORDERS = {"".join(role[0] for role in order): order for order in permutations(ROLES)}
_ROLE = r"\b(subject|verb|object)s?\b"
_LINK = r"(?:\W|\d|\b(?:the|and|then|followed by|[svo])\b){1,16}"
_LISTED = re.compile(_LINK.join([_ROLE] * 3))
_INITIALS = re.compile(r"\b([svo])[ ,+>-]{0,4}([svo])[ ,+>-]{0,4}([svo])\b")
_ONLY_NAMED = re.compile(r"\b(?:english|standard|usual|normal|unlike|order of)\b[^,:]*$")
_NUMBERED = re.compile(rf"{_ROLE}[\"'* ]{{0,4}}[:=] ?(\d)\b")
_CLAUSE_END = re.compile(r"[,.;\n]|\b(?:and|then|while)\b")
_PLACES = ("first|beginning|start|starts|begins", "second|middle", "third|last|end|ends|finally")
_BEFORE = re.compile(rf"{_ROLE}[a-z ]{{1,20}}?(?:before|precedes|followed by) (?:the )?(?={_ROLE})")
_AFTER = re.compile(rf"{_ROLE}[a-z ]{{1,20}}?(?:after|follows|preceded by) (?:the )?(?={_ROLE})")


def read_order(text: str) -> Order | None:
    """None if the text gives no order, or hedges between several."""
    text = text.lower()
    places = dict(_NUMBERED.findall(text))
    if len(set(places.values())) == len(ROLES):
        return tuple(sorted(places, key=places.__getitem__))
    claims = []
    for named in [*_LISTED.finditer(text), *_INITIALS.finditer(text)]:
        order = _ORDERS.get("".join(word[0] for word in named.groups()))
        # English's order is often named for contrast, or just as the list of the roles.
        if order and not (order == ROLES and _ONLY_NAMED.search(lead_in(text, named.start()))):
            claims.append(Claim(*named.span(), order, Weight.TENTATIVE))
    return final_answer(text, claims) if claims else _described(_LISTED.sub("", text))


def _described(text: str) -> Order | None:
    """The order that fits what is said of each role; among several, that of their mention."""
    if re.search(r"\b(?:not|never|either|or)\b|n't", text):
        return None
    places = {
        (roles[0], place)
        for clause in set(_CLAUSE_END.split(text))
        if len(roles := re.findall(_ROLE, clause)) == 1
        for place, words in enumerate(_PLACES)
        if re.search(rf"\b(?:{words})\b", clause)
    }
    pairs = {*_BEFORE.findall(text), *((early, late) for late, early in _AFTER.findall(text))}
    fitting = [
        order
        for order in _ORDERS.values()
        if all(order[place] == role for role, place in places)
        and all(order.index(early) < order.index(late) for early, late in pairs)
    ]
    if len(fitting) == 1:
        return fitting[0]
    mentioned = tuple(dict.fromkeys(re.findall(_ROLE, text)))
    return mentioned if mentioned in fitting else None
