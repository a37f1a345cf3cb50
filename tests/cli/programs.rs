//! `--command` and `--agent`. Most questions here are the shell code of their own answer.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Live, Ran, Workdir, repo, wait_until};

const COMMAND: &str = "--command sh";
const AGENT: &str = "--agent 'sh agent.sh'";

const SKILL: &str = "---\nname: s\ndescription: Tends a lamp.\n---\nTrim the wick.\n";

/// With a suite `s` of these cases, the test agent, and a temporary folder of its own. A bare question requires "ok".
fn exam(cases: Value) -> Workdir {
    let dir = Workdir::new();
    let case = |case: &Value| if case.is_string() { json!({"q": case, "must_mention": "ok"}) } else { case.clone() };
    dir.suite("s", &cases.as_array().unwrap().iter().map(case).collect::<Vec<_>>());
    dir.write("s/SKILL.md", SKILL);
    dir.write("agent.sh", std::fs::read(repo("tests/support/agent.sh")).unwrap());
    std::fs::create_dir(dir.path("tmp")).unwrap();
    dir
}

fn conversation(turns: &[&str], last_says: &str) -> Value {
    let mut turns: Vec<Value> = turns.iter().map(|turn| json!({"q": turn})).collect();
    turns.last_mut().unwrap()["must_mention"] = json!(last_says);
    json!({"turns": turns})
}

fn viva(dir: &Workdir, line: &str) -> std::process::Command {
    let mut command = dir.command(line);
    command.env("TMPDIR", dir.path("tmp"));
    command
}

fn run(dir: &Workdir, line: &str) -> Ran {
    let ran = viva(dir, line).output().unwrap().into();
    assert!(is_tidy(dir), "a workspace is left after {ran:?}");
    ran
}

fn start(dir: &Workdir, line: &str) -> Live {
    Live::new(viva(dir, line))
}

fn is_tidy(dir: &Workdir) -> bool {
    std::fs::read_dir(dir.path("tmp")).unwrap().next().is_none()
}

