use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use proptest::prelude::*;

use super::paper::{Case, Paper, SystemPrompt};
use super::step::Actor;
use super::syncs::SPACING;
use super::*;
use crate::support::json;

const LIMIT: Duration = Duration::from_secs(10);

/// One suite for each list, with a case of so many turns for each number.
pub fn paper(suites: &[&[usize]]) -> Arc<Paper> {
    let mut paper = Paper::default();
    for (name, cases) in ["a", "b", "c"].into_iter().zip(suites) {
        let suite = paper.add_suite(name.into(), SystemPrompt::new(name));
        for (index, turns) in cases.iter().enumerate() {
            let turns = (0..*turns).map(|turn| format!("{name}{index} turn {turn}")).collect();
            paper.cases.push(Case { id: format!("{name}/{index}"), suite, index, turns, ..Case::default() });
        }
    }
    Arc::new(paper)
}

fn bot(window: usize, restartable: bool) -> Handling {
    Handling { timeout_s: Some(LIMIT.as_secs_f64()), restartable, ..Handling::holding(window) }
}

/// Drives an interview as the engine does, and checks on the way what must always hold.
struct Driver {
    interview: Interview,
    /// What a resume would see: the saved records, and nothing else.
    disk: Ledger,
    saved: Vec<Record>,
    /// How many of them were there at each sync.
    synced: Vec<usize>,
    is_paid: bool,
    asked: Vec<Ask>,
    now: Instant,
}

impl Driver {
    fn new(paper: &Arc<Paper>, plan: &Plan, handling: Handling, saved: Vec<Record>) -> Self {
        let replayed = || {
            let mut ledger = Ledger::new(Arc::clone(paper), plan);
            saved.iter().for_each(|record| ledger.apply(record).unwrap());
            ledger
        };
        let mut driver = Self {
            interview: Interview::new(replayed(), handling, Vec::new()),
            disk: replayed(),
            synced: vec![saved.len()],
            saved,
            is_paid: handling.paid,
            asked: Vec::new(),
            now: Instant::now(),
        };
        driver.act();
        driver
    }

    fn act(&mut self) {
        while let Some(action) = self.interview.poll_action(self.now) {
            if !matches!(action, Action::Save(_)) {
                assert_eq!(
                    self.disk.completed(),
                    self.interview.ledger().completed(),
                    "an action came out before its records"
                );
            }
            let may_come_early = match action {
                Action::Save(_) | Action::Sync => true,
                Action::Ask(_) => self.is_paid,
                _ => false,
            };
            assert!(may_come_early || self.is_synced(), "{action:?} came out before a sync");
            match action {
                Action::Sync => self.synced.push(self.saved.len()),
                Action::Call(..) | Action::Press(_) => unreachable!("there is no server and no simulated user"),
                Action::Save(records) => {
                    records.iter().for_each(|record| self.disk.apply(record).unwrap());
                    self.saved.extend(records);
                }
                Action::Ask(ask) => self.asked.push(*ask),
                Action::Tell(Notice::Progress { completed }) => assert!(completed <= self.disk.completed()),
                Action::Tell(_) | Action::Restart => {}
            }
        }
        let is_due_soon = self.interview.next_deadline().is_some_and(|due| due <= self.now + SPACING);
        assert!(self.is_synced() || (self.interview.is_waiting() && is_due_soon), "a sync is left undone");
    }

    fn is_synced(&self) -> bool {
        self.synced.last() == Some(&self.saved.len())
    }

    fn reply(&mut self, reply: Reply) {
        self.interview.handle_reply(reply);
        self.act();
    }

    fn wait(&mut self, time: Duration) {
        self.now += time;
        self.interview.handle_timeout(self.now);
        self.act();
    }

    fn prompts(&self) -> Vec<&str> {
        self.asked.iter().map(|ask| ask.prompt.as_str()).collect()
    }

    fn answers(&self) -> impl Iterator<Item = (&Asking, &str)> {
        self.saved.iter().filter_map(|record| match record {
            Record::Settled(Settled { asking, outcome: Outcome::Answered(answer), .. }) => {
                Some((asking, answer.text.as_str()))
            }
            _ => None,
        })
    }
}

#[test]
fn a_question_is_given_up_at_its_deadline_and_not_before() {
    let mut driver = Driver::new(&paper(&[&[1, 1]]), &Plan::default(), bot(1, false), Vec::new());
    driver.wait(LIMIT - Duration::from_millis(1));
    assert_eq!(driver.asked.len(), 1);
    driver.wait(Duration::from_millis(1));
    assert_eq!((driver.asked.len(), driver.interview.next_deadline()), (2, Some(driver.now + LIMIT)));
}

