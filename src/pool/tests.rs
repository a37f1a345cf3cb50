use std::time::Duration;

use futures_util::FutureExt;

use super::failure::{Failure, Kind};
use super::retry::{CallEnd, RetryBudget, backoff};
use super::throttle::{Pace, Throttle};
use crate::exam::ApiPace;

#[test]
fn backoff_doubles_from_half_a_second_to_eight() {
    for (failures, longest) in [(0, 0.5), (1, 1.0), (4, 8.0), (99, 8.0)] {
        assert_eq!([0.0, 1.0].map(|jitter| backoff(failures, jitter).as_secs_f64()), [longest, longest * 0.75]);
    }
}

#[test]
fn the_last_try_gets_what_the_first_and_the_backoff_left_of_the_ceiling() {
    let left = RetryBudget::new(ApiPace { request_timeout_s: 10.0, max_retries: 1, ..ApiPace::default() });
    let (late, second) = (Failure::new(Kind::Passing, "late"), Duration::from_secs(1));
    assert_eq!((left.request_time(99.0), left.request_time(1.0)), (10 * second, second));
    let left = left.less(10 * second).after(&late, second, false).continue_value().unwrap();
    assert_eq!(left.request_time(99.0), 9 * second);
    assert!(matches!(left.after(&late, second, false).break_value(), Some(CallEnd::Outage(_))));
}

#[test]
fn requests_that_are_refused_together_halve_the_turns_once() {
    let throttle = Throttle::new(8);
    let all_turns = || std::iter::from_fn(|| throttle.turn().now_or_never()).collect::<Vec<_>>();
    let crowd = all_turns();
    assert_eq!(crowd.into_iter().map(|turn| turn.refused(Duration::ZERO)).collect::<Vec<_>>(), [true; 8]);
    assert_eq!(all_turns().len(), 4);
}

#[test]
fn the_pool_halves_when_refused_and_climbs_back() {
    let climb = std::iter::successors(Some(Pace::new(8).refused()), |pace| Some(pace.succeeded()));
    assert_eq!(climb.take(13).map(|pace| pace.limit).collect::<Vec<_>>(), [4, 5, 6, 7, 7, 7, 7, 7, 7, 7, 8, 8, 8]);
    assert_eq!(Pace::new(1).refused().limit, 1);
}
