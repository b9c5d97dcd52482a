"""Loading a plan from a YAML or JSON file."""

from pathlib import Path
from typing import cast

from ...authoring.loading import yaml_files
from ...domain.errors import InvalidInput
from ...domain.missions.plan import InvalidPlan, Plan, parse_plan

_FIELDS = ("tasks", "goal", "review", "leases")


def load_plan(path: Path) -> Plan:
    data = yaml_files.load(path, "the plan", "attach long material as files")
    try:
        if not isinstance(data, dict | list):
            raise InvalidPlan(["it must hold `tasks`: a list of Tasks, each with an `id` and an `instruction`"])
        keys = [str(key) for key in cast(dict[object, object], data)] if isinstance(data, dict) else []
        if unknown := [key for key in keys if key.strip().lower() not in _FIELDS]:
            raise InvalidPlan([f"{unknown[0]!r} is not a field of a plan. Those are: {', '.join(_FIELDS)}"])
        return parse_plan(cast(object, data))
    except InvalidPlan as error:
        raise InvalidInput(f"{path}: {error}") from None
