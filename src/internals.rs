//! Entry points for the benchmarks and the fuzz targets. They are not part of the API, and may change.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use serde_json::json;
use tokio_util::bytes::BytesMut;
use tokio_util::codec::Decoder;

use crate::exam::{Answer, Case, History, Ledger, Paper, Plan, SystemPrompt};
use crate::grade::{
    Bibliography, Checks, Document, Given, GradedTurn, Grader, IndexedLibrary, Key, Library, Rubric, RunInfo,
    RunRecord, Sources, Submission, grade_run,
};
use crate::report::Report;
use crate::suite::{Loaded, Selection, formats};
use crate::support::{Packed, Spool, input};

/// Calls `work` with a function that grades an answer to the case with a given id, and says how
/// many findings it has. Without `second_look`, only the literal reading is made.
pub fn with_grader<T>(suites: &Path, second_look: bool, work: impl FnOnce(&dyn Fn(&str, String) -> usize) -> T) -> T {
    let selection = Selection { paths: vec![suites.to_owned()], ..Selection::default() };
    let Loaded { paper, key, .. } = crate::suite::load(&selection).expect("the benchmark's suites load");
    let library = IndexedLibrary::new(&key.library);
    let graders: Vec<Grader<'_>> =
        key.suites.iter().zip(0..).map(|(sources, suite)| Grader::new(sources, &library, suite)).collect();
    let cases: std::collections::HashMap<&str, _> =
        key.with_cases(&paper).map(|case| (case.0.id.as_str(), case)).collect();
    work(&|case_id, text| {
        let ((case, rubric), answer) = (&cases[case_id], &Answer { text, ..Answer::default() });
        let submission = Submission {
            question: case.question(),
            checks: &rubric.turns[0],
            test_type: &rubric.test_type,
            answer,
            given: &Given::default,
        };
        let grader = &graders[case.suite];
        if second_look {
            grader.grade(submission).findings.len()
        } else {
            crate::grade::read_literally(&grader.prepare(submission), submission.checks).missing_mentions.len()
        }
    })
}

/// One case with every kind of check, and works of every kind under both kinds of rules.
static EXAM: LazyLock<(Arc<Paper>, Key)> = LazyLock::new(|| {
    let works = json!([
        {"id": "T48n2014", "title": "永嘉证道歌"},
        {"id": "Toh:1", "title": "山法 (Ri chos)"},
        {"id": "A:RiverTalks", "type": "compiled_teaching", "note": "First Rain / Long Night"},
        {"id": "RFC 1", "type": "pali_canon", "title": "Host Software", "url": "https://a.b/*"},
    ]);
    let scheme = json!({"presets": ["default", "doi", "arxiv", "rfc", "url"], "ids": ["K([0-9]*)"], "region": 5, "anywhere": true});
    let sources = Sources {
        shelves: vec![Bibliography { works: serde_json::from_value(works).expect("they are works") }],
        scheme: Some(serde_json::from_value(scheme).expect("it is a scheme")),
        quotations: true,
        ..Sources::default()
    };
    let fixture = json!({
        "q": "?", "must_cite": "T48n2014", "must_mention": ["观照", "a b"], "must_not_contain": ["胜于", "é"], "must_convey": "x",
        "must_have_rounds": "R", "must_cite_per_round": true, "must_recommend_existing_master": true, "max_length": 9, "must_not_match": "a*",
    });
    let parsed = formats::parse(Path::new("f.json"), &fixture.to_string()).ok().and_then(|mut all| all.pop()?.ok());
    let text = Document::material(
        "s/sources/a.md",
        "> 绝学无为闲道人，不除妄想不求真。 So the river runs on to the sea.\n\n【T48n2014】",
    );
    let library = Library { documents: vec![text], suites: vec![vec![0]] };
    let mut paper = Paper::default();
    let suite = paper.add_suite("s".to_owned(), SystemPrompt::new(""));
    let case = |index, turns| Case {
        id: format!("s/{index}"),
        suite,
        index,
        turns: vec!["?".to_owned(); turns],
        ..Case::default()
    };
    paper.cases = vec![case(0, 1), case(1, 2)];
    let conversation = Rubric { turns: vec![Checks::default(); 2], ..Rubric::default() };
    (
        Arc::new(paper),
        Key {
            suites: vec![sources],
            rubrics: vec![parsed.expect("it is a fixture").rubric, Packed::new(&conversation)],
            library,
        },
    )
});

/// Any bytes, through the pipe's codec.
pub fn protocol_lines(bytes: &[u8]) {
    let (mut codec, mut buffer) = (crate::protocol::ReplyCodec::with_limit(256), BytesMut::new());
    for chunk in bytes.chunks(61) {
        buffer.extend_from_slice(chunk);
        while let Ok(Some(_)) = codec.decode(&mut buffer) {}
        assert!(buffer.len() <= 256);
    }
    let _ = codec.decode_eof(&mut buffer);
}

