//! Where a model's requests go.

use reqwest::Url;

use super::Provider;
use crate::exam::Model;
use crate::support::{Error, Secret, http, secret};

const VERSION: &str = "api-version";

/// Reads `--base-url`, which `next_command` will print.
fn parse_base_url(text: &str) -> Result<Url, &'static str> {
    let url = http::parse_url(text)?;
    if url.query_pairs().any(|(name, _)| secret::is_name_of_key(&name)) {
        return Err("a key belongs in the provider's environment variable, and not in the URL");
    }
    Ok(url)
}

/// The given address, or the environment's, or the provider's own. It notes in `model` whether that is another host.
pub fn base_url(provider: &Provider, model: &mut Model, given: Option<&str>) -> Result<Url, Error> {
    let unusable = |why| Error::usage(format!("--base-url: {why}"), "give one such as http://localhost:8080/v1");
    let from_env = || {
        let variable = provider.url_variable?;
        let unusable = |why| Error::usage(format!("{variable}: {why}"), format!("mend or unset {variable}"));
        Some(http::parse_url(Secret::from_env(variable)?.expose()).map_err(unusable))
    };
    let own = provider.base_url.map(parse_base_url).transpose().map_err(unusable)?;
    let base = match given.map(|url| parse_base_url(url).map_err(unusable)).or_else(from_env).transpose()? {
        None if model.custom_endpoint => {
            let problem = "this run went to a server of your own, and a run folder never says which";
            return Err(Error::usage(problem, "give --base-url again"));
        }
        chosen => chosen.or_else(|| own.clone()).ok_or_else(|| {
            let fix = format!("give your resource's with --base-url or {}", provider.url_variable.unwrap_or_default());
            Error::usage(format!("provider '{}' has no address of its own", provider.name), fix)
        })?,
    };
    model.custom_endpoint = own.is_none_or(|own| base.host() != own.host());
    if provider.version_variable.is_some() { within_resource(base, provider, model) } else { Ok(base) }
}

/// Azure has a path for its `v1` API, and others for the dated ones. An address that has a path of them keeps it.
fn within_resource(mut url: Url, provider: &Provider, model: &Model) -> Result<Url, Error> {
    let in_url = url.query_pairs().find(|(name, _)| name == VERSION).map(|(_, version)| version.into_owned());
    match (&in_url, &model.api_version) {
        (Some(in_url), Some(given)) if in_url != given => {
            let problem = format!("the address asks for API version {in_url}, and the run for {given}");
            return Err(Error::usage(problem, "take the version out of the address, or give it with --api-version"));
        }
        (None, Some(version)) => drop(url.query_pairs_mut().append_pair(VERSION, version)),
        _ => {}
    }
    let version = in_url.as_ref().or(model.api_version.as_ref());
    let is_dated = version.is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()));
    let path = url.path().trim_end_matches('/');
    // The portal shows a deployment's address with the operation at its end.
    let path = path.strip_suffix(&format!("/{}", provider.dialect.path().join("/"))).unwrap_or(path).to_owned();
    url.set_path(&path);
    if !path.contains("/openai/")
        && let Ok(mut segments) = url.path_segments_mut()
    {
        segments.pop_if_empty().extend((!path.ends_with("/openai")).then_some("openai"));
        match (is_dated, provider.has_model_in_path) {
            (false, _) => drop(segments.push("v1")),
            (true, true) => drop(segments.extend(["deployments", &model.name])),
            (true, false) => {}
        }
    }
    Ok(url)
}
