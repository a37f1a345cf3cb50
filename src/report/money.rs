//! Money, in words.

use crate::exam::Price;
use crate::grade::{GradedRun, Money};
use crate::support::{dollars, listed};

pub fn amount(usd: Option<f64>) -> String {
    usd.map_or_else(|| "unknown".to_owned(), dollars)
}

/// Such as "$0.12", or "$0.12 (candidate $0.10, judge $0.02)".
pub fn by_role(Money { cost_usd, cost_by_role }: Money) -> String {
    match &Vec::from_iter(cost_by_role.amounts().map(|(role, own)| format!("{role} {}", amount(own))))[..] {
        [_] => amount(cost_usd),
        roles => format!("{} ({})", amount(cost_usd), roles.join(", ")),
    }
}

/// Whether anything at all is known of it.
pub fn is_priced(money: Money) -> bool {
    money.cost_by_role.amounts().any(|(_, amount)| amount.is_some())
}

pub fn price_in_words(Price { input, output, listed_on, .. }: &Price) -> String {
    let whence = listed_on.as_ref().map_or_else(|| "by --price".to_owned(), |date| format!("the list price of {date}"));
    format!("{} and {} for a million tokens in and out, {whence}", dollars(*input), dollars(*output))
}

/// A run of programs alone has nothing to say of money.
pub fn facts(graded: &GradedRun) -> Vec<(&'static str, String)> {
    let money = graded.info.money;
    if graded.model.is_none() && !is_priced(money) {
        return Vec::new();
    }
    let basis = match (&graded.price, &graded.model) {
        (Some(_), _) if money.cost_by_role.candidate.is_none() => {
            "; the server did not count every reply's tokens".to_owned()
        }
        (Some(price), _) => format!("; the candidate at {}", price_in_words(price)),
        (None, Some(model)) => format!("; viva has no price for {}, so give --price IN,OUT", model.name),
        (None, None) => String::new(),
    };
    let of_suite = |suite: &crate::grade::GradedSuite| suite.sums.money().cost_usd;
    let suites = graded.suites.iter().map(|suite| format!("{} {}", suite.name, amount(of_suite(suite))));
    let by_suite = (graded.suites.len() > 1 && money.cost_usd.is_some()).then(|| ("Cost by suite", listed(suites)));
    [("Cost", by_role(money) + &basis)].into_iter().chain(by_suite).collect()
}
