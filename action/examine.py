"""The action's second step: runs `viva run`, writes the job summary and the step's outputs, and exits as viva did."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

BAD_INPUT = 2
OUTCOMES = {
    0: "Passed.",
    1: "Failed.",
    BAD_INPUT: "The arguments or the input were refused. The step's log says why.",
    3: "Nothing failed, but cases await a ruling.",
    75: "Suspended, and saved. The step's log says why, and how to resume.",
}
# Among several runs, these lines are indented under each. What viva shows of an answer stands further in.
CLOSING_LINE = re.compile(r"( {2})?(Gate held:|Gate broken:|Note:|The run is in) ")


def examine(arguments: list[str], run_dir: str) -> tuple[int, list[str]]:
    """Shows viva's output in the log. Gives its exit code, and what it said of the gates."""
    # With no stdin, a run that names no candidate ends at once, and does not wait on the pipe.
    command = ["viva", "run", f"--run-dir={run_dir}", *arguments]
    ran = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    sys.stdout.buffer.write(ran.stdout)
    sys.stdout.flush()
    lines = ran.stdout.decode(errors="replace").split("\n")
    # A shell gives 128 and its number for the signal that killed a program.
    code = ran.returncode if ran.returncode >= 0 else 128 - ran.returncode
    return code, [line.strip() for line in lines if CLOSING_LINE.match(line)]


def render(run_dir: Path, output: Path) -> bool:
    """Writes the report of a run, or the comparison of a folder of runs."""
    command = "report" if (run_dir / "run.json").exists() else "compare"
    ran = subprocess.run(["viva", command, run_dir, "-o", output], stdin=subprocess.DEVNULL, check=False)
    return ran.returncode == 0


def summary(code: int, closing_lines: list[str], report: str) -> str:
    outcome = "No run was made." if code == 0 and not report else OUTCOMES.get(code, "The run was broken off.")
    # In an indented block, no name of a suite or a test type is read as Markdown.
    block = "".join(f"    {line}\n" for line in closing_lines)
    return f"**viva exited with {code}.** {outcome}\n\n{block}\n{report}\n"


def output(name: str, value: object) -> str:
    """In the form that holds any text, a line break included."""
    end = uuid.uuid4().hex
    return f"{name}<<{end}\n{value}\n{end}\n"


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def main() -> int:
    try:
        arguments = shlex.split(os.environ["INPUT_ARGS"].replace("\\\n", ""))
    except ValueError as error:
        print(f"error: `args` cannot be split into words: {error}\n  fix: quote it as for a shell", file=sys.stderr)
        code, closing_lines = BAD_INPUT, list[str]()
    else:
        code, closing_lines = examine(arguments, os.environ["INPUT_RUN_DIR"])

    run_dir, report = Path(os.environ["INPUT_RUN_DIR"]).absolute(), ""
    outputs = output("exit-code", code)
    # After a refusal, a run in that folder is an earlier one.
    if code != BAD_INPUT and run_dir.is_dir():
        outputs += output("run-dir", run_dir)
        folder = Path(tempfile.mkdtemp(prefix="viva.", dir=os.environ["RUNNER_TEMP"]))
        markdown, page = folder / "summary.md", folder / "report.html"
        if render(run_dir, markdown):
            report = markdown.read_text(encoding="utf-8")
        if render(run_dir, page):
            outputs += output("report", page)
    append("GITHUB_STEP_SUMMARY", summary(code, closing_lines, report))
    append("GITHUB_OUTPUT", outputs)
    return code


if __name__ == "__main__":
    sys.exit(main())
