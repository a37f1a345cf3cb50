//! Every check, in the order in which they are stored and graded.

use serde::{Deserialize, Serialize};

use super::{
    Assertions, Check, CiteChoice, Field, Forbidden, Length, MustBeJson, MustCall, MustChoose, MustCite,
    MustCiteDeclared, MustConvey, MustMention, MustNotCall, MustNotConvey, MustWrite, Patterns, Rules, ShouldTrigger,
    Target, Turn,
};
use crate::compat::structure::Structure;
use crate::grade::{Assessment, CheckRun, Literal, Matching, Means, PreparedAnswer};
use crate::support::{Flaw, is_default};

/// Makes one check of several. `$skip` says which of them are left out when they are stored.
macro_rules! checks {
    ($skip:literal, $(#[$doc:meta])* pub struct $list:ident { $($name:ident: $check:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $list { $(#[serde(skip_serializing_if = $skip)] pub $name: $check,)* }

        impl Check for $list {
            fn fields() -> Vec<Field> { [$(<$check>::fields()),*].concat() }
            fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> { Ok(Self { $($name: Check::read(turn)?,)* }) }
            fn runs(&self, matching: Matching) -> Vec<CheckRun> {
                let mut runs = Vec::new();
                $(runs.append(&mut self.$name.runs(matching));)*
                runs
            }
            fn gaps(&self, matching: Matching) -> Vec<(String, String)> { [$(self.$name.gaps(matching)),*].concat() }
            fn forbidding(&self) -> Self { Self { $($name: self.$name.forbidding(),)* } }
            fn needs_means(&self) -> bool { $(self.$name.needs_means())||* }
            fn fit(&mut self, means: &Means<'_>) -> Vec<(String, String)> { [$(self.$name.fit(means)),*].concat() }
            fn read_literally(&self, answer: &PreparedAnswer<'_>, literal: &mut Literal) {
                $(self.$name.read_literally(answer, literal);)*
            }
            fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
                $(self.$name.grade(answer, assessment);)*
            }
        }
    };
}

checks! { "is_default",
    /// The checks on one answer.
    pub struct Checks {
        must_cite: MustCite,
        cite_choice: CiteChoice,
        must_cite_declared: MustCiteDeclared,
        must_mention: MustMention,
        must_convey: MustConvey,
        must_not_convey: MustNotConvey,
        rules: Rules,
        must_not_contain: Forbidden<false>,
        must_not_contain_first_turn: Forbidden<true>,
        matching: Matching,
        form: Form,
        structure: Structure,
        must_call: MustCall,
        must_not_call: MustNotCall,
        must_write: MustWrite<Checks>,
        should_trigger: ShouldTrigger,
        must_equal: Target<true>,
        must_start_with: Target<false>,
        assertions: Assertions,
        must_choose: MustChoose,
    }
}

checks! { "never",
    /// These are stored together, and whole. One more here would change the hashes of stored cases.
    pub struct Form {
        must_match: Patterns<true>,
        must_not_match: Patterns<false>,
        min_length: Length<false>,
        max_length: Length<true>,
        json_schema: MustBeJson,
    }
}

fn never<T>(_: &T) -> bool {
    false
}
