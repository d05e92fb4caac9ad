"""Counts exact matches on randomly generated minion cards that have at most one keyword ability.

python benchmarks/invented_cards.py [MODEL]
"""

import argparse
from collections import Counter
from random import Random

import astgen

WORDS = ["Amber", "Bog", "Cinder", "Drifter", "Elk", "Fjord", "Gecko", "Hollow", "Ibis", "Jackdaw", "Kelp", "Lurcher"]
ABILITIES = ["", "Taunt", "Charge", "Stealth", "Divine Shield", "Windfury"]
CARDS_PER_ABILITY = 20

CLASS_TEMPLATE = """\
class {identifier}(MinionCard):

    def __init__(self):
        super().__init__('{name}', {cost}, CHARACTER_CLASS.{hero}, CARD_RARITY.{rarity})

    def create_minion(self, player):
        return Minion({attack}, {health}{keyword})"""


def generate_card(ability: str, rng: Random) -> tuple[dict[str, object], str]:
    """Returns a random card and its expected code."""
    name = " ".join(rng.sample(WORDS, rng.choice([1, 2, 2, 3])))
    numbers = {key: rng.randint(1, rng.choice([9, 9, 30])) for key in ("cost", "attack", "health")}
    rarity = rng.choice(["Free", "Common", "Rare", "Epic", "Legendary"])
    hero = rng.choice(["Neutral", "Neutral", "Hunter", "Priest"])
    code = CLASS_TEMPLATE.format(
        identifier=name.replace(" ", ""),
        name=name,
        hero=hero.upper().replace("NEUTRAL", "ALL"),
        rarity=rarity.upper(),
        keyword=f", {ability.lower().replace(' ', '_')}=True" if ability else "",
        **numbers,
    )
    return {"name": name, **numbers, "rarity": rarity, "class": hero, "description": ability}, code


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="hearthstone")
    model, rng = astgen.load(parser.parse_args().model), Random(0)
    examples = [generate_card(ability, rng) for ability in ABILITIES for _ in range(CARDS_PER_ABILITY)]
    answers = model.generate_batch([card for card, _ in examples], min_confidence=0)
    correct_counts = Counter(
        card["description"] for (card, code), best in zip(examples, answers, strict=True) if best.code == code
    )
    print(
        f"{correct_counts.total()} of {len(examples)}:",
        ", ".join(f"{name or 'none'} {correct_counts[name]}" for name in ABILITIES),
    )
