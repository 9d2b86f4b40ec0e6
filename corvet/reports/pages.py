"""Fill a module's HTML template. Every value is escaped."""

import base64
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

from corvet.util.files import write_atomically

if TYPE_CHECKING:
    from corvet.stats.roc import Auc, Proportion


def render(module_file: str, **values: object) -> Markup:
    return Markup(_template(module_file).render(values))


@cache
def _template(module_file: str) -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"base64": _base64, "figure": _figure, "share": _share}
    environment.filters |= {"rate": _rate, "area": _area}
    return environment.from_string(Path(module_file).with_suffix(".html").read_text("utf-8"))


def page(body: Markup, *, title: str, synthetic: bool) -> str:
    return render(__file__, title=title, body=body, synthetic=synthetic)


def save_page(path: Path, body: Markup, *, title: str, synthetic: bool) -> None:
    write_atomically(path, page(body, title=title, synthetic=synthetic).encode())


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _figure(value: float | None, digits: int = 3) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:.1%}"


def _rate(rate: Proportion | None) -> Markup:
    return _with_interval("{:.1%}", rate.value, rate.low, rate.high) if rate else Markup()


def _area(area: Auc | None) -> Markup:
    return _with_interval("{:.3f}", area.auc, area.low, area.high) if area else Markup()


def _with_interval(form: str, *values: float) -> Markup:
    return Markup("{} <small>({} to {})</small>").format(*map(form.format, values))
