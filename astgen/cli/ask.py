"""`astgen ask`."""

from typing import Annotated

from typer import Argument, Option

import astgen


def ask(
    question: Annotated[str, Argument(help="On the geography of the United States.")],
    model: Annotated[str, Option(metavar="NAME|DIR", help="A model of geo880_ccg or geo880_jia.")] = "geo",
) -> None:
    """Print a question's logical form and its answer."""
    print(astgen.ask(question, model))