/// Any text, through both passes of the grader and the HTML renderer.
pub fn citations(bytes: &[u8]) {
    static LIBRARY: LazyLock<IndexedLibrary<'static>> = LazyLock::new(|| IndexedLibrary::new(&EXAM.1.library));
    static GRADER: LazyLock<Grader<'static>> = LazyLock::new(|| Grader::new(&EXAM.1.suites[0], &LIBRARY, 0));
    let answer = &Answer { text: String::from_utf8_lossy(bytes).into_owned(), ..Answer::default() };
    let submission = Submission {
        question: "?",
        checks: &EXAM.1.rubrics[0].open().turns[0],
        test_type: "",
        answer,
        given: &Given::default,
    };
    let review = GRADER.grade(submission);
    // `viva review` offers evidence as a ruling's quote.
    assert!(
        review
            .findings
            .iter()
            .flat_map(|finding| &finding.evidence)
            .all(|evidence| answer.text.contains(&evidence.text))
    );
    crate::report::render_answer(&answer.text, &review.marks);
}

/// Any bytes as a journal; and, with checksums that verify, as its records. What opens must also report.
pub fn journal(bytes: &[u8]) {
    let ((paper, key), plan) = (&*EXAM, &Plan::default());
    for bytes in [bytes.to_vec(), crate::store::with_checksums(bytes)] {
        let mut ledger = Ledger::new(Arc::clone(paper), plan);
        let mut history = History::blank(&ledger);
        if crate::store::read_records(&bytes, |entry| ledger.apply(&entry.event).map(|()| history.add(&ledger, entry)))
            .is_ok()
        {
            let (info, library, key) = (RunInfo::default(), &key.library, Some(key));
            let record = RunRecord {
                price: None,
                info,
                is_of_sealed_exam: false,
                plan,
                seating: &ledger,
                pace: None,
                replayed: ledger.replayed().map(str::to_owned),
                history: &history,
                key,
                library,
                quotations: false,
                without_texts: false,
                rulings: &[],
            };
            let seat_at = |position: usize| Ok::<_, std::convert::Infallible>(history.seats[position].clone());
            let Ok(report) = grade_run(&record, &seat_at, Spool::default()).map(Report::new);
            drop((report.to_text(), report.to_json()));
        }
    }
}

/// Any text, as a sealed exam.
pub fn sealed_file(bytes: &[u8]) {
    if let Ok(decoded) = input::decode(bytes.to_vec()) {
        let _ = crate::store::seal::parse(&decoded.text);
    }
}

/// Any text, as a judge's reply and as a file of rulings.
pub fn judge_reply(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let said = GradedTurn { response: Some(text.to_string()), ..GradedTurn::default() };
    for written in crate::review::judge::objects_in(&text).unwrap_or_default() {
        assert!(said.own_words(written.quote()).is_none_or(|words| said.holds(&words)));
    }
    let _ = crate::review::parse(&text);
}

/// Any bytes, as fixtures in each format.
pub fn fixture_file(bytes: &[u8]) {
    if let Ok(decoded) = input::decode(bytes.to_vec()) {
        let text = input::with_lf(decoded.text);
        ["f.jsonl", "f.json", "f.yaml", "f.csv"]
            .into_iter()
            .for_each(|name| drop(formats::parse(Path::new(name), &text)));
    }
}

/// The fuzz targets' quick form: their seeds, spliced at random.
#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    fn spliced(target: &str) -> impl Strategy<Value = Vec<u8>> + use<> {
        let files = std::fs::read_dir(format!("{}/fuzz/seeds/{target}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut seeds: Vec<Vec<u8>> = files.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
        seeds.sort();
        let splices = prop::collection::vec((any::<Index>(), 0..12usize, any::<Index>(), 0..24usize), 0..5);
        (prop::sample::select(seeds), splices).prop_map(|(seed, splices)| {
            splices.into_iter().fold(seed.clone(), |mut bytes, (at, dropped, from, copied)| {
                let (at, from) = (at.index(bytes.len() + 1), from.index(seed.len()));
                bytes.splice(at..(at + dropped).min(bytes.len()), seed[from..].iter().take(copied).copied());
                bytes
            })
        })
    }

    macro_rules! never_panics {
        ($($target:ident),*) => {
            proptest! {
                #![proptest_config(crate::support::seeded::config())]
                $(#[test] fn $target(bytes in spliced(stringify!($target))) { super::$target(&bytes); })*
            }
        };
    }

    never_panics!(protocol_lines, citations, journal, sealed_file, judge_reply, fixture_file);
}
