//! Users' JSON Schemas.

use boon::{Compiler, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value;

use crate::wording::excerpt;

pub struct Schema {
    schemas: Schemas,
    root: SchemaIndex,
}

impl Schema {
    /// A schema can refer to no file and no URL. The error is one line.
    pub fn compile(schema: &Value) -> Result<Self, String> {
        const NAME: &str = "viva:///json_schema";
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        let on_one_line = |error| excerpt(&format!("{error:#}"), 400);
        compiler.add_resource(NAME, schema.clone()).map_err(on_one_line)?;
        Ok(Self { root: compiler.compile(NAME, &mut schemas).map_err(on_one_line)?, schemas })
    }

    /// The first few ways in which `value` does not fit.
    pub fn problems(&self, value: &Value, most: usize) -> Vec<String> {
        let mut problems = Vec::new();
        self.schemas.validate(value, self.root).err().inspect(|error| collect(error, most, &mut problems));
        problems
    }
}

fn collect(error: &ValidationError<'_, '_>, most: usize, problems: &mut Vec<String>) {
    if error.causes.is_empty() && problems.len() < most {
        let place = Some(error.instance_location.to_string()).filter(|place| !place.is_empty());
        problems.push(excerpt(
            &format!("{}{}", place.map(|place| format!("at {place}, ")).unwrap_or_default(), error.kind),
            200,
        ));
    }
    error.causes.iter().for_each(|cause| collect(cause, most, problems));
}
