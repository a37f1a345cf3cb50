//! Grading a whole run, from its history, its key and its rulings, on all cores.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{
    Accounts, CaseResult, GradedCase, GradedRun, Grader, IndexedLibrary, Money, Replies, Requests, RunRecord, Sheet,
    Sources, Submission, grade_case, run_info,
};
use crate::compat::provenance::Provenance;
use crate::exam::{Cost, Ruling, Seat, SeatHistory, Seating, Suite};
use crate::support::{Spool, parallel};

/// The seats that a thread grades at a time. It holds their answers meanwhile.
const BATCH: usize = 16;

/// Some seats of one suite. Its grader goes with its last batch.
struct Batch<'a> {
    suite: usize,
    seats: Range<usize>,
    grader: Arc<OnceLock<Grader<'a>>>,
}

struct GradedSeat {
    case: GradedCase,
    result: CaseResult,
    credits: Vec<(Seat, u32, String)>,
    costs: Vec<Cost>,
}

/// `seat_at` gives the history at a position. The whole cases go into `spool`.
pub fn grade_run<E: Send>(
    record: &RunRecord<'_>,
    seat_at: &(dyn Fn(usize) -> Result<SeatHistory, E> + Sync),
    spool: Spool,
) -> Result<GradedRun, E> {
    let &RunRecord { plan, seating, history, key, library, quotations, rulings, ref price, .. } = record;
    let (accounts, spool) = (Accounts::of(history, price.as_ref()), Arc::new(spool));
    let mut rulings_by_seat: HashMap<&Seat, Vec<&Ruling>> = HashMap::new();
    rulings.iter().for_each(|ruling| rulings_by_seat.entry(&ruling.seat).or_default().push(ruling));
    let as_graded = |own| match quotations {
        true => Cow::Owned(Sources { quotations, ..Sources::clone(own) }),
        false => Cow::Borrowed(own),
    };
    let sources = Vec::from_iter(key.iter().flat_map(|key| &key.suites).map(as_graded));
    let library = &IndexedLibrary::new(library);

    let grade_seat = |position: usize, suite: usize, grade: &dyn Fn(Submission<'_>) -> _| {
        let (seat, answers) = (seating.seat(position), seat_at(position)?);
        let rubric = key.map(|key| key.rubrics[seating.case_number(position)].open());
        let sheet = Sheet {
            tools: seating.tools(position),
            rubric: rubric.as_ref(),
            sources: key.map(|key| &key.suites[suite]),
            sample: (plan.samples.get() > 1).then_some(seat.sample),
            rulings: rulings_by_seat.get(&seat).map_or(&[], Vec::as_slice),
            max_output_tokens: plan
                .instrument
                .model()
                .map(|model| model.budget_of(&seating.paper().suites[suite].name)),
        };
        let (credits, costs) = (answers.credits(), answers.costs.clone());
        let (money, reused) = (accounts.of_seat(&seat, &answers), accounts.is_reused(&seat));
        let case = GradedCase { money, reused, ..grade_case(&sheet, answers, grade) };
        let case = if record.without_texts { case.without_texts() } else { case };
        Ok(GradedSeat { result: CaseResult::of(&case, &spool), case, credits, costs })
    };
    let (mut graded, mut replies) = (GradedRun::keeping_cases_in(Arc::clone(&spool)), Replies::default());
    let mut requests: Vec<(usize, Requests)> = Vec::new();
    parallel::in_order(
        batches(seating),
        seating.total().div_ceil(parallel::CASES_PER_THREAD),
        |Batch { suite, seats, grader }| {
            let grader = || sources.get(suite).map(|own| grader.get_or_init(|| Grader::new(own, library, suite)));
            let grade =
                |submission: Submission<'_>| grader().map(|grader| grader.grade(submission)).unwrap_or_default();
            Ok((suite, seats.map(|position| grade_seat(position, suite, &grade)).collect::<Result<Vec<_>, E>>()?))
        },
        |(suite, seats)| {
            if requests.last().is_none_or(|(last, _)| *last != suite) {
                let Suite { name, listed, .. } = &seating.paper().suites[suite];
                let is_stable = !history.changed_suites.contains(name);
                let provenance = listed.as_ref().map(|listed| Provenance::of(listed, &plan.served_tools, is_stable));
                graded.begin_suite(name.clone(), None, provenance);
                requests.push((suite, Requests::default()));
            }
            for GradedSeat { case, result, credits, costs } in seats {
                graded.add_result(&case, result);
                replies.add(&credits, &costs);
                requests.last_mut().map(|(_, own)| own.add(&costs));
            }
        },
    )?;
    graded.suites.iter_mut().zip(requests).for_each(|(suite, (_, mut own))| suite.usage = own.usage());
    graded.info = run_info(record, replies);
    graded.info.money = Money::sum([graded.sums.money(), accounts.of_no_seat()].into_iter());
    (graded.model, graded.price) = (plan.instrument.model().cloned(), price.clone());
    (graded.pace, graded.interrupted) = (record.pace, history.interrupted);
    Ok(graded)
}

fn batches<'a>(seating: &Seating) -> impl Iterator<Item = Batch<'a>> {
    let after = move |last: Option<&Batch<'a>>| {
        let start = Some(last.map_or(0, |last| last.seats.end)).filter(|&start| start < seating.total())?;
        let suite = seating.case(start).suite;
        let own = (start..seating.total()).take(BATCH).take_while(|&position| seating.case(position).suite == suite);
        let grader = last.filter(|last| last.suite == suite).map(|last| Arc::clone(&last.grader)).unwrap_or_default();
        Some(Batch { suite, seats: start..start + own.count(), grader })
    };
    std::iter::successors(after(None), move |last| after(Some(last)))
}
