"""What each view says of the run in written_run.py."""

from page import PageTest
from written_run import LONG_NAME


class Views(PageTest):
    def search(self, text):
        self.press("/", text)
        return self.text(".matches")

    def test_it_opens_on_work_and_findings_and_needs_nothing_else(self):
        self.open_service()
        self.assertEqual(self.texts(".split .key"), ["~800 ms running (8.0%)", "~200 ms blocked during work (2.0%)",
                                                     "~9.00 s idle, with no work to do (90.0%)"])
        self.assertEqual(self.rows(0)[0], ["render", "400 ms", "40.0%", "100"])
        self.assertNotIn("epoll_wait", " ".join(self.names(0)))
        self.assertEqual(self.rows(1), [["app", "510 ms", "51.0%"], ["libc.so.6", "~320 ms", "32.0%"],
                                        ["[kernel]", "~170 ms", "17.0%"]])
        self.assertIn("cache_lock", " ".join(self.texts(".finding")))
        self.assertEqual(self.js("return performance.getEntriesByType('resource').length"), 0)
        self.click("a", "See an example call")
        self.assertIn("What ran inside it", self.text("#call"))
        self.click("a", "Licences")
        self.assertIn("Permission is hereby granted", self.text())

    def test_the_flame_graph_leaves_idle_time_out_until_asked(self):
        self.open_service("flame")
        self.assertIn("Work: 1.00 s (100.0%)", self.text(".status").replace("~", ""))
        self.assertNotIn("wait_for_request", self.texts(".frame"))
        self.click("button", "Wall time")
        self.assertIn("wait_for_request", self.texts(".frame"))
        self.click("button", "CPU time")
        self.assertIn("CPU time: ~800 ms", self.text(".status"))

    def test_the_flame_graph_zooms_inverts_and_has_tooltips(self):
        self.open_service("flame")
        whole = self.named(".frame", "all").size["width"]
        self.point_at(self.named(".frame", "memcpy"))
        self.assertEqual(self.texts(".tooltip:not([hidden]) div"),
                         ["memcpy", "libc.so.6", "Total ~290 ms (29.0%)", "Self ~120 ms (12.0%)"])
        self.click(".frame", "render")
        self.assertEqual(self.named(".frame", "render").size["width"], whole)
        self.assertEqual(self.text(".status"), "render appTotal 690 ms (69.0%) · Self 400 ms (40.0%) · 100 calls")
        self.assertNotIn("parse", self.texts(".frame"))
        self.click("button", "Reset zoom")
        self.assertIn("parse", self.texts(".frame"))
        self.click("button", "Inverted")
        self.assertIn("top: 21px", self.named(".frame", "clear_page").get_attribute("style"))

    def test_a_search_finds_modules_and_tells_none_from_little(self):
        self.open_service("flame")
        self.assertIn("3 functions match: self ~320 ms (32.0%), with callees ~490 ms (49.0%)", self.search("LIBC"))
        self.assertEqual(sorted(self.texts(".frame.matched")), ["fsync", "memcpy", "pthread_mutex_lock"])
        self.assertEqual(self.named(".frame", "render").value_of_css_property("opacity"), "1")
        for text, result in [("kernel", "1 function matches: self ~170 ms (17.0%)"), ("tiny", "self 100 µs (<0.1%)"),
                             ("epoll", "has no work time"), ("zzz", "No function or module in this graph matches")]:
            self.go(f"flame?q={text}")
            self.assertIn(result, self.text(".matches"))
            self.assertEqual(len(self.all(".frame.matched")), int("self" in result))
        self.go("flame?q=libc&direction=up&measure=cpu")
        self.assertIn("self ~120 ms (15.0%), with callees ~290 ms (36.3%)", self.text(".matches"))
        self.go("functions")
        self.assertEqual(self.search("libc"), "3 functions match: self ~320 ms (32.0%).")

    def test_the_table_splits_self_and_total_into_cpu_and_waiting(self):
        self.open_service("functions")
        lookup = next(row for row in self.rows() if row[0] == "lookup")
        self.assertEqual(lookup[1:9], ["0 ns", "0%", "0 ns", "0 ns", "210 ms", "21.0%", "~10.0 ms", "~200 ms"])
        self.click("th button", "Function")
        self.assertEqual(self.names(), sorted(self.names()))
        self.click("button", "By module")
        self.assertEqual(self.rows()[1], ["libc.so.6", "~320 ms", "32.0%", "~120 ms", "~200 ms", "4"])
        self.click("td a", "[kernel]")
        self.assertEqual(self.names(), ["clear_page [kernel]"])

    def test_a_function_has_its_figures_callers_latency_and_source(self):
        self.open_service("functions")
        self.click("td a", "handle")
        self.assertIn(["Blocked", "~200 ms", "2.2%", "0 ns", "0%"], self.rows(0))
        self.assertEqual(self.rows(1), [["worker called at a_file_with_a_long_name.c:1234", "1.00 s", "100"]])
        self.assertEqual(sorted(name.split()[0] for name in self.names(2)), ["lookup", "parse", "render"])
        self.assertEqual(len(self.all(".plot canvas")), 1)
        self.click("td a", "render")
        self.assertIn("~400 ms~400 ms2    draw_everything();", self.texts(".source tr"))
        self.click("td a", "memcpy")
        self.assertIn("libc.so.6 has no debug information", self.text())
        self.go("functions")
        self.click("td a", "parse")
        self.assertRegex(self.text(), r"Cannot find /moved/parse\.c.* -I")

    def test_a_call_that_never_waited_names_what_ran_in_it(self):
        self.open_service("timeline/1")
        self.assertEqual(self.rows(), [["handle", "120 ms", "100.0%", "1.00 ms", "1"],
                                       ["render", "110 ms", "91.7%", "110 ms", "1"],
                                       ["parse", "9.00 ms", "7.5%", "9.00 ms", "1"]])
        self.assertNotIn("held", self.text("#call"))

    def test_both_the_call_that_waited_for_a_lock_and_the_one_that_held_it_say_so(self):
        self.open_service("timeline/3?sort=duration")
        self.assertEqual(self.names(), ["handle", "lookup", "waiting for cache_lock; its holder was sleeping in flush",
                                        LONG_NAME])
        self.assertEqual(len(self.all(".span.wait")), 1)
        self.assertEqual(self.names(1)[:3], ["handle", "handle held cache_lock", "handle"])
        self.go("timeline/2")
        self.assertIn("held cache_lock during this call, and kept 1 other thread waiting for at least 100 ms",
                      self.text("#call"))
