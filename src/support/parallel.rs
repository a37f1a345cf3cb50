//! Work on all cores, whose results are taken in order.

use std::sync::{Condvar, Mutex, PoisonError};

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
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(most_threads);
    std::thread::scope(|scope| {
        // One that cannot be started leaves more to the others.
        let helpers = Vec::from_iter((1..threads).flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, serve)));
        let own = serve();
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
    use super::in_order;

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
