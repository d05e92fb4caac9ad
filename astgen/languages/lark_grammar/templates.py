"""Rewrites EBNF as templates that have few fields, and one tree for each text."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from astgen.languages.lark_grammar.syntax import FixedToken, Part, Placeholder, Template

type GroupFactory = Callable[[Template], Placeholder]  # defines a type for a template


def make_optional(template: Template, create_group: GroupFactory) -> Template:
    if all(isinstance(part, Placeholder) and not part.required for part in template):
        return template
    placeholder = _to_placeholder(template, ("", "+")) or create_group(template)
    return (replace(placeholder, quantifier="*" if placeholder.quantifier else "?"),)


def make_repeated(template: Template, min_count: int, max_count: int | None, create_group: GroupFactory) -> Template:
    """Each of the `min_count` items gets a field, so that the minimum size of a tree accounts for them."""
    if min_count == max_count or not template:
        return template * min_count
    if max_count == 1:
        return make_optional(template, create_group)
    placeholder = _to_placeholder(template, ("",)) or create_group(template)
    items = replace(
        placeholder, quantifier="+" if min_count else "*", separator=placeholder.closing + placeholder.opening
    )
    return (*template * (min_count - 1), replace(items, max_count=max_count and max_count - max(min_count - 1, 0)))


def merge_lists(parts: Iterable[Part]) -> Template:
    """Merge `x ("," x)*` and `(x ",")* x` into one list field."""
    merged: list[Part] = []
    for part in parts:
        merged.append(part)
        for size in range(2, min(len(merged), 6) + 1):
            first, *middle, last = merged[-size:]
            merged_list = _merge_list(last, (first, *middle), leading=True)
            if merged_list := merged_list or _merge_list(first, (*middle, last), leading=False):
                merged[-size:] = [merged_list]
                break
    return tuple(merged)


def split_plain_case(template: Template, is_composite: Callable[[str], bool]) -> list[Template]:
    """Split `a b? c*` into `a`, `a b c*` and `a c+`, so that a plain `a` needs no node of its own."""
    required = [part for part in template if isinstance(part, FixedToken) or part.required]
    match required:
        case [Placeholder(quantifier="" | "+", opening=(), closing=(), max_count=None) as core] if is_composite(
            core.type
        ):
            item = Placeholder(core.type)
        case _:
            return [template]
    cases: list[Template] = [(item,)]
    before: Template = ()
    for index, part in enumerate(template):
        assert isinstance(part, Placeholder)
        after = template[index + 1 :]
        if part is not core:
            present = (replace(part, quantifier="+"),) if part.quantifier == "*" else _expand_placeholder(part)
            cases.append((*before, *present, *after))
            continue
        if core.quantifier:
            cases.append((item, replace(core, opening=core.separator), *after))
        before = (item,)
    return cases


def _expand_placeholder(placeholder: Placeholder) -> Template:
    return (*placeholder.opening, Placeholder(placeholder.type), *placeholder.closing)


def _to_placeholder(template: Template, quantifiers: tuple[str, ...]) -> Placeholder | None:
    """Return the only field of `template`, extended with the tokens around it."""
    match [(index, part) for index, part in enumerate(template) if isinstance(part, Placeholder)]:
        case [(index, placeholder)] if placeholder.quantifier in quantifiers:
            before = tuple(part for part in template[:index] if isinstance(part, FixedToken))
            after = tuple(part for part in template[index:] if isinstance(part, FixedToken))
            return replace(placeholder, opening=before + placeholder.opening, closing=placeholder.closing + after)
    return None


def _merge_list(rest: Part, item_template: Template, leading: bool) -> Placeholder | None:
    """Return one list for `item_template` and `rest`, if they match. The item comes first if `leading` is set."""
    item = _to_placeholder(item_template, ("",))
    if not item or not isinstance(rest, Placeholder) or rest.quantifier != "*" or rest.type != item.type:
        return None
    if rest.max_count or rest.separator != rest.closing + rest.opening:
        return None
    if (item.closing != rest.closing) if leading else (item.opening != rest.opening):
        return None
    # Tokens on the outer side of the item stay in the constructor, which is named for them.
    if item.opening if leading else item.closing:
        return None
    return replace(item, quantifier="+", separator=rest.separator)
