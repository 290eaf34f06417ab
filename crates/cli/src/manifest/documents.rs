//! Cuts a file into documents. serde-saphyr can hand over a list's items one at a time only when
//! it is given a single document.

use std::{
    ops::{Deref, Range},
    rc::Rc,
};

use serde::de::IgnoredAny;

/// One document's part of a file's text. A clone copies none of it.
#[derive(Clone, Default)]
pub(super) struct Text {
    file: Rc<String>,
    range: Range<usize>,
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.file.get(self.range.clone()).unwrap_or_default()
    }
}

pub(super) fn split(file: String) -> impl Iterator<Item = Text> {
    let mut ends = json_ends(&file).unwrap_or_else(|| yaml_ends(&file));
    ends.push(file.len());
    let file = Rc::new(file);
    ends.into_iter().scan(0, move |start, end| {
        Some(Text { file: file.clone(), range: std::mem::replace(start, end)..end })
    })
}

/// For JSON objects that follow one another, as `jq` prints them. Each alone is also YAML.
fn json_ends(text: &str) -> Option<Vec<usize>> {
    text.trim_start().strip_prefix('{')?;
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    std::iter::from_fn(|| Some(stream.next()?.ok().map(|_| stream.byte_offset()))).collect()
}

/// YAML allows its two markers nowhere else at the start of a line, not even inside quotes.
fn yaml_ends(text: &str) -> Vec<usize> {
    let (mut ends, mut at, mut has_content) = (Vec::new(), 0, false);
    for line in text.split_inclusive(['\n', '\r']) {
        let marker = line.split([' ', '\t', '\r', '\n']).next();
        ends.extend((has_content && marker == Some("---")).then_some(at));
        at += line.len();
        ends.extend((marker == Some("...")).then_some(at));
        // A directive such as `%YAML 1.1` belongs to the `---` below it.
        let is_blank = matches!(line.trim_start().chars().next(), None | Some('#' | '%'));
        has_content = marker != Some("...") && (has_content || !is_blank);
    }
    ends
}
