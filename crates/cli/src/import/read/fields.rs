//! A JSON object, read as Go reads one: keys in any letter case, unknown keys and nulls without
//! effect, and the last of two keys winning.

use std::fmt;

use anyhow::{Context, anyhow};
use serde::{
    Deserializer,
    de::{DeserializeOwned, MapAccess, Visitor},
};
use serde_json::Value;

use super::{slips::suggestion, tool::Tool};

/// What the user should hear about how the parameters were read.
pub(crate) type Remarks = Vec<String>;

/// A JSON object's entries in the order written, from which known keys are taken.
pub(crate) struct Fields {
    tool: Tool,
    /// Where the object stands in the parameters, such as `linear`.
    path: String,
    entries: Vec<(String, Value)>,
    known: Vec<&'static str>,
    remarks: Remarks,
}

impl Fields {
    pub(crate) fn parse(tool: Tool, path: &str, json: &str) -> anyhow::Result<Self> {
        let mut reader = serde_json::Deserializer::from_str(json);
        let entries = (reader.deserialize_map(InOrder))
            .and_then(|entries| reader.end().map(|()| entries))
            .with_context(|| format!("{tool} cannot read {path} as JSON"))?;
        Ok(Self { tool, path: path.into(), entries, known: Vec::new(), remarks: Vec::new() })
    }

    pub(crate) fn take<T: DeserializeOwned + Default>(
        &mut self,
        key: &'static str,
        form: &str,
    ) -> anyhow::Result<T> {
        let tool = self.tool;
        self.known.push(key);
        let given = self.entries.extract_if(.., |(name, _)| name.eq_ignore_ascii_case(key));
        let mut given: Vec<_> = given.filter(|(_, value)| !value.is_null()).collect();
        if given.len() > 1 {
            self.remark(format!("{key} is given more than once; as in {tool}, the last wins"));
        }
        let Some((name, value)) = given.pop() else { return Ok(T::default()) };
        T::deserialize(&value).map_err(|_| {
            let (path, value) = (&self.path, value.to_string());
            anyhow!("{path}.{name} is {value:.80}, which {tool} refuses, so it scales nothing; make it {form}")
        })
    }

    pub(crate) fn flag(&mut self, key: &'static str) -> anyhow::Result<bool> {
        self.take(key, "true or false, without quotes")
    }

    pub(crate) fn remark(&mut self, remark: impl Into<String>) {
        self.remarks.push(remark.into());
    }

    pub(crate) fn finish(mut self) -> Remarks {
        for (key, _) in &self.entries {
            let hint = suggestion(key, &self.known);
            self.remarks.push(format!(
                "{} ignores {}.{key}, so it is left out{hint}",
                self.tool, self.path
            ));
        }
        self.remarks
    }
}

struct InOrder;

impl<'de> Visitor<'de> for InOrder {
    type Value = Vec<(String, Value)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
