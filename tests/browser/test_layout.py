"""Names can be read at any width."""

from page import PageTest, write_runs
from written_run import SERVICE

FAULTS = """
const faults = [], page = document.documentElement;
if (page.scrollWidth > page.clientWidth)
    faults.push("the page is wider than the window");
for (const cell of document.querySelectorAll("table.rows td:first-child")) {
    const frame = cell.closest(".scroll").getBoundingClientRect(), text = cell.firstChild;
    const isCut = text.scrollWidth > text.clientWidth + 1 || text.scrollHeight > text.clientHeight + 1;
    if (!cell.textContent || isCut && cell.textContent.length < 80)
        faults.push(`the name '${cell.textContent}' is cut`);
    if (cell.nextSibling.getBoundingClientRect().right > frame.right + 1)
        faults.push(`'${cell.textContent}' and its first figure are not both in sight`);
}
const ticks = [...document.querySelectorAll(".tick")];
ticks.forEach((tick, index) => {
    const limit = ticks[index + 1] ? ticks[index + 1].getBoundingClientRect().left
        : tick.parentNode.getBoundingClientRect().right;
    if (tick.getBoundingClientRect().right > limit)
        faults.push(`the label ${tick.textContent} has no room`);
});
return faults;
"""


class Layout(PageTest):
    def assert_fits(self, views):
        for width in [390, 768, 1280]:
            self.resize(width)
            for view in views:
                with self.subTest(width=width, view=view):
                    self.go(view)
                    self.assertTrue(self.all("td, .frame"))
                    self.assertEqual(self.js(FAULTS), [])

    def test_a_runs_views_fit(self):
        self.open_service("functions")
        lookup = self.named("td a", "lookup").get_attribute("hash")
        self.assert_fits(["overview", "flame", "functions", "functions?by=module", lookup, "timeline", "timeline/3",
                          "timeline?from=5001000000&span=4000"])

    def test_a_comparison_fits(self):
        write_runs(self.folder, {"a": SERVICE, "b": SERVICE | {"worker;handle;render": (1400, 0)}})
        self.sh("profctl report --diff a b -o diff.html")
        self.open("diff.html")
        self.assert_fits(["changes?list=all", "flame"])
