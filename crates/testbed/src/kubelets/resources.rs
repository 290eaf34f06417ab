//! Requests and limits, as the API server spells them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// By the name of the resource.
pub(super) type Amounts = BTreeMap<String, Amount>;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Resources {
    pub(super) requests: Amounts,
    pub(super) limits: Amounts,
}

impl Resources {
    pub(super) fn memory_limit(&self) -> Option<&Amount> {
        self.limits.get("memory")
    }

    pub(super) fn differ_in(&self, other: &Self, resource: &str) -> bool {
        self.requests.get(resource) != other.requests.get(resource)
            || self.limits.get(resource) != other.limits.get(resource)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(super) struct Amount(String);

impl Amount {
    /// In thousandths of a core or a byte. The operator's parser is under test, so it is not used here.
    pub(super) fn millis(&self) -> i128 {
        let digits = self.0.trim_end_matches(char::is_alphabetic);
        let unit = match &self.0[digits.len()..] {
            "m" => 1e-3,
            "k" => 1e3,
            "M" => 1e6,
            "G" => 1e9,
            "T" => 1e12,
            "Ki" => 1024_f64,
            "Mi" => 1024_f64.powi(2),
            "Gi" => 1024_f64.powi(3),
            "Ti" => 1024_f64.powi(4),
            _ => 1.0,
        };
        (digits.parse().unwrap_or(0.0) * unit * 1e3).round() as i128
    }

    pub(super) fn bytes(&self) -> i128 {
        self.millis() / 1000
    }
}
