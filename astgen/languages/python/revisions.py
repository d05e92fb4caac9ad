"""Constructs that a saved model's grammar may lack. A model keeps the grammar text that it was trained with."""

# Constructors that grammars/python.asdl gained after release 0.3.1, and the syntax that each represents.
OPTIONAL_CONSTRUCTORS = {
    "LazyImport": "`lazy import`",
    "LazyImportFrom": "`lazy from ... import`",
    "DictUnpackComp": "`**` unpacking in a comprehension",
    "Positive": "unary plus in a pattern",
    "PositiveReal": "unary plus in a pattern",
    "Interpolation": "the source text of a t-string expression",
}

# The field and constructor of each combination that became legal later.
OPTIONAL_ITEMS = {
    (f"{name}.elt", "Starred"): "`*` unpacking in a comprehension" for name in ("ListComp", "SetComp", "GeneratorExp")
}
