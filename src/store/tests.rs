use std::fs;

use proptest::prelude::*;

use super::*;
use crate::exam::{Ledger, Outcome, Plan, Record, Reply, Settled};
use crate::grade::Key;
use crate::suite::Selection;

struct Written {
    folder: RunFolder,
    bytes: Vec<u8>,
    _scratch: tempfile::TempDir,
}

fn answer(ledger: &Ledger, position: usize, text: &str) -> Record {
    Record::Settled(Settled::new(ledger.asking(position), Reply::anonymous(Outcome::text(text))))
}

/// A run with these answers, and one case more.
fn written(answers: &[String]) -> Written {
    let scratch = tempfile::tempdir().unwrap();
    let paper = crate::exam::tests::paper(&[&vec![1; answers.len() + 1]]);
    let draft =
        Draft { plan: Plan::default(), paper, key: StoredKey::Open(Key::default()), selection: Selection::default() };
    let folder = RunFolder::create(Some(scratch.path()), draft).unwrap();
    let (mut journal, ledger) = folder.hold(Hold::Step).unwrap();
    journal
        .append(answers.iter().enumerate().map(|(position, text)| answer(&ledger, position, text)).collect())
        .unwrap();
    Written { bytes: fs::read(scratch.path().join("journal.jsonl")).unwrap(), folder, _scratch: scratch }
}

impl Written {
    fn replace(&self, bytes: &[u8]) {
        fs::write(self.folder.path().join("journal.jsonl"), bytes).unwrap();
    }

    fn answers(&self) -> Result<Vec<Outcome>, StoreError> {
        Ok(self
            .folder
            .history()?
            .0
            .seats
            .into_iter()
            .flat_map(|seat| seat.turns)
            .map(|settled| settled.outcome)
            .collect())
    }

    /// After a cut, every whole record is read, and a writer can go on from there.
    fn check_cut(&self, answers: &[String], cut: usize) {
        self.replace(&self.bytes[..cut]);
        let whole_lines = self.bytes[..(cut + 1).min(self.bytes.len())].iter().filter(|&&byte| byte == b'\n').count();
        let mut expected: Vec<Outcome> = answers[..whole_lines.saturating_sub(1)].iter().map(Outcome::text).collect();
        assert_eq!(self.answers().unwrap(), expected, "cut at {cut}");

        let (mut journal, ledger) = self.folder.hold(Hold::Step).unwrap();
        journal.append(vec![answer(&ledger, answers.len(), "after")]).unwrap();
        expected.push(Outcome::text("after"));
        assert_eq!(self.answers().unwrap(), expected, "cut at {cut}");
    }
}

#[test]
fn a_journal_cut_at_every_byte_opens_with_all_its_whole_records() {
    let records = std::env::var("VIVA_RECORDS").map_or(3, |records| records.parse().unwrap());
    let texts = ["plain", "多字节\n\u{2028}", r#"","crc":"00000000"}"#];
    let answers: Vec<String> = texts.into_iter().cycle().take(records).map(str::to_owned).collect();
    let run = written(&answers);
    (0..=run.bytes.len()).for_each(|cut| run.check_cut(&answers, cut));
    println!("{records} records, {} cuts", run.bytes.len() + 1);
}

#[test]
fn zeros_after_a_power_cut_are_a_torn_end_and_crlf_is_no_damage() {
    let run = written(&["kept".to_owned()]);
    let crlf = String::from_utf8(run.bytes.clone()).unwrap().replace('\n', "\r\n").into_bytes();
    for bytes in [[run.bytes.as_slice(), &[0; 500]].concat(), crlf] {
        run.replace(&bytes);
        run.folder.hold(Hold::Step).unwrap();
        assert_eq!(run.answers().unwrap(), [Outcome::text("kept")]);
    }
}

proptest! {
    #![proptest_config(crate::support::seeded::config())]

    #[test]
    fn any_answers_survive_any_cut(answers in prop::collection::vec("(?s:.){0,30}", 1..5), cut: prop::sample::Index) {
        let run = written(&answers);
        run.check_cut(&answers, cut.index(run.bytes.len() + 1));
    }

    #[test]
    fn any_changed_byte_is_an_error_that_leaves_the_file_alone(answers in prop::collection::vec(".{0,30}", 1..5), at: prop::sample::Index, flip in 1..=255u8) {
        let run = written(&answers);
        let mut damaged = run.bytes.clone();
        damaged[at.index(run.bytes.len() - 1)] ^= flip;
        run.replace(&damaged);
        prop_assert!(run.answers().is_err() && run.folder.hold(Hold::Engine).is_err());
        prop_assert_eq!(fs::read(run.folder.path().join("journal.jsonl")).unwrap(), damaged);
    }
}

#[test]
fn a_last_record_whose_newline_was_changed_is_damage_and_not_a_tear() {
    let run = written(&["kept".to_owned()]);
    run.replace(&[&run.bytes[..run.bytes.len() - 1], b"x"].concat());
    assert!(matches!(run.answers(), Err(StoreError::DamagedLine { line: 2, .. })));
}
