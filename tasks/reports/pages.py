"""Self-contained HTML pages, in which users' text stays text."""

import base64
from collections.abc import Callable, Mapping
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from phytoflow.store.errors import counted, some


def data_uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


@cache
def _environment() -> Environment:
    """Shared, since compiling a template takes longer than filling it in."""
    return Environment(
        loader=PackageLoader("phytoflow.tasks.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render_page(
    template: str, filters: Mapping[str, Callable[..., str]], **values: object
) -> bytes:
    _environment().filters.update(filters, some=some, counted=counted)
    return _environment().get_template(template).render(**values).encode()
