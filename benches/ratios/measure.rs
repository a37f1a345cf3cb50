//! Timing, with the contenders taking turns so that noise falls on all alike.

use std::time::Instant;

use crate::support::Workdir;

#[derive(Debug, Clone, Copy, Default)]
pub struct Cost {
    pub wall: f64,
    pub cpu: f64,
    pub peak_mib: f64,
}

pub fn timed(work: impl FnOnce()) -> Cost {
    let began = Instant::now();
    work();
    Cost { wall: began.elapsed().as_secs_f64(), ..Cost::default() }
}

/// Runs a command under GNU time, in a dir without a folder `run`. Exit codes above `worst` are errors.
pub fn process(dir: &Workdir, command: &str, worst: i32) -> Cost {
    let _ = std::fs::remove_dir_all(dir.path("run"));
    let wall = timed(|| {
        let ran = dir.shell(&format!("exec time -q -o cost -f '%U %S %M' {command} >/dev/null 2>stderr"));
        assert!(ran.code.is_some_and(|code| code <= worst), "{command}: {:.2000}", dir.read("stderr"));
    });
    let numbers: Vec<f64> = dir.read("cost").split_whitespace().map(|number| number.parse().unwrap()).collect();
    Cost { cpu: numbers[0] + numbers[1], peak_mib: numbers[2] / 1024.0, ..wall }
}

/// Each contender's median costs.
pub fn medians<const N: usize>(rounds: usize, contenders: [&dyn Fn() -> Cost; N]) -> [Cost; N] {
    let rounds: Vec<[Cost; N]> = (0..rounds).map(|_| contenders.map(|contender| contender())).collect();
    std::array::from_fn(|contender| {
        let median = |part: fn(&Cost) -> f64| {
            let mut values: Vec<f64> = rounds.iter().map(|round| part(&round[contender])).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        Cost { wall: median(|cost| cost.wall), cpu: median(|cost| cost.cpu), peak_mib: median(|cost| cost.peak_mib) }
    })
}

pub fn ratio(what: &str, seconds: f64, baseline: f64) {
    println!("  {what}: {:.2}x ({seconds:.4} s against {baseline:.4} s)", seconds / baseline);
}
