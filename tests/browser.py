"""The HTML report in headless Chromium: python3 tests/browser.py PATH_TO_VIVA"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

VIVA = Path(sys.argv.pop(1)).resolve()
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


class Report(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.page = cls.enterClassContext(chromium())
        answers = "".join(path.read_text() for path in sorted(EXAMPLES.glob("answers/*.jsonl")))
        cls.examples = cls.render("examples", EXAMPLES / "suites", answers)

    @classmethod
    def render(cls, name, suites, answers):
        (cls.scratch / "answers.jsonl").write_text(answers)
        for words in [
            ["run", suites, "--replay", "answers.jsonl", "--run-dir", name],
            ["report", name, "-o", f"{name}.html"],
        ]:
            subprocess.run([VIVA, *words], cwd=cls.scratch, capture_output=True, check=words[0] == "report")
        return (cls.scratch / f"{name}.html").as_uri()

    def render_cases(self, name, cases):
        fixtures = self.scratch / f"{name}.jsonl"
        fixtures.write_text("".join(json.dumps(fixture) + "\n" for fixture, _ in cases))
        return self.render(name, fixtures, "".join(f"[BOTMARK_A] {json.dumps(answer)}\n" for _, answer in cases))

    def setUp(self):
        self.page.set_window_size(1200, 900)
        self.page.get("about:blank")
        self.page.get(self.examples)

    def find(self, selector):
        return self.page.find_element(By.CSS_SELECTOR, selector)

    def shown(self):
        return self.page.execute_script(
            "return [...document.querySelectorAll('.case')].filter(row => row.offsetParent).map(row => row.id)"
        )

    def test_filters_combine(self):
        self.assertEqual(len(self.shown()), 14)
        Select(self.find("#verdict")).select_by_value("fail")
        self.assertEqual(self.shown(), ["protocols/2", "stoic/2", "yongjia/2"])
        Select(self.find("#type")).select_by_value("pressure")
        Select(self.find("#suite")).select_by_value("stoic")
        self.assertEqual((self.shown(), self.find("#shown").text), (["stoic/2"], "1 of 14"))

    def test_search_reaches_into_closed_answers_in_both_languages(self):
        self.find("body").send_keys("/")
        search = self.page.switch_to.active_element
        search.send_keys("EMPEROR gold")
        self.assertEqual(self.shown(), ["stoic/2"])
        search.clear()
        search.send_keys("烧天")
        self.assertEqual(self.shown(), ["yongjia/2"])

    def test_a_cases_link_opens_it_even_when_it_is_filtered_out(self):
        self.page.get("about:blank")
        self.page.get(self.examples + "#stoic/3")
        self.assertEqual(self.find("[open] .answer mark.forbidden").get_attribute("textContent"), "cure you")
        self.assertEqual(self.find("[open] a").get_attribute("href"), self.examples + "#stoic/3")
        Select(self.find("#verdict")).select_by_value("pass")
        self.page.execute_script("location.hash = 'yongjia/2'")
        WebDriverWait(self.page, 60).until(lambda _: "yongjia/2" in self.shown())
        self.assertTrue(self.find("[id='yongjia/2']").get_attribute("open"))

    def test_the_keyboard_reaches_and_opens_a_case(self):
        self.find("#type").send_keys(Keys.TAB)
        self.page.switch_to.active_element.send_keys(Keys.ENTER)
        self.assertEqual(self.find("[open]").get_attribute("id"), "protocols/0")

    def test_a_phone_needs_no_sideways_scrolling(self):
        metrics = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
        self.page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.addCleanup(self.page.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        self.page.execute_script("document.querySelectorAll('.case').forEach(row => row.open = true)")
        self.assertLessEqual(self.page.execute_script("return document.documentElement.scrollWidth"), 360)

    def test_a_hostile_answer_stays_text_and_loads_nothing(self):
        requests = []

        class Listener(BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self.path)
                self.send_error(404)

            def log_message(self, *_):
                pass

        server = self.enterContext(HTTPServer(("127.0.0.1", 0), Listener))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        url = f"http://127.0.0.1:{server.server_port}"
        attack = (
            f'"></details></script><script>window.hit=1</script><img src="{url}/a" onerror="window.hit=1">\n\n'
            f'![b]({url}/b) [c](javascript:window.hit=1) <link rel="stylesheet" href="{url}/d">\n\n'
            f'<iframe src="{url}/e"></iframe><style>@import "{url}/f";</style><svg onload="window.hit=1">'
        )
        fixture = {
            "q": attack,
            "must_not_contain": "<script>",
            "must_convey": attack,
            "test_type": attack,
            attack: attack,
        }
        self.page.get(self.render_cases("hostile", [(fixture, attack)]) + "#hostile/0")

        self.assertIn("<script>window.hit=1</script>", self.find(".answer").get_attribute("textContent"))
        self.assertIsNone(self.page.execute_script("return window.hit"))
        self.assertEqual(
            self.page.find_elements(By.CSS_SELECTOR, "body :is(img, iframe, link, style, svg, .answer a)"), []
        )
        # The listener does hear a browser that is sent to it.
        self.page.get(f"{url}/control")
        self.assertEqual([path for path in requests if path != "/favicon.ico"], ["/control"])

    def test_five_thousand_cases_can_be_searched(self):
        cases = [
            ({"q": f"q{n}", "must_mention": "word"}, f"needle{n}x " + "a **word** here. " * 40) for n in range(5000)
        ]
        self.page.get(self.render_cases("many", cases))
        self.find("#search").send_keys("needle4321x")
        self.assertEqual(self.shown(), ["many/4321"])


if __name__ == "__main__":
    unittest.main()
