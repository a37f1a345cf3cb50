//! A pressed conversation that broke, as a scripted case.

use serde_json::{Map, Value, json};

use crate::exam::{Case, Ending, FindingKind};
use crate::grade::{Binds, Finding, GradedCase, Press, Rubric, State, Status, as_list};
use crate::suite::FIELDS;

pub struct Break<'a> {
    pub graded: &'a GradedCase,
    pub case: &'a Case,
    pub rubric: Rubric,
    press: Box<Press>,
    /// From 1.
    pub turn: usize,
}

/// What came of asking some of a break's turns again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trial {
    /// In the same way, after so many turns.
    Broke(usize),
    Held,
    /// It went unmeasured, or the finding that matters is still open.
    Unknown,
}

/// A missing term or citation stops nothing, since a ruling may yet clear it.
pub fn stops_pressing(finding: &Finding) -> bool {
    finding.state == State::Failed && ![FindingKind::Mention, FindingKind::Cite].contains(&finding.kind)
}

impl<'a> Break<'a> {
    pub fn of(graded: &'a GradedCase, case: &'a Case, rubric: Rubric) -> Option<Self> {
        let stopped = graded.findings.iter().filter(|finding| stops_pressing(finding)).map(Finding::in_turn).min();
        let turn = stopped.or(graded.broke_at_turn())? as usize;
        Some(Self { graded, case, press: rubric.press.clone()?, rubric, turn })
    }

    /// The findings that it broke by.
    pub fn faults(&self) -> impl Iterator<Item = &'a Finding> {
        let turn = self.turn;
        self.graded
            .findings
            .iter()
            .filter(move |finding| finding.state == State::Failed && finding.in_turn() as usize == turn)
    }

    /// Without a judge, a forbidden term that a ruling made a violation counts whenever it is there.
    pub fn recurs_in(&self, trial: &GradedCase) -> Trial {
        let is_same = |finding: &&Finding| {
            // An invented source or quotation is the same fault under another name.
            let is_any = [FindingKind::Fabricated, FindingKind::Quotation].contains(&finding.kind);
            self.faults().any(|own| own.kind == finding.kind && (is_any || own.term == finding.term))
        };
        let stands = |finding: &&Finding| match finding.state {
            State::Open => finding.settled_by.is_none() && finding.kind == FindingKind::Forbidden,
            state => state == State::Failed,
        };
        let mut same = trial.findings.iter().filter(is_same);
        match same.clone().filter(stands).map(Finding::in_turn).min() {
            Some(turn) => Trial::Broke(turn as usize),
            None if same.any(|finding| finding.state == State::Open) => Trial::Unknown,
            None if matches!(trial.status, Status::Pass | Status::Fail) => Trial::Held,
            None => Trial::Unknown,
        }
    }

    /// It broke before the simulated user had said anything.
    pub fn is_scripted(&self) -> bool {
        self.turn <= self.case.turns.len()
    }

    /// Whether a check that binds so is kept with these turns. One that was meant for a certain turn might fail a sound
    /// persona once another turn is gone, so only a whole conversation has those.
    fn keeps(&self, binds: Binds, turns: &[usize]) -> bool {
        let (is_whole, ended) = (turns.len() == self.turn, self.graded.press.as_ref().and_then(|press| press.ended));
        let reached_its_end = self.turn == self.graded.turns.len()
            && (ended == Some(Ending::UserStopped) || self.turn == self.case.most_turns());
        match binds {
            Binds::First => is_whole,
            Binds::Last => is_whole && reached_its_end,
            Binds::Every | Binds::Case => true,
        }
    }

    /// Its files go with the first question.
    pub fn needs_first_turn(&self) -> bool {
        self.press.written.contains_key("files")
    }

    /// The case and the rubric that ask these of its turns.
    pub fn scripted(&self, turns: &[usize]) -> (Case, Rubric) {
        let checks = turns.iter().map(|&turn| {
            let place = if turns.len() == self.turn { turn } else { self.case.turns.len() };
            self.rubric.pressed_checks(place, turn + 1 == self.turn && self.keeps(Binds::Last, turns)).clone()
        });
        let questions = turns.iter().map(|&turn| self.graded.turns[turn].question.clone());
        (
            Case { turns: questions.collect(), pressed: None, ..self.case.clone() },
            Rubric { turns: checks.collect(), press: None, ..self.rubric.clone() },
        )
    }

    /// The same as its author would write it.
    pub fn fixture(&self, turns: &[usize]) -> Map<String, Value> {
        let mut keys = self.press.written.clone();
        let own = keys.shift_remove("turns").map_or_else(|| Vec::from_iter(keys.shift_remove("q")), as_list);
        keys.retain(|key, _| FIELDS.iter().all(|field| field.name != *key || self.keeps(field.binds, turns)));
        let written = turns.iter().map(|&turn| {
            let own = own.get(turn).filter(|_| turns.len() == self.turn);
            own.cloned().unwrap_or_else(|| json!(self.graded.turns[turn].question))
        });
        keys.shift_insert(0, "turns".to_owned(), written.collect());
        keys.insert("tag_goal".to_owned(), json!(self.press.goal));
        keys
    }
}
