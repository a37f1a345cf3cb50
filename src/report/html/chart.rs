//! Where the curves of conversations that hold are drawn.

use crate::grade::GradedRun;
use crate::report::{Holding, holding};

const WIDTH: f64 = 300.0;
const HEIGHT: f64 = 120.0;
/// A page with more suites than this has one chart for all.
const MOST_CHARTS: usize = 12;

pub struct Chart {
    pub title: String,
    pub curves: Vec<Curve>,
    /// Each turn that is named on the axis, with its place.
    pub ticks: Vec<(u32, f64)>,
}

pub struct Curve {
    pub name: String,
    pub in_words: String,
    pub line: String,
    /// The outline of its interval, and of what open findings may yet take away.
    pub band: String,
}

impl Chart {
    /// `None` if no curve has a point.
    pub fn of(title: &str, curves: &[(&str, &[Holding])]) -> Option<Self> {
        let turns = curves.iter().filter_map(|(_, points)| points.last()).map(|point| point.turn).max()?;
        let x = |turn: u32| (f64::from(turn) / f64::from(turns) * WIDTH).round();
        let at = |turn: u32, share: f64| format!("{},{:.1}", x(turn), (1.0 - share) * HEIGHT);
        let path = |points: &[Holding], share: fn(&Holding) -> f64| {
            Vec::from_iter([at(0, 1.0)].into_iter().chain(points.iter().map(|point| at(point.turn, share(point)))))
        };
        let curve = |&(name, points): &(&str, &[Holding])| {
            let top = path(points, |point| point.interval.map_or(point.share, |[_, high]| high));
            let bottom = path(points, |point| point.interval.map_or(point.share_if_open_fails, |[low, _]| low));
            Curve {
                name: name.to_owned(),
                in_words: holding::in_words(points),
                line: path(points, |point| point.share).join(" "),
                band: Vec::from_iter(top.into_iter().chain(bottom.into_iter().rev())).join(" "),
            }
        };
        let ticks = (1..=turns).rev().step_by(turns.div_ceil(12) as usize).map(|turn| (turn, x(turn))).collect();
        Some(Self { title: title.to_owned(), curves: curves.iter().map(curve).collect(), ticks })
    }

    pub fn of_suites(graded: &GradedRun) -> Vec<Self> {
        let of = |name: &str, points: Vec<Holding>| Self::of(name, &[("", &points)]);
        let charts = Vec::from_iter(
            graded.suites.iter().filter_map(|suite| of(&suite.name, holding::curve(suite.results.iter()))),
        );
        if charts.len() > MOST_CHARTS {
            Vec::from_iter(of("All suites", holding::curve(graded.results())))
        } else {
            charts
        }
    }
}
