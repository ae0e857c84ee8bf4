"""Looks at the Map panel, and listens to what it asks the kernel."""

import io
import json

from PIL import Image

BOKEH = 'globalThis[Symbol.for("geozarr_explore.bokeh")]'
BOKEH_DOCUMENTS = f"{BOKEH}.documents.length"
MAP = f'{BOKEH}.documents.map((doc) => doc.get_model_by_name("map")).findLast(Boolean)'
#: The calls that are sent from now on.
LISTEN = """() => {
  const send = WebSocket.prototype.send;
  window.sent = [];
  WebSocket.prototype.send = function (data) {
    sent.push(typeof data === "string" ? data : new TextDecoder().decode(data));
    return send.call(this, data);
  };
}"""


def layer(name):
    """Those above the picture are not in the plot until one of them has something to show."""
    source = f"{MAP}.document.get_model_by_name({json.dumps(name)})"
    return f"({source}?.data ?? {{ x: [], y: [], text: [], anchor: [] }})"


def colour_at(notebook, x, y):
    return (
        Image.open(io.BytesIO(notebook.page.screenshot()))
        .convert("RGB")
        .getpixel((round(x), round(y)))
    )


def pixel_of(notebook, x, y, plot=MAP):
    return notebook.page.evaluate(
        f"""([x, y]) => {{
          const {{ canvas_view, frame }} = {BOKEH}.index.get_one({plot});
          const {{ left, top }} = canvas_view.el.getBoundingClientRect();
          return [left + frame.x_scale.compute(x), top + frame.y_scale.compute(y)];
        }}""",
        [float(x), float(y)],
    )


def colour_of(notebook, x, y):
    return colour_at(notebook, *pixel_of(notebook, x, y))


def hover(notebook, x, y):
    notebook.page.mouse.move(*pixel_of(notebook, x, y))
    return notebook.panel.locator(".gx-readout")


def in_view(notebook):
    ends = "({ x_range: x, y_range: y }) => [x.start, y.start, x.end, y.end]"
    return notebook.page.evaluate(f"({ends})({MAP})")


def limits_shown(notebook):
    return notebook.page.evaluate(
        f"(({{ low, high }}) => [low, high])({MAP}.right[0].color_mapper)"
    )


def toggle_more(notebook):
    notebook.panel.get_by_text("More", exact=True).click()


def png_button(notebook):
    """In the Save menu, which this opens."""
    notebook.control("Save").click()
    return notebook.panel.get_by_role("button", name="Picture as PNG")


def choose_colours(notebook, name):
    notebook.control("Colour map").click()
    notebook.panel.get_by_role("button", name=name, exact=True).click()
    notebook.page.keyboard.press("Escape")


def copied_code(notebook):
    notebook.widget.locator(".gx-status").get_by_text("Copy as code").click()
    notebook.settle()
    return notebook.page.evaluate("navigator.clipboard.readText()")


def calls_sent(notebook):
    """Since `LISTEN`, without those that only tell the kernel the state."""
    found = notebook.page.evaluate(
        """sent.splice(0).flatMap((text) => text.match(/"call":"([^"]+)"/)?.[1] ?? [])"""
    )
    return [call for call in found if call != "browser.keep"]
