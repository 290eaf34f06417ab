//! An object of the input, and how messages name it.

use std::fmt::{self, Display};

use anyhow::ensure;
use serde_json::Value;

use super::json::text;
use crate::{manifest::Object, output};

pub(crate) struct Source {
    pub(crate) origin: Origin,
    /// Its own, or else the one that the user gave.
    pub(crate) namespace: Option<String>,
    pub(crate) value: Value,
}

/// A source that waits for the rest of the input. As text it takes a tenth of the memory.
pub(crate) struct Packed {
    pub(crate) origin: Origin,
    namespace: Option<String>,
    json: Box<str>,
}

/// It displays as `dns.yaml:12: Deployment kube-system/dns-autoscaler`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    place: String,
    pub(crate) subject: String,
    pub(crate) is_values_file: bool,
}

impl Source {
    pub(crate) fn new(object: Object, default_namespace: Option<&str>) -> Self {
        let metadata = &object.value["metadata"];
        let namespace = text(&metadata["namespace"]).or(default_namespace);
        let kind = text(&object.value["kind"]);
        let subject = match kind {
            Some(kind) => format!("{kind} {}", qualified(namespace, text(&metadata["name"]))),
            None => "chart values".into(),
        };
        let subject = output::printable(subject.trim_end());
        let origin = Origin { place: object.place(""), subject, is_values_file: kind.is_none() };
        Self { origin, namespace: namespace.map(str::to_owned), value: object.value }
    }

    /// `None` for a chart's values.
    pub(crate) fn kind(&self) -> Option<&str> {
        text(&self.value["kind"])
    }

    pub(crate) fn name(&self) -> &str {
        text(&self.value["metadata"]["name"]).unwrap_or_default()
    }

    pub(crate) fn pack(&self) -> Packed {
        let Self { origin, namespace, value } = self;
        Packed {
            origin: origin.clone(),
            namespace: namespace.clone(),
            json: value.to_string().into(),
        }
    }
}

impl Packed {
    pub(crate) fn unpack(&self) -> anyhow::Result<Source> {
        let value = serde_json::from_str(&self.json)?;
        Ok(Source { origin: self.origin.clone(), namespace: self.namespace.clone(), value })
    }
}

impl Origin {
    /// For a second set-up that governs the same thing as `first`.
    pub(crate) fn repeats(
        &self,
        first: &Self,
        what: impl Display,
        alike: bool,
    ) -> anyhow::Result<()> {
        ensure!(
            alike,
            "{first} and {self} both scale {what}, with different settings; import one of them, or \
             if they are layers of one release, the output of `helm get values`"
        );
        self.warn(format_args!("{what} is already imported, with the same settings, from {first}"));
        Ok(())
    }

    pub(crate) fn warn(&self, message: impl Display) {
        output::warn(format_args!("{self}: {message}"));
    }

    pub(crate) fn warn_of_polling(&self, setting: impl Display) {
        self.warn(format_args!(
            "{setting} is left out: the operator does not poll, but acts at once and keeps retrying"
        ));
    }
}

impl Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.subject)
    }
}

/// As `kube-system/coredns`, as far as the parts are known.
pub(crate) fn qualified(namespace: Option<&str>, name: Option<&str>) -> String {
    [namespace, name].into_iter().flatten().collect::<Vec<_>>().join("/")
}
