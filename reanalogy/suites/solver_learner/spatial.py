"""Placing a room's objects when the compass points have unfamiliar directions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import Any

from reanalogy.suites.answers import Claim, final_entries
from reanalogy.suites.data_files import read_yaml
from reanalogy.suites.markup import plain
from reanalogy.suites.solver_learner.task import Question, Task, code_format

COMPASS = ("north", "south", "east", "west")
UP, DOWN, RIGHT, LEFT = (0, 1), (0, -1), (1, 0), (-1, 0)
SIDE = 500
N_OBJECTS = 3
SIGNATURE = "def solver(room: dict) -> list[dict]:"
OBJECTS_BY_ROOM = read_yaml("solver_learner/words.yaml")["spatial"]

Placed = list[dict[str, Any]]

_RECORD = re.compile(r"\{[^{}]{1,300}\}")
_NUMBER = r"[\"']?(-?\d{1,9}(?:\.\d{1,20})?(?:e-\d{1,3})?)[\"']?\s*(?:[,}]|//|#)"
_FIELDS = [
    re.compile(rf"\b{key}[\"']?\s*[:=]\s*{value}")
    for key, value in [("name", r"[\"']?([^\"',}]+)"), ("x", _NUMBER), ("y", _NUMBER)]
]


class Coordinates(Task):
    family = "spatial"
    introduction = (
        f"Each question is a room whose x and y run from 0 to {SIDE}. Every object stands at the "
        "middle of a wall, in the given direction from the centre. The answer gives each "
        "object's coordinates."
    )
    answer_format = 'End your reply with a list of {"name": ..., "x": ..., "y": ...}.'
    solver_format = code_format(
        SIGNATURE, "It takes a room as the questions show it and returns a list like the answers."
    )

    def __init__(self, variant: str, *vectors: tuple[int, int]) -> None:
        self.name = f"spatial_{variant}"
        self.vectors = dict(zip(COMPASS, vectors, strict=True))
        stated = ", ".join(f"{point} is {vector}" for point, vector in self.vectors.items())
        self.mapping = f"As unit vectors (x, y), {stated}."
        self.solver = f"""{SIGNATURE}
    vectors = {self.vectors}
    placed = []
    for thing in room["objects"]:
        dx, dy = vectors[thing["direction"]]
        x, y = (1 + dx) * room["width"] // 2, (1 + dy) * room["height"] // 2
        placed.append({{"name": thing["name"], "x": x, "y": y}})
    return placed"""

    def draw(self, random: Random) -> Question:
        room = random.choice(list(OBJECTS_BY_ROOM))
        # Sorted, so that one layout can't pass for two questions.
        names = sorted(random.sample(OBJECTS_BY_ROOM[room], N_OBJECTS))
        pairs = zip(names, random.sample(COMPASS, N_OBJECTS), strict=True)
        objects = [{"name": name, "direction": direction} for name, direction in pairs]
        return ({"name": room, "width": SIDE, "height": SIDE, "objects": objects},)

    def answer(self, question: Question) -> Placed:
        placed = []
        for thing in question[0]["objects"]:
            x, y = (SIDE // 2 * (1 + step) for step in self.vectors[thing["direction"]])
            placed.append({"name": thing["name"], "x": x, "y": y})
        return placed

    def determined_by(self, shots: Sequence[Question]) -> bool:
        shown = {thing["direction"] for (room,) in shots for thing in room["objects"]}
        # One room can show only three directions, which leaves one wall for the fourth.
        return len(shown) == (N_OBJECTS if len(shots) == 1 else len(COMPASS))

    def conventional(self) -> "Coordinates":
        return VARIANTS[0]

    def read(self, reply: str) -> Placed | None:
        text = plain(reply).lower()
        places = final_entries(text, _records(text), N_OBJECTS, breaks="[]")
        return _placed(places.items()) if places and all(places.values()) else None

    def read_value(self, value: Any) -> Placed | None:
        entries = [entry for claim in _records(str(value).lower()) for entry in claim.value.items()]
        return _placed((name, place) for name, place in entries if place) or None


def _records(text: str) -> Iterator[Claim]:
    """Yield `{name: (x, y)}` for each object, with None for coordinates that aren't numbers."""
    for record in _RECORD.finditer(text):
        name, x, y = (field.search(record[0]) for field in _FIELDS)
        if name and re.search(r"\bx\b", record[0]) and name[1].strip(". "):
            # Rounded, because a solver may rotate with sines and cosines.
            place = (round(float(x[1]), 6), round(float(y[1]), 6)) if x and y else None
            yield Claim(*record.span(), {name[1].strip(): place})


def _placed(places: Iterable[tuple[str, tuple[float, float]]]) -> Placed:
    return [{"name": name, "x": x, "y": y} for name, (x, y) in sorted(places)]


VARIANTS = [
    # North, south, east, west. Rotations are clockwise.
    Coordinates("default", UP, DOWN, RIGHT, LEFT),
    Coordinates("swap_ns", DOWN, UP, RIGHT, LEFT),
    Coordinates("swap_we", UP, DOWN, LEFT, RIGHT),
    Coordinates("r90", RIGHT, LEFT, DOWN, UP),
    Coordinates("r180", DOWN, UP, LEFT, RIGHT),
    Coordinates("r270", LEFT, RIGHT, UP, DOWN),
    Coordinates("random", LEFT, UP, DOWN, RIGHT),
]
