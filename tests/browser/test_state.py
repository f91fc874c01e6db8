"""The address holds the page's state, and the keyboard reaches all of it."""

from selenium.webdriver import ActionChains, Keys

from page import PageTest


class State(PageTest):
    def assert_survives(self, state):
        """A reload, the theme button, another tab and Back, and Back and Forward."""
        def leave_and_return():
            self.js("document.getElementById('tab-overview').click()")
            self.settle()
            self.browser.back()

        def back_and_forward():
            self.browser.back()
            self.browser.forward()

        expected = state()
        for step in [self.browser.refresh, lambda: self.js("document.getElementById('theme').click()"),
                     leave_and_return, back_and_forward]:
            step()
            self.settle()
            self.assertEqual(state(), expected)

    def test_the_flame_graph_keeps_its_zoom_search_and_measure(self):
        self.open_service("flame")
        self.click(".frame", "render")
        self.press("/", "libc", Keys.ESCAPE)
        self.click("button", "CPU time")
        self.assertEqual(self.texts(".frame.above"), ["all", "worker", "handle"])
        self.assert_survives(lambda: self.texts(".frame, .matches, [aria-pressed=true]"))
        self.assertEqual(self.all("input")[0].get_attribute("value"), "libc")
        self.press("3")
        self.assertIn("CPU time", self.texts("[aria-pressed=true]"))
        self.press("2")
        self.assertEqual(self.texts(".frame.matched"), ["memcpy"])

    def test_a_zoom_outlasts_a_measure_that_lacks_its_frame_and_back_undoes_it(self):
        self.open_service("flame")
        self.click(".frame", "render")
        self.click("button", "Blocked")
        self.assertIn("The frame that you zoomed in on has no blocked time.", self.texts(".warning"))
        self.click("button", "Work")
        self.assertEqual(self.text(".frame.current"), "render")
        self.browser.back()
        self.settle()
        self.assertEqual(self.text(".frame.current"), "all")

    def test_a_list_keeps_its_order_length_and_scroll_position_and_the_timeline_its_range(self):
        self.open_service("timeline?sort=duration")
        self.click("th button", "Duration")
        self.click("button", "Show more (8 left)")
        self.press("+", "+", Keys.RIGHT)
        self.js("scrollTo(0, 210)")
        self.wait(lambda: "scroll=210" in self.browser.current_url)
        self.assertEqual([row[1] for row in self.rows()[::22]], ["31.0 ms", "120 ms"])
        self.assertEqual(self.texts(".tick")[0], "4.5 s")
        self.assert_survives(lambda: (self.rows(), self.texts(".tick"), self.js("return scrollY")))

    def test_the_theme_is_remembered(self):
        self.open_service()
        self.addCleanup(self.js, "localStorage.clear()")
        first = self.all("body")[0].value_of_css_property("background-color")
        self.all("#theme")[0].click()
        self.open_service("flame")
        self.assertNotEqual(self.all("body")[0].value_of_css_property("background-color"), first)

    def test_a_damaged_address_shows_a_view(self):
        self.open_service()
        for view, text in [("constructor?measure=__proto__", "Top functions by work time"),
                           ("flame?zoom=x.%&direction=toString", "Reset zoom"), ("function/x", "not in this report"),
                           ("timeline/x?from=-1&span=1e99&rows=-4&sort=-", "Show more (8 left)")]:
            self.go(view)
            self.assertIn(text, self.text())


class Keyboard(PageTest):
    def test_it_gets_from_the_graph_to_a_function(self):
        self.open_service()
        self.press("2")
        self.press(Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
        self.assertEqual(self.texts(".frame.above, .frame.current"), ["all", "worker", "handle", "lookup"])
        self.press(Keys.ESCAPE, "/", "tiny", Keys.ENTER)
        self.assertEqual(self.text(".frame.current"), "tiny")
        self.press("o")
        self.assertEqual(self.text("h2"), "tiny")

    def test_the_focus_follows_the_view_and_show_more_and_back(self):
        self.open_service("timeline?sort=duration")
        self.press("1")
        self.press("4")
        self.press(Keys.DOWN, Keys.DOWN, Keys.ENTER)
        self.assertIn("#timeline/3", self.browser.current_url)
        self.press(Keys.DOWN, Keys.DOWN)
        self.assertIn("waiting for cache_lock", self.focused())
        self.press(Keys.DOWN)
        self.assertIn("_Map_base", self.focused())
        self.browser.back()
        self.settle()
        row = "return document.activeElement.closest('tr').sectionRowIndex"
        self.assertEqual(self.js(row), 2)
        self.press(Keys.TAB, Keys.ENTER)
        self.assertEqual((len(self.rows()), self.js(row)), (23, 15))

    def test_escape_leaves_the_search_box_and_keeps_its_text(self):
        self.open_service("functions")
        self.press("/", "parse", Keys.ESCAPE)
        self.assertEqual((self.focused(), self.names()), ("parse", ["parse"]))
        self.click("button", "CPU time")
        self.press(Keys.DOWN)
        self.assertEqual(self.focused(), "parse")
        self.press("1")
        self.assertEqual(self.text("[aria-current]"), "Overview")

    def test_keys_with_alt_are_left_to_the_browser(self):
        self.open_service()
        self.js("window.taken = []; addEventListener('keydown', event => {"
                " if (event.altKey && event.key !== 'Alt') { taken.push(event.defaultPrevented);"
                " event.preventDefault(); } })")
        for view in ["flame", "timeline", "functions"]:
            self.go(view)
            ActionChains(self.browser).key_down(Keys.ALT).send_keys(Keys.LEFT, Keys.UP).key_up(Keys.ALT).perform()
        self.assertEqual(self.js("return taken"), [False] * 6)

    def test_the_footer_has_only_the_keys_of_the_view(self):
        self.open_service()
        for view, keys in [("overview", "1–4"), ("functions", "1–4 ↑ ↓ /"), ("flame", "1–4 / ← ↑ ↓ → Enter Esc O"),
                           ("timeline", "1–4 + − ← → ↑ ↓")]:
            self.go(view)
            self.assertEqual(" ".join(self.texts("kbd")), keys)
