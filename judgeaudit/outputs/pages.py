"""Fills the HTML templates. Every value is escaped, and control codes in it are spelled out."""

from functools import cache
from typing import TYPE_CHECKING

from judgeaudit.outputs.text import printable

if TYPE_CHECKING:
    from jinja2 import Environment


def render_page(package: str, template_name: str, **values: object) -> str:
    """Fill the template of this name, from the package's folder `templates`."""
    return _environment(package).get_template(template_name).render(values)


@cache
def _environment(package: str) -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Exactly str: what a macro or `tojson` gives is markup already.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
