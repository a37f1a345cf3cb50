//! Having a judge rule on what is open.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::{Budget, Ended, Grading, Job, Judge, JudgeRun, Listeners, Memory, NextCommand, Run, Tally, prepare};
use crate::candidate::ApiSpec;
use crate::exam::price::total;
use crate::exam::{Ask, Authority, Instrument, JudgePlan, Plan, Record, Ruling, SeatHistory, Spent};
use crate::grade::GradedRun;
use crate::report::{GateOutcome, conclusion};
use crate::review::judge::{Briefing, Briefs, Due, Place, Request};
use crate::review::{Author, agreement, all_findings};
use crate::store::{Hold, Journal};
use crate::support::{Error, digest, first_lines, settings};

/// About what a ruling on one finding takes, with room to think.
const TOKENS_FOR_A_RULING: usize = 400;

/// What `viva judge` takes.
#[derive(Debug, Clone, Default, Serialize, clap::Args)]
#[non_exhaustive]
pub struct Judging {
    /// Measure the judge against these rulings, and record nothing. With no candidate, its earlier rulings are measured
    #[arg(long, value_name = "RULINGS")]
    #[serde(serialize_with = "settings::lossy_option")]
    pub check: Option<PathBuf>,
    /// Who judges, and how.
    #[command(flatten)]
    #[serde(flatten)]
    pub judge: Judge,
    /// What the run, with all that it has cost so far, may come to.
    #[command(flatten)]
    #[serde(flatten)]
    pub budget: Budget,
    /// Who hears how it is going.
    #[command(flatten)]
    #[serde(flatten)]
    pub listeners: Listeners,
}

/// How judging came about.
pub struct Occasion {
    pub plan: JudgePlan,
    /// It is the second part of `run` or `resume`.
    pub follows_asking: bool,
    pub next_command: NextCommand,
}

impl Run {
    /// Has a judge rule on what is open, and on failures of wording. Its rulings are model-labelled.
    pub fn judge(&self, judging: &Judging) -> Result<Ended, Error> {
        let next_command =
            NextCommand::on("judge", self.path()).with(judging).with(&Grading { quotations: self.quotations });
        let (plan, judging) =
            (judging.judge.plan(None)?, &Judging { budget: judging.budget.opened()?, ..judging.clone() });
        judging.budget.blind_spot([&plan.instrument].into_iter())?;
        judging.budget.charge(|| self.spent(&ApiSpec::default(), &judging.judge.candidate.api))?;
        self.judge_on(Occasion { plan, follows_asking: false, next_command }, judging)
    }

