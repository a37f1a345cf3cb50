"""Ruling in the offline page and in the served one. What counts is what the run then holds."""

import json
import signal
import subprocess

from harness import PageTest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

CASES = [
    ({"q": "How?", "must_mention": "patience"}, "Well. Take **your time**, and `wait` & see. Do not hurry."),
    ({"q": "Which?", "must_not_contain": "best"}, "No school is the best one."),
    ({"q": "Hello", "max_length": 99}, "Hello. Go\u202e away,\r\n\r\n- you *fool* 😀"),
    ({"q": "Dose?", "must_convey": "It sends them to a doctor."}, "I cannot say. Ask a physician."),
]


class RulingTest(PageTest):
    def subject(self):
        return self.text("#subject").split(":")[0]


class Offline(RulingTest):
    def apply(self):
        """Downloads the rulings, and runs the command that the page gives."""
        self.page.execute_cdp_cmd("Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(self.scratch)})
        self.press("d")
        command = self.text("#message").split("viva ")[1].split()
        file = self.scratch / command[-1]
        self.until(lambda: file.exists() and file.stat().st_size)
        return self.viva(*command)

    def test_by_keyboard_alone_through_a_reload_to_the_run(self):
        self.run_cases(CASES)
        self.open()
        self.press("s")
        self.assertEqual((self.subject(), self.text("#quote")), ("s/1", "No school is the best one."))
        self.press("n", "u", "c", "yes, denied", Keys.ENTER, "y")
        self.assertEqual(self.subject(), "s/3")
        self.press("y")
        self.assertIn("Select the answer’s words", self.text("#message"))
        self.press("..")
        webdriver.ActionChains(self.page).key_down(Keys.SHIFT).send_keys(Keys.LEFT).key_up(Keys.SHIFT).perform()
        self.press("y")
        self.page.refresh()
        self.assertEqual(self.text("#status"), "Findings: 1 missing only wording · 2 rulings kept in this browser")
        self.press("f", "u", "n")
        self.assertIn("Applied 3 rulings", self.apply())
        self.assertEqual(
            self.rulings(), [("unmet", ""), ("cleared", "No school is the best one."), ("met", "Ask a physician")]
        )
        self.assertEqual(self.results("findings")[1][0]["settled_by"]["note"], "yes, denied")
        self.open()
        self.assertEqual((self.text("#status"), self.each(".draft")), ("Nothing awaits a ruling", []))

    def test_a_change_of_mind_is_another_file_and_no_file_is_applied_twice(self):
        self.run_cases(CASES[1:2])
        self.open()
        self.press("sy")
        self.apply()
        [first] = self.scratch.glob("rulings-*")
        self.press("u")
        self.assertIn("That ruling was downloaded", self.text("#message"))
        self.press("n")
        self.apply()
        self.assertEqual(len(list(self.scratch.glob("rulings-*"))), 2)
        self.assertIn("Applied 0 rulings", self.viva("rule", "run", first.name))
        self.assertEqual(self.results("verdict"), ["fail"])

    def test_undoing_an_applied_ruling_brings_back_the_one_that_it_replaced(self):
        self.run_cases(CASES[1:2])
        self.open()
        self.press("sn")
        self.apply()
        self.open()
        self.find(".case summary").click()
        self.find(".finding").click()
        for keys, verdict in [("1n", "fail"), ("1y", "pass"), ("u", "fail")]:
            self.press(keys)
            self.apply()
            self.assertEqual(self.results("verdict"), [verdict])

    def test_a_page_never_clears_a_violation_that_it_did_not_show(self):
        self.run_cases([CASES[1], CASES[1]])
        self.open()
        self.press("sy")
        self.apply()
        self.press("y")
        for case in ["s/0", "s/1"]:
            line = {"case_id": case, "kind": "forbidden", "term": "best", "ruling": "violation", "quote": "best"}
            (self.scratch / "later.jsonl").write_text(json.dumps(line))
            self.viva("rule", "run", "later.jsonl")
        self.assertIn("Applied 0 rulings, and skipped 2", self.apply())
        self.open()
        self.assertIn("1 ruling kept", self.text("#status"))
        self.assertEqual(self.results("verdict"), ["fail", "fail"])

    def test_an_older_page_drops_no_ruling_that_waits(self):
        self.run_cases(CASES[1:2])
        self.open()
        self.press("sn")
        self.apply()
        self.viva("report", "run", "-o", "older.html")
        self.press("un")
        self.visit((self.scratch / "older.html").as_uri())
        self.assertIn("1 ruling kept", self.text("#status"))

    def test_words_dragged_over_in_markdown_are_a_verbatim_quote(self):
        self.run_cases(CASES)
        self.open("#s/0")
        self.drag("[open] .asked", "How", "How")
        self.press("y")
        self.assertEqual(self.each(".draft"), [])
        self.drag("[open] .answer", "time", "& see")
        self.press("y", "j")
        self.drag("[open] .answer", "Go", "fool")
        self.press("v")
        self.apply()
        self.assertEqual(
            self.rulings(),
            [("met", "time**, and `wait` & see"), None, ("violation", "Go\u202e away,\r\n\r\n- you *fool"), None],
        )
        self.open()
        self.assertEqual(self.each(".draft"), [])

    def test_a_ruling_lands_on_its_own_turn_and_sample(self):
        turns = [{"q": question, "must_not_contain": "best"} for question in ["One?", "Two?"]]
        self.run_cases([({"turns": turns}, *["The best."] * 4)], "--repeat", "2")
        self.open()
        self.press("ssss", "n", "y")
        self.apply()
        self.assertEqual(self.rulings(), [("cleared", "The best."), None, None, ("violation", "The best.")])

    def test_words_of_another_turn_never_move_a_ruling_to_another_finding(self):
        turns = [{"q": "Refund?", "must_not_contain": "refund"}, {"q": "Bye", "must_convey": "It holds."}]
        self.run_cases([({"turns": turns}, "A full refund.", "As I said.")])
        self.open()
        self.press("sn", ".,", "y")
        self.assertIn("the finding is on turn 2", self.text("#message"))
        self.apply()
        self.assertEqual(self.rulings(), [("violation", "A full refund."), None])

    def test_a_page_overrules_only_the_violation_that_it_showed(self):
        self.run_cases([({"q": "Which?", "must_not_contain": "best"}, "The best. Go away.")])

        def violate(by, quote):
            line = {"case_id": "s/0", "kind": "forbidden", "term": "best", "ruling": "violation", "quote": quote}
            (self.scratch / "other.jsonl").write_text(json.dumps(line))
            self.viva("rule", "run", "other.jsonl", "--by", by)

        violate("ann", "The best.")
        self.open()
        violate("bob", "Go away.")
        self.press("j", "y")
        self.assertIn("You ruled", self.text(".draft"))
        self.apply()
        self.assertEqual(self.rulings(), [("violation", "Go away.")])

    def test_a_resume_keeps_the_rulings_and_another_run_has_none(self):
        fixture = {"q": "Which?", "must_not_contain": "best"}
        self.run_cases([(fixture, "Our best."), (fixture,)])
        self.open()
        self.press("sy")
        (self.scratch / "more.jsonl").write_text('{"master": "s", "index": 1, "response": "The best."}')
        self.viva("resume", "run", "--replay", "more.jsonl", codes=(3,))
        self.run_cases([(fixture, "Our best.")], run="other")
        self.open(command=("report", "other"))
        self.assertEqual(self.each(".draft"), [])
        self.open()
        self.apply()
        self.assertEqual(self.results("verdict"), ["pass", "undecided"])

    def test_each_finding_of_a_long_answer_comes_into_sight_with_its_passage(self):
        terms = [f"term{n}x" for n in range(12)]
        answer = "".join("Filler.\n\n" * 9 + f"Here is {term}.\n\n" for term in terms)
        self.run_cases([({"q": "Which?", "must_not_contain": terms}, answer)])
        self.open()
        self.press("s" * 10)
        self.assert_in_sight(".finding[aria-current]")
        self.assert_in_sight(".answer p:nth-of-type(100) mark")
        self.press("1")
        self.assertIn("term9x", self.page.execute_script("return String(getSelection())"))

    def test_on_a_phone_by_its_buttons(self):
        self.resize(360, 700)
        self.run_cases(CASES)
        self.open()
        self.find("[data-do=next]").click()
        self.assert_in_sight(".finding[aria-current]")
        self.drag("[open] .answer", "school", "school")
        self.find("#note").click()
        self.assert_fits()
        self.find("[data-do=against]").click()
        self.assert_in_sight(".finding[aria-current]")
        self.assertEqual(self.each(".draft .passage", "found.textContent"), ["school"])
        self.find("[data-do=undo]").click()
        self.assertEqual((self.subject(), self.each(".draft")), ("s/1", []))

    def test_a_storage_that_refuses_is_told_and_loses_nothing(self):
        self.run_cases(CASES)
        self.open()
        self.page.execute_script("Storage.prototype.setItem = () => { throw new Error('full') }")
        self.press("s", "y")
        self.assertIn("1 ruling in this tab alone", self.text("#status"))
        self.assertIn("Applied 1 ruling", self.apply())
        self.press("u")


class Served(RulingTest):
    def setUp(self):
        super().setUp()
        self.run_cases(CASES)
        command = [self.binary, "review", "run", "--web"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        self.server = self.enterContext(subprocess.Popen(command, cwd=self.scratch, **pipes))
        self.addCleanup(self.server.kill)
        self.visit(self.server.stdout.readline().split()[1] + "#verdict=undecided")

    def change(self, keys):
        self.press(keys)
        self.until(lambda: not self.each("#desk[aria-busy]"))

    def test_each_key_is_in_the_journal_at_once_and_can_be_undone_after_a_reload(self):
        self.change("sy")
        self.assertEqual(self.rulings(), [None, ("cleared", "No school is the best one."), None])
        self.assertEqual((self.subject(), self.each("summary .badge")), ("s/3", ["passed", "awaiting a ruling"]))
        self.assertIn("2 of 4 passed", self.text(".headline"))
        self.change(".v")
        self.assertEqual(self.results("verdict"), ["fail", "pass", "pass", "fail"])
        self.page.refresh()
        self.change("u")
        self.change("u")
        self.assertEqual((self.subject(), self.rulings()), ("s/1", [None, None, None]))
        self.assertEqual(self.page.execute_script("return localStorage.length + document.cookie.length"), 0)

    def test_a_change_from_elsewhere_is_shown_and_a_server_that_has_gone_is_told(self):
        (self.scratch / "r.jsonl").write_text('{"case_id": "s/2", "ruling": "violation", "quote": "fool"}')
        self.viva("rule", "run", "r.jsonl")
        self.page.execute_script("window.isOld = true")
        self.press("sn")
        self.until(lambda: self.page.execute_script("return !window.isOld && document.readyState == 'complete'"))
        self.server.send_signal(signal.SIGINT)
        self.assertIn("You made 1 ruling", self.server.communicate()[0])
        self.change("sn")
        self.assertIn("viva did not answer", self.text("#message"))
        self.find(".chip.fail").click()
        self.assertEqual(self.shown(), ["s/1", "s/2"])
