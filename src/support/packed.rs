//! A value that is kept as its JSON, which takes a fraction of the memory.

use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::json;

/// It is stored as the value itself would be.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct Packed<T>(Arc<RawValue>, #[serde(skip)] PhantomData<fn() -> T>);

impl<T: Serialize + DeserializeOwned> Packed<T> {
    pub fn new(value: &T) -> Self {
        Self(json::raw(value).into(), PhantomData)
    }

    pub fn open(&self) -> T {
        json::parse_own(self.0.get().as_bytes())
    }

    pub fn change(&mut self, change: impl FnOnce(&mut T)) {
        let mut value = self.open();
        change(&mut value);
        *self = Self::new(&value);
    }
}

impl<T: Default + Serialize + DeserializeOwned> Default for Packed<T> {
    fn default() -> Self {
        Self::new(&T::default())
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Packed<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(from)?;
        json::parse_stored::<T>(raw.get().as_bytes()).map_err(|error| D::Error::custom(json::complaint(&error)))?;
        Ok(Self(raw.into(), PhantomData))
    }
}