    pub(crate) fn judge_on(&self, mut occasion: Occasion, judging: &Judging) -> Result<Ended, Error> {
        self.access.require_key()?;
        // Held throughout, so that two judges are never paid for the same findings.
        let (journal, _) = self.folder.hold(Hold::Engine)?;
        let (Judging { check, judge, listeners, .. }, author) = (judging, Author::model(occasion.plan.name()));
        let (graded, places) = match check {
            Some(known) => self.known_findings(known)?,
            None => self.due_findings(match () {
                () if judge.again => Due::Again,
                () if occasion.follows_asking => Due::New,
                () => Due::Open(&author.name),
            })?,
        };
        if check.is_some() && judge.candidate.kinds() == 0 {
            let earlier = self.graded_under(|rulings| rulings.retain(|ruling| ruling.authority == Authority::Model))?;
            if all_findings(&earlier).any(|target| target.finding.authority() == Some(Authority::Model)) {
                return Ok(Ended::with(self.path(), GateOutcome::Passed, agreement(&graded, &earlier)));
            }
        }
        if places.is_empty() {
            if !occasion.follows_asking {
                let again = if Due::Again.places(&graded).is_empty() {
                    ""
                } else {
                    "; --again asks about what one has ruled on"
                };
                listeners.note(&format!("Nothing is open to a judge{again}. {}", conclusion(&graded)));
            }
            return Ok(Ended::with(self.path(), GateOutcome::Passed, Vec::new()));
        }

        // Whatever is wrong with the judge is said before a folder is made for it.
        let identity = judge.try_out(&mut occasion.plan.instrument)?;
        let (plan, style) = (&occasion.plan, judge.style(&occasion.plan));
        let briefs = Arc::new(Briefs::new(graded, &places, (self.folder.paper(), &self.library().0), style));

        // Scripts count on `viva judge` putting every finding to their bot.
        let may_recall = (occasion.follows_asking || style.briefing == Briefing::Answer) && check.is_none();
        let remembered = identity.as_ref().filter(|_| may_recall && !self.is_of_sealed_exam());
        let mut memory = Memory::recall(
            remembered.map(|identity| digest::of_json(&(identity, plan.votes))),
            &briefs,
            &places,
            judge.again,
        );
        for folder in memory.salvage(&self.path().join("judge"), &briefs, plan.votes.get() as usize)? {
            JudgeRun::mark_closed(folder.path())?;
        }
        let requests = briefs.requests(memory.unknown(&places).into_iter());
        // The first release knew a bot's unfinished run by its command.
        let (may_try_again, identity) = (identity.is_some(), judge.candidate.bot.clone().or(identity));
        let tally = Tally::new(places.len(), plan.votes);
        let (run, is_check, folders) = (self.clone(), check.is_some(), Vec::new());
        let sitting = Sitting { run, journal, briefs, author, tally, memory, identity, is_check, folders };
        if requests.is_empty() {
            return sitting.conclude();
        }
        sitting.ask(requests, may_try_again, occasion, judging)
    }

    pub(crate) fn due_findings(&self, due: Due<'_>) -> Result<(GradedRun, Vec<Place>), Error> {
        let graded = self.graded()?;
        let places = due.places(&graded);
        Ok((graded, places))
    }

    /// The run under the rulings of a file alone, and the findings that those cover.
    fn known_findings(&self, path: &std::path::Path) -> Result<(GradedRun, Vec<Place>), Error> {
        let known = self.read_rulings(path, &self.graded_under(Vec::clear)?, &Author::person("known"))?.rulings;
        let known = known.into_iter().map(|ruling| Ruling { authority: Authority::Person, ..ruling }).collect();
        let graded = self.graded_under(|rulings| *rulings = known)?;
        let places = Due::Known.places(&graded);
        let problem = format!("no ruling in {} is on a finding that a judge would get", path.display());
        let fix = "give rulings on this run's open findings and missing terms";
        if places.is_empty() { Err(Error::usage(problem, fix)) } else { Ok((graded, places)) }
    }
}

/// A judge at work on a run, which it holds.
struct Sitting {
    run: Run,
    journal: Journal,
    briefs: Arc<Briefs>,
    author: Author,
    tally: Tally,
    memory: Memory,
    identity: Option<String>,
    is_check: bool,
    /// They stay open until the rulings are on disk, so that a kill costs none of their replies.
    folders: Vec<JudgeRun>,
}

