#!/usr/bin/env python3
"""Shows whether viva and promptfoo agree on the deterministic assertions of some configs.

    scripts/promptfoo_agreement.py VIVA PROMPTFOO CONFIG...

VIVA and PROMPTFOO are the two programs; `npm install promptfoo` gives the second as node_modules/.bin/promptfoo.
promptfoo asks each test several times, of a stand-in that builds answers from the test's own values, so that assertions
both hold and fail. viva is given the same answer wherever it sends the same messages. The two must send the same
messages, and agree on each assertion, and on each verdict that rests on nothing else. Exit 1 if they do not.
It cannot compare a config that uses `_conversation`, which promptfoo carries on from one repeat to the next.

promptfoo runs the code that a config names. It gets a copy of the config's folder, an empty home folder, and a network
namespace with only loopback. That needs Linux, and is no sandbox: give it only configs that you would run.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

ROUNDS = 12

DETERMINISTIC = [
    "contains",
    "contains-all",
    "contains-any",
    "contains-json",
    "equals",
    "icontains",
    "icontains-all",
    "icontains-any",
    "is-json",
    "levenshtein",
    "regex",
    "starts-with",
    "word-count",
]

# The provider, and the hook that takes out the assertions that need a model, a clock or code.
STAND_IN = r"""
const fs = require('fs');
const load = require('module').createRequire(fs.realpathSync(process.env.PROGRAM));
const [yaml, nunjucks] = [load('js-yaml'), load('nunjucks').configure({autoescape: false})];
const [types, answers] = [JSON.parse(process.env.TYPES), new Map()];
const leaves = (all) => all.flatMap((one) => (one.type === 'assert-set' ? one.assert : [one]));
const isKept = (one) => types.includes(String(one.type).replace(/^not-/, '')) && !one.transform;

function messages(prompt) {
  try {
    const data = prompt.trim().startsWith('- role:') ? yaml.load(prompt) : JSON.parse(prompt);
    const text = ({content}) => (Array.isArray(content) ? content.map((part) => part.text).join('\n') : content);
    if (data[0].role) return data.map((message) => [message.role, text(message)]);
  } catch {}
  return [['user', prompt]];
}

function answer(round, prompt, {test, vars}) {
  const filled = (value) => (typeof value === 'string' ? nunjucks.renderString(value, vars) : JSON.stringify(value));
  const values = leaves(test.assert).flatMap((one) => one.value ?? []).map(filled);
  const [first, all, last] = [values[0] ?? 'x', values.join(' '), values.at(-1) ?? 'x'];
  const own = test.metadata?.answers;
  return (own ? own[round % own.length] : [
    first, last, all, all.toUpperCase(), all.toLowerCase(), ` ${first}`, first.slice(0, -1), 'Nothing of it.', prompt,
    JSON.stringify({text: all}), '```json\n{"a": 1}\n```', values.filter((_, place) => place % 2).join(', '),
  ][round]).replace(/^\s*$/, '.');
}

module.exports = class {
  id() { return 'stand-in'; }
  async callApi(prompt, context) {
    const [round, asked] = [context.repeatIndex, messages(prompt)];
    const key = JSON.stringify([round, asked]);
    if (!answers.has(key)) answers.set(key, answer(round, prompt, context));
    return {output: answers.get(key), metadata: {round, asked}};
  }
};

