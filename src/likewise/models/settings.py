"""Settings objects: immutable, checked when made, and saved with the model."""

from dataclasses import Field, dataclass, fields
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

from pydantic import ConfigDict, TypeAdapter, ValidationError

from likewise.errors import SettingsError, did_you_mean
from likewise.storage.parts import stored


class Range(NamedTuple):
    """Where tuning looks for a setting; whole numbers if both ends are."""

    low: float
    high: float
    log: bool = False


@cache
def _checker(setting: Field[Any]) -> TypeAdapter[Any]:
    annotation: Any = setting.type
    return TypeAdapter(annotation, config=ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True))


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Settings:
    """A subclass declares its settings as fields, with limits such as `Annotated[int, Field(ge=1)]`."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        stored(dataclass(frozen=True, kw_only=True, init=False, repr=False)(cls))

    def __init__(self, *unnamed: Any, **settings: Any) -> None:
        owner, declared = type(self).__name__, self.__dataclass_fields__
        names = [field.name for field in fields(self)]
        if unnamed:
            raise SettingsError(f"{owner} takes its settings by name: {', '.join(names)}.")
        for name, value in settings.items():
            if name not in names:
                hint = did_you_mean(name, names)
                raise SettingsError(f"{owner} has no setting {name!r}.{hint} It has: {', '.join(names)}.")
            try:
                checked = _checker(declared[name]).validate_python(value)
            except ValidationError as error:
                raise SettingsError(f"{owner}({name}={value!r}): {error.errors()[0]['msg']}.") from None
            object.__setattr__(self, name, checked)
        self.__post_init__()

    def __post_init__(self) -> None:
        """For rules that span several settings."""

    def __repr__(self) -> str:
        changed = (field.name for field in fields(self) if getattr(self, field.name) != field.default)
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in changed)})"

    @property
    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def replace(self, **settings: Any) -> Self:
        """A copy with these settings changed."""
        return type(self)(**(self.settings | settings))
