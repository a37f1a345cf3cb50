//! Work on all cores, whose results are taken in order.

use std::convert::Infallible;
use std::sync::{Condvar, LazyLock, Mutex, PoisonError};

/// A thread has its own heap, and its own caches for every pattern, so fewer cases than this are not worth another.
pub const CASES_PER_THREAD: usize = 4_000;

/// `work` on each of `cases`, in their order. Only a few hundred results are held at a time.
pub fn map<Case: Send, Done: Send>(
    mut cases: impl ExactSizeIterator<Item = Case>,
    work: impl Fn(Case) -> Done + Sync,
) -> impl Iterator<Item = Done> {
    const BATCH: usize = 16;
    const BATCHES_AT_ONCE: usize = 16;
    let threads = cores().min(cases.len().div_ceil(CASES_PER_THREAD));
    let round = move || {
        let batch = || Some(Vec::from_iter(cases.by_ref().take(BATCH))).filter(|batch| !batch.is_empty());
        let batches = Vec::from_iter(std::iter::from_fn(batch).take(if threads > 1 { BATCHES_AT_ONCE } else { 1 }));
        let (mut all, on_each) = (Vec::new(), |batch: Vec<Case>| Ok(Vec::from_iter(batch.into_iter().map(&work))));
        let Ok::<_, Infallible>(()) = in_order(batches.into_iter(), threads, on_each, |done| all.extend(done));
        (!all.is_empty()).then_some(all)
    };
    std::iter::from_fn(round).flatten()
}

/// Asking the system takes several reads of its files.
fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Does `work` on each job, on at most so many threads, and gives the results to `take` in the jobs' order.
/// It stops at the first error.
pub fn in_order<Job, Done, E: Send>(
    jobs: impl Iterator<Item = Job> + Send,
    most_threads: usize,
    work: impl Fn(Job) -> Result<Done, E> + Sync,
    take: impl FnMut(Done) + Send,
) -> Result<(), E> {
    let (jobs, taker, turn) = (Mutex::new(jobs.enumerate()), Mutex::new((Some(0), take)), Condvar::new());
    let serve = || {
        // However this thread leaves, even by a panic, no other may wait for its turn.
        let mut leaving = OnDrop(Some(|| {
            taker.lock().unwrap_or_else(PoisonError::into_inner).0 = None;
            turn.notify_all();
        }));
        let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
        while let Some((number, job)) = next() {
            let done = work(job)?;
            let waiting = taker.lock().unwrap_or_else(PoisonError::into_inner);
            let waited = turn.wait_while(waiting, |(due, _)| due.is_some_and(|due| due != number));
            let (Some(due), take) = &mut *waited.unwrap_or_else(PoisonError::into_inner) else { break };
            take(done);
            *due += 1;
            turn.notify_all();
        }
        leaving.0 = None;
        Ok(())
    };
    // The caller only waits. What the work keeps would else be strewn over its heap, and slow all later allocations.
    let threads = Some(cores().min(most_threads)).filter(|&threads| threads > 1).unwrap_or(0);
    std::thread::scope(|scope| {
        // One that cannot be started leaves more to the others.
        let helpers = Vec::from_iter((0..threads).flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, serve)));
        let own = if helpers.is_empty() { serve() } else { Ok(()) };
        let joined =
            helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|why| std::panic::resume_unwind(why)));
        joined.fold(own, Result::and)
    })
}

struct OnDrop<F: FnOnce()>(Option<F>);

impl<F: FnOnce()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|last| last());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_case_is_mapped_once_and_in_order() {
        for number in [0, 1, 16, 17, 3 * CASES_PER_THREAD + 1] {
            assert!(map(0..number, |case| 2 * case).eq((0..number).map(|case| 2 * case)), "{number}");
        }
    }

    #[test]
    fn results_come_in_order_and_none_comes_after_an_error() {
        for (fails_at, outcome) in [(500, Ok(())), (123, Err(123))] {
            let work = |job: u64| {
                std::thread::sleep(std::time::Duration::from_micros(job * 7 % 50));
                if job == fails_at { Err(job) } else { Ok(job) }
            };
            let mut taken = Vec::new();
            assert_eq!(in_order(0..500, 8, work, |done| taken.push(done)), outcome);
            assert_eq!(taken, Vec::from_iter(0..taken.len() as u64));
            assert!(if outcome.is_ok() { taken.len() == 500 } else { taken.len() <= 123 });
        }
    }
}