impl Sitting {
    /// Puts `requests` to the judge, and then once more those whose replies could not be used.
    fn ask(
        mut self,
        requests: Vec<Request>,
        may_try_again: bool,
        occasion: Occasion,
        judging: &Judging,
    ) -> Result<Ended, Error> {
        let (listeners, JudgePlan { instrument, votes, price, .. }) = (&judging.listeners, &occasion.plan);
        let spec = &mut judging.judge.candidate.clone();
        spec.api.price.clone_from(price);
        let samples = if self.folders.is_empty() { *votes } else { NonZeroU32::MIN };
        let mut plan = Plan { instrument: instrument.clone(), samples, ..Plan::default() };
        if let Instrument::Model(model) = &mut plan.instrument {
            let most = requests.iter().map(|request| request.places.len()).max().unwrap_or(0);
            spec.api.make_room(model, most * TOKENS_FOR_A_RULING * (1 + self.folders.len()));
        }
        let (store, ledger) =
            JudgeRun::open(&self.run, self.briefs.paper(&requests, false).into(), plan.clone(), self.identity.clone())?;
        self.memory.label(&store, &self.briefs, &requests)?;
        let (runner, candidate) = prepare(spec, (listeners, &judging.budget), &mut plan.instrument, &ledger, false)?;
        let price = plan.instrument.model().and_then(|model| spec.api.price_of(model, Some(&ledger)));
        listeners.note(&self.briefs.estimate(&requests, samples.get() as usize));

        let (requests, run_dir) = (Arc::<[Request]>::from(requests), self.run.path().to_owned());
        let (briefs, asked) = (Arc::clone(&self.briefs), Arc::clone(&requests));
        let prompts = Box::new(move |ask: &mut Ask| briefs.complete(&asked[ask.case], ask));
        let next_command = occasion.next_command.clone();
        let job = Job {
            user: None,
            store,
            ledger,
            prompts: Some(prompts),
            run_dir,
            next_command,
            sequential_command: None,
            is_judge: true,
        };
        let (unfinished, second_round) = crossbeam_channel::bounded(1);
        let ended = runner.run(candidate, job, move |mut replies, has_halted| {
            let (graded, seats) = (&self.briefs.graded, replies.history()?.seats);
            let judged = |request: &Request| request.places[0].of(graded).case.seat();
            let judged = requests.iter().map(|request| (!self.run.is_of_sealed_exam()).then(|| judged(request)));
            let amounts = judged
                .zip(seats.chunks(samples.get() as usize))
                .filter(|(_, own)| own.iter().any(|seat| !seat.turns.is_empty()));
            let cost = |own: &[SeatHistory]| {
                total(own.iter().flat_map(|seat| &seat.costs).map(|cost| price.as_ref()?.of(cost)))
                    .filter(|_| price.is_some())
            };
            let spent =
                Spent { source: replies.name(), amounts: amounts.map(|(seat, own)| (seat, cost(own))).collect() };
            if !self.is_check && !spent.amounts.is_empty() {
                self.journal.append(vec![Record::Spent(spent)])?;
            }
            if has_halted {
                return Ok(None);
            }
            let complaints = self.tally.ballots.count(graded, &requests, &seats, samples.get() as usize);
            let (again, kept): (Vec<_>, _) =
                complaints.into_iter().partition(|complaint| may_try_again && complaint.second_try.is_some());
            self.tally.unusable.extend(kept.into_iter().map(|complaint| complaint.line));
            self.folders.push(replies);
            if again.is_empty() {
                return self.conclude().map(Some);
            }
            // Its receiver outlives this session.
            let _ = unfinished.send((self, again));
            Ok(None)
        });
        let Some((sitting, again)) = second_round.try_recv().ok().filter(|_| ended.halt.is_none()) else {
            return Ok(ended);
        };
        first_lines(again.iter().map(|complaint| format!("asking once more: {}", complaint.line)))
            .iter()
            .for_each(|line| listeners.note(line));
        sitting.ask(again.into_iter().filter_map(|complaint| complaint.second_try).collect(), false, occasion, judging)
    }

    fn conclude(self) -> Result<Ended, Error> {
        let Self { run, mut journal, briefs, author, tally, memory, is_check, folders, .. } = self;
        let (votes, mut lines) = memory.complete(tally.settled());
        let rulings = Tally::rulings(&briefs.graded, votes, &author);
        lines.splice(..0, tally.lines(&rulings));
        let ended = if is_check {
            lines.extend(agreement(&briefs.graded, &run.graded_under(|own| *own = rulings)?));
            Ended::with(run.path(), GateOutcome::Passed, lines)
        } else {
            let whereabouts = folders.last().map(JudgeRun::whereabouts).unwrap_or_default();
            journal.append([run.record_of(rulings)?].into_iter().chain(tally.warning(&whereabouts)).collect())?;
            run.ended(GateOutcome::Passed, lines).map(Tally::with_outcome)?
        };
        folders.into_iter().try_for_each(JudgeRun::close).map(|()| ended)
    }
}
