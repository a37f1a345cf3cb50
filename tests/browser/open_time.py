"""How long a page of 10,000 cases takes to open. It is no test: python3 tests/browser/open_time.py PATH_TO_VIVA"""

import statistics
import sys
from pathlib import Path

import harness

PARAGRAPH = "A **patient** answer has [a source](https://example.org), some `code`, and then plain words. " * 4
ANSWER = "\n\n".join(["## Reply", PARAGRAPH, f"- {PARAGRAPH}\n- {PARAGRAPH}", PARAGRAPH, f"> {PARAGRAPH}"])
UNTIL_PAINTED = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now() / 1000)))"

with harness.started(Path(sys.argv[1]).resolve()):
    bench = harness.PageTest()
    bench.setUp()
    fixtures = [{"q": f"Question {n}?", "must_mention": "absent" if n % 5 == 0 else "patient"} for n in range(10_000)]
    bench.run_cases([(fixture, f"{ANSWER} {n}") for n, fixture in enumerate(fixtures)])
    bench.open()
    times = []
    for _ in range(5):
        bench.visit(bench.page.current_url)
        times.append(bench.page.execute_async_script(UNTIL_PAINTED))
    megabytes = (bench.scratch / "page.html").stat().st_size / 1e6
    print(f"{bench.text('#shown')} cases, answers of {len(ANSWER)} bytes, a page of {megabytes:.0f} MB")
    print(f"median {statistics.median(times):.2f} s, longest {max(times):.2f} s")
    bench.doCleanups()
