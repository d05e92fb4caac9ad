"""The language of a Lark grammar, in the user's own syntax."""

lazy from astgen.languages.lark_grammar.language import LarkLanguage

__all__ = ["LarkLanguage"]
