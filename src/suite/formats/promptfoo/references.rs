//! What stands for something else: `$ref`, and `file://` inside a file of tests or messages.

use serde_json::Value;

use super::files::{FILE, Files};
use crate::suite::Size;
use crate::support::{Flaw, InputError, YAML_NODES, limits};

/// Replaces each `$ref` to a part of the document, or of a file beside the config. One that leads nowhere stays: it may
/// be a schema's own.
pub fn resolve(document: &mut Value, files: &mut Files<'_, '_>) -> Result<(), InputError> {
    fn has_reference(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(has_reference),
            Value::Object(members) => members.contains_key("$ref") || members.values().any(has_reference),
            _ => false,
        }
    }
    if !has_reference(document) {
        return Ok(());
    }
    let root = document.clone();
    Resolver { files, followed: Vec::new(), room: YAML_NODES }.walk(document, &root, 0)
}

struct Resolver<'f, 'a, 'r> {
    files: &'f mut Files<'a, 'r>,
    /// The references that are being replaced. One that leads back to itself stays.
    followed: Vec<String>,
    /// How many more values may be copied.
    room: usize,
}

impl Resolver<'_, '_, '_> {
    fn walk(&mut self, value: &mut Value, root: &Value, depth: usize) -> Result<(), InputError> {
        let reference = value["$ref"].as_str().filter(|reference| self.followed.iter().all(|known| known != reference));
        let reference = reference.map(str::to_owned);
        match value {
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.walk(item, root, depth + 1))?,
            Value::Object(members) => members.values_mut().try_for_each(|member| self.walk(member, root, depth + 1))?,
            _ => {}
        }
        let Some(reference) = reference else { return Ok(()) };
        let (name, pointer) = reference.split_once('#').unwrap_or((&reference, ""));
        let other = match name {
            "" => None,
            _ if name.contains("://") && !name.starts_with(FILE) => return Ok(()),
            _ => Some(self.files.content(name)?),
        };
        let root = other.as_ref().unwrap_or(root);
        let Some(target) = root.pointer(pointer).filter(|_| reference != "#") else { return Ok(()) };
        let size = Size::of(target);
        self.room = self.room.checked_sub(size.values).filter(|_| depth < limits::DEPTH).ok_or_else(|| {
            self.files
                .blame(Flaw::new("has references that expand past the limit", "use fewer inside what others repeat"))
        })?;
        self.files.pay(size)?;
        let mut target = target.clone();
        self.followed.push(reference.clone());
        self.walk(&mut target, root, depth + 1)?;
        self.followed.pop();
        if let (Value::Object(target), Value::Object(beside)) = (&mut target, value.take()) {
            target.extend(beside.into_iter().filter(|(key, _)| key != "$ref"));
        }
        *value = target;
        Ok(())
    }
}

/// Replaces each `file://` outside `vars` by what it holds. One that cannot be read stays, for its reader to report.
pub fn inline(value: &mut Value, files: &mut Files<'_, '_>) -> Result<(), InputError> {
    match value {
        Value::String(name) if name.starts_with(FILE) => match files.content(name) {
            Ok(content) => *value = content,
            Err(error) => drop(files.cause(error)?),
        },
        Value::Array(items) => items.iter_mut().try_for_each(|item| inline(item, files))?,
        Value::Object(members) => {
            let mut others = members.iter_mut().filter(|(key, _)| !["vars", "provider"].contains(&key.as_str()));
            others.try_for_each(|(_, member)| inline(member, files))?;
        }
        _ => {}
    }
    Ok(())
}
