"""Finding and reading cases."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness import EXAMPLES, PageTest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select


class Reading(PageTest):
    def search(self, words):
        self.press(Keys.ESCAPE, "/")
        self.page.execute_script("document.activeElement.select()")
        self.press(words)
        return self.shown()

    def test_filters_combine_and_outlast_back_and_a_reload(self):
        self.run_examples()
        self.open()
        self.assertEqual(len(self.shown()), 14)
        self.find(".chip.fail").click()
        self.assertEqual(self.shown(), ["protocols/2", "stoic/2"])
        Select(self.find("#suite")).select_by_value("stoic")
        self.find(".case summary").click()
        self.page.refresh()
        self.assertEqual((self.shown("[open]"), self.text("#shown")), (["stoic/2"], "1 of 14"))
        self.page.back()
        self.until(lambda: self.shown("[open]") == [])
        self.assertEqual((self.shown(), self.each("select", "found.value")), (["stoic/2"], ["fail", "stoic", ""]))
        self.page.back()
        self.until(lambda: self.shown() == ["protocols/2", "stoic/2"])

    def test_a_link_opens_its_case_whatever_its_name_and_no_bar_covers_it(self):
        suite = "café 100% a+b&q=c#"
        self.run_cases([({"q": f"q{n}", "max_length": 9}, "a") for n in range(150)], suite=suite)
        self.open()
        self.visit(self.each(".link", "found.href")[40])
        self.assertEqual(self.shown("[open]"), [f"{suite}/40"])
        self.assert_in_sight("[open] > summary")
        self.find("[data-do=later]").send_keys(Keys.ENTER)
        self.press("j")
        self.visit(self.page.current_url)
        self.assertEqual((self.shown("[open]"), self.text("#page")), ([f"{suite}/101"], "2 of 2"))
        self.assert_in_sight("[open] > summary")
        self.assertEqual(self.search("q99"), [f"{suite}/99"])

    def test_search_reads_content_folded_and_marks_it(self):
        answers = ["諸行**無常**，是生滅法。", "Self-control costs ＄1,000 & it’s <b>.", "Engines fail.", "No."]
        self.run_cases([({"q": "Why?", "max_length": 3}, answer) for answer in answers])
        self.open()
        self.assertEqual(self.search("fail"), ["s/2"])
        self.assertEqual(self.search('"SELF control" $1000 it\'s <b>'), ["s/1"])
        self.assertEqual((self.search("nowhere"), self.find("#nothing").is_displayed()), ([], True))
        self.assertEqual(self.search("行无常"), ["s/0"])
        self.assertEqual(self.each("summary .hit"), ["行**無常"])
        self.press(Keys.ENTER, "j")
        self.assertEqual(self.each(".answer .hit:not([hidden] *)"), ["行", "無常"])

    def test_nothing_of_an_answer_is_dropped_and_its_exact_text_is_a_click_away(self):
        answer = (
            "# a*b*c is **bold**\n\n[d]: http://h/definition\n\n|x|\n|-|\n|1|ragged|\n\n7. `one`\n\n---\n```\n q\n```"
        )
        self.run_cases([({"q": "Why?", "max_length": 999}, answer)])
        self.open("#s/0")
        for words in ["a*b*c is bold", "[d]: http://h/definition", "ragged", "7. one"]:
            self.assertIn(words, self.text(".answer"))
        self.find("[data-do=exact]").click()
        self.assertEqual(self.text(".answer"), answer)

    def test_suites_sort_by_keyboard_and_a_state_has_one_name(self):
        self.run_examples()
        self.open()
        self.find("#by-suite th:nth-last-child(2) button").send_keys(Keys.ENTER)
        self.assertEqual(self.each("#by-suite tbody th"), ["stoic", "yongjia", "protocols", "support"])
        self.press(Keys.ENTER)
        self.page.refresh()
        self.assertEqual(self.each("#by-suite tbody th"), ["support", "protocols", "yongjia", "stoic"])
        names = self.each("#verdict option", "found.text")[1:]
        self.assertEqual(self.each("#by-suite thead button")[1:6], names)
        self.assertEqual([chip.split(" ", 1)[1] for chip in self.each(".chip")], names)
        self.assertEqual(set(self.each("summary .badge")), set(names) - {"unmeasured"})
        self.resize(360, 700)
        self.assert_fits()

    def test_steps_and_quotations_are_shown_and_fit_a_phone(self):
        self.resize(360, 700)
        self.replay(EXAMPLES / "tools", (EXAMPLES / "tools/answers.jsonl").read_text(), "--skill-mode", "files")
        self.open("#orders/0")
        steps = self.results("steps")[0]
        self.assertEqual(self.each("[open] .step .pre"), [step["result"] for step in steps])
        self.assertIn(steps[0]["tool"], self.text("[open] .step .call"))
        self.assertIn("score 100%", self.text("[open] .figures"))
        self.assert_fits()
        self.replay(EXAMPLES / "quotations/lincoln", (EXAMPLES / "quotations/answers.jsonl").read_text(), run="quoted")
        self.open("#lincoln/1", ("report", "quoted"))
        self.assertEqual(self.each("[open] .beside :is(del, ins)"), ["remember", "recall"])
        self.assert_fits()

    def test_the_cases_can_be_read_where_no_script_runs(self):
        self.run_cases([({"q": "Why?", "max_length": 99}, "Because.")])
        self.page.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
        self.addCleanup(self.page.execute_cdp_cmd, "Emulation.setScriptExecutionDisabled", {"value": False})
        self.open()
        self.find("#store summary").click()
        self.assertEqual(self.find(".answer").text, "Because.")

    def test_markup_in_anyones_text_stays_text_and_loads_nothing(self):
        requests = []

        class Listener(BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self.path)
                self.send_error(404)

            def log_message(self, *_):
                pass

        server = self.enterContext(HTTPServer(("127.0.0.1", 0), Listener))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        self.addCleanup(server.shutdown)
        url = f"http://127.0.0.1:{server.server_port}"
        markup = (
            f'"></noscript></details></script><script>window.hit=1</script><img src="{url}/a" onerror="window.hit=1">'
            f'\n\n![b]({url}/b) [c](javascript:window.hit=1) <link rel="stylesheet" href="{url}/d">\n\n'
            f'<iframe src="{url}/e"></iframe><style>@import "{url}/f";</style><svg onload="window.hit=1">'
        )
        fixture = {"q": markup, "must_not_contain": "<script>", "must_convey": markup, "test_type": markup}
        self.run_cases([({**fixture, markup: markup}, markup), ({"q": "Why?"}, "Because.")])
        self.open("#q=img&case=s/0")
        self.press("c", "<img src=x>", Keys.ENTER, ".v")

        self.assertIn("<img src=x>", self.text(".draft"))
        self.assertEqual(self.each(".answer", "found.textContent"), [markup])
        self.assertIsNone(self.page.execute_script("return window.hit"))
        self.assertEqual(self.each("body :is(img, iframe, link, style, svg:not(.bar), .answer a)"), [])
        # The listener does hear a browser that is sent to it.
        self.page.get(f"{url}/control")
        self.assertEqual([path for path in requests if path != "/favicon.ico"], ["/control"])


class Comparing(PageTest):
    def make_runs(self, *runs):
        fixtures = [{"q": f"q{n}", "must_match": "right"} for n in range(3)]
        for run, answers in enumerate(runs):
            self.run_cases(list(zip(fixtures, answers.split(), strict=True)), run=f"r{run}")
        self.open(command=("compare", *(f"r{run}" for run in range(len(runs)))))

    def test_what_broke_comes_first_with_both_answers_side_by_side(self):
        self.make_runs("wrong right right-before", "right right wrong-after")
        self.assertEqual(self.text(".headline"), "1 of 3 cases broke, and 1 was fixed.")
        self.assertEqual(self.shown(), ["s/2", "s/0", "s/1"])
        self.press("j")
        self.assertEqual(self.each("[open] .answer"), ["right-before", "wrong-after"])
        before, after = self.each("[open] .answer", "found.getBoundingClientRect().toJSON()")
        self.assertTrue(before["top"] == after["top"] and before["right"] < after["left"])
        self.resize(360, 700)
        self.assert_fits()

    def test_more_runs_make_a_matrix_that_opens_on_each_answer(self):
        self.make_runs("right wrong0 wrong", "right right1 right", "right right2 wrong")
        self.assertEqual(self.shown(), ["s/1", "s/2"])
        self.press("j")
        self.assertEqual(self.each("[open] .cells .badge"), ["passed", "passed", "failed for certain"])
        self.assertEqual(self.each("[open] .answer"), ["right1", "right2", "wrong0"])
        self.resize(360, 700)
        self.assert_fits()
