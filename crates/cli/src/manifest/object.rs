//! An object, and the lines of the file that it came from.

use std::fmt::Display;

use anyhow::anyhow;
use serde_json::Value;

use super::lines::Lines;

/// A document, or an item of a list.
pub(crate) struct Object {
    pub(crate) value: Value,
    pub(super) source: String,
    pub(super) lines: Lines,
    /// `lines` count from the start of the document.
    pub(super) lines_before: usize,
}

impl Object {
    /// An object that stands on no line of a file.
    pub(crate) fn unplaced(source: &str, value: Value) -> Self {
        Self { value, source: source.into(), lines: Lines::default(), lines_before: 0 }
    }

    /// File and line of a field such as `spec.schedules[0].start`, or of its nearest parent.
    pub(crate) fn place(&self, field: &str) -> String {
        match self.lines.find(field) {
            Some(line) => format!("{}:{}", self.source, self.lines_before + line),
            None => self.source.clone(),
        }
    }

    pub(crate) fn error(&self, field: &str, problem: impl Display) -> anyhow::Error {
        anyhow!("{}: {field}: {problem}", self.place(field))
    }

    /// A warning for each.
    pub(crate) fn repeated_keys(&self) -> Vec<String> {
        let warning = |(line, key)| {
            let (source, line) = (&self.source, self.lines_before + line);
            format!(
                "{source}:{line}: {key} is given twice; as with kubectl, this one replaces the first"
            )
        };
        self.lines.repeated_keys().into_iter().map(warning).collect()
    }
}
