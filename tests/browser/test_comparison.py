"""The report of a comparison says what `profctl diff` does."""

import csv

from page import PageTest, write_runs

STEADY = {"main;steady": (5000, 0), "main;idle_helper": (0.001, 0)}


class Comparison(PageTest):
    def test_one_function_has_one_change_in_the_table_and_in_the_graph(self):
        """The last run of B was disturbed."""
        write_runs(self.folder, *[{"a": STEADY | {"main;decode": (ms, 0)}} for ms in [199, 200, 201]],
                   *[{"b": STEADY | {"main;decode": (ms, 0)}} for ms in [331, 333]],
                   {"b": {"main;steady": (15000, 0), "main;decode": (1000, 0)}})
        self.sh("profctl report --diff a b -o diff.html")
        said = {row["function"]: row for row in csv.DictReader(self.sh("profctl diff a b --format csv").split("\n"))}
        self.open("diff.html")
        self.assertEqual(self.rows()[0][:5], ["decode app", "+132 ms (+66.0%)", said["decode"]["verdict"], "200 ms",
                                              "332 ms"])
        self.assertEqual(said["[whole run]"]["verdict"], "within noise")
        self.assertRegex(self.text(".headline"), "decode.*66")
        self.assertRegex(self.text(".columns"), "run 7 is left out")
        self.click("td a", "decode")
        self.click(".frame", "decode")
        self.assertIn("200 ms → 332 ms, +132 ms (+66.0%)", self.text(".status"))
        self.assertIn("This stack with callees: 200 ms → 332 ms", self.text(".status"))
        self.sh("profctl report --diff a b --metric total -o total.html")
        self.open("total.html", "flame")
        self.click(".frame", "main")
        self.assertIn("Total in all its stacks: 5.20 s → 5.33 s", self.text(".status"))

    def test_new_and_gone_functions_of_imports_in_their_own_unit(self):
        self.sh("printf 'main;a;b 1000\\nmain;a 5\\nmain;old 400\\n' >old && profctl import --label old old &&"
                " printf 'main;a;b 3000\\nmain;a 5\\nmain;fresh 700\\n' >new && profctl import --label new new &&"
                " profctl report --diff old new -o diff.html")
        self.open("diff.html")
        self.assertEqual([row[:3] for row in self.rows()[:3]], [["b", "+2,000 counts (+200.0%)", "slower"],
                                                                ["fresh", "+700 counts", "new"],
                                                                ["old", "−400 counts (−100.0%)", "gone"]])
        self.assertNotIn(" ns", self.text())
        self.go("changes?list=all")
        self.assertEqual(self.names(), ["b", "fresh", "old", "a"])
        self.go("flame")
        self.assertEqual((self.texts(".frame.rose"), self.texts(".frame.fell")), (["fresh", "b"], []))
        self.click("button", "Widths of A")
        self.assertEqual((self.texts(".frame.rose"), self.texts(".frame.fell")), (["b"], ["old"]))

    def test_runs_that_only_counted_compare_their_calls(self):
        self.sh("gcc $PROGRAMS/recipes/app.c $(profctl flags) -o app && profctl record --count-only --label a ./app &&"
                " CALLS=130 profctl record --count-only --label b ./app && profctl report --diff a b -o diff.html")
        self.open("diff.html")
        self.assertEqual(self.rows()[0][:3], ["work app", "+30 (+30.0%)", "more calls"])
        self.go("flame")
        self.assertEqual(self.texts(".frame.rose"), ["work"])
