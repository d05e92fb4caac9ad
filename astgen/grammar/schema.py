"""A checked grammar."""

from collections.abc import Mapping
from dataclasses import dataclass

lazy from astgen.display import Cell, render_code, render_note, render_page, render_table


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    type: str
    quantifier: str = ""  # "", "?", "*" or "+"

    @property
    def repeated(self) -> bool:
        return self.quantifier in ("*", "+")

    @property
    def required(self) -> bool:
        return self.quantifier in ("", "+")

    def __str__(self) -> str:
        return f"{self.type}{self.quantifier} {self.name}"


@dataclass(frozen=True, slots=True)
class Constructor:
    name: str
    type: str
    fields: tuple[Field, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.fields))})" if self.fields else self.name


@dataclass(frozen=True, repr=False)
class Grammar:
    """`types` maps each composite type to its constructors, including those of the types that it includes."""

    text: str
    root: str
    types: Mapping[str, tuple[Constructor, ...]]
    constructors: Mapping[str, Constructor]
    primitives: tuple[str, ...]  # the primitive types that some field has
    declared_primitives: tuple[str, ...] = ()  # the primitive types that the first line of `text` lists
    unordered_fields: frozenset[str] = frozenset()  # each `Constructor.field` that an `-- unordered` comment marks

    def _repr_html_(self) -> str:
        def build_row(name: str) -> dict[str, Cell]:
            members = (str(member) if member.type == name else f"any {member.type}" for member in self.types[name])
            return {"type": name, "constructors": render_code("\n".join(dict.fromkeys(members)))}

        primitives = f" The primitive types are {', '.join(self.primitives)}." if self.primitives else ""
        summary = f"{len(self.types):,} types and {len(self.constructors):,} constructors. The root is {self.root}."
        return render_page(
            render_note(summary + primitives), render_table(list(self.types), build_row, "types", limit=100)
        ).markup

    def __repr__(self) -> str:
        return f"<Grammar of {self.root}: {len(self.types)} types, {len(self.constructors)} constructors>"
