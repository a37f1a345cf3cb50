use serde_json::{Value, json};

use crate::support::terminal::Terminal;
use crate::support::{Desk, reply};

const OWNER: &str = "--passphrase-file passphrase";

fn sealed() -> Desk {
    let desk = Desk::new();
    let case = |q: &str| json!({"q": q, "must_mention": "HIDDEN-TERM", "test_type": "HIDDEN-TYPE", "difficulty": "HIDDEN-LEVEL", "note": "HIDDEN-TAG"});
    desk.suite("s", &[case("q0"), case("q1")]);
    desk.write("s/meta.json", r#"{"sources": [{"id": "HIDDEN-SOURCE"}]}"#);
    desk.write("passphrase", "correct horse\r\n");
    desk.viva(&format!("seal s -o exam.viva {OWNER}")).exits(0).never_says("horse");
    std::fs::remove_dir_all(desk.path("s")).unwrap();
    desk
}

#[test]
fn a_sealed_exam_is_sat_without_the_key_and_its_folder_never_shows_it() {
    let desk = sealed();
    assert!(!desk.read("exam.viva").contains("HIDDEN") && desk.read("exam.viva").contains("You are s."));
    desk.viva("run exam.viva --dry-run --json").exits(0).never_says("HIDDEN");
    desk.viva("run exam.viva --min-pass 50").exits(2).says("sealed");
    desk.fed("run exam.viva --run-dir run", "[BOTMARK_A] first\n").exits(75);
    let done = desk.fed("resume run", "[BOTMARK_A] second\n").exits(0).never_says("HIDDEN");
    assert_eq!(done.events("complete")[0]["verdicts"], Value::Null);
    assert_eq!(desk.column("run", "status"), json!(["sealed", "sealed"]));
    desk.viva("finish run").exits(0);
    desk.viva("gate run").exits(2);

    desk.write_lines("rulings.jsonl", &[crate::rulings::ruling(0, "mention", "HIDDEN-TERM", "met", "first")]);
    desk.viva("rule run rulings.jsonl").exits(2).says("passphrase");
    desk.viva(&format!("rule run rulings.jsonl {OWNER}")).exits(0);
    let vote =
        reply(&json!({"content": json!({"ruling": "met", "quote": "second", "reason": "HIDDEN-TERM"}).to_string()}));
    desk.fed(&format!("judge run {OWNER}"), vote).exits(0).says("2 of 2 passed");
    desk.viva(&format!("report run {OWNER} -o run/report.html")).exits(2).says("would show the sealed key");
    assert!(!desk.read_all("run").contains("HIDDEN") && !desk.path("run/report.json").exists());
}

#[test]
fn a_wrong_passphrase_or_a_changed_file_is_exit_2() {
    let desk = sealed();
    desk.shell("VIVA_PASSPHRASE=wrong viva run exam.viva").exits(2).says("passphrase is wrong");
    let text = desk.read("exam.viva");
    for (from, to, complaint) in [
        ("\"q1\"", "\"easier\"", "was changed"),
        ("You are s.", "You are t.", "was changed"),
        ("600000", "4000000000", "outside the limits"),
        ("600000", "1", "outside the limits"),
        ("\"viva_sealed_exam\": 2", "\"viva_sealed_exam\": 3", "upgrade viva"),
    ] {
        desk.write("changed.viva", text.replace(from, to));
        desk.viva("run changed.viva").exits(2).says(complaint);
    }
    // A cheat can mend the checksum, and then sits an exam that the key will not open for.
    let mut exam: Value = serde_json::from_str(&text.replace("\"q1\"", "\"easier\"")).unwrap();
    exam["checksum"] =
        hex::encode(<sha2::Sha256 as sha2::Digest>::digest(json!([exam["paper"], exam["lockbox"]]).to_string())).into();
    desk.write("changed.viva", exam.to_string());
    desk.fed("run changed.viva --run-dir run", "[BOTMARK_A] x\n[BOTMARK_A] y\n").exits(0);
    desk.viva(&format!("report run {OWNER}")).exits(2).says("was changed");
}

#[test]
fn a_passphrase_is_typed_twice_unseen_and_is_never_an_argument() {
    let desk = Desk::with_cases(1);
    desk.viva("seal s -o exam.viva").exits(2).says("needs a passphrase");
    desk.viva("seal s -o exam.viva --passphrase x").exits(2);
    let mut terminal = Terminal::run(desk.command("seal s -o exam.viva"));
    terminal.expect("Passphrase:").press("typed words\n").expect("Once more:").press("typed words\n");
    assert_eq!(terminal.expect("Sealed 1 case").exit_code(), Some(0));
    assert!(!terminal.screen().contains("typed"));
    desk.env("VIVA_PASSPHRASE", "typed words")
        .fed("run exam.viva", "[BOTMARK_A] wrong\n")
        .exits(1)
        .says("missing term");
}

#[test]
fn a_signature_covers_the_report_the_exam_and_the_answers() {
    let desk = Desk::with_cases(2).env("VIVA_SIGNING_KEY", "signing words");
    desk.replayed("run", &["wrong"]);
    desk.viva("sign run").exits(0);
    desk.shell("cp run/report.json run/report.json.sig .; cp report.json signed.json").exits(0);
    desk.viva("verify run").exits(0).says("exam and answers");
    desk.shell("VIVA_SIGNING_KEY=other viva verify report.json").exits(1).says("key is wrong");
    desk.write("report.json", desk.read("report.json").replace("\"FAIL\"", "\"PASS\""));
    desk.viva("verify report.json").exits(1).says("report was changed");
    desk.viva("answer run --id s/1 --text a1.").exits(0);
    desk.shell("cp run/report.json.sig signed.json.sig").exits(0);
    desk.viva("verify run --report signed.json").exits(1).says("answers have changed");
    assert!(!desk.read_all("run").contains("signing words"));
}

#[test]
fn a_summary_says_when_the_bot_could_have_read_the_key() {
    let desk = Desk::with_cases(1).env("VIVA_PASSPHRASE", "words");
    desk.write("bot.sh", crate::support::shell_bot(""));
    desk.viva("run s --bot 'sh bot.sh'").exits(0).says("could have read key.json").says("`viva seal`");
    desk.replayed("run", &["a0."]).exits(0).never_says("key.json");
    desk.viva("seal s -o exam.viva").exits(0);
    desk.viva("run exam.viva --bot 'sh bot.sh'").exits(0).never_says("key.json");
}
