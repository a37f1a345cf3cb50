//! What an agent may do when it asks first.

use agent_client_protocol_schema::v1::{
    PermissionOption, PermissionOptionKind, RequestPermissionOutcome, SelectedPermissionOutcome,
};

/// Names of tools and of kinds of tool, or `all`.
#[derive(Debug, Clone, Default)]
pub struct Permissions(Vec<String>);

impl Permissions {
    pub fn new(lists: &[String]) -> Self {
        let names = lists.iter().flat_map(|list| list.split(',')).map(str::trim);
        Self(names.filter(|name| !name.is_empty()).map(str::to_owned).collect())
    }

    pub fn allows(&self, tool: &str, kind: &str) -> bool {
        self.0.iter().any(|allowed| ["all", tool, kind].iter().any(|name| allowed.eq_ignore_ascii_case(name)))
    }
}

/// The reply to a request, and whether it grants it.
///
/// No "always" is chosen: an agent may store that in the user's settings, where it would outlast the exam.
pub fn choose(options: &[PermissionOption], is_allowed: bool) -> (RequestPermissionOutcome, bool) {
    let option = |kind| {
        let found = options.iter().find(|option| option.kind == kind)?;
        Some(RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(found.option_id.clone())))
    };
    match option(PermissionOptionKind::AllowOnce).filter(|_| is_allowed) {
        Some(grant) => (grant, true),
        None => (option(PermissionOptionKind::RejectOnce).unwrap_or(RequestPermissionOutcome::Cancelled), false),
    }
}
