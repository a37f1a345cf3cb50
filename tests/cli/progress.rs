use hmac::{Hmac, KeyInit, Mac};
use serde_json::json;

use crate::support::server::{Response, Server};
use crate::support::terminal::Terminal;
use crate::support::{Workdir, shell_bot};

#[test]
fn the_owner_hears_at_the_start_each_quarter_and_the_end() {
    let dir = Workdir::with_cases(8);
    let mut live = dir.spawn("run s --heartbeat 0.01");
    assert_eq!(live.event("loading")["cases_total"], 8);
    let first = live.question();
    assert_eq!(live.event("heartbeat")["cases_completed"], 0);
    live.answer(&first, "a0.");
    live.answer_rightly(7);
    let ran = live.finish().exits(0);
    let openings: Vec<String> =
        ran.tagged("[BOTMARK_OWNER]").iter().map(|owner| owner["text"].as_str().unwrap()[..3].to_owned()).collect();
    assert_eq!(openings, ["Sta", "25%", "50%", "75%", "Fin"]);
    assert_eq!(ran.events("progress").last().unwrap()["pct"], 100.0);
    assert!(ran.stdout.lines().last().unwrap().contains(r#""event":"complete""#));
}

#[test]
fn the_webhook_gets_every_event_in_order_and_signed() {
    let server = Server::start(|_| Response::json(200, &json!({})));
    let dir = Workdir::with_cases(2).env("VIVA_WEBHOOK_SECRET", "shared");
    dir.fed(&format!("run s --progress-url {}/hook", server.url), "[BOTMARK_A] a0.\n[BOTMARK_A] a1.\n")
        .exits(0)
        .never_says("shared");
    let posts = server.requests();
    assert_eq!(
        posts.iter().map(|post| post.body["event"].clone()).collect::<Vec<_>>(),
        ["loading", "progress", "progress", "complete"]
    );
    for post in posts {
        let tag =
            Hmac::<sha2::Sha256>::new_from_slice(b"shared").unwrap().chain_update(&post.raw).finalize().into_bytes();
        assert_eq!(post.headers["x-viva-signature"], format!("sha256={}", hex::encode(tag)));
    }
}

#[test]
fn a_webhook_that_never_answers_holds_up_nothing_and_still_gets_the_last_event() {
    let server = Server::start(|_| Response::Silence);
    let dir = Workdir::with_cases(300).env("VIVA_PROGRESS_URL", &format!("{}/hidden-token", server.url));
    let mut live = dir.spawn("run s");
    live.answer_rightly(300);
    live.finish().exits(0).says("did not reach --progress-url").never_says("hidden-token");
    assert_eq!(server.requests().last().unwrap().body["event"], "complete");
}

#[test]
fn a_url_with_a_password_is_refused_without_being_repeated() {
    Workdir::with_cases(1).viva("run s --progress-url http://me:hunter2@127.0.0.1:1/").exits(2).never_says("hunter2");
}

#[test]
fn a_person_at_a_terminal_gets_a_bar_with_the_time_left() {
    let dir = Workdir::with_cases(2);
    dir.write("bot.sh", shell_bot("[ $n = 0 ] || until [ -e go ]; do sleep 0.05; done"));
    let mut terminal = Terminal::run(dir.command("run s --bot 'sh bot.sh'"));
    terminal.expect("1/2 cases").expect("left");
    dir.write("go", "");
    assert_eq!(terminal.expect("2 of 2 passed").exit_code(), Some(0));
    assert!(terminal.screen().contains("\x1b[32m"), "a terminal gets colour");
}

#[test]
fn no_color_is_honoured_on_a_terminal() {
    let dir = Workdir::with_cases(1).env("NO_COLOR", "1");
    dir.replayed("run", &["a0."]).exits(0);
    assert!(!Terminal::run(dir.command("report run")).expect("1 of 1 passed").screen().contains('\x1b'));
}
