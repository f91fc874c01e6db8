import tempfile
import unittest
from pathlib import Path

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

from page import open_browser, shell


class Report(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="profd-report-")))
        cls.browser = open_browser(cls.folder)
        cls.addClassCleanup(cls.browser.quit)
        shell(cls.folder, "gcc -O2 $PROGRAMS/workloads/server.c $(profctl flags --blocks) -o server &&"
              " profctl record --label server ./server && profctl report -o server.html")

    def tearDown(self):
        self.assertEqual([entry["message"] for entry in self.browser.get_log("browser")], [])

    def sh(self, command):
        return shell(self.folder, command)

    def open(self, name, view=""):
        self.browser.get("about:blank")
        self.browser.get(f"{(self.folder / name).as_uri()}#{view}")

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return [element.get_attribute("textContent") for element in self.all(selector)]

    def named(self, selector, text):
        return self.all(selector)[self.texts(selector).index(text)]

    def view(self):
        return self.texts("main")[0]

    def await_view(self, text):
        WebDriverWait(self.browser, 20, 0.02).until(lambda _: text in self.view())

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def test_it_opens_on_the_findings_and_needs_nothing_else(self):
        self.open("server.html")
        findings = " ".join(self.texts(".finding"))
        for cause in ["flush_to_disk", "cache_lock"]:
            self.assertIn(cause, findings)
        self.assertIn("Time in the hooks", self.view())
        self.assertEqual(self.browser.execute_script("return performance.getEntriesByType('resource').length"), 0)
        self.assertEqual(self.browser.execute_script("return Object.keys(Chart.instances).length"), 1)
        self.named("a", "Licences").click()
        self.await_view("Permission is hereby granted")

    def test_a_watched_service_has_a_timeline_by_the_clock_with_its_incidents_and_gaps(self):
        self.sh("export PROFD_DB=$PWD/watched.db TZ=CET-1 && $(dirname $(which profctl))/../../bin/watched_days &&"
                " profctl report --run web --since 2026-01-06 -o days.html && profctl report --run web -o hour.html")
        self.open("days.html")
        self.assertEqual(self.texts(".stretch h3"), ["1. Busy for 30 s from 2026-01-06 04:12:10",
                                                     "2. Quiet for 2 min from 2026-01-06 16:30:00"])
        self.assertEqual(self.texts(".stretch a"), ["compress", "lock_table"])
        self.assertEqual(self.texts(".stretch code")[0],
                         "profctl explain --run web --since '2026-01-06 04:12:10' --until '2026-01-06 04:12:40'")
        self.assertEqual(self.texts(".load .tick"), ["01-06", "06:00", "12:00", "18:00"])
        self.assertEqual([bar.size["width"] for bar in self.all(".bar.unusual")], [4, 4])
        ActionChains(self.browser).move_to_element(self.all(".bar.absent")[0]).perform()
        self.assertEqual(self.texts(".pointed"), ["2 h from 2026-01-06 09:00:00: no process, or not watched"])
        self.all(".mark")[1].click()
        self.assertEqual(self.browser.switch_to.active_element.get_attribute("id"), "stretch-1")
        self.open("hour.html")
        self.assertIn("Nothing was unusual.", self.view())
        self.open("server.html")
        self.assertEqual(self.all(".load"), [])

    def test_the_flame_graph_zooms_searches_and_inverts(self):
        self.open("server.html", "flame")
        whole = self.named(".frame", "all").size["width"]
        self.assertLess(self.named(".frame", "handle_request").size["width"], whole)
        self.named(".frame", "handle_request").click()
        self.assertEqual(self.named(".frame", "handle_request").size["width"], whole)
        self.assertIn("3,000 calls", self.texts(".status")[0])
        self.assertNotIn("wait_for_request", self.texts(".frame"))
        self.all("input")[0].send_keys("RENDER")
        self.assertEqual(self.texts(".frame.matched"), ["render"])
        self.named("button", "Reset zoom").click()
        self.assertIn("wait_for_request", self.texts(".frame"))
        self.named("button", "Inverted").click()
        self.assertIn("top: 21px", self.named(".frame", "render").get_attribute("style"))

    def test_waiting_and_cpu_time_have_graphs_of_their_own(self):
        if self.sh("profctl sql 'SELECT samples FROM runs WHERE id = 1' --format csv | tail -1") == "0":
            self.skipTest("this machine does not allow sampling")
        self.open("server.html", "flame")
        widths = {}
        for measure in ["CPU time", "Blocked"]:
            self.named("button", measure).click()
            widths[measure] = sum(frame.size["width"] for frame in self.all(".frame") if frame.text == "render")
        self.assertGreater(widths["CPU time"], widths["Blocked"])

    def test_the_table_sorts_and_leads_to_callers_latency_and_source(self):
        self.open("server.html", "functions")
        self.named("th button", "Function").click()
        names = self.texts("tbody a.name")
        self.assertEqual(names, sorted(names))
        self.all("input")[0].send_keys("cache_look")
        self.assertEqual(self.texts("tbody a.name"), [name for name in names if "cache_look" in name])
        self.named("tbody a.name", "cache_lookup").click()
        self.await_view("Callers")
        self.assertIn("handle_request", self.texts(".columns .card")[0])
        self.assertIn("cache_evict", self.texts(".columns .card")[1])
        self.assertEqual(len(self.all(".plot canvas")), 1)
        locking = next(row for row in self.texts(".source tr") if "pthread_mutex_lock" in row)
        self.assertIn("3,000", locking)

    def test_a_slow_call_is_on_the_timeline_with_its_wait(self):
        self.open("server.html")
        finding = next(one for one in self.all(".finding") if "queued in cache_lookup" in one.text)
        finding.find_element(By.TAG_NAME, "a").click()
        self.await_view("waiting for cache_lock")
        self.assertTrue(self.all(".span.wait"))
        before = self.all(".span.current")[0].size["width"]
        self.named("button", "Zoom out").click()
        self.assertLess(self.all(".span.current")[0].size["width"], before)

    def test_the_keyboard_alone_gets_from_the_graph_to_a_function(self):
        self.open("server.html")
        self.press("2")
        self.await_view("Reset zoom")
        self.press("/", "worker", Keys.TAB, Keys.TAB)
        self.assertEqual(self.browser.switch_to.active_element.get_attribute("class"), "flame")
        self.press(Keys.DOWN, Keys.ENTER)
        name = self.texts(".status .name")[0]
        self.assertEqual(self.texts(".frame.above"), ["all"])
        self.press("o")
        self.await_view("Callers")
        self.assertEqual(self.texts("h2")[0], name)

    def test_the_theme_changes(self):
        self.open("server.html")
        colours = set()
        for _ in range(2):
            colours.add(self.all("body")[0].value_of_css_property("background-color"))
            self.all("#theme")[0].click()
        self.assertEqual(len(colours), 2)

    def test_names_and_source_stay_text(self):
        name = "</script><img id=injected src=x onerror=\"document.title='run'\"><!--"
        self.sh("gcc $PROGRAMS/report_names.c $(profctl flags --blocks) -o names && profctl record --no-sample ./names"
                " '</title></script>' && profctl report --with-arguments -o names.html &&"
                " profctl report --no-source -o bare.html")
        for view, selector in [("flame", ".frame"), ("functions", "a.name")]:
            self.open("names.html", view)
            self.assertIn(name, self.texts(selector))
        self.named("a.name", "spelled").click()
        self.await_view('/* </script><b id="injected"> */')
        self.assertEqual(self.all("#injected, img"), [])
        self.assertEqual(self.browser.title, "./names '</title></script>' · profd")
        self.assertNotIn("sink++", (self.folder / "bare.html").read_text())

    def test_a_comparison_shows_what_rose(self):
        self.sh("gcc $PROGRAMS/recipes/app.c $(profctl flags) -o app && profctl record --count-only --label a ./app &&"
                " CALLS=130 profctl record --count-only --label b ./app && profctl report --diff a b -o diff.html")
        self.open("diff.html")
        self.assertIn("+30 (+30", next(row for row in self.texts("tbody tr") if row.endswith("work")))
        self.named("nav a", "Flame graph").click()
        self.await_view("Widths of B")
        self.assertEqual(self.texts(".frame.rose"), ["work"])

    def test_an_import_is_shown_in_its_own_unit(self):
        self.sh("printf 'main;a;b 1000\\nmain;a 5\\n' >old && printf 'main;a;b 3000\\nmain;a 5\\n' >new &&"
                " profctl import --label old old && profctl report -o old.html && profctl import --label new new &&"
                " profctl report --diff old new -o change.html")
        self.open("old.html")
        self.assertEqual(self.texts("tbody tr")[:2], ["1,000 counts1,000 countsb", "5 counts1,005 countsa"])
        self.assertNotRegex(self.view(), "null|count-only")
        self.open("old.html", "flame")
        self.assertIn("1,005 counts (100%)", self.texts(".status")[0])
        self.open("change.html")
        self.assertIn("+2,000 counts", self.view())
        self.assertNotIn(" ns", self.view())
        self.open("change.html", "flame")
        self.assertEqual(self.texts(".frame.rose"), ["b"])

    def test_the_heap_has_a_view_and_its_metrics_have_flame_graphs(self):
        self.sh("gcc -O2 -g $PROGRAMS/workloads/heap.c -o heap && profctl record --heap=all ./heap &&"
                " profctl report -o heap.html")
        self.open("heap.html", "memory")
        self.assertIn("peak 142 MB", self.view())
        self.assertEqual(self.texts("tbody tr"), ["5210 MB41.9 MB0 B5scratch", "3,000,000192 MB0 B0 B3,000,000churn",
                                                  "20,000100 MB100 MB100 MB0leak"])
        self.open("heap.html", "flame")
        self.named("button", "Bytes at the peak").click()
        self.assertEqual(sorted(self.texts(".frame")), ["all", "leak", "main", "scratch"])
        self.assertIn("142 MB (100%)", self.texts(".status")[0])
        self.named("button", "Live bytes").click()
        self.assertEqual(sorted(self.texts(".frame")), ["all", "leak", "main"])

    def test_a_function_that_allocates_but_has_no_time_is_named(self):
        self.sh("gcc -O2 -g $PROGRAMS/workloads/heap.c -o quick && for label in a b; do"
                " profctl record --no-sample --heap --label $label ./quick; done && profctl report -o quick.html &&"
                " profctl report --diff a b --metric allocated_bytes -o quick_diff.html")
        self.open("quick.html", "memory")
        self.named("tbody a", "scratch").click()
        self.assertIn("malloc(40 << 20)", self.view())
        self.open("quick_diff.html", "flame")
        self.assertIn("main", self.texts(".frame"))
        self.sh("profctl export --format pprof -o quick.gz && profctl import quick.gz && profctl report -o quick.html")
        self.open("quick.html", "memory")
        self.assertIn("Live", self.texts("th"))

    def test_a_sum_does_not_deny_the_slow_calls_of_its_runs(self):
        self.sh("profctl record --label again ./server 1 && profctl report --run server,again -o sum.html")
        self.open("sum.html")
        self.assertIn("The sum of runs 1", self.view())
        self.assertIn("A sum has only totals", self.view())
        self.open("sum.html", "timeline")
        self.assertIn("A sum has only totals", self.view())

    def test_a_million_stacks_are_pruned_and_it_says_so(self):
        self.sh("""profctl record --no-sample ./server 1 && sqlite3 profd.db "
            UPDATE stacks SET self_ns = 0 WHERE run_id = (SELECT max(id) FROM runs);
            WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000),
                 f AS (SELECT max(run_id) AS run, min(id) AS first FROM functions
                       WHERE run_id = (SELECT max(id) FROM runs))
            INSERT INTO stacks (id, run_id, parent_id, function_id, calls, total_ns, self_ns,
                                estimated, self_estimated, sampled)
            SELECT 1e6 + i, run, iif(i = 1, 0, 1e6 + (i + 2) / 4), first + iif(i = 1, -1, i % 4),
                   1, 1e12 / i, 1000, 0, 0, 0
            FROM n, f" && profctl report -o many.html""")
        self.assertLess((self.folder / "many.html").stat().st_size, 5e6)
        self.open("many.html", "flame")
        self.assertRegex(self.texts(".warning")[0], r"^The 975\d\d\d lightest stacks were pruned")
        self.assertIn("1.00 s", self.texts(".status")[0])
