mod checks;
mod citations;
mod damage;
mod numbers;
mod second_look;
mod terms;

use std::path::Path;

use serde_json::{Value, json};

use super::sources::{Bibliography, Sibling};
use super::*;
use crate::exam::Answer;
use crate::suite::formats;

fn sources(works: &Value) -> Sources {
    Sources {
        shelves: vec![Bibliography { works: serde_json::from_value(works.clone()).unwrap() }],
        ..Sources::default()
    }
}

/// Declared works of every kind that the default rules know.
fn library() -> Sources {
    let mut library = sources(&json!([
        {"id": "T48n2014", "title": "永嘉证道歌"},
        {"id": "T48n2013", "title": "禅宗永嘉集"},
        {"id": "X05n0077", "title": "云水问答录上编"},
        {"id": "J12nB034"},
        {"id": "Toh:9001", "title": "山居要诀 (Ri chos, 《山法》)"},
        {"id": "BDRC:W9XY12"},
        {"id": "PTS:Mil", "title": "弥兰王问经 (Milindapañha)"},
        {"id": "Lee:RiverTalks", "title": "River Talks for Beginners"},
        {"id": "Lee:Collected", "type": "compiled_teaching", "note": "First Rain / Long Night 等，另有 One"},
        {"id": "Hill-songs"},
        {"id": "Canon", "type": "pali_canon"},
    ]));
    let sibling = |folder: &str, names: &[&str]| Sibling {
        folder: folder.into(),
        names: names.iter().map(|name| (*name).into()).collect(),
    };
    library.catalogue =
        vec![sibling("master-yi", &["甲师"]), sibling("master-er", &["乙师"]), sibling("master-guide", &[])];
    library
}

struct Graded {
    passes: bool,
    literal: Literal,
    review: Assessment,
}

impl Graded {
    fn verdict(&self) -> Verdict {
        Verdict::of(&self.review.findings)
    }

    /// Each finding as `state kind term`.
    fn findings(&self) -> Vec<String> {
        self.review
            .findings
            .iter()
            .map(|finding| format!("{:?} {} {}", finding.state, finding.kind, finding.term).to_lowercase())
            .collect()
    }
}

fn grade_answer(sources: &Sources, mut fixture: Value, answer: &Answer) -> Graded {
    fixture["q"] = fixture.get("q").cloned().unwrap_or("?".into());
    let fixture = formats::parse(Path::new("f.jsonl"), &fixture.to_string()).unwrap().remove(0).unwrap();
    let submission = Submission {
        question: &fixture.turns[0],
        checks: &fixture.rubric.turns[0],
        test_type: &fixture.rubric.test_type,
        answer,
    };
    let review = Grader::new(sources).grade(submission);
    Graded { passes: review.passes, literal: review.literal.clone(), review }
}

fn grade_with(sources: &Sources, fixture: Value, text: &str) -> Graded {
    grade_answer(sources, fixture, &Answer { text: text.into(), ..Answer::default() })
}

fn grade(fixture: Value, text: &str) -> Graded {
    grade_with(&library(), fixture, text)
}
