"""Reports of imports, sums, watches, the heap, and runs that were only counted or are too large."""

from page import PageTest, write_runs
from written_run import SERVICE


class KindsOfRun(PageTest):
    def assert_every_view_shows(self):
        for view in ["flame", "functions", "timeline", "overview"]:
            self.go(view)
            self.assertNotRegex(self.text(), r"null|undefined|NaN|\[object|--limit")
            self.assertTrue(self.all(".card"))

    def assert_tooltip_describes_the_interval_under_the_pointer(self):
        chart = "const chart = Object.values(Chart.instances)[0];"
        for seconds in [131, 139]:
            x = self.js(f"{chart} return chart.scales.x.getPixelForValue({seconds}e9) - chart.width / 2")
            self.js(f"{chart} chart.tooltip.setActiveElements([], {{}}); chart.tooltip.title = null")
            self.point_at(self.all(".plot canvas")[0], round(x))
            self.wait(lambda: self.js(f"{chart} return chart.tooltip.title"))
            self.assertEqual(self.js(f"{chart} return chart.tooltip.title"), ["From 130 s to 140 s"])

    def test_a_watched_service_has_a_timeline_by_the_clock_with_its_incidents_and_gaps(self):
        self.sh("export PROFD_DB=$PWD/watched.db TZ=CET-1 && $(dirname $(which profctl))/../../bin/watched_days &&"
                " profctl report --run web --since 2026-01-06 -o days.html && profctl report --run web -o hour.html &&"
                " profctl report --run web --since '2026-01-06 04:10' --until '2026-01-06 04:14' -o minutes.html")
        self.open("days.html")
        self.assertEqual(self.texts(".stretch h3"), ["1. Busy for 30 s from 2026-01-06 04:12:10",
                                                     "2. Quiet for 2 min from 2026-01-06 16:30:00"])
        self.assertEqual(self.texts(".stretch a"), ["compress", "lock_table"])
        self.assertEqual(self.texts(".stretch code")[0],
                         "profctl explain --run web --since '2026-01-06 04:12:10' --until '2026-01-06 04:12:40'")
        self.assertEqual(self.texts(".load .tick"), ["01-06", "06:00", "12:00", "18:00"])
        self.assertEqual([bar.size["width"] for bar in self.all(".bar.unusual")], [4, 4])
        self.point_at(self.all(".bar.absent")[0])
        self.assertEqual(self.texts(".pointed"), ["2 h from 2026-01-06 09:00:00: no process, or not watched"])
        self.all(".mark")[1].click()
        self.assertEqual(self.browser.switch_to.active_element.get_attribute("id"), "stretch-1")
        self.open("minutes.html")
        self.assert_tooltip_describes_the_interval_under_the_pointer()
        self.open("hour.html")
        self.assertIn("Nothing was unusual.", self.text())
        self.open_service()
        self.assertEqual(self.all(".load"), [])

    def test_names_and_source_stay_text(self):
        name = "</script><img id=injected src=x onerror=\"document.title='run'\"><!--"
        self.sh("gcc $PROGRAMS/report_names.c $(profctl flags --blocks) -o names && profctl record --count-only ./names"
                " '</title></script>' && profctl report --with-arguments -o names.html &&"
                " profctl report --no-source -o bare.html")
        for view, selector in [("flame", ".frame"), ("functions", "a.name")]:
            self.open("names.html", view)
            self.assertIn(name, self.texts(selector))
        self.click("a.name", "spelled")
        self.assertIn('/* </script><b id="injected"> */', self.text())
        self.assertEqual(self.all("#injected, img"), [])
        self.assertEqual(self.browser.title, "./names '</title></script>' · profd")
        self.assertNotIn("sink++", (self.folder / "bare.html").read_text())
        self.open("bare.html", "functions")
        self.click("a.name", "spelled")
        self.assertIn("written with --no-source", self.text())

    def test_a_file_that_only_line_directives_name_has_its_source(self):
        (self.folder / "all.c").write_text('#line 40 "part.c"\nint main(void) {\n    return 0; /* of part.c */\n}\n')
        self.sh("gcc all.c $(profctl flags --blocks) -o all && profctl record --count-only ./all &&"
                " profctl report -o all.html")
        self.open("all.html")
        self.click("td a", "main")
        self.assertRegex(self.text(), r"part\.c, as \S*/all\.c has it.*41    return 0; /\* of part\.c")

    def test_an_import_is_shown_in_its_own_unit(self):
        self.sh("printf 'main;a;b 1000\\nmain;a 5\\n' >old && profctl import old && profctl report -o old.html")
        self.open("old.html", "functions")
        self.assertEqual(self.rows()[:2], [["b", "1,000 counts", "99.5%", "1,000 counts", "99.5%"],
                                           ["a", "5 counts", "0.5%", "1,005 counts", "100.0%"]])
        self.go("flame")
        self.assertIn("1,005 counts (100.0%)", self.text(".status"))
        self.assert_every_view_shows()
        self.assertNotIn("count-only", self.text())

    def test_a_run_that_only_counted_is_shown_in_calls_and_a_short_one_has_no_plot(self):
        self.sh("gcc $PROGRAMS/recipes/app.c $(profctl flags) -o app && profctl record --count-only ./app &&"
                " sqlite3 profd.db 'UPDATE intervals SET start_ns = 0' && profctl report -o counted.html")
        self.open("counted.html", "functions")
        self.assertEqual(self.rows()[0][:2], ["work", "100"])
        self.assertEqual(self.texts("th"), ["Function", "Calls", "Share"])
        self.go("timeline")
        self.assertIn("counted but not timed", self.text())
        self.assert_every_view_shows()
        self.assertEqual(self.all("canvas"), [])
        self.assertIn("There is no plot over time", self.text())

    def test_the_heap_has_a_view_and_its_metrics_have_flame_graphs(self):
        self.sh("gcc -O2 -g $PROGRAMS/workloads/heap.c -o heap && profctl record --heap=all ./heap &&"
                " profctl report -o heap.html")
        self.open("heap.html", "memory")
        self.assertIn("peak 142 MB", self.text())
        self.assertEqual(self.rows(), [["scratch", "210 MB", "5", "41.9 MB", "0 B", "5"],
                                       ["churn", "192 MB", "3,000,000", "0 B", "0 B", "3,000,000"],
                                       ["leak", "100 MB", "20,000", "100 MB", "100 MB", "0"]])
        self.go("flame")
        self.named("button", "Bytes at the peak").click()
        self.assertEqual(sorted(self.texts(".frame")), ["all", "leak", "main", "scratch"])
        self.assertIn("142 MB (100.0%)", self.texts(".status")[0])
        self.named("button", "Live bytes").click()
        self.assertEqual(sorted(self.texts(".frame")), ["all", "leak", "main"])

    def test_a_function_that_allocates_but_has_no_time_is_named(self):
        self.sh("gcc -O2 -g $PROGRAMS/workloads/heap.c -o quick && for label in a b; do"
                " profctl record --no-sample --heap --label $label ./quick; done && profctl report -o quick.html &&"
                " profctl report --diff a b --metric allocated_bytes -o quick_diff.html")
        self.open("quick.html", "memory")
        self.click("tbody a", "scratch")
        self.assertIn("malloc(40 << 20)", self.text())
        self.open("quick_diff.html", "flame")
        self.assertIn("main", self.texts(".frame"))
        self.sh("profctl export --format pprof -o quick.gz && profctl import quick.gz && profctl report -o quick.html")
        self.open("quick.html", "memory")
        self.assertIn("Live", self.texts("th"))

    def test_a_sum_adds_its_runs_and_does_not_deny_their_slow_calls(self):
        write_runs(self.folder, {"one": SERVICE, "other": SERVICE})
        self.sh("profctl report --run one,other -o sum.html")
        self.open("sum.html", "timeline")
        self.assertIn("A sum has only totals", self.text())
        self.assert_every_view_shows()
        self.assertIn("The sum of runs", self.text())
        self.assertEqual(self.rows()[0], ["render", "800 ms", "40.0%", "200"])

    def test_too_many_stacks_are_pruned_and_keep_their_weight(self):
        (self.folder / "many").write_text("main;heavy 100000\n" + "".join(
            f"main;a{outer};b{inner} 1\n" for outer in range(200) for inner in range(200)))
        self.sh("profctl import --clock-rate 1000000 many && profctl report -o many.html")
        self.assertLess((self.folder / "many.html").stat().st_size, 3e6)
        self.open("many.html", "flame")
        self.assertIn("The 15202 lightest stacks were pruned", self.text())
        self.assertIn("140 ms (100.0%)", self.text(".status"))
        self.go("flame?direction=up")
        self.click(".frame", "[smaller stacks]")
        self.assertIn("15.2 ms", self.text(".status"))
        self.assert_every_view_shows()
