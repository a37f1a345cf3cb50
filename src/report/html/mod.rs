//! Reports as one HTML file that loads nothing. The templates escape all that they are given.
//!
//! Each case stands in a `<noscript>`, which a browser passes over as one piece of text, and the script draws only those
//! in sight. So a page of any size opens at once, and can still be read where no script may run. Within a case, all
//! that is anyone's own text stands in a `<bdi>`, and none in another: that is what the search reads.

pub(super) mod answer;
mod assets;
mod case;
mod chart;
mod compare;
mod exact;
mod frame;
mod report;
mod state;

pub use compare::{comparison_html, ranking_html};
pub use report::{Served, case_html, html, overview_html, served_html};
