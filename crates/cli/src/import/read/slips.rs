//! Slips in what people write: placeholders that were never filled in, and misspelt keys.

use anyhow::anyhow;

/// Helm, Jinja, shell, Flux, sed and documentation each have their own placeholders.
pub(crate) fn refuse_template(text: &str) -> anyhow::Result<()> {
    let marks = [("{{", "}}"), ("{%", "%}"), ("${", "}"), ("$(", ")"), ("__", "__"), ("<", ">")];
    let placeholder = marks.iter().find_map(|(open, close)| {
        let (inside, _) = text.split_once(open)?.1.split_once(close)?;
        // Label keys may hold underscores, and selectors '<'.
        let is_common = matches!(*open, "__" | "<");
        (!is_common || !inside.contains([',', '=', '"'])).then(|| format!("{open}{inside}{close}"))
    });
    placeholder.map_or(Ok(()), |placeholder| {
        Err(anyhow!(
            "`{placeholder:.80}` is an unrendered template; render it first, or use --live"
        ))
    })
}

/// The end of a sentence about `key`, if it looks like a slip for one of `known`.
pub(crate) fn suggestion<'a>(key: &str, known: &[&'a str]) -> String {
    let key = key.to_lowercase();
    let edits = |&name: &&'a str| {
        let slack = name.len() / 5;
        let edits = (key.len().abs_diff(name.len()) <= slack)
            .then(|| strsim::levenshtein(&key, &name.to_lowercase()))?;
        (edits <= slack).then_some((edits, name))
    };
    let nearest = known.iter().filter_map(edits).min();
    nearest.map(|(_, name)| format!("; was {name} meant?")).unwrap_or_default()
}
