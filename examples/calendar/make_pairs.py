import csv
from random import choice, randint, sample, seed

TITLES = ["standup", "budget review", "lunch", "design sync", "yoga", "quarterly sales call", "retro", "dentist visit"]
PEOPLE = ["Ana", "Bo", "Chidi", "Dana", "Emeka", "Farid", "Greta", "Hiro", "Ines", "Jamal"]
ROOMS = ["Oak", "B12", "Atrium", "Blue Sky", "Annex", "C7"]
TASKS = [
    "pay rent",
    "call the bank",
    "buy milk",
    "send the report",
    "stretch",
    "water all the plants",
    "renew passport",
]
DAYS = ["today", "tomorrow", "on Monday", "on Tuesday", "on Wednesday", "on Thursday", "on Friday"]


def sample_optional(text, code):
    return choice([("", "None"), (text, code)])


def sample_pair():
    title, day, hour, half = choice(TITLES), choice(DAYS), randint(1, 12), choice(["am", "pm"])
    day_code = day.split()[-1].title()
    minute = sample_optional(f":{(number := randint(10, 59))}", number)
    time, time_code = f"at {hour}{minute[0]} {half}", f"Time({hour}, {minute[1]}, {half.title()})"
    match choice(["book", "book", "cancel", "move", "remind"]):
        case "book":
            guests = sample(PEOPLE, randint(0, 3))
            listed = " and ".join(filter(None, [", ".join(guests[:-1]), *guests[-1:]]))
            length = sample_optional(f" for {(minutes := 5 * randint(1, 24))} minutes", minutes)
            room = sample_optional(f" in room {(name := choice(ROOMS))}", f'"{name}"')
            when = choice([f"{day} {time}", f"{time} {day}"])
            text = f"{choice(['book', 'schedule', 'set up'])} {title} {when}{length[0]}{listed and ' with ' + listed}"
            code = f'Book("{title}", {day_code}, {time_code}, {length[1]}, [{", ".join(guests)}], {room[1]})'
            return text + room[0], code
        case "cancel":
            on = sample_optional(f" {day}", day_code)
            return f"{choice(['cancel', 'call off', 'drop'])} the {title}{on[0]}", f'Cancel("{title}", {on[1]})'
        case "move":
            at = sample_optional(f" {time}", time_code)
            text = f"{choice(['move', 'reschedule', 'push'])} the {title} to {day.split()[-1]}{at[0]}"
            return text, f'Move("{title}", {day_code}, {at[1]})'
    person, task, days = choice(PEOPLE), choice(TASKS), randint(2, 40)
    text = choice([f"remind {person} to {task} in {days} days", f"in {days} days, tell {person} to {task}"])
    return text, f'Remind({person}, "{task}", {days})'


seed(0)
with open("pairs.csv", "w", newline="", encoding="utf-8") as file:
    csv.writer(file).writerows([("text", "code"), *(sample_pair() for _ in range(400))])
