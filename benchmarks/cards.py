"""Builds generated card classes in the Hearthbreaker engine, and scores them against the references.

python benchmarks/cards.py ENGINE_DIRECTORY [--model MODEL] [--split dev] [--verbose]

ENGINE_DIRECTORY is a checkout of github.com/danielyule/hearthbreaker at commit f09fcca. A class builds if its
constructor, and `create_minion` or `create_weapon` if it is such a card, run without an exception in the sandbox.

The engine's card definitions hold the test set, so they are not copied into the sandbox. A placeholder card stands for
each helper class, such as a summoned minion, that the training split or the card's own reference defines or calls.
"""

import argparse
import ast
import builtins
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from everyday.sandbox import Sandbox, SandboxError

import astgen

CARD_DEFINITIONS = ("minions", "spells", "weapons", "secrets")
SETUP_TEMPLATE = """
import copy
import sys
import types
import hearthbreaker.powers
import hearthbreaker.targeting
from hearthbreaker.cards.base import *
from hearthbreaker.constants import *
from hearthbreaker.game_objects import *
from hearthbreaker.tags.base import *
from hearthbreaker.tags.action import *
from hearthbreaker.tags.condition import *
from hearthbreaker.tags.event import *
from hearthbreaker.tags.selector import *
from hearthbreaker.tags.status import *

class _Placeholder(MinionCard):
    def __init__(self):
        super().__init__("Placeholder", 0, CHARACTER_CLASS.ALL, CARD_RARITY.COMMON, False)

    def create_minion(self, player):
        return Minion(1, 1)

for _name in {helper_names!r}:
    setattr(hearthbreaker.cards, _name, globals().setdefault(_name, _Placeholder))
spare_part_list = [_Placeholder()]
sys.modules["hearthbreaker.cards.spells.neutral"] = types.SimpleNamespace(spare_part_list=spare_part_list)

def _build_card(card_class):
    card = card_class()
    if isinstance(card, MinionCard):
        return isinstance(card.create_minion(None), Minion)
    if isinstance(card, WeaponCard):
        return isinstance(card.create_weapon(None), Weapon)
    return isinstance(card, Card)
"""


def copy_engine(engine_directory: Path, output_directory: Path) -> Path:
    """Copies the engine's package without its card definitions, and returns the copy."""
    source, package = engine_directory / "hearthbreaker", output_directory / "hearthbreaker"
    shutil.copytree(source, package, ignore=shutil.ignore_patterns(*CARD_DEFINITIONS, "__pycache__"))
    (package / "cards" / "__init__.py").write_text("")  # the original imports the definitions
    return package


def list_helper_names(code: str) -> set[str]:
    """The capitalized names that `code` defines or calls."""
    return set(re.findall(r"(?<![\w.])_?[A-Z]\w*(?=\()", code)) - set(dir(builtins))


def build_card(code: str, imports: Iterable[str], helper_names: set[str], sandbox: Sandbox) -> str | None:
    """Returns the reason that the first class in `code` does not build, or None if it does."""
    classes = [node.name for node in ast.parse(code).body if isinstance(node, ast.ClassDef)]
    if not classes:
        return "the code defines no class"
    setup = SETUP_TEMPLATE.format(helper_names=sorted(helper_names))
    return sandbox.run(setup, list(imports), code, f"_build_card({classes[0]})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("engine_directory", type=Path)
    parser.add_argument("--model", default="hearthstone")
    parser.add_argument("--split", default="dev", choices=["dev", "test"])
    parser.add_argument("--verbose", action="store_true", help="print each class that does not build")
    arguments = parser.parse_args()
    if not (arguments.engine_directory / "hearthbreaker" / "cards" / "base.py").is_file():
        parser.error(f"engine_directory={str(arguments.engine_directory)!r} lacks hearthbreaker/cards/base.py")

    dataset, model = astgen.dataset("hearthstone"), astgen.load(arguments.model)
    examples = dataset.examples(arguments.split)
    training_names = {*list_helper_names(example.code) for example in dataset.examples("train")}
    answers = model.generate_batch([example.text for example in examples], min_confidence=0)
    built_count = reference_count = 0
    with (
        tempfile.TemporaryDirectory() as directory,
        Sandbox([copy_engine(arguments.engine_directory, Path(directory))]) as sandbox,
    ):
        for example, answer in zip(examples, answers, strict=True):
            helper_names = training_names | list_helper_names(example.code)
            reference_count += build_card(example.code, [], helper_names, sandbox) is None
            cause = build_card(answer.code, answer.imports, helper_names, sandbox)
            built_count += cause is None
            if cause and arguments.verbose:
                print(f"{answer.code}\n# {cause}\n")
    report = astgen.evaluate(model, "hearthstone", split=arguments.split)
    print(f"exact {report.exact:.1f}, BLEU {report.papers['bleu']:.1f}")
    print(f"{built_count} of {len(examples)} classes build, and {reference_count} references")


if __name__ == "__main__":
    try:
        main()
    except SandboxError as error:
        sys.exit(str(error))
