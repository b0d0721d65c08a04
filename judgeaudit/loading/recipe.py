"""Reads and writes a recipe's file."""

import json
import os
from pathlib import Path

from pydantic import ValidationError

from judgeaudit.errors import InputError
from judgeaudit.inputs.text import UTF8, read_json
from judgeaudit.mend.recipe import KIND, Recipe
from judgeaudit.outputs.users_work import start_of
from judgeaudit.outputs.writer import Destination, OutputKind

RECIPE = OutputKind("a recipe", lambda path: f'"kind": "{KIND}"' in start_of(path))


def load_recipe(path: str | os.PathLike[str]) -> Recipe:
    """Read a recipe that `calibrate_judge` saved. It is plain JSON, and reading it runs no code.

    Args:
        path: The file.

    Returns:
        A `Recipe`, whose `apply` scores one new answer.

    Raises:
        InputError: The file is no recipe, is damaged, or is from a later release.
    """
    document = read_json(Path(path), UTF8)
    if not (isinstance(document, dict) and document.get("kind") == KIND):
        raise InputError(f"{path}: this is not a recipe. Save one with `judgeaudit calibrate --save`.")
    if not isinstance(version := document.get("schema_version"), int | float):
        raise InputError(f'{path}: this recipe is damaged, at "schema_version". Calibrate again.')
    if version > 1:
        raise InputError(f"{path}: this recipe is in a newer format. Upgrade judgeaudit.")
    try:
        return Recipe.model_validate(document)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))[:120]
        raise InputError(f'{path}: this recipe is damaged, at "{place}". Calibrate again.') from None


def save_recipe(recipe: Recipe, to: Destination) -> None:
    to.write_text(json.dumps(recipe.model_dump(mode="json"), indent=1, ensure_ascii=False) + "\n")
