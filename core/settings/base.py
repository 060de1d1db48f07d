"""What the models of the config are built from."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from bouncer.core.settings.patterns import valid_regex

Action = Literal["allow", "ask", "deny"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Regex = Annotated[str, StringConstraints(min_length=1), AfterValidator(valid_regex)]


class Section(BaseModel):
    """The base of every table in the config. A subclass's docstring appears in the schema.

    Types are not strict here, since `config/validation.py` checks each value first.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
