"""The `%astgen` magic."""

import re
import sys
from textwrap import indent

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, line_magic, magics_class, no_var_expand
from traitlets import Float, Unicode

from astgen.context.records import Context
from astgen.errors import AstgenError
from astgen.ipython.namespace import read_namespace
from astgen.model.base import Model
from astgen.model.candidate import Refusal
from astgen.model.loading import load

_GUESS_COUNT = 3
_UNSURE_BELOW = 0.5
_QUESTION = re.compile(r"\s*%astgen[ \t]+(\S.*\?)\s*")


@magics_class
class AstgenMagics(Magics):
    model = Unicode("python", help="A bundled model or a model directory.").tag(config=True)
    min_confidence = Float(
        None, allow_none=True, min=0, max=1, help="Decline a less confident answer. None is the model's threshold."
    ).tag(config=True)

    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell)
        self._shell = shell
        self._loaded_models: dict[str, Model] = {}

    @no_var_expand  # IPython would otherwise evaluate `{expression}` and `$name` in the request
    @line_magic("astgen")  # type: ignore[arg-type]
    def generate_cell(self, line: str) -> None:
        """Puts the code for a request, with its imports, in the next cell. The code is not run.

        The variables of the session are the context:

            %astgen rows of sales where price is above 10

        `%config AstgenMagics` lists the settings.
        """
        if not line.strip():
            raise UsageError("%astgen needs a request, as in: %astgen sort names by length")
        context, notes = read_namespace(self._shell.user_ns, self._shell.user_ns_hidden, line)
        for note in notes:
            print(f"note: {note}", file=sys.stderr)
        try:
            self._answer_request(self._get_model(), line, context)
        except AstgenError as error:
            raise UsageError(str(error)) from None

    def _get_model(self) -> Model:
        if self.model not in self._loaded_models:
            self._loaded_models = {self.model: load(self.model)}
        return self._loaded_models[self.model]

    def _answer_request(self, model: Model, text: str, context: Context) -> None:
        [answer] = model.generate_batch([text], contexts=[context], min_confidence=self.min_confidence)
        if not isinstance(answer, Refusal):
            self._shell.set_next_input("\n".join([*answer.imports, answer.code]))
            if answer.confidence < _UNSURE_BELOW:
                print(f"note: unsure of this answer (confidence {answer.confidence:.2f})", file=sys.stderr)
            return
        if answer.declined is None:
            raise UsageError(answer.error)
        print(answer.error)
        if answer.candidates:
            print("best guesses:")
            for guess in model.candidates(text, top=_GUESS_COUNT, context=context):
                print(f"  {guess.confidence:.2f}  {indent(guess.code, ' ' * 8).lstrip()}")


def escape_question(lines: list[str]) -> list[str]:
    """Rewrites a cell such as `%astgen what is x?`, which IPython would read as a request for help on `x`."""
    if match := _QUESTION.fullmatch("".join(lines)):
        return [f"get_ipython().run_line_magic('astgen', {match[1]!r})\n"]
    return lines


def register_magics(shell: InteractiveShell) -> None:
    shell.register_magics(AstgenMagics(shell))
    if escape_question not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.append(escape_question)
