"""The Calculator panel."""

from __future__ import annotations

import math
from typing import Any

from geozarr_explore.api.array import Array
from geozarr_explore.api.group import Group
from geozarr_explore.model.errors import PackingError, StoreError
from geozarr_explore.model.indices import cell_key
from geozarr_explore.model.numbers import as_number
from geozarr_explore.packing import calculator
from geozarr_explore.packing.casting import OUT_OF_RANGE, ROUNDING
from geozarr_explore.packing.differences import with_delta
from geozarr_explore.packing.digits import stored_text
from geozarr_explore.packing.formulas import FORMULAS
from geozarr_explore.packing.packing import Packing
from geozarr_explore.widgets.channel import request
from geozarr_explore.widgets.panel import Panel

_EXAMPLE_BYTES = 16 * 2**20


class CalculatorPanel(Panel):
    title = "Calculator"

    def applies(self, node: Group | Array | None) -> bool:
        return True

    @request
    def describe(self, path: str | None) -> dict[str, Any]:
        node = self.node(path) if path else None
        packing, origin = calculator.EXAMPLE, "An example. Change any field."
        if isinstance(node, Array) and node.packing is not None:
            packing, origin = node.packing, f"Filled in from {node.path}."
        elif isinstance(node, Array) and node.stored_dtype.kind in "iuf":
            is_difference = self.field(node.path).decoder.recipe.is_difference
            packing = Packing("cf", node.stored_dtype, with_delta(node.units, is_difference))
            origin = f"{node.path} is not packed. To see what packing would save, design one below."
        return {
            "form": calculator.form_of(packing) | self._example(node),
            "origin": origin,
            "conventions": {
                name: [f.title, f.text, dict(f.defaults)] for name, f in FORMULAS.items()
            },
            "rounding": ROUNDING,
            "out_of_range": OUT_OF_RANGE[1:],
        }

    @request
    def evaluate(self, form: dict[str, str]) -> dict[str, Any]:
        return calculator.evaluate(form)

    @request
    def propose(self, path: str | None, form: dict[str, str]) -> dict[str, Any]:
        node = self.node(path) if path else None
        return calculator.propose(form, math.prod(node.shape) if isinstance(node, Array) else None)

    def _example(self, node: Group | Array | None) -> dict[str, str]:
        """The stored value in the middle of the array, if that is cheap to read."""
        if not isinstance(node, Array) or node.stored_dtype.kind not in "iuf" or 0 in node.shape:
            return {}
        field = self.field(node.path)
        middle = cell_key(size // 2 for size in node.shape)
        cost = field.cost(middle)
        if cost.bytes >= _EXAMPLE_BYTES or not self.unasked(cost):
            return {}
        try:
            cell = field.read(middle)
        except StoreError:
            return {}
        value = cell.raw.view(field.decoder.recipe.code_dtype).flat[0]
        return {} if cell.is_unwritten or math.isnan(value) else {"raw": stored_text(value)}

    def code(self, path: str, state: dict[str, Any]) -> list[str]:
        errors: dict[str, str] = {}
        packing = calculator.packing_of(state, errors)
        if packing is None:
            raise PackingError(next(iter(errors.values())))
        lines = [f"packing = gx.{packing!r}".replace("nodata=nan", "nodata=float('nan')")]
        if (target := state.get("target", "").strip()) and target != packing.units:
            lines.append(f"packing = packing.to_units({target!r})")
        field, method = (
            ("decoded", "encode") if state.get("edited") == "decoded" else ("raw", "decode")
        )
        number = as_number(state.get(field, ""))
        is_given = number is not None and math.isfinite(number)
        return [*lines, f"packing.{method}({number!r})" if is_given else "packing"]