#[test]
fn only_paid_answers_that_come_fast_share_a_sync() {
    let (fast, paid) = (SPACING / 4, Handling { paid: true, ..Handling::holding(1) });
    for (handling, pause, synced) in [
        (paid, fast, vec![0, 1, 5, 7]),
        (paid, SPACING, Vec::from_iter(0..=7)),
        (bot(1, false), fast, Vec::from_iter(0..=7)),
    ] {
        let mut driver = Driver::new(&paper(&[&[1; 7]]), &Plan::default(), handling, Vec::new());
        for number in 0..7 {
            driver.now += pause;
            driver.reply(Reply::to(&driver.asked[number].id, Outcome::text("here")));
        }
        assert_eq!(driver.synced, synced);
    }
}

#[test]
fn a_sync_that_was_put_off_is_made_at_its_time_or_when_the_run_halts() {
    let ends: [fn(&mut Driver); 2] =
        [|driver| driver.wait(SPACING), |driver| driver.interview.handle_halt(Halt::InputClosed)];
    for end in ends {
        let handling = Handling { paid: true, ..Handling::holding(1) };
        let mut driver = Driver::new(&paper(&[&[1; 3]]), &Plan::default(), handling, Vec::new());
        (0..2).for_each(|number| driver.reply(Reply::to(&driver.asked[number].id, Outcome::text("here"))));
        assert_eq!((driver.asked.len(), driver.saved.len(), driver.is_synced()), (3, 2, false));
        end(&mut driver);
        driver.act();
        assert!(driver.is_synced());
    }
}

#[test]
fn the_last_tool_loops_do_not_run_alone() {
    const ROOM: usize = 32;
    let (ledger, mut made) = (Ledger::new(paper(&[&[1; 70]]), &Plan::default()), [0; 70]);
    let mut queue = Queue::new(0..made.len(), &ledger, false);
    let round = || {
        let asked = Vec::from_iter(std::iter::from_fn(|| queue.pop(ROOM, |seat| made[seat])).take(ROOM));
        asked.iter().for_each(|&seat| made[seat] += 1);
        asked.iter().filter(|&&seat| made[seat] < 4).for_each(|&seat| queue.push(seat));
        Some(asked.len()).filter(|&requests| requests > 0)
    };
    assert_eq!(Vec::from_iter(std::iter::from_fn(round)), [vec![ROOM; 8], vec![24]].concat());
}

#[test]
fn an_answer_between_timeouts_starts_their_count_again() {
    let mut driver = Driver::new(&paper(&[&[1; 7]]), &Plan::default(), bot(1, false), Vec::new());
    (0..2).for_each(|_| driver.wait(LIMIT));
    driver.reply(Reply::to(&driver.asked[2].id, Outcome::text("here")));
    (0..2).for_each(|_| driver.wait(LIMIT));
    assert_eq!(driver.interview.halt(), None);
    driver.wait(LIMIT);
    assert_eq!((driver.interview.halt(), driver.disk.completed()), (Some(&Halt::BotSilent), 3));
}

#[test]
fn slow_questions_that_end_together_are_no_sign_that_the_bot_has_gone() {
    let mut driver = Driver::new(&paper(&[&[1; 4]]), &Plan::default(), bot(4, false), Vec::new());
    driver.reply(Reply::to(&driver.asked[3].id, Outcome::text("here")));
    driver.wait(LIMIT);
    assert!(driver.disk.is_complete());
}

#[test]
fn a_suites_other_cases_wait_for_its_first() {
    let handling = Handling { warm_cache: true, ..Handling::holding(4) };
    let mut driver = Driver::new(&paper(&[&[1, 1, 1], &[1, 1]]), &Plan::default(), handling, Vec::new());
    assert_eq!(driver.prompts(), ["a0 turn 0", "b0 turn 0"]);
    driver.reply(Reply::to(&driver.asked[1].id, Outcome::text("warm")));
    assert_eq!(driver.prompts()[2..], ["b1 turn 0"]);
}

#[test]
fn the_ledger_says_who_acts_next_and_a_step_that_was_not_saved_is_made_again() {
    let (paper, plan) = (paper(&[&[2]]), Plan::default());
    let mut driver = Driver::new(&paper, &plan, bot(1, false), Vec::new());
    let tool_calls = vec![ToolCall { tool: "t".into(), params: 1.into() }; 2];
    let answer = Answer { text: "One moment.".into(), tool_calls, ..Answer::default() };
    driver.reply(Reply::to(&driver.asked[0].id, Outcome::Answered(answer)));

    let mut ledger = Ledger::new(Arc::clone(&paper), &plan);
    let actors = driver.saved.iter().map(|record| ledger.apply(record).ok().and(ledger.next_actor(0)).unwrap());
    assert_eq!(Vec::from_iter(actors), [Actor::Tool, Actor::Tool, Actor::User, Actor::Candidate]);
    assert!(ledger.apply(&driver.saved[1]).is_err(), "a step out of turn");
    for cut in 1..=driver.saved.len() {
        let resumed = Driver::new(&paper, &plan, bot(1, false), driver.saved[..cut].to_vec());
        assert_eq!((&resumed.saved, &resumed.asked[0].history), (&driver.saved, &driver.asked[1].history));
    }
}

