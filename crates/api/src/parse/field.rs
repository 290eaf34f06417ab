//! A place in a spec, and the checks that several fields share.

use std::{fmt::Display, sync::OnceLock};

use regex_lite::Regex;
use scaling_core::MAX_REPLICAS;

/// Users' text is quoted in problems, and a problem must fit a status and an event.
const MAX_PROBLEM_CHARS: usize = 400;

/// The first fault in a spec.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {problem}")]
pub struct InvalidSpec {
    /// The path to the fault, such as `spec.schedules[0].start`.
    pub field: String,
    /// What is wrong, and what is allowed.
    pub problem: String,
}

/// A path such as `spec.linear.min`.
pub(crate) struct FieldPath(String);

/// The form that a piece of text must have.
pub(crate) struct Syntax {
    pattern: &'static str,
    compiled: OnceLock<Regex>,
    max_length: usize,
    description: &'static str,
}

impl FieldPath {
    pub(crate) fn spec() -> Self {
        Self("spec".into())
    }

    pub(crate) fn child(&self, name: &str) -> Self {
        Self(format!("{}.{name}", self.0))
    }

    pub(crate) fn item(&self, index: usize) -> Self {
        Self(format!("{}[{index}]", self.0))
    }

    pub(crate) fn invalid(&self, problem: impl Display) -> InvalidSpec {
        InvalidSpec { field: printable(&self.0), problem: printable(&problem.to_string()) }
    }

    /// Turns a constructor's error into an [`InvalidSpec`] with this field's path.
    pub(crate) fn check<T>(&self, result: Result<T, impl Display>) -> Result<T, InvalidSpec> {
        result.map_err(|problem| self.invalid(problem))
    }

    pub(crate) fn replicas(&self, count: impl Into<i64>) -> Result<u32, InvalidSpec> {
        let count = u32::try_from(count.into()).ok().filter(|&count| count <= MAX_REPLICAS);
        count.ok_or_else(|| self.invalid(format_args!("must be from 0 to {MAX_REPLICAS}")))
    }

    /// This field's `minReplicas` and `maxReplicas`.
    pub(crate) fn replica_range(
        &self,
        min: Option<i32>,
        max: Option<i32>,
    ) -> Result<(Option<u32>, Option<u32>), InvalidSpec> {
        let min = min.map(|min| self.child("minReplicas").replicas(min)).transpose()?;
        let max = max.map(|max| self.child("maxReplicas").replicas(max)).transpose()?;
        if min.zip(max).is_some_and(|(min, max)| max < min) {
            return Err(self.child("maxReplicas").invalid("must not be below minReplicas"));
        }
        Ok((min, max))
    }

    pub(crate) fn at_most(&self, limit: usize, entries: usize) -> Result<(), InvalidSpec> {
        if entries > limit {
            return Err(self.invalid(format_args!("has {entries} entries; the limit is {limit}")));
        }
        Ok(())
    }

    /// Parses each item of an optional list at its own index.
    pub(crate) fn list<T, U, C: FromIterator<U>>(
        &self,
        items: Option<Vec<T>>,
        limit: usize,
        parse: impl Fn(T, &Self) -> Result<U, InvalidSpec>,
    ) -> Result<C, InvalidSpec> {
        let items = items.unwrap_or_default();
        self.at_most(limit, items.len())?;
        let indexed = items.into_iter().enumerate();
        indexed.map(|(index, item)| parse(item, &self.item(index))).collect()
    }
}

impl Syntax {
    pub(crate) const fn new(
        pattern: &'static str,
        max_length: usize,
        description: &'static str,
    ) -> Self {
        Self { pattern, compiled: OnceLock::new(), max_length, description }
    }

    pub(crate) fn check(&self, text: &str, at: &FieldPath) -> Result<(), InvalidSpec> {
        if text.chars().count() > self.max_length {
            return Err(at.invalid(format_args!("must be at most {} characters", self.max_length)));
        }
        let compile = || Regex::new(self.pattern).expect("the patterns are constants");
        if !self.compiled.get_or_init(compile).is_match(text) {
            return Err(at.invalid(format_args!("{text:?} is not {}", self.description)));
        }
        Ok(())
    }
}

fn printable(text: &str) -> String {
    let visible = |c: char| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c };
    text.chars().take(MAX_PROBLEM_CHARS).map(visible).collect()
}
