// The store's findings, the gravest first. Repeats are folded into one row.
import { button, fill, findingView, h, link, loading, note } from "./dom.js";

export function checksPanel(app) {
  const el = h(".panel");
  const open = (f) => link(f.path, () => app.go(f.path, "overview", f.attribute || null), { title: f.message });

  function row({ total, findings }) {
    const view = findingView(findings[0], open(findings[0]));
    if (total === 1) return view;
    const others = h("details", {
      ontoggle: () => others.children.length === 1 && others.append(h("ul.links", null,
        findings.slice(1).map((f) => h("li", null, open(f), note(f.message))),
        total > findings.length && h("li", null, note(`And ${(total - findings.length).toLocaleString()} more.`)))),
    }, h("summary", null, `${(total - 1).toLocaleString()} more like this`));
    view.append(others);
    return view;
  }

  function run(deep) {
    fill(el, loading(async () => {
      const found = await app.call("checks.run", { deep });
      app.survey().catch(() => {});
      return [
        h(".bar", null, h("b", null, found.tally),
          h("span.note.grow", null, found.deep ? "from metadata and a sample of chunks" : "from metadata alone"),
          button("Deep check", () => run(true), { title: "Also read a bounded sample of chunks and coordinates" })),
        found.rows.length ? found.rows.map(row) : note("Nothing is wrong with this store."),
      ];
    }));
  }

  run(false);
  return { el };
}
