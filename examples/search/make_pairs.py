import csv
from random import choice, randint, sample, seed

TABLES = ["orders", "books", "users", "flights", "parts", "songs", "hotels", "log_entries"]
MEASURES = ["price", "weight", "age", "rating", "year", "stock", "page_count", "delay", "height"]
LABELS = ["city", "title", "status", "owner", "brand", "genre", "last_name"]
VALUES = ["Paris", "open", "Acme", "jazz", "New Delhi", "on hold", "Smith", "blue", "Rio de Janeiro", "sold out"]
COMPARISONS = {
    "{measure} < {n}": ["{measure} under {n}", "{measure} less than {n}", "a {measure} below {n}"],
    "{measure} > {n}": ["{measure} over {n}", "{measure} greater than {n}", "a {measure} above {n}"],
    "{measure} <= {n}": ["{measure} at most {n}", "{measure} of {n} or less"],
    "{measure} >= {n}": ["{measure} at least {n}", "{measure} of {n} or more"],
    "{label} == '{value}'": ["{label} {value}", "{label} equal to {value}"],
    "!{label} == '{value}'": ["{label} other than {value}"],
    "{label} ~ '{value}'": ['"{value}" in the {label}', "{label} containing {value}"],
}
CONDITIONS = {
    "{0}": ["{0}"],
    "{0} and {1}": ["{0} and {1}"],
    "{0} or {1}": ["{0} or {1}"],
    "{0} and ({1} or {2})": ["{0} and either {1} or {2}"],
}
QUERIES = {
    "{table}[{tests}]": ["find {table} with {tests}", "which {table} have {tests}?"],
    "{table}[{tests}] | count": ["how many {table} have {tests}?", "count the {table} with {tests}"],
    "{table}[{tests}] | sort({by})": ["list {table} with {tests}, sorted by {by}"],
    "{table}[{tests}] | sort({by}, desc) | head({n})": ["top {n} {table} by {by} with {tests}"],
}


def sample_template(templates):
    code = choice(list(templates))
    return choice(templates[code]), code


def sample_comparison(measure, label):
    number = choice([randint(1, 2000), randint(1, 99), randint(1, 200) / 4])
    slots = {"measure": measure, "label": label, "n": number, "value": choice(VALUES)}
    return [side.format(**slots) for side in sample_template(COMPARISONS)]


seed(0)
with open("pairs.csv", "w", newline="", encoding="utf-8") as file:
    rows = csv.writer(file)
    rows.writerow(["text", "code"])
    for _ in range(400):
        tests = zip(*map(sample_comparison, sample(MEASURES, 3), sample(LABELS, 3), strict=False), strict=True)
        joined = [side.format(*parts) for side, parts in zip(sample_template(CONDITIONS), tests, strict=True)]
        slots = {"table": choice(TABLES), "by": choice(MEASURES), "n": randint(2, 50)}
        rows.writerow(
            [side.format(tests=part, **slots) for side, part in zip(sample_template(QUERIES), joined, strict=True)]
        )
