//! Label selectors, as in Kubernetes.

use std::{collections::BTreeSet, fmt, sync::Arc};

/// A label selector: every requirement on a key must hold. An empty one matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selector(Arc<[(String, Requirement)]>);

/// What a selector asks of one label.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Requirement {
    /// The label has one of these values.
    In(LabelValues),
    /// The label is absent, or has none of these values.
    NotIn(LabelValues),
    /// The label is present.
    Exists,
    /// The label is absent.
    DoesNotExist,
}

/// A set of label values in one piece of text. A spec may name thousands, and a string for each would
/// take many times the spec's size.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LabelValues {
    /// Sorted, with commas between them.
    text: Box<str>,
    bounds: Box<[(u32, u32)]>,
}

impl Selector {
    /// `label` gives the value that an object has for a key.
    pub fn matches<'a>(&self, label: impl Fn(&str) -> Option<&'a str>) -> bool {
        self.0.iter().all(|(key, requirement)| match requirement {
            Requirement::In(values) => label(key).is_some_and(|value| values.contains(value)),
            Requirement::NotIn(values) => label(key).is_none_or(|value| !values.contains(value)),
            Requirement::Exists => label(key).is_some(),
            Requirement::DoesNotExist => label(key).is_none(),
        })
    }
}

/// In the syntax of `kubectl --selector`, sorted. Keys and values are written as they are.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let requirements = self.0.iter().map(|(key, requirement)| {
            let (values, one, several) = match requirement {
                Requirement::In(values) => (values, "=", "in"),
                Requirement::NotIn(values) => (values, "!=", "notin"),
                Requirement::Exists => return key.clone(),
                Requirement::DoesNotExist => return format!("!{key}"),
            };
            match values.bounds.len() {
                1 => format!("{key}{one}{}", values.text),
                _ => format!("{key} {several} ({})", values.text),
            }
        });
        f.write_str(&requirements.collect::<Vec<_>>().join(","))
    }
}

impl FromIterator<(String, Requirement)> for Selector {
    fn from_iter<I: IntoIterator<Item = (String, Requirement)>>(requirements: I) -> Self {
        Self(BTreeSet::from_iter(requirements).into_iter().collect())
    }
}

impl LabelValues {
    fn contains(&self, value: &str) -> bool {
        let text = |&(start, end): &(u32, u32)| self.text.get(start as usize..end as usize);
        self.bounds.binary_search_by_key(&Some(value), text).is_ok()
    }
}

impl<S: Into<String>> FromIterator<S> for LabelValues {
    fn from_iter<I: IntoIterator<Item = S>>(values: I) -> Self {
        let sorted = Vec::from_iter(BTreeSet::from_iter(values.into_iter().map(S::into)));
        let bounds = sorted.iter().scan(0, |start: &mut u32, value| {
            let bounds = (*start, start.saturating_add(value.len() as u32));
            *start = bounds.1.saturating_add(1);
            Some(bounds)
        });
        Self { bounds: bounds.collect(), text: sorted.join(",").into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_has_its_values_and_no_part_of_one() {
        let values = LabelValues::from_iter(["pool-b", "", "a", "pool", "a"]);
        assert!(["", "a", "pool", "pool-b"].iter().all(|value| values.contains(value)));
        assert!(!["b", "poo", "a,pool", ","].iter().any(|value| values.contains(value)));
    }
}
