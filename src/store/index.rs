//! `steps.index`: where each case stands in the paper and in the journal, so that a step reads only its own.
//!
//! It is a cache. It counts only while both files are as it last saw them, and is else made again from them.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io;
use std::ops::Range;

use super::journal::Line;
use super::rows::Table;
use crate::exam::{Case, Ledger, stem};
use crate::support::digest;

pub const INDEX: &str = "steps.index";

/// Makes a struct of numbers a row.
macro_rules! row {
    ($(#[$doc:meta])* $name:ident[$length:literal] { $($(#[$own:meta])* $field:ident,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default)]
        pub struct $name { $($(#[$own])* pub $field: u64,)* }

        impl $name {
            fn of([$($field),*]: [u64; $length]) -> Self { Self { $($field),* } }
            fn numbers(self) -> [u64; $length] { [$(self.$field),*] }
        }
    };
}

row! {
    /// The run as a whole. It is written last.
    Head[11] {
        /// Changes when the paper, the journal or viva does.
        stamp,
        journal_length,
        journal_crc,
        /// The bytes of the paper that hold its cases.
        cases_start,
        cases_end,
        cases,
        /// No case before this one is open.
        first_open,
        lines,
        seats_completed,
        questions,
        /// 1 if the last session was one of steps.
        is_in_steps,
    }
}

row! {
    /// One of the cases that the run asks.
    CaseRow[6] {
        start,
        length,
        crc,
        /// How many questions the cases before it have.
        first_question,
        /// Its last line's row, from 1.
        last_line,
        /// The bits of the time from which one of its seats is free. It is infinite if none is open.
        free_from,
    }
}

const HEAD: Table<11> = Table { start: 0 };

#[derive(Debug)]
pub struct Index {
    file: File,
    pub head: Head,
}

/// For each case, a row for its id and one for its stem, in the order of their hashes.
type Names = Table<2>;

/// A line of the journal, and the row of the case's line before it.
type Lines = Table<4>;

fn tables(cases: u64) -> (Table<6>, Names, Lines) {
    let of_cases = HEAD.then(1);
    let names = of_cases.then(cases);
    (of_cases, names, names.then(cases.saturating_mul(2)))
}

fn free_from(ledger: &Ledger, case: usize) -> u64 {
    let samples = ledger.samples() as usize;
    let leases = (case * samples..(case + 1) * samples).filter_map(|position| ledger.leased_until(position));
    leases.fold(f64::INFINITY, f64::min).to_bits()
}

fn line_row(Line { start, length, follows }: Line, previous: u64) -> [u64; 4] {
    [start, length.into(), follows.into(), previous]
}

impl Index {
    /// Writes the index of a whole run. `paper` is its file, in which each of its cases has one of `spans`.
    pub fn write(
        out: &mut dyn io::Write,
        head: Head,
        ledger: &Ledger,
        (paper, spans): (&[u8], &[Range<usize>]),
        lines: &[(usize, Line)],
    ) -> io::Result<()> {
        let firsts = ledger.first_samples();
        let head = Head { cases: firsts.len() as u64, lines: lines.len() as u64, ..head };
        let (of_cases, of_names, of_lines) = tables(head.cases);
        let mut last_lines = vec![0; firsts.len()];
        let link =
            |(row, &(case, line)): (u64, &(usize, Line))| line_row(line, std::mem::replace(&mut last_lines[case], row));
        let lines = Vec::from_iter((1..).zip(lines).map(link));
        out.write_all(&HEAD.encode(0, head.numbers()))?;
        let mut names = Vec::new();
        for (case, position) in firsts.enumerate() {
            let (span, own @ Case { id, .. }) = (&spans[ledger.case_number(position)], ledger.case(position));
            let row = CaseRow {
                start: span.start as u64,
                length: span.len() as u64,
                crc: crc32fast::hash(&paper[span.clone()]).into(),
                first_question: ledger.first_question(position) as u64,
                last_line: last_lines[case],
                free_from: free_from(ledger, case),
            };
            out.write_all(&of_cases.encode(case as u64, row.numbers()))?;
            names.extend([id, &stem(own)].map(|name| [digest::as_number(name), case as u64]));
        }
        names.sort_unstable();
        (0..).zip(names).try_for_each(|(row, name)| out.write_all(&of_names.encode(row, name)))?;
        (0..).zip(lines).try_for_each(|(row, line)| out.write_all(&of_lines.encode(row, line)))
    }

    pub fn open(file: File, stamp: u64) -> Option<Self> {
        let head = Head::of(HEAD.get(&file, 0)?);
        (head.stamp == stamp).then_some(Self { file, head })
    }

    fn case(&self, case: u64) -> Option<CaseRow> {
        tables(self.head.cases).0.get(&self.file, case).filter(|_| case < self.head.cases).map(CaseRow::of)
    }

    /// The cases that have one of `names` as their id or their stem, and of the others the first that is free at
    /// `now`, or else the one that will be soonest.
    pub fn choose(&mut self, names: &[&str], now: f64) -> Option<BTreeMap<u64, CaseRow>> {
        let mut chosen = BTreeMap::new();
        for case in names.iter().map(|name| self.named(name)).collect::<Option<Vec<_>>>()?.concat() {
            chosen.insert(case, self.case(case)?);
        }
        let (mut soonest, mut next) = (f64::INFINITY, None);
        for case in self.head.first_open..self.head.cases {
            let row = self.case(case)?;
            let free_from = f64::from_bits(row.free_from);
            self.head.first_open += u64::from(case == self.head.first_open && free_from == f64::INFINITY);
            if free_from < soonest && !chosen.contains_key(&case) {
                (soonest, next) = (free_from, Some((case, row)));
            }
            if soonest <= now {
                break;
            }
        }
        chosen.extend(next);
        Some(chosen)
    }

    fn named(&self, name: &str) -> Option<Vec<u64>> {
        let (names, wanted, rows) =
            (tables(self.head.cases).1, digest::as_number(name), self.head.cases.checked_mul(2)?);
        let (mut low, mut high) = (0, rows);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if names.get(&self.file, middle)?[0] < wanted { (middle + 1, high) } else { (low, middle) };
        }
        let from_there = (low..rows).map(|row| names.get(&self.file, row));
        from_there.take_while(|row| row.is_none_or(|[hash, _]| hash == wanted)).map(|row| Some(row?[1])).collect()
    }

    /// Oldest first.
    pub fn lines_of(&self, case: &CaseRow) -> Option<Vec<Line>> {
        let (mut lines, mut next) = (Vec::new(), case.last_line);
        while next > 0 {
            let [start, length, follows, previous] = tables(self.head.cases).2.get(&self.file, next - 1)?;
            lines.push(Line { start, length: length.try_into().ok()?, follows: follows.try_into().ok()? });
            next = (previous < next).then_some(previous)?;
        }
        lines.reverse();
        Some(lines)
    }

    /// Takes what a step made of the `chosen` cases, which are those of `ledger`. Each new line has its case there.
    pub fn update(
        mut self,
        chosen: BTreeMap<u64, CaseRow>,
        ledger: &Ledger,
        lines: &[(usize, Line)],
    ) -> io::Result<()> {
        let (of_cases, _, of_lines) = tables(self.head.cases);
        let mut last_lines: HashMap<usize, u64> = chosen.values().map(|row| row.last_line).enumerate().collect();
        for &(case, line) in lines {
            let previous = last_lines.insert(case, self.head.lines + 1).unwrap_or_default();
            of_lines.set(&self.file, self.head.lines, line_row(line, previous))?;
            self.head.lines += 1;
        }
        for (own, (case, row)) in chosen.into_iter().enumerate() {
            let row = CaseRow { last_line: last_lines[&own], free_from: free_from(ledger, own), ..row };
            of_cases.set(&self.file, case, row.numbers())?;
            // A reply that mends an unreadable one opens its conversation again.
            if f64::from_bits(row.free_from).is_finite() {
                self.head.first_open = self.head.first_open.min(case);
            }
        }
        // A head that outlived its rows in a power cut would vouch for the old ones.
        self.file.sync_data()?;
        HEAD.set(&self.file, 0, self.head.numbers())
    }
}