#[test]
fn shards_cover_every_case_once() {
    for (cases, of) in [(10, 3), (3, 5), (7, 7), (1, 1)] {
        let owners = |position| {
            (1..=of)
                .filter(|&number| Plan { shard: Some(Shard { number, of }), ..Plan::default() }.covers(position, cases))
                .count()
        };
        assert!((0..cases).all(|position| owners(position) == 1));
    }
}

#[derive(Debug, Clone)]
enum Move {
    /// Replies to any question that was ever put, in this session or an earlier one.
    Answer(prop::sample::Index),
    Garble(prop::sample::Index),
    Wait(u64),
    Die,
    Resume {
        retry: bool,
    },
}

fn steps() -> impl Strategy<Value = Vec<Move>> {
    let step = prop_oneof![
        6 => any::<prop::sample::Index>().prop_map(Move::Answer),
        1 => any::<prop::sample::Index>().prop_map(Move::Garble),
        2 => (0..15u64).prop_map(Move::Wait),
        1 => Just(Move::Die),
        1 => any::<bool>().prop_map(|retry| Move::Resume { retry }),
    ];
    prop::collection::vec(step, 0..60)
}

proptest! {
    #![proptest_config(crate::support::seeded::config())]

    #[test]
    fn whatever_happens_no_answer_is_lost_or_misattributed(
        turns in prop::collection::vec(1..4usize, 1..6),
        samples in 1..3u32,
        window in 1..4usize,
        restartable: bool,
        paid: bool,
        steps in steps(),
    ) {
        let (paper, plan) = (paper(&[&turns]), Plan { samples: NonZeroU32::new(samples).unwrap(), ..Plan::default() });
        let handling = Handling { paid, ..bot(window, restartable) };
        let mut driver = Driver::new(&paper, &plan, handling, Vec::new());
        let (mut ever_asked, mut sent) = (Vec::<Ask>::new(), Vec::new());
        for step in steps {
            ever_asked.append(&mut driver.asked);
            match step {
                Move::Answer(which) => {
                    let id = &which.get(&ever_asked).id;
                    sent.push(format!("{id} {}", sent.len()));
                    driver.reply(Reply::to(id, Outcome::text(sent.last().unwrap())));
                }
                Move::Garble(which) => driver.reply(Reply::to(&which.get(&ever_asked).id, Outcome::Malformed { message: "?".into(), raw: "{".into() })),
                Move::Wait(seconds) => driver.wait(Duration::from_secs(seconds)),
                Move::Die => {
                    driver.interview.handle_exit("died".into(), false);
                    driver.act();
                }
                Move::Resume { retry } => {
                    let retries = if retry { driver.disk.reopen_unmeasured() } else { Vec::new() };
                    driver = Driver::new(&paper, &plan, handling, [driver.saved, retries].concat());
                }
            }
            prop_assert!(driver.interview.questions_out() <= window);
            prop_assert!(driver.interview.is_waiting() || driver.interview.halt().is_some() || driver.disk.is_complete(), "it is stuck");
        }

        let kept = json::compact(&driver.saved);
        for text in &sent {
            prop_assert_eq!(kept.matches(&format!("\"{text}\"")).count(), 1, "{} must be kept once", text);
        }
        let ids: HashMap<&Asking, &String> = ever_asked.iter().map(|ask| (&ask.asking, &ask.id)).collect();
        let mut answered = std::collections::HashSet::new();
        for (asking, text) in driver.answers() {
            prop_assert!(text.starts_with(ids[asking].as_str()), "{:?} got {}", asking, text);
            prop_assert!(answered.insert((&asking.seat, asking.turn)), "{:?} has two answers", asking);
        }
    }

    /// The bot answers in order and without ids, and is sometimes too slow.
    #[test]
    fn replies_without_ids_never_slip(window in 1..4usize, is_slow in prop::collection::vec(any::<bool>(), 12)) {
        let paper = paper(&[&[1; 12]]);
        let mut driver = Driver::new(&paper, &Plan::default(), bot(window, false), Vec::new());
        for (number, is_slow) in is_slow.into_iter().enumerate() {
            let Some(case_id) = driver.asked.get(number).map(|ask| ask.asking.seat.case_id.clone()) else { break };
            driver.wait(if is_slow { LIMIT } else { Duration::ZERO });
            driver.reply(Reply::anonymous(Outcome::text(case_id)));
        }
        for (asking, text) in driver.answers() {
            prop_assert_eq!(&asking.seat.case_id, text);
        }
    }
}
