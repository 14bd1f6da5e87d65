"""A model is passed on to others, and a folder's name, a file's path or its error can name a patient."""

from typing import Any


def data_set_numbers(evaluation: dict[str, Any]) -> dict[str, str]:
    """What stands for each data set, whose own name is that of its folder."""
    return {name: f"Data set {number}" for number, name in enumerate(evaluation.get("data_sets", ()), 1)}


def shareable(evaluation: dict[str, Any]) -> dict[str, Any]:
    sets = {number: evaluation["data_sets"][name] for name, number in data_set_numbers(evaluation).items()}
    return evaluation | {"data_sets": sets, "not_analysed": [{} for _ in evaluation.get("not_analysed", ())]}
