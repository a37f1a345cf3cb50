//! Joining shards.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Run;
use crate::exam::{Entry, NEVER_POOLED, Plan, Shard};
use crate::report::Report;
use crate::store::{Draft, RunFolder, StoredKey};
use crate::support::Error;

impl Run {
    /// Joins the shards of one exam into a whole run, in `folder` or else under `.viva/runs`, and grades it.
    pub fn merge(shards: &[PathBuf], folder: Option<&Path>) -> Result<(Self, Report), Error> {
        let mut shards = shards.iter().map(|path| RunFolder::open(path)).collect::<Result<Vec<_>, _>>()?;
        shards.sort_by_key(|shard| shard.plan().shard.map(|shard| shard.number));
        let first = shards.first().ok_or_else(|| Error::usage("no shard was given", "name their run folders"))?;
        shards.iter().try_for_each(|other| check_alike(first, other))?;
        check_whole(&shards)?;

        let mut entries: Vec<Entry> = Vec::new();
        let mut replayed = BTreeSet::new();
        for shard in &shards {
            let (its_entries, ledger) = shard.fold(|_| Vec::new(), |entries, _, entry| entries.push(entry))?;
            entries.extend(its_entries);
            replayed.extend(ledger.replayed().map(str::to_owned));
        }
        if replayed.len() > 1 {
            return Err(Error::usage(
                format!("the shards replay {}; {NEVER_POOLED}", Vec::from_iter(replayed).join(" and ")),
                "replay one model into all of them",
            ));
        }
        let user = shards.iter().find_map(|shard| shard.plan().user.clone());
        let is_another = |shard: &&RunFolder| {
            shard.plan().user.iter().zip(&user).any(|(a, b)| a.instrument.to_string() != b.instrument.to_string())
        };
        if let Some(other) = shards.iter().find(is_another) {
            let problem = format!("{} had another simulated user; {NEVER_POOLED}", other.path().display());
            return Err(Error::usage(problem, "run every shard with the same one"));
        }
        let plan = Plan { shard: None, user, ..first.plan().clone() };
        let mut key = first.key()?;
        if let StoredKey::Open(key) = &mut key {
            let whole = shards.iter().find_map(|shard| shard.library().ok());
            key.library = whole.map_or_else(|| first.library(), Ok)?.unwrap_or_default();
        }
        let draft = Draft { plan, paper: first.paper().clone(), key, selection: first.selection().clone() };
        let run = Self::of(RunFolder::create_with(folder, draft, entries)?)?;
        run.refresh().map(|report| (run, report))
    }
}

fn check_alike(first: &RunFolder, other: &RunFolder) -> Result<(), Error> {
    let (one, two) = (first.path().display(), other.path().display());
    let (a, b) = (first.plan(), other.plan());
    if a.instrument.to_string() != b.instrument.to_string() {
        let problem = format!("{one} examines {}, and {two} {}; {NEVER_POOLED}", a.instrument, b.instrument);
        return Err(Error::usage(problem, "set them side by side with `viva compare`"));
    }
    let difference = if first.exam_sha256() != other.exam_sha256() {
        "their questions, prompts or checks differ"
    } else if a.served_tools != b.served_tools {
        "their MCP servers offer different tools"
    } else if a.samples != b.samples {
        "they have different --repeat"
    } else if a.shard.zip(b.shard).is_some_and(|(a, b)| a.of != b.of) {
        "they are cut into different numbers of shards"
    } else {
        return Ok(());
    };
    Err(Error::usage(
        format!("{one} and {two} are shards of different exams: {difference}"),
        "run every shard on the same suites, with the same options",
    ))
}

fn check_whole(folders: &[RunFolder]) -> Result<(), Error> {
    let mut shards: Vec<Shard> = Vec::new();
    for folder in folders {
        let path = folder.path().display();
        let shard = folder.plan().shard.ok_or_else(|| {
            Error::usage(format!("{path} is not a shard"), "merge runs that were made with --shard K/N")
        })?;
        if shards.contains(&shard) {
            return Err(Error::usage(
                format!("shard {shard} is given twice, the second time as {path}"),
                "give each shard once",
            ));
        }
        shards.push(shard);
    }
    let all = (1..=shards[0].of).map(|number| Shard { number, ..shards[0] });
    let missing: Vec<String> =
        all.filter(|shard| !shards.contains(shard)).take(100).map(|shard| shard.to_string()).collect();
    if missing.is_empty() {
        Ok(())
    } else {
        Err(Error::usage(
            format!("shards are missing: {}", missing.join(", ")),
            "run them with --shard, and give their folders too",
        ))
    }
}
