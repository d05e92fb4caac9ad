"""Languages whose trees are the values of a JSON Schema, or calls of tools."""

from astgen.languages.json_schema.language import SchemaLanguage, ToolsLanguage, load_json_language

__all__ = ["SchemaLanguage", "ToolsLanguage", "load_json_language"]
