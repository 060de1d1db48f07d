"""A JSON Schema for editors, which accepts the short forms that the config does."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from bouncer.core.policy.rules import RULES, Rule
from bouncer.core.settings.guards import Guard
from bouncer.core.settings.root import Settings
from bouncer.core.settings.rules import Condition


class _AsWritten(GenerateJsonSchema):
    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        listed = super().tuple_schema(schema)
        return {"anyOf": [listed, listed["items"]]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        table, model = super().model_schema(schema), schema["cls"]
        if issubclass(model, Guard | Condition):
            return {"anyOf": [table, {"type": "string" if model is Condition else "boolean"}]}
        return table

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def _levels_for(rule: Rule) -> list[str]:
    return ["ask", "deny"] if rule.mode_proof else ["ask", "deny", "off"]


def json_schema() -> dict[str, Any]:
    schema = Settings.model_json_schema(schema_generator=_AsWritten)
    keys = schema["properties"]
    keys["bell"]["enum"] += [True, False]
    del keys["bell"]["type"]
    keys["levels"]["properties"] = {
        name: {"enum": _levels_for(rule), "description": rule.summary}
        for name, rule in RULES.items()
        if not rule.is_fixed
    }
    return {"$schema": _AsWritten.schema_dialect, **schema, "title": "bouncer's config"}