module.exports.beforeEach = ({test}) => {
  const isWhole = leaves(test.assert).every(isKept) && test.assert.length > 0;
  const assert = isWhole ? test.assert : leaves(test.assert).filter(isKept);
  return {test: {...test, assert, metadata: {...test.metadata, isWhole}}};
};
"""

# A round, and the messages that were sent in it.
Asked = tuple[int, str]
# Whether each deterministic assertion holds, and the verdict.
Outcome = tuple[list[bool], bool | None]


def key(number: int, messages: list[list[str]]) -> Asked:
    system = "\n\n".join(text for role, text in messages if role == "system")
    return number, json.dumps([system, [message for message in messages if message[0] != "system"]])


def by_promptfoo(program: Path, config: Path, scratch: Path) -> tuple[dict[Asked, str], dict[Asked, list[Outcome]]]:
    folder, home, stand_in, out = (scratch / name for name in ("config", "home", "stand-in.cjs", "out.json"))
    shutil.copytree(config.parent, folder, symlinks=True)
    home.mkdir()
    stand_in.write_text(STAND_IN)
    command = [str(program), "eval", "-c", config.name, "-o", str(out), "--repeat", str(ROUNDS), "--no-cache"]
    command += ["--no-table", "-r", f"file://{stand_in}", "-x", f"file://{stand_in}:beforeEach"]
    variables = {"PATH": os.environ["PATH"], "HOME": str(home), "PROGRAM": str(program)}
    variables |= {"TYPES": json.dumps(DETERMINISTIC)}
    variables |= {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING")}
    isolated = ["unshare", "--map-root-user", "--net", *command]
    ran = subprocess.run(isolated, cwd=folder, env=variables, capture_output=True, text=True, check=False)
    if not out.exists():
        raise RuntimeError(f"promptfoo did not run it: {(ran.stdout + ran.stderr)[-400:]}")
    answers: dict[Asked, str] = {}
    outcomes: dict[Asked, list[Outcome]] = defaultdict(list)
    for result in json.loads(out.read_text())["results"]["results"]:
        if not result.get("gradingResult"):
            raise RuntimeError(f"promptfoo did not grade a test: {str(result.get('error'))[:200]}")
        response, parts = result["response"], result["gradingResult"].get("componentResults", [])
        asked = key(response["metadata"]["round"], response["metadata"]["asked"])
        leaves = [part for part in parts if "componentResults" not in part and part["assertion"].get("weight") != 0]
        verdict = result["success"] if result["testCase"]["metadata"]["isWhole"] else None
        answers[asked] = response["output"]
        outcomes[asked].append(([part["pass"] for part in leaves], verdict))
    return answers, outcomes


def messages_of(system: str, history: list[dict[str, str]], prompt: str) -> list[list[str]]:
    return [["system", system], *([message["role"], message["content"]] for message in history), ["user", prompt]]


def by_viva(program: Path, config: Path, number: int, answers: dict[Asked, str], run: Path) -> list[Any]:
    command = [str(program), "run", str(config), "--run-dir", str(run)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as viva:
        assert viva.stdin and viva.stdout
        for line in viva.stdout:
            tag, _, payload = line.partition(" ")
            if tag == "[BOTMARK_Q]":
                question = json.loads(payload)
                sent = messages_of(question["system_prompt"], question.get("history", []), question["prompt"])
                reply = {"ask_id": question["ask_id"], "content": answers.get(key(number, sent), "?")}
                print("[BOTMARK_A]", json.dumps(reply), file=viva.stdin, flush=True)
    if not (run / "report.json").exists():
        raise RuntimeError("viva did not run it")
    return [case for suite in json.loads((run / "report.json").read_text()) for case in suite["results"]]


def outcome_of(case: Any) -> Outcome | None:
    """None where viva says that it cannot tell."""

    def is_deterministic(term: str) -> bool:
        return term.split(":")[0].split(" ")[0].removeprefix("not-") in DETERMINISTIC

    findings = case["findings"]
    if any(finding["kind"] == "unchecked" and is_deterministic(finding["term"]) for finding in findings):
        return None
    failed = {finding["term"] for finding in findings if finding["kind"] == "assertion"}
    terms = [run["term"] for run in case["checks"] if run["check"] == "assert" and is_deterministic(run["term"])]
    return [term not in failed for term in terms], {"pass": True, "fail": False}.get(case["verdict"])


def compare(viva: Path, promptfoo: Path, config: Path, scratch: Path) -> Counter[str]:
    answers, theirs = by_promptfoo(promptfoo, config, scratch)
    tally: Counter[str] = Counter()
    for number in range(ROUNDS):
        for case in by_viva(viva, config, number, answers, scratch / f"run-{number}"):
            # Its earlier turns were asked anew, so its messages hold other answers.
            if case["status"] == "skipped" or "turns" in case:
                tally["not compared"] += 1
                continue
            asked = key(number, messages_of(case.get("system", ""), case.get("history", []), case["question"]))
            own, rivals = outcome_of(case), theirs[asked]
            same = [rival for rival in rivals if own is None or (rival[0] == own[0] and rival[1] in (None, own[1]))]
            if not same:
                tally["disagreements"] += 1
                print(f"  {case['case_id']}: viva {own}, promptfoo {rivals}, {answers.get(asked, asked)!r:.300}")
                continue
            rivals.remove(same[0])
            held, verdict = same[0]
            agreed = {"answers": 1, "held": sum(held), "failed": held.count(False), "verdicts": verdict is not None}
            tally.update(agreed if own else {"left unchecked": 1})
    tally["disagreements"] += max(0, sum(map(len, theirs.values())) - tally["not compared"] - tally["disagreements"])
    return tally


def main() -> int:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    viva, promptfoo, *configs = (Path(argument).absolute() for argument in sys.argv[1:])
    total: Counter[str] = Counter()
    for config in configs:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                tally = compare(viva, promptfoo, config, Path(scratch))
            except RuntimeError as error:
                print(f"  {error}")
                tally = Counter({"not run": 1})
        print(f"{config}: {dict(tally)}", flush=True)
        total.update(tally)
    print(f"in all: {dict(total)}")
    return int(total["disagreements"] + total["not run"] > 0)


if __name__ == "__main__":
    sys.exit(main())
