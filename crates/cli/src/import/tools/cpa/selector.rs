//! A label selector in the form that `kubectl -l` and `--nodelabels` take.

use std::{collections::BTreeMap, sync::LazyLock};

use anyhow::{Context, bail};
use proportional_scaler_api::scaler::spec::{Expression, Selector};
use regex_lite::Regex;

static REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"[^\s,()=!<>]";
    let pattern = format!(
        r"^\s*(?:!\s*(?<absent>{word}+)|(?<key>{word}+)(?:\s*(?<sign>==|=|!=|<|>)\s*(?<value>{word}*)|\s+(?<set>in|notin)\s*\((?<values>[^()]*)\))?)\s*(?:,|$)"
    );
    Regex::new(&pattern).expect("a constant pattern")
});

pub(super) fn parse(mut text: &str) -> anyhow::Result<Selector> {
    let (mut labels, mut expressions) = (BTreeMap::new(), Vec::new());
    loop {
        let found = REQUIREMENT.captures(text).with_context(|| {
            format!("expected key=value, key!=value, key in (a,b), key or !key at {text:?}")
        })?;
        let part = |name| found.name(name).map(|part| part.as_str());
        let key = part("key").or(part("absent")).unwrap_or_default().to_owned();
        let values = part("value").or(part("values")).into_iter().flat_map(|v| v.split(','));
        let values: Vec<_> = values.map(|value| value.trim().to_owned()).collect();
        let operator = match part("sign").or(part("set")) {
            Some("=" | "==") if !labels.contains_key(&key) => None,
            Some("=" | "==" | "in") => Some("In"),
            Some("!=" | "notin") => Some("NotIn"),
            Some(sign) => bail!("a scaler's selector has no {sign}; list the values with `in`"),
            None if part("absent").is_some() => Some("DoesNotExist"),
            None => Some("Exists"),
        };
        match operator {
            Some(operator) => {
                let values = Some(values).filter(|values| !values.is_empty());
                expressions.push(Expression { key, operator: operator.into(), values });
            }
            None => _ = labels.insert(key, values.concat()),
        }
        if !found[0].ends_with(',') {
            return Ok(Selector {
                match_labels: Some(labels).filter(|labels| !labels.is_empty()),
                match_expressions: Some(expressions).filter(|all| !all.is_empty()),
            });
        }
        text = &text[found[0].len()..];
    }
}
