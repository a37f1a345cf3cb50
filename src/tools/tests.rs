use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::servers::Servers;
use crate::exam::ToolCall;
use crate::support::shell_path;

/// Where `tests/support/mcp_server.sh` notes what it did.
struct Notes(tempfile::TempDir);

impl Notes {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn command(&self, manner: &str) -> String {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/mcp_server.sh");
        format!("exec sh {} {} {manner}", shell_path(script.as_ref()), shell_path(self.0.path()))
    }

    async fn start(&self, manner: &str) -> Servers {
        Servers::start(&[self.command(manner)], 100.0).await.unwrap()
    }

    fn lines(&self, name: &str) -> Vec<String> {
        std::fs::read_to_string(self.0.path().join(name)).unwrap_or_default().lines().map(String::from).collect()
    }

    /// A zombie that nobody has reaped is as gone as viva can make it.
    fn running(&self) -> usize {
        let stats = self.lines("pids").into_iter().flat_map(|pid| std::fs::read_to_string(format!("/proc/{pid}/stat")));
        stats.filter(|stat| !stat.contains(") Z ")).count()
    }

    async fn until(&self, holds: impl Fn(&Self) -> bool) {
        let waiting = async {
            while !holds(self) {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(100), waiting).await.expect("it comes to hold");
    }
}

fn act(how: &str) -> ToolCall {
    ToolCall { tool: "act".to_owned(), params: json!({"how": how}) }
}

async fn answer(servers: &Servers, call: ToolCall) -> (String, bool) {
    let result = servers.call(call).await.unwrap();
    (result.result, result.is_error)
}

#[tokio::test]
async fn every_page_of_every_server_is_offered_and_a_call_goes_to_its_own() {
    let (first, second) = (Notes::new(), Notes::new());
    let servers = Servers::start(&[first.command("plain"), second.command("other")], 100.0).await.unwrap();
    let offer = |name| json!({"name": name, "description": format!("Does {name}."), "parameters": {"type": "object"}});
    assert_eq!(json!(servers.offers()), json!(["act", "rest", "other"].map(offer)));
    answer(&servers, ToolCall { tool: "other".to_owned(), params: Value::Null }).await;
    assert_eq!((first.lines("calls"), second.lines("calls")), (vec![], vec!["nothing".to_owned()]));
}

#[tokio::test]
async fn a_server_without_the_handshake_is_discovered() {
    let notes = Notes::new();
    assert_eq!(answer(&notes.start("modern").await, act("it")).await, ("did it".to_owned(), false));
}

#[tokio::test]
async fn a_server_that_is_of_no_use_says_why() {
    let notes = Notes::new();
    for (commands, timeout_s, why) in [
        (vec!["exit 127".to_owned()], 100.0, "`exit 127` ended (exit status: 127)"),
        (vec!["sleep 100".to_owned()], 0.1, "gave no answer within 0.1 s"),
        (vec![notes.command("unwilling")], 100.0, "answered with an error: no licence"),
        (vec![notes.command("empty")], 100.0, "offers no tools"),
        (vec![notes.command("toolless")], 100.0, "offers no tools"),
        (vec![notes.command("plain"), notes.command("modern")], 100.0, "two tools are named `act`"),
    ] {
        let error = Servers::start(&commands, timeout_s).await.unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
    notes.until(|notes| notes.running() == 0).await;
}

#[tokio::test]
async fn results_and_errors_become_text() {
    let notes = Notes::new();
    let servers = notes.start("plain").await;
    let media = "see\n[not shown: an image, image/png]\n[file:///a]\nA\n[not shown: binary data, file:///b]\n\
                 [a link to c: file:///c]";
    let long = format!("{}\n[cut: these are the first 262143 of 300000 bytes]", "好".repeat(87_381));
    for (call, text, is_error) in [
        (act("noisy"), "did noisy", false),
        (act("structured"), r#"{"n":1}"#, false),
        (act("media"), media, false),
        (act("long"), &long, false),
        (act("fail"), "it failed", true),
        (act("refuse"), "bad arguments", true),
        (act("ask"), "the tool asks its client for more input, which viva does not give", true),
        (ToolCall { params: json!("{\"how"), ..act("") }, "the arguments must be a JSON object", true),
        (ToolCall { tool: "none".to_owned(), ..act("") }, "no such tool", true),
    ] {
        assert_eq!(answer(&servers, call).await, (text.to_owned(), is_error));
    }
    assert_eq!((notes.lines("calls").len(), notes.lines("pids").len()), (7, 1));
}

#[tokio::test]
async fn a_fault_costs_only_its_own_call_which_is_sent_once() {
    for (how, timeout_s, why) in [
        ("die", 100.0, "ended (exit status: 3)"),
        ("hang", 3.0, "gave no answer within 3 s"),
        ("flood", 100.0, "limit of 32 MiB"),
        ("chatter", 100.0, "limit of 32 MiB"),
        ("pester", 100.0, "limit of 1000 messages"),
        ("values", 100.0, "limit of 200000 JSON values"),
        ("garble", 100.0, "broke the protocol"),
    ] {
        let notes = Notes::new();
        let servers = Servers::start(&[notes.command("plain")], timeout_s).await.unwrap();
        let calls = ["one", how, "two"];
        let results = join_all(calls.map(|how| servers.call(act(how)))).await;
        assert!(results[1].as_ref().is_err_and(|error| error.contains(why)), "{how}: {results:?}");
        assert_eq!([0, 2].map(|n| results[n].clone().unwrap().result), ["did one", "did two"]);
        assert_eq!(notes.lines("calls"), calls);
        drop(servers);
        notes.until(|notes| notes.running() == 0).await;
    }
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
async fn a_server_that_left_between_calls_costs_nothing() {
    let notes = Notes::new();
    let servers = notes.start("plain").await;
    assert_eq!(answer(&servers, act("last")).await.0, "did last");
    notes.until(|notes| notes.running() == 0).await;
    assert_eq!(answer(&servers, act("more")).await.0, "did more");
}

#[tokio::test]
async fn a_server_that_cannot_start_again_says_that_the_tool_did_not_run() {
    let notes = Notes::new();
    let once = format!("test -e {}/calls && exit 9; {}", shell_path(notes.0.path()), notes.command("plain"));
    let servers = Servers::start(&[once], 100.0).await.unwrap();
    assert!(servers.call(act("die")).await.unwrap_err().starts_with("`act` may or may not have run"));
    assert!(servers.call(act("more")).await.unwrap_err().starts_with("`act` was not called"));
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
async fn a_dropped_call_ends_its_server_and_closing_ends_a_stubborn_one() {
    let notes = Notes::new();
    let servers = notes.start("stubborn").await;
    tokio::select! {
        result = servers.call(act("hang")) => panic!("{result:?}"),
        () = notes.until(|notes| notes.running() == 2) => {}
    }
    notes.until(|notes| notes.running() == 0).await;
    assert_eq!(answer(&servers, act("child")).await.0, "did child");
    servers.close().await;
    notes.until(|notes| notes.running() == 0).await;
    assert!(notes.0.path().join("saw-the-end").exists());
}