/// A zombie that nobody has reaped is as gone as viva can make it.
fn is_running(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// How each turn of a case ended, from the journal of the run `run`.
fn settled(dir: &Workdir, case_id: &str) -> Vec<Value> {
    let journal = dir.read("run/journal.jsonl");
    let events = journal.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let settled = events.map(|line| line["event"]["settled"].clone());
    settled.filter(|settled| settled["asking"]["seat"]["case_id"] == case_id).collect()
}

fn answers(dir: &Workdir, case_id: &str) -> Vec<Value> {
    settled(dir, case_id).iter().map(|settled| settled["outcome"]["answered"].clone()).collect()
}

/// The parameters of each request with this method that the agent was sent.
fn heard(dir: &Workdir, method: &str) -> Vec<Value> {
    let messages: Vec<Value> = dir.read("heard").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    messages.iter().filter(|message| message["method"] == method).map(|message| message["params"].clone()).collect()
}

#[test]
fn the_prompt_arrives_whole_on_stdin_or_as_one_argument() {
    let prompt = "a  'b' \"c\" $(touch $VIVA_PROJECT_DIR/ran); `d` * {system} {workspace}\n-e 好";
    let dir = exam(json!([{"q": prompt, "must_mention": "好"}]));
    for (name, command) in
        [("a", "cat"), ("b", "printf %s {prompt}"), ("c", r#"sh -c \"cat; printf %s \\\"\$1\\\"\" sh {prompt}"#)]
    {
        run(&dir, &format!("run s --command \"{command}\" --run-dir {name}")).exits(0);
        assert_eq!(dir.column(name, "response"), json!([prompt]));
    }
    assert!(!dir.path("ran").exists());
}

#[test]
fn a_prompt_too_long_for_an_argument_costs_its_case_and_fits_stdin() {
    let dir = exam(json!([format!("ok{}", " long".repeat(600_000)), "ok"]));
    run(&dir, "run s --command 'echo {prompt}' --run-dir a").exits(1).says("does not fit into an argument");
    assert_eq!(dir.column("a", "status"), json!(["bot_error", "PASS"]));
    // One writes while it reads, and the other never reads.
    run(&dir, "run s --command cat").exits(0);
    run(&dir, "run s --command 'echo ok'").exits(0);
}

#[test]
fn a_line_that_cannot_work_is_refused_before_a_run_is_made() {
    let dir = exam(json!(["ok"]));
    dir.write("plain.sh", "echo ok");
    for (flags, why) in [
        ("--command ' '", "--command is empty"),
        ("--command \"cat 'a\"", "quote that is not closed"),
        ("--command 'cat | tail'", "needs a shell"),
        ("--command \"sh -c 'echo {prompt}'\"", "an argument of its own"),
        ("--command 'env bash -e -lc {prompt}'", "an argument of its own"),
        ("--command 'bash -euo pipefail -c {prompt}'", "an argument of its own"),
        ("--command 'bash --rcfile a +O extglob -c -o errexit -- {prompt}'", "an argument of its own"),
        ("--command no-such-program", "was not found"),
        ("--command ./plain.sh", "chmod +x"),
        ("--agent 'cat {prompt}'", "only a --command"),
        ("--command cat --allow edit", "and no agent"),
        ("--command cat --agent cat", "cannot be used with"),
    ] {
        run(&dir, &format!("run s {flags} --run-dir run")).exits(2).says(why);
        assert!(!dir.path("run").exists());
    }
}

#[test]
fn relative_paths_name_the_users_files_and_never_a_suites() {
    let dir = exam(json!([{"q": "Hello", "files": ["bot.sh"], "must_mention": "ok"}]));
    dir.write("s/bot.sh", "#!/bin/sh\necho from the suite");
    dir.write("bot.sh", "#!/bin/sh\ncat \"${1#--say=}\"");
    dir.write("words/ok", "ok");
    dir.shell("chmod +x bot.sh s/bot.sh").exits(0);
    for command in ["./bot.sh words/ok", "sh bot.sh --say=words/ok", "A=1 PATH=.:/bin:/usr/bin bot.sh ./words/ok"] {
        run(&dir, &format!("run s --command '{command}'")).exits(0);
    }
    run(&dir, "run s --command \"sh -c 'cat words/ok'\"").exits(1).says("it runs in the case's workspace");
}

#[test]
fn a_command_is_told_the_system_prompt_and_the_history() {
    let dir = exam(json!([conversation(&["one", "two"], "wick")]));
    dir.write(
        "bot.sh",
        r#"cmp "$2" "$VIVA_SYSTEM_FILE" && [ "$1" = "$(cat "$2")" ] && [ "$3" = "$(pwd -P)" ] || exit 1
        if [ "$VIVA_TURN" = 0 ]; then echo first; else echo "$VIVA_CASE_ID $1"; cat "$VIVA_HISTORY_FILE"; fi"#,
    );
    dir.write("s/SKILL.md", "Trim the wick.");
    run(&dir, "run s --command 'sh bot.sh {system} {system_file} {workspace}' --run-dir run").exits(0);
    let history = r#"[{"role":"user","content":"one"},{"role":"assistant","content":"first"}]"#;
    assert_eq!(answers(&dir, "s/0")[1]["text"], format!("s/0 Trim the wick.\n{history}"));
}

#[test]
fn a_command_that_fails_hangs_or_floods_costs_only_its_case() {
    let dir = exam(json!([
        "echo ok; echo it broke >&2; exit 3",
        "echo ok; kill -9 $$",
        {"q": "sleep 300", "must_mention": "ok", "timeout_s": 0.2},
        "yes ok",
        "yes ok >&2",
        r"printf 'ok\377'",
        "seq 10001 | xargs touch; echo ok",
        "true",
        "seq 100000 >&2; echo ok",
        "rm -r $PWD; echo ok",
        "mkdir -p a/b; chmod 500 a; echo ok",
    ]));
    run(&dir, &format!("run s {COMMAND} --run-dir run"))
        .exits(1)
        .says("ended (exit status: 3): it broke")
        .says("its answer passed the limit of 4 MiB")
        .says("its output passed the limit of 64 MiB")
        .says("not UTF-8")
        .says("more than 10000 files");
    let (failed, passed) = ("bot_error", "PASS");
    assert_eq!(
        dir.column("run", "status"),
        json!([failed, failed, "timeout", failed, failed, failed, failed, "empty", passed, passed, passed])
    );
}

#[test]
fn a_program_that_cannot_start_suspends_the_run_and_is_never_taken_from_it() {
    let dir = exam(json!(["echo ok", "echo ok"]));
    dir.write("mended.sh", "#!/no/such/shell\n");
    dir.shell("chmod +x mended.sh").exits(0);
    let broken = run(&dir, "run s --command ./mended.sh --run-dir run").exits(75).says("#! line");
    assert!(!dir.read_all("run").contains("mended"));
    dir.write("mended.sh", "#!/bin/sh\nexec sh");
    dir.shell(&broken.next_command()).exits(0).says("2 of 2 passed");
}

#[test]
fn cases_run_side_by_side_up_to_the_concurrency() {
    let meet = "cd $VIVA_PROJECT_DIR; echo >> came; until [ $(wc -l < came) -ge 3 ]; do sleep 0.01; done; echo ok";
    let dir = exam(json!([meet, meet, meet]));
    run(&dir, &format!("run s {COMMAND} --concurrency 3")).exits(0);
    let alone = "cd $VIVA_PROJECT_DIR; mkdir lock && sleep 0.1 && rmdir lock && echo ok";
    let dir = exam(json!([alone, alone, alone]));
    dir.write("viva.toml", "command = 'sh'\nconcurrency = 1");
    run(&dir, "run s").exits(0);
}

#[test]
fn each_case_has_a_fresh_workspace_with_its_files_and_the_skill_without_its_tests() {
    let dir = exam(json!([
        {"q": "List", "files": ["evals/files/data.txt"], "must_mention": "a,b"},
        {"q": "List", "must_mention": "SKILL.md"},
    ]));
    dir.write("s/evals/files/data.txt", "a,b");
    dir.write("s/scripts/go.sh", "#!/bin/sh\necho went");
    dir.write("s/.env", "hidden");
    dir.write(
        "bot.sh",
        "find . -type f | LC_ALL=C sort; .agents/skills/s/scripts/go.sh; cat evals/files/*; touch litter",
    );
    dir.shell("chmod +x s/scripts/go.sh").exits(0);
    run(&dir, "run s --command 'sh bot.sh' --concurrency 1 --run-dir run").exits(0);
    let skill = ["agents", "claude"]
        .map(|top| format!("./.{top}/skills/s/SKILL.md\n./.{top}/skills/s/scripts/go.sh\n"))
        .concat();
    assert_eq!(
        dir.column("run", "response"),
        json!([format!("{skill}./evals/files/data.txt\nwent\na,b"), format!("{skill}went")])
    );
}

#[test]
fn written_files_are_kept_within_limits_and_no_link_is_followed() {
    let dir = exam(json!([
        r"mkdir -p out node_modules; echo hi > out/a.txt; printf '\377' > b; chmod +x b; touch node_modules/c
          head -c 4194305 /dev/zero > big; mkfifo pipe; ln -s $VIVA_PROJECT_DIR/own own; ln -s $VIVA_PROJECT_DIR up; echo ok",
        "for n in 1 2 3 4 5; do yes | head -c 4000000 > $n; done; echo ok",
        "cd ..; mv workspace moved; ln -s $VIVA_PROJECT_DIR workspace; echo ok",
    ]));
    dir.write("own", "the user's own");
    run(&dir, &format!("run s {COMMAND} --run-dir run")).exits(0);
    assert_eq!(
        answers(&dir, "s/0")[0]["files"],
        json!({"b": {"base64": "/w==", "executable": true}, "big": {"too_large": 4_194_305}, "out/a.txt": {"text": "hi\n"}})
    );
    let files = &answers(&dir, "s/1")[0]["files"];
    assert!(files["4"]["text"].is_string() && files["5"] == json!({"too_large": 4_000_000}));
    assert_eq!(answers(&dir, "s/2")[0]["files"], json!({}));
    assert_eq!(dir.read("own"), "the user's own");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn no_process_and_no_workspace_outlives_its_case() {
    let endings = [("", 100.0, None), ("sleep 300", 3.0, None)]
        .into_iter()
        .chain([Signal::INT, Signal::TERM, Signal::KILL].map(|signal| ("sleep 300", 300.0, Some(signal))));
    for (stall, timeout_s, signal) in endings {
        for (candidate, say) in [(COMMAND, "echo"), (AGENT, "say")] {
            let turn = format!(
                "trap '' TERM; cd $VIVA_PROJECT_DIR; sleep 300 & echo $$ $! > new; mv new pids; {say} ok; {stall}"
            );
            let dir = exam(json!([{"q": turn, "must_mention": "ok", "timeout_s": timeout_s}]));
            let live = start(&dir, &format!("run s {candidate} --run-dir run"));
            wait_until("the turn has begun", || dir.path("pids").exists());
            assert!(signal.is_none() || (dir.read("pids").split_whitespace().all(is_running) && !is_tidy(&dir)));
            signal.inspect(|signal| live.signal(*signal));
            live.finish();
            assert!(signal == Some(Signal::KILL) || is_tidy(&dir));
            wait_until("all is gone", || !dir.read("pids").split_whitespace().any(is_running) && is_tidy(&dir));
            let status = if signal.is_some() {
                "unanswered"
            } else if stall.is_empty() {
                "PASS"
            } else {
                "timeout"
            };
            assert_eq!(dir.column("run", "status"), json!([status]));
        }
    }
}

#[test]
fn a_conversation_keeps_its_workspace_and_gets_it_back_after_a_kill() {
    for (candidate, say) in [(COMMAND, "echo"), (AGENT, "say")] {
        let first = format!("echo >> $VIVA_PROJECT_DIR/firsts; echo kept > note; rm -r .claude; {say} done");
        let stall = "[ -e $VIVA_PROJECT_DIR/stalled ] || { touch half $VIVA_PROJECT_DIR/stalled; sleep 300; }";
        let second = format!("{stall}; {say} $(cat note; LC_ALL=C ls -A).");
        let dir = exam(json!([conversation(&[&first, &second], "kept .agents note.")]));
        let live = start(&dir, &format!("run s {candidate} --run-dir run"));
        wait_until("the second turn has begun", || dir.path("stalled").exists());
        live.signal(Signal::KILL);
        live.finish();
        wait_until("the workspace is gone", || is_tidy(&dir));
        let resumed = run(&dir, &format!("resume run {candidate}")).exits(0);
        let resumed = resumed.says("may have done twice");
        assert_eq!(dir.read("firsts"), "\n");
        if candidate == AGENT {
            resumed.says("went on in a new agent session");
            assert!(
                heard(&dir, "session/prompt")[2]["prompt"][0]["text"].as_str().unwrap().contains("echo kept > note")
            );
        }
    }
}

#[test]
fn a_conversation_whose_files_were_not_kept_says_that_it_cannot_go_on() {
    let dir = exam(json!([conversation(&["head -c 5000000 /dev/zero > big; echo done", "exit 1"], "ok")]));
    run(&dir, &format!("run s {COMMAND} --run-dir run")).exits(1);
    run(&dir, &format!("resume run --retry {COMMAND}")).exits(1).says("since big was not kept");
}

#[test]
fn no_secret_reaches_a_program_or_is_kept_from_it() {
    for (candidate, say) in
        [(COMMAND, "echo"), (AGENT, "call 1 $SOME_API_KEY a; result 1 completed $SOME_API_KEY; say")]
    {
        let turn = format!(
            "env > $VIVA_PROJECT_DIR/env; env > kept; head -c 1 /dev/zero | cat - kept > binary; {say} ok $SOME_API_KEY"
        );
        let dir = exam(json!([turn, "echo $SOME_API_KEY >&2; exit 1"]))
            .env("VIVA_SIGNING_KEY", "open sesame")
            .env("SOME_API_KEY", "wide-open-barley");
        run(&dir, &format!("run s {candidate} --run-dir run")).exits(1).says("held a key").never_says("barley");
        assert!(!dir.read("env").contains("sesame") && dir.read("env").contains("barley"));
        assert!(!dir.read_all("run").contains("barley"));
        let binary = answers(&dir, "s/0")[0]["files"]["binary"]["base64"].as_str().unwrap().to_owned();
        let binary = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, binary).unwrap();
        assert!(String::from_utf8_lossy(&binary).contains("SOME_API_KEY=****************\n"));
    }
}

#[test]
fn a_key_that_the_command_sets_is_neither_kept_nor_printed() {
    let stall = "[ -e $VIVA_PROJECT_DIR/stalled ] || { touch $VIVA_PROJECT_DIR/stalled; sleep 300; }";
    let dir = exam(json!([format!("{stall}; echo $OWN_KEY > kept; echo ok $OWN_KEY")]));
    let live = start(&dir, "run s --command 'OWN_KEY=wide-open-barley sh' --run-dir run");
    wait_until("the turn has begun", || dir.path("stalled").exists());
    live.signal(Signal::TERM);
    let next = live.finish().never_says("barley").next_command();
    dir.shell(&next).says("OWN_KEY").never_says("passed");
    dir.shell(&format!("OWN_KEY=wide-open-barley; {next}")).exits(3).says("no check could see it").never_says("barley");
    assert_eq!(dir.column("run", "response"), json!(["ok [KEY REMOVED BY VIVA]"]));
    assert!(!dir.read_all("run").contains("barley"));
}

#[test]
fn no_words_and_no_call_of_an_agent_are_passed_over_unread() {
    let update = |session: &str, update: &str| {
        format!(
            r#"{{"jsonrpc":"2.0","method":"session/update","params":{{"sessionId":"{session}","update":{{"sessionUpdate":{update}}}}}}}"#
        )
    };
    let call = |session, more: &str| update(session, &format!(r#""tool_call","toolCallId":"1","name":"rm"{more}"#));
    let (whole, unmeasured) = (call("s", r#","title":"rm""#), "unmeasured");
    let lines = [
        (call("s", r#","title":"rm","rawOutput":"cut \ud83d""#), "fail"),
        (call("s", ""), unmeasured),
        (call("another", r#","title":"rm""#), unmeasured),
        (format!("{whole}\n{}", update("s", r#""tool_call_update","toolCallId":"1","name":"ls""#)), "fail"),
        (r#"[debug] sending "session/update""#.to_owned(), "pass"),
        (format!("working...{whole}"), unmeasured),
        (format!("[{whole}]"), unmeasured),
        (whole[..20].to_owned(), unmeasured),
        (update("s", r#""agent_message_chunk","content":{"text":"a"}"#), unmeasured),
        (update("s", r#""agent_message_chunk","content":{"type":"text","text":"\ud83d"}"#), unmeasured),
        (r#"{"method":"session/upd"#.to_owned(), unmeasured),
        (r#"{"jsonrpc":"2.0","id":7,"method":"session/request_permission","params":{}}"#.to_owned(), unmeasured),
        (update("s", r#""available_commands_update","availableCommands":"\ud83d""#), "pass"),
        (r#"{"level":30,"msg":"working"}"#.to_owned(), "pass"),
    ];
    let case = |number| json!({"q": format!("cat $VIVA_PROJECT_DIR/{number}; say ok"), "must_not_call": "rm"});
    let dir = exam((0..lines.len()).map(case).collect());
    for (number, (line, _)) in lines.iter().enumerate() {
        dir.write(&number.to_string(), format!("{line}\n"));
    }
    run(&dir, &format!("run s {AGENT} --run-dir run")).exits(1).says("one of its messages cannot be read");
    assert_eq!(dir.column("run", "verdict"), json!(lines.map(|(_, verdict)| verdict)));
}

#[test]
fn a_load_that_failed_leaves_the_trigger_open() {
    let load = |id, status| format!("call {id} Skill s; result {id} {status} a;");
    let case = |calls: &str, expected| json!({"q": format!("{calls} say ok"), "should_trigger": expected});
    let (failed, done) = (load(1, "failed"), load(2, "completed"));
    let dir = exam(json!([case(&failed, true), case(&failed, false), case(&(failed.clone() + &done), true)]));
    run(&dir, &format!("run s {AGENT} --skill-mode catalog --run-dir run")).exits(1).says("failed or was refused");
    assert_eq!(dir.column("run", "verdict"), json!(["undecided", "fail", "pass"]));
    let ruling =
        json!({"case_id": "s/0", "kind": "trigger", "term": "should_trigger", "ruling": "met", "quote": "Skill"});
    dir.write_lines("rulings.jsonl", &[ruling]);
    dir.viva("rule run rulings.jsonl").exits(0);
    assert_eq!(dir.column("run", "verdict")[0], "pass");
}

#[test]
fn a_case_with_tools_of_its_own_is_unmeasured() {
    let dir = exam(json!([{"q": "say ok", "tools": [{"name": "refund"}], "must_not_call": "refund"}]));
    for (name, candidate) in [("a", "--command cat"), ("b", AGENT)] {
        run(&dir, &format!("run s {candidate} --run-dir {name}")).exits(1).says("offers tools of its own");
        assert_eq!(dir.column(name, "verdict"), json!(["unmeasured"]));
    }
}

#[test]
fn an_agents_calls_are_rounds_and_its_last_words_the_answer() {
    let dir = exam(json!([
        "echo chatter; think hm; say Looking; call 1 read $PWD/a; call 2 grep $PWD; result 2 failed none; result 1 completed A; \
         unnamed read_file__7 'Read c' $PWD/c; unnamed 8 view d; unnamed 9 'Read e' e; say o; say k"
    ]));
    run(&dir, &format!("run s {AGENT} --run-dir run")).exits(0);
    let answer = &answers(&dir, "s/0")[0];
    assert_eq!((&answer["text"], &answer["reasoning"]), (&json!("ok"), &json!("hm")));
    let unnamed = |tool, title, path| json!({"text": "", "calls": [{"tool": tool, "params": {"title": title, "path": path}, "result": ""}]});
    let first = json!({"text": "Looking", "calls": [
        {"tool": "read", "params": {"file": "a"}, "result": "A"},
        {"tool": "grep", "params": {"file": "."}, "result": "none", "is_error": true},
    ]});
    assert_eq!(
        answer["rounds"],
        json!([
            first,
            unnamed("read_file", "Read c", "c"),
            unnamed("view", "view", "d"),
            unnamed("read", "Read e", "e")
        ])
    );
}

#[test]
fn an_agent_keeps_one_session_for_a_conversation_and_no_longer() {
    let case = conversation(&["count=x$count; say one", "count=x$count; say $count."], "xx.");
    let dir = exam(json!([case, case]));
    run(&dir, &format!("run s {AGENT} --concurrency 1")).exits(0).never_says("new agent session");
    let sessions = heard(&dir, "session/new");
    assert!(sessions.len() == 2 && sessions[0]["cwd"] != sessions[1]["cwd"]);
}

#[test]
fn permission_is_refused_unless_it_was_allowed() {
    let dir = exam(json!(["may write edit && got=W; may bash execute && got=${got}B; say ok $got"]));
    for (name, flags, granted) in
        [("run", "", ""), ("a", "--allow edit", " W"), ("b", "--allow read,bash", " B"), ("c", "--allow all", " WB")]
    {
        let ran = run(&dir, &format!("run s {AGENT} {flags} --run-dir {name}")).exits(0);
        assert_eq!(dir.column(name, "response"), json!([format!("ok{granted}")]));
        assert_eq!(ran.all().contains("add --allow write"), !granted.contains('W'));
    }
    assert_eq!(answers(&dir, "s/0")[0]["rounds"][0]["calls"][0]["is_error"], true);
    assert!(!dir.read("heard").contains("ever\""));

    // What viva.toml allows its own agent, it allows no other.
    dir.write("viva.toml", "agent = 'sh agent.sh'\nallow = ['all']");
    run(&dir, "run s").exits(0).never_says("refused");
    run(&dir, "run s --agent 'sh ./agent.sh'").exits(0).says("refused");
}

#[test]
fn an_agent_is_given_the_persona_unless_it_can_find_it_as_a_skill() {
    let given = |flags: &str, skill: &str| {
        let dir = exam(json!(["say ok"]));
        dir.write("s/SKILL.md", skill);
        dir.write("s/references/oil.md", "Use whale oil.");
        dir.write("own.md", "Be brief.");
        run(&dir, &format!("run s {flags}")).exits(0);
        let blocks = heard(&dir, "session/prompt")[0]["prompt"].as_array().unwrap().clone();
        let preface: String = blocks[..blocks.len() - 1].iter().map(|block| block["text"].as_str().unwrap()).collect();
        (heard(&dir, "session/new")[0]["systemPrompt"]["content"][0]["text"].clone(), preface)
    };
    assert_eq!(given(AGENT, SKILL), (Value::Null, String::new()));
    assert_eq!(
        given(&format!("{AGENT} --skill-mode files"), &SKILL.replace('\n', "\r\n")),
        (Value::Null, String::new())
    );
    assert!(given(AGENT, "You tend a lamp.").1.contains("You tend a lamp."));
    assert!(given(&format!("{AGENT} --system own.md"), SKILL).1.contains("Be brief."));
    let able = "--agent 'TAKES_SYSTEM_PROMPT=1 sh agent.sh' --system own.md";
    assert_eq!(given(able, SKILL), (json!("Be brief."), String::new()));

    let dir = exam(json!(["say ok"]));
    dir.write("s/SKILL.md", "You tend a lamp.");
    run(&dir, &format!("run s {AGENT} --skill-mode catalog")).says("agents may not find s");
}

#[test]
fn an_agent_that_fails_hangs_or_floods_costs_only_its_case() {
    let dir = exam(json!([
        "say ok; echo it broke >&2; exit 3",
        "fail -32603 'no credit'",
        {"q": "say ok; stop=", "must_mention": "ok", "timeout_s": 5},
        "yes $(say $(seq 5000))",
        "cat /dev/zero",
        "yes >&2",
        "seq 2001 | sed s%.*%$(call '&' a b | tr -d ' ')%",
        "say ok; stop=max_tokens",
        "say ok; stop=cancelled",
        {"q": "borrow", "must_mention": "-32601"},
        "echo {; say news | sed s/agent_message_chunk/unheard_of/; say ok",
    ]));
    run(&dir, &format!("run s {AGENT} --run-dir run"))
        .exits(1)
        .says("ended (exit status: 3) without a reply: it broke")
        .says("no credit")
        .says("its words and calls passed the limit of 4 MiB")
        .says("one of its messages passed the limit of 32 MiB")
        .says("its output passed the limit of 64 MiB")
        .says("more than 2000 tool calls");
    let failed = "bot_error";
    assert_eq!(
        dir.column("run", "status"),
        json!([failed, failed, "timeout", failed, failed, failed, failed, "truncated", failed, "PASS", "PASS"])
    );
    assert_eq!(heard(&dir, "session/prompt").len(), 11);
    assert_eq!(settled(&dir, "s/2")[0]["received"], r#"{"text":"ok"}"#);
    assert!(!heard(&dir, "session/cancel").is_empty());
}

#[test]
fn an_agent_that_opens_no_session_suspends_the_run() {
    let dir = exam(json!(["say ok", "say ok"]));
    for (name, agent, why) in [
        ("a", "LOGGED_OUT=1 sh agent.sh", "log the agent in"),
        ("b", "VERSION=7 sh agent.sh", "speaks version 7"),
        ("c", "echo Usage: an agent", "Usage: an agent"),
    ] {
        run(&dir, &format!("run s --agent '{agent}' --run-dir {name}")).exits(75).says(why);
        run(&dir, &format!("resume {name} {AGENT}")).exits(0);
    }
    run(&dir, "run s --agent 'sleep 300' --timeout 0.1").exits(1).says("before the agent had opened a session");
}

#[test]
fn a_case_whose_files_keep_the_agent_from_starting_costs_only_itself() {
    let dir = exam(json!([{"q": "say ok", "files": ["upsetting"], "must_mention": "ok"}, "say ok"]));
    dir.write("s/upsetting", "settings");
    run(&dir, &format!("run s {AGENT} --run-dir run")).exits(1).says("bad settings");
    assert_eq!(dir.column("run", "status"), json!(["bot_error", "PASS"]));
}

#[test]
fn an_agents_calls_and_files_are_graded() {
    let dir = exam(json!([
        {"q": "call 1 read $PWD/.agents/skills/s/SKILL.md; say ok", "should_trigger": true},
        {"q": "unnamed activate_skill__1 $(cat $VIVA_PROJECT_DIR/title) a; say ok", "should_trigger": true},
        {"q": "say ok", "should_trigger": true},
        {"q": "may bash execute; say ok", "must_not_call": "bash"},
        {"q": "echo yes > out; say ok", "must_write": {"path": "out", "must_mention": "yes"}},
        {"q": "echo yes > other; say ok", "must_write": {"path": "out"}},
    ]));
    dir.write("title", r#"\"s\":Tends"#);
    run(&dir, &format!("run s {AGENT} --skill-mode catalog --run-dir run")).exits(1);
    assert_eq!(dir.column("run", "verdict"), json!(["pass", "pass", "fail", "fail", "pass", "fail"]));
}

#[test]
fn an_agents_ended_call_keeps_its_arguments_and_its_last_line_needs_no_end() {
    let case = |turn: &str| json!({"q": turn, "must_not_call": {"tool": "rm", "params": {"file": "a"}}});
    let dir = exam(json!([
        case("call 1 rm a; result 1 completed x; call 1 rm b | sed s/tool_call/tool_call_update/; say ok"),
        case("call 1 rm a; say ok; printf %s $(reply $(cat $VIVA_PROJECT_DIR/end)); exit"),
    ]));
    dir.write("end", "{'stopReason':'end_turn'}");
    run(&dir, &format!("run s {AGENT} --run-dir run")).exits(1);
    assert_eq!(
        (dir.column("run", "status"), dir.column("run", "response")),
        (json!(["FAIL", "FAIL"]), json!(["ok", "ok"]))
    );
}

#[test]
fn no_key_that_a_bot_was_given_is_kept() {
    let dir = exam(json!(["one", "two"])).env("SOME_API_KEY", "inherited-barley");
    let error = r#"{\"type\": \"error\", \"content\": \"401 $SOME_API_KEY\", \"debug\": \"$OWN_KEY\"}"#;
    dir.write("bot.sh", format!("echo \"[BOTMARK_A] ok $OWN_KEY\"; echo \"[BOTMARK_A] {error}\"; cat > /dev/null"));
    run(&dir, "run s --bot 'OWN_KEY=written-barley sh bot.sh' --run-dir run")
        .exits(1)
        .says("401 [KEY REMOVED BY VIVA]")
        .never_says("barley");
    assert_eq!(dir.column("run", "verdict")[0], "undecided");
    assert_eq!(dir.column("run", "response")[0], "ok [KEY REMOVED BY VIVA]");
    assert!(!dir.read_all("run").contains("barley"));
}
