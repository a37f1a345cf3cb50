"""One browser for all the tests, and runs made by the real binary."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

# Where the first and the last character of some words stand in the window, as a hand would find them.
PLACE_OF_WORDS = """
const [root, first, last] = arguments;
const box = (words, edge) => {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (!walker.nextNode().data.includes(words));
  const range = new Range(), at = walker.currentNode.data.indexOf(words) + edge * (words.length - 1);
  range.setStart(walker.currentNode, at);
  range.setEnd(walker.currentNode, at + 1);
  const { left, right, top, bottom } = range.getBoundingClientRect();
  return { x: edge ? right - 1 : left + 1, y: (top + bottom) / 2 };
};
root.scrollIntoView({ block: "center" });
return [box(first, 0), box(last, 1)];
"""


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


@contextlib.contextmanager
def started(binary):
    with chromium() as PageTest.page:
        PageTest.binary = binary
        yield


class PageTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.resize(1200, 900)

    def tearDown(self):
        """A script's error, or a breach of the content policy, fails any test."""
        self.assertEqual([entry for entry in self.page.get_log("browser") if entry["source"] != "network"], [])

    def viva(self, *words, codes=(0,)):
        done = subprocess.run([self.binary, *words], cwd=self.scratch, capture_output=True, text=True, check=False)
        self.assertIn(done.returncode, codes, done.stderr)
        return done.stdout

    def replay(self, suites, answers, *flags, run="run"):
        (self.scratch / "answers.jsonl").write_text(answers)
        self.viva("run", suites, "--replay", "answers.jsonl", "--run-dir", run, *flags, codes=(0, 1, 3))

    def run_cases(self, cases, *flags, suite="s", run="run"):
        """Each case is a fixture and then its answers."""
        (self.scratch / f"{suite}.jsonl").write_text("".join(json.dumps(case[0]) + "\n" for case in cases))
        answers = "".join(f"[BOTMARK_A] {json.dumps(answer)}\n" for case in cases for answer in case[1:])
        self.replay(f"{suite}.jsonl", answers, *flags, run=run)

    def run_examples(self):
        self.replay(EXAMPLES / "suites", "".join(path.read_text() for path in sorted(EXAMPLES.glob("answers/*"))))

    def open(self, fragment="", command=("report", "run")):
        self.viva(*command, "-o", "page.html")
        self.visit((self.scratch / "page.html").as_uri() + fragment)

    def visit(self, address):
        if self.page.current_url.split("#")[0] == address.split("#")[0]:
            self.page.get("about:blank")
        self.page.get(address)

    def results(self, key):
        suites = json.loads(self.viva("report", "run", "--format", "json"))
        return [result[key] for suite in suites for result in suite["results"]]

    def rulings(self):
        """Each finding's ruling and quote, as the run has them."""
        settled = [finding["settled_by"] for findings in self.results("findings") for finding in findings]
        return [made and (made["ruling"], made["quote"]) for made in settled]

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def find(self, selector):
        return self.page.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, expression="found.innerText"):
        script = f"return [...document.querySelectorAll(arguments[0])].map(found => {expression})"
        return self.page.execute_script(script, selector)

    def text(self, selector):
        return self.each(selector)[0]

    def shown(self, state=""):
        return self.each(f"#list .case{state}", "found.id")

    def press(self, *keys):
        webdriver.ActionChains(self.page, duration=0).send_keys(*keys).perform()

    def drag(self, selector, first, last):
        """Selects with the mouse, from the beginning of some words to the end of others."""
        start, end = self.page.execute_script(PLACE_OF_WORDS, self.find(selector), first, last)
        for kind, point in [("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)]:
            event = {"type": kind, "button": "left", "clickCount": 1, **point}
            self.page.execute_cdp_cmd("Input.dispatchMouseEvent", event)

    def until(self, holds):
        WebDriverWait(self.page, 30, poll_frequency=0.02).until(lambda _: holds())

    def assert_in_sight(self, selector):
        """Its top edge is in the window, and nothing lies over it."""
        on_top = """(({ x, y, width }) => found.contains(document.elementFromPoint(x + width / 2, y + 2)))
                    (found.getBoundingClientRect())"""
        self.assertEqual(self.each(selector, on_top), [True], selector)

    def assert_fits(self):
        self.assertEqual(self.each("html", "found.scrollWidth - found.clientWidth"), [0])
