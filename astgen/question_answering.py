"""`astgen.ask`."""

from dataclasses import dataclass
from pathlib import Path

from astgen.geoquery.answers import compute_answer
from astgen.languages import Language
from astgen.model.base import Model
from astgen.model.loading import load


@dataclass(frozen=True)
class Answer:
    """A question's logical `form` and its denotation, `values`."""

    form: str
    values: list[str | float | bool]  # sorted, numbers before names

    def __str__(self) -> str:
        texts = [f"{value:,.10g}" if type(value) in (int, float) else str(value) for value in self.values]
        return f"{self.form}\n{'; '.join(texts) or '(nothing)'}"


def ask(question: str, model: Model | str | Path = "geo") -> Answer:
    """Answer a question on the geography of the United States from the GeoQuery facts.

    Args:
        question: The question, in English.
        model: A model of `geo880_ccg` or `geo880_jia`, or its name or directory.

    Returns:
        The logical form and its values.

    Raises:
        AstgenError: The model cannot be loaded, rejects the question, or gives a form that cannot be evaluated.
    """
    model = model if isinstance(model, Model) else load(model)
    form = model.generate(question).code
    return Answer(form, evaluate_form(model.language, form))


def evaluate_form(language: Language, form: str) -> list[str | float | bool]:
    """Return the values of `form` in the GeoQuery world, sorted with numbers first. Raises CodeError if it has none."""
    result = compute_answer(language, form)
    values = (
        [result]
        if isinstance(result, bool)
        else [value if isinstance(value, int | float) else str(value) for value in result]
    )
    return sorted(values, key=lambda value: (isinstance(value, str), value))
