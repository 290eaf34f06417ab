//! A label selector in the form that `kubectl -l` and `--nodelabels` take.

use std::{collections::BTreeMap, sync::LazyLock};

use anyhow::{Context, bail};
use regex_lite::Regex;

static REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"[^\s,()=!<>]";
    let pattern = format!(
        r"^\s*(?:!\s*(?<absent>{word}+)|(?<key>{word}+)(?:\s*(?<sign>==|=|!=|<|>)\s*(?<value>{word}*)|\s+(?<set>in|notin)\s*\((?<values>[^()]*)\))?)\s*(?:,|$)"
    );
    Regex::new(&pattern).expect("a constant pattern")
});

#[derive(Default, PartialEq)]
pub(crate) struct Selector {
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) expressions: Vec<Expression>,
}

#[derive(PartialEq)]
pub(crate) struct Expression {
    pub(crate) key: String,
    pub(crate) operator: &'static str,
    pub(crate) values: Vec<String>,
}

impl Selector {
    pub(crate) fn parse(mut text: &str) -> anyhow::Result<Self> {
        let mut selector = Self::default();
        loop {
            let found = REQUIREMENT.captures(text).with_context(|| {
                format!("expected key=value, key!=value, key in (a,b), key or !key at {text:?}")
            })?;
            let part = |name| found.name(name).map(|part| part.as_str());
            let key = part("key").or(part("absent")).unwrap_or_default().to_owned();
            let values = part("value").or(part("values")).into_iter().flat_map(|v| v.split(','));
            let values: Vec<_> = values.map(|value| value.trim().to_owned()).collect();
            let operator = match part("sign").or(part("set")) {
                Some("=" | "==") if !selector.labels.contains_key(&key) => None,
                Some("=" | "==" | "in") => Some("In"),
                Some("!=" | "notin") => Some("NotIn"),
                Some(sign) => bail!("a scaler's selector has no {sign}; list the values with `in`"),
                None if part("absent").is_some() => Some("DoesNotExist"),
                None => Some("Exists"),
            };
            match operator {
                Some(operator) => selector.expressions.push(Expression { key, operator, values }),
                None => _ = selector.labels.insert(key, values.concat()),
            }
            if !found[0].ends_with(',') {
                return Ok(selector);
            }
            text = &text[found[0].len()..];
        }
    }
}
