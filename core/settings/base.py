"""What the models of the config are built from."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

from bouncer.core.settings.patterns import valid_regex

Action = Literal["allow", "ask", "deny"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
Regex = Annotated[str, StringConstraints(min_length=1), AfterValidator(valid_regex)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
