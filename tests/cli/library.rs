//! A program does through the library what the command line does.

use serde::Deserialize;
use serde_json::json;
use viva::{
    Author, Claim, Comparison, Exam, Format, GateOutcome, Gates, Judging, Options, Run, Signing, Spec, Steps, Suites,
};

use crate::rulings::ruling;
use crate::support::Workdir;
use crate::support::server::{Response, Server};

fn model(server: &Server) -> Spec {
    Spec::deserialize(json!({"provider": "openai", "model": "m", "base_url": server.url, "max_retries": 0})).unwrap()
}

#[test]
fn a_model_is_examined_resumed_judged_gated_and_compared() {
    let server = Server::start(|request| match request.prompt().as_str().unwrap() {
        "q1" if request.number < 3 => Response::json(401, &json!({})),
        "q2" => Response::chat("other words", "stop"),
        brief if brief.starts_with('{') => Response::chat(r#"{"ruling": "met", "quote": "other"}"#, "stop"),
        _ => Response::right(request),
    });
    let dir = Workdir::with_cases(3);
    let mut options = Options::default();
    options.candidate = model(&server);
    options.gates.min_pass = vec!["90".parse().unwrap()];
    let stopped = Exam::load(dir.path("s")).unwrap().run(Some(&dir.path("run")), &options).unwrap();
    assert!(stopped.suspension().unwrap().contains("401") && stopped.summary.outcome == GateOutcome::Failed);

    let run = Run::open(stopped.run_dir).unwrap();
    let ended = run.resume(&options, false).unwrap();
    assert!(ended.summary.lines[0].starts_with("Gate broken: --min-pass 90%: 2 of 3"), "{ended:?}");
    let before = ended.report.unwrap();
    assert_eq!(
        before.render(Format::Junit),
        dir.viva("report run --format junit").stdout.replace("review run", &format!("review {}", run.path().display()))
    );
    let again = Exam::only_failed(&run, &Suites::default()).unwrap().unwrap();
    assert!(again.dry_run(&options).unwrap().to_string().starts_with("s/2  q2\nEstimate"));

    let mut judging = Judging::default();
    judging.judge.candidate = model(&server);
    let after = run.judge(&judging).unwrap().report.unwrap();
    assert_eq!(options.gates.check(&[run], None).unwrap().outcome, GateOutcome::Passed);
    assert_eq!(Comparison::new(("a", &after), ("b", &before)).unwrap().regression(), Some(GateOutcome::Failed));
}

#[test]
fn a_sealed_exam_is_answered_in_steps_and_shards_then_merged_ruled_and_signed() {
    let dir = Workdir::with_cases(2);
    assert_eq!(Suites::at(dir.path("s")).lint().unwrap().cases, 2);
    Exam::load(dir.path("s")).unwrap().seal(dir.path("exam.viva"), "words").unwrap();
    let shards = ["1/2", "2/2"].map(|part| {
        let run =
            Exam::load(dir.path("exam.viva")).unwrap().shard(part.parse().unwrap()).start(dir.path(part)).unwrap();
        let (steps, claim) = (Steps::open(run.path()).unwrap(), Claim::default());
        let question = steps.next(&claim).unwrap().question().unwrap();
        assert!(steps.answer(&question.ask_id, "a0.".to_owned(), &claim).unwrap().is_done());
        assert_eq!(json!(run.finish(&Gates::default(), false).unwrap().0)["status"], "COMPLETED");
        run.path().to_owned()
    });
    let (run, _) = Run::merge(&shards, Some(&dir.path("whole"))).unwrap();
    dir.write_lines("rulings.jsonl", &[ruling(1, "mention", "a1.", "met", "a0.")]);
    assert!(run.is_sealed() && run.rule(dir.path("rulings.jsonl"), &Author::person("Ada")).is_err());
    let ruled = run.unseal("words").unwrap().rule(dir.path("rulings.jsonl"), &Author::person("Ada")).unwrap();
    assert_eq!((ruled.applied, ruled.report.verdicts().pass), (1, 2));

    dir.write("report.json", ruled.report.to_json());
    let mut signing = Signing::default();
    signing.target = Some(dir.path("report.json"));
    signing.sign("key").unwrap();
    assert_eq!(
        ["key", "other"].map(|key| signing.verify(key).unwrap().outcome),
        [GateOutcome::Passed, GateOutcome::Failed]
    );
}

#[test]
fn a_spec_is_read_from_any_table_and_held_to_the_rules_of_its_flags() {
    #[derive(Deserialize)]
    struct Roles {
        judge: Spec,
        candidates: Vec<Spec>,
    }
    let text = "candidates = [{bot = 'true', window = 0}, {bot = 'true', provider = 'openai', model = 'm'}]\n[judge]\nprovider = 'nobody'";
    let Roles { judge, candidates } = toml::from_str(text).unwrap();
    let dir = Workdir::with_cases(1);
    for (spec, complaint) in candidates.into_iter().chain([judge]).zip(["--window", "more than one", "no provider"]) {
        let mut options = Options::default();
        options.candidate = spec;
        let refusal = Exam::load(dir.path("s")).unwrap().run(Some(&dir.path("run")), &options).unwrap_err();
        assert!(refusal.to_string().contains(complaint) && !dir.path("run").exists(), "{refusal}");
    }
}
