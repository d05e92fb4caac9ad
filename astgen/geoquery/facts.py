"""The GeoQuery facts as a world."""

import ast
import re
from collections import defaultdict
from typing import Any, NamedTuple

from astgen.semantics import World

# The thresholds of the gold SQL queries.
_MAJOR_THRESHOLDS = {"city": 150_000, "river": 750, "lake": 750}


class Place(NamedTuple):
    name: str
    kind: str
    state: str = ""  # distinguishes cities that have the same name

    def __str__(self) -> str:
        return self.name


class _WorldBuilder:
    def __init__(self) -> None:
        self.relations: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
        self.constants: dict[str, set[Any]] = defaultdict(set)
        self.usa = self._add_place(Place("usa", "country"), "usa:co")

    def _add_place(self, place: Place, *symbols: str, size: float | None = None, measure: str = "") -> Place:
        self._add_row(place.kind, place)
        self._add_row("named", place, place.name.replace(" ", "_"))
        for symbol in (*symbols, f"{place.name}:{place.kind}id"):
            self.constants[symbol.replace(".", "").replace(" ", "_")].add(place)
        if place.kind != "country":
            self._add_row("loc", place, self.usa)
        if size is not None:
            self._add_row(measure, place, size)
            self._add_row("size", place, size)
            if size > _MAJOR_THRESHOLDS.get(place.kind, size):
                self._add_row("major", place)
        return place

    def _add_row(self, relation: str, *row: Any) -> None:
        self.relations[relation].append(row)

    def _add_region(self, place: Place, population: float, area: float) -> None:
        self._add_row("population", place, population)
        self._add_row("density", place, population / area)

    def add_country(self, name: str, population: float, area: float) -> None:
        self._add_region(self._add_place(self.usa, size=area, measure="area"), population, area)

    def add_state(self, name: str, code: str, capital: str, population: float, area: float, *_: Any) -> None:
        state = self._add_place(Place(name, "state"), f"{name}:s", size=area, measure="area")
        self._add_region(state, population, area)
        city = self.add_city(name, code, capital, None)
        self._add_row("capital", city)
        for relation in ("capital", "capital2"):
            self._add_row(relation, state, city)

    def add_city(self, state: str, code: str, name: str, population: float | None) -> Place:
        symbols = (f"{name}_{code}:c", f"{name}_{code}:cityid")
        city = self._add_place(Place(name, "city", state), *symbols, size=population, measure="population")
        self._add_row("town", city)
        self._add_row("loc", city, Place(state, "state"))
        return city

    def add_river(self, name: str, length: float, states: list[str]) -> None:
        river = self._add_place(Place(name, "river"), f"{name}_river:r", size=length, measure="len")
        for region in (self.usa, *(Place(state, "state") for state in states)):
            self._add_row("loc", river, region)
            self._add_row("traverse", river, region)

    def add_lake(self, name: str, area: float, states: list[str]) -> None:
        lake = self._add_place(Place(name, "lake"), f"{name}:l", size=area, measure="area")
        for state in states:
            self._add_row("loc", lake, Place(state, "state"))

    def add_border(self, state: str, _code: str, neighbors: list[str]) -> None:
        for neighbor in neighbors:
            self._add_row("next_to", Place(state, "state"), Place(neighbor, "state"))

    def _add_point(self, state: str, name: str, elevation: float) -> Place:
        # Sea level has one name in many states, and a river's lowest point differs from state to state.
        point = Place(name, "place", "" if name.startswith("mount ") else state)
        self._add_place(point, f"{name}:m", f"{name}:lo", f"{name}:p", size=elevation, measure="elevation")
        self._add_row("loc", point, Place(state, "state"))
        return point

    def add_highlow(
        self, state: str, _code: str, high: str, high_elevation: float, low: str, low_elevation: float
    ) -> None:
        self._add_row("high_point", Place(state, "state"), self._add_point(state, high, high_elevation))
        self._add_row("low_point", Place(state, "state"), self._add_point(state, low, low_elevation))

    def add_mountain(self, state: str, _code: str, name: str, height: float) -> None:
        self._add_row("mountain", self._add_point(state, f"mount {name}", height))


def read_geobase(facts: str) -> World:
    builder = _WorldBuilder()
    for kind, arguments in re.findall(r"^(\w+)(\(.*\))\.", facts, re.MULTILINE):
        if kind != "road":  # no question asks about roads
            getattr(builder, f"add_{kind}")(*ast.literal_eval(arguments))
    builder.relations["in"] = builder.relations["loc"]
    return World(builder.relations, builder.constants)
