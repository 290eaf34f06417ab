//! A tool's command line.

use std::collections::HashMap;

use anyhow::{Context, bail};

use super::{
    slips::refuse_template,
    source::Origin,
    tool::{Tool, split_flag},
};

const LOGGING_SWITCHES: [&str; 3] = ["alsologtostderr", "logtostderr", "version"];
const LOGGING: [&str; 9] = [
    "log-backtrace-at",
    "log-dir",
    "log-flush-frequency",
    "log-link",
    "logbuflevel",
    "stderrthreshold",
    "v",
    "vmodule",
    "log-file",
];

/// The flags that a tool has, apart from those for logging.
pub(crate) struct Grammar {
    pub(crate) tool: Tool,
    /// Those that take a value.
    pub(crate) settings: &'static [&'static str],
    /// Those that are true when they stand alone.
    pub(crate) switches: &'static [&'static str],
    pub(crate) polling: &'static [&'static str],
}

/// The last of each flag wins, and an empty one is absent.
#[derive(Default)]
pub(crate) struct Flags(HashMap<String, String>);

impl Flags {
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn is_on(&self, name: &str) -> bool {
        matches!(self.get(name), Some("1" | "t" | "T" | "true" | "True" | "TRUE"))
    }

    pub(crate) fn with(mut self, name: &str, value: Option<impl Into<String>>) -> Self {
        self.0.extend(value.map(|value| (name.into(), value.into())));
        self
    }

    /// Reads `words`, which may start with the program, on top of what is already set.
    pub(crate) fn read(
        mut self,
        grammar: &Grammar,
        words: &[String],
        origin: &Origin,
    ) -> anyhow::Result<Self> {
        let tool = grammar.tool;
        let mut words = words.iter().skip_while(|word| split_flag(word).is_none());
        while let Some(word) = words.next() {
            let Some((name, attached)) = split_flag(word) else {
                refuse_template(word)?;
                origin.warn(format_args!("{tool} ignores the argument {word:?}"));
                continue;
            };
            let is_in = |names: &[&str]| names.contains(&name.as_str());
            let mut value = || match attached.or_else(|| words.next().map(String::as_str)) {
                Some(value) => Ok(value),
                None => bail!("--{name} has no value"),
            };
            if is_in(grammar.settings) {
                self.set(&name, value()?, origin)?;
            } else if is_in(grammar.switches) {
                self.set(&name, attached.unwrap_or("true"), origin)?;
            } else if is_in(grammar.polling) {
                origin.warn_of_polling(format_args!("--{name}={}", value()?));
            } else if is_in(&LOGGING) {
                value()?;
            } else if !is_in(&LOGGING_SWITCHES) {
                origin.warn(format_args!("{word} is not a flag of {tool}, and is left out"));
            }
        }
        Ok(self)
    }

    fn set(&mut self, name: &str, value: &str, origin: &Origin) -> anyhow::Result<()> {
        refuse_template(value).with_context(|| format!("--{name}"))?;
        if let Some(earlier) = self.get(name).filter(|&earlier| earlier != value) {
            origin.warn(format_args!("--{name}={value} overrides the earlier {earlier}"));
        }
        self.0.insert(name.into(), value.into());
        Ok(())
    }
}
