import csv
from random import choice, randint, seed

PLACES = ["dock", "kitchen", "lab", "garage", "office", "bay_2", "lobby", "attic", "gate", "workshop"]
THINGS = ["cup", "red box", "wrench", "spare key", "apple", "small blue ball", "cable", "first aid kit"]
WORDINGS = {
    "move {n};": ["go forward {n} steps", "advance {n}", "walk {n} paces"],
    "turn {side};": ["turn {side}", "rotate to the {side}"],
    "goto {place};": ["go to the {place}", "drive to {place}", "head for the {place}"],
    'grab("{thing}");': ["pick up the {thing}", "take the {thing}", "fetch a {thing}"],
}


def command():
    slots = {"n": randint(1, 30), "side": choice(["left", "right"]), "place": choice(PLACES), "thing": choice(THINGS)}
    code = choice(list(WORDINGS))
    text, code, times = choice(WORDINGS[code]).format(**slots), code.format(**slots), randint(2, 9)
    return choice([(text, code)] * 3 + [(f"{text} {times} times", f"repeat {times} {{ {code} }}")])


seed(0)
with open("pairs.csv", "w", newline="", encoding="utf-8") as file:
    rows = csv.writer(file)
    rows.writerow(["text", "code"])
    for _ in range(400):
        texts, codes = zip(*(command() for _ in range(randint(1, 3))), strict=True)
        rows.writerow([choice([", then ", " and "]).join(texts), " ".join(codes)])
