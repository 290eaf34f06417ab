//! A JSON value that remembers its lines, built from what serde-saphyr reads.
//!
//! The library follows aliases and resolves scalars. What is done here is where kubectl differs
//! from it: which of a key and a merged key wins, and a few spellings.

use std::{
    cell::{Cell, RefCell},
    fmt,
};

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::{Span, Spanned, Tagged};

use super::{documents::Text, lines::Lines};

/// More than fits in the largest request that an API server takes, as real objects are written.
const MAX_VALUES_PER_OBJECT: usize = 1_000_000;
/// The library takes these in any letter case, and kubectl only in these.
const TRUE: [&str; 8] = ["y", "Y", "yes", "Yes", "YES", "on", "On", "ON"];
const FALSE: [&str; 8] = ["n", "N", "no", "No", "NO", "off", "Off", "OFF"];

thread_local! {
    /// The values read so far of the current object. The library's own budget is for a document,
    /// which may be a list of any length, and `Spanned` cannot pass a counter along.
    static VALUES: Cell<usize> = const { Cell::new(0) };
    /// The document that is being read, for a spelling that the library does not hand over.
    static TEXT: RefCell<Text> = RefCell::default();
}

pub(super) struct Node {
    pub(super) value: Value,
    pub(super) lines: Lines,
}

type Child = Spanned<Tagged<Parsed>>;
/// Takes an item of a list, and says whether to go on.
type Sink<'a> = dyn FnMut(Node) -> bool + 'a;

enum Parsed {
    Node(Node),
    NotFinite,
}

impl Node {
    /// Reads a document. Its `items` go to `sink` one at a time, and are left empty in the result.
    pub(super) fn read<'de, D>(from: D, text: &Text, sink: &mut Sink) -> Result<Self, D::Error>
    where
        D: Deserializer<'de>,
    {
        VALUES.set(0);
        // A sink may read a document that is embedded in this one.
        let outer = TEXT.replace(text.clone());
        let parsed = Reader::Document(sink).deserialize(from);
        TEXT.set(outer);
        let Self { value, lines } = parsed?.finite()?;
        let first_key = lines.fields.first().and_then(|(_, key)| key.find(""));
        Ok(Self { value, lines: lines.starting_at(first_key.unwrap_or(1)) })
    }

    fn placed<E: Error>(
        Spanned { value: Tagged(parsed, tag), defined, .. }: Child,
    ) -> Result<Self, E> {
        let span = defined.span();
        let node = match parsed {
            Parsed::NotFinite => too_large_number(span).map_or(parsed, Parsed::of),
            Parsed::Node(_) => parsed,
        }
        .finite()?;
        // Quotes would make the span longer than the text.
        let is_bare = |text: &&str| tag.is_none() && span.len() == text.len() as u64;
        let value = node.value.as_str().filter(is_bare).and_then(kubectl_scalar);
        let lines = node.lines.starting_at(defined.line() as usize);
        Ok(Self { value: value.unwrap_or(node.value), lines })
    }
}

impl Parsed {
    fn of(value: impl Into<Value>) -> Self {
        Self::Node(Node { value: value.into(), lines: Lines::default() })
    }

    fn finite<E: Error>(self) -> Result<Node, E> {
        match self {
            Self::Node(node) => Ok(node),
            Self::NotFinite => Err(E::custom("a number must be finite")),
        }
    }
}

/// Go, and so kubectl, writes 2.0 as 2.
pub(crate) fn number(real: f64) -> Value {
    let is_whole = real.fract() == 0.0 && real.abs() < 9e18;
    if is_whole { (real as i64).into() } else { real.into() }
}

/// kubectl takes a commit hash such as `12e4567` for text, and prints it without quotes.
fn too_large_number(span: Span) -> Option<String> {
    let start = usize::try_from(span.byte_offset()?).ok()?;
    let end = start + usize::try_from(span.byte_len()?).ok()?;
    let spelling = TEXT.with_borrow(|text| text.get(start..end).map(str::to_owned))?;
    spelling.ends_with(char::is_numeric).then_some(spelling)
}

/// What kubectl makes of bare text that the library leaves as text, such as `on` and `0X1F`.
fn kubectl_scalar(text: &str) -> Option<Value> {
    if TRUE.contains(&text) || FALSE.contains(&text) {
        return Some(TRUE.contains(&text).into());
    }
    let may_be_number = text.starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c))
        && text.contains(['_', 'X', 'O', 'B'])
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c));
    let plainer = may_be_number.then(|| text.replace('_', "").to_lowercase())?;
    let options = serde_saphyr::options! { legacy_octal_numbers: true };
    serde_saphyr::from_str_with_options(&plainer, options).ok().filter(Value::is_number)
}

impl<'de> Deserialize<'de> for Parsed {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Reader::Other.deserialize(from)
    }
}

enum Reader<'a, 's> {
    Document(&'a mut Sink<'s>),
    Items(&'a mut Sink<'s>),
    Other,
}

impl<'de> DeserializeSeed<'de> for Reader<'_, '_> {
    type Value = Parsed;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Parsed, D::Error> {
        if VALUES.replace(VALUES.get() + 1) >= MAX_VALUES_PER_OBJECT {
            let problem = format_args!("one object has more than {MAX_VALUES_PER_OBJECT} values");
            return Err(Error::custom(problem));
        }
        from.deserialize_any(self)
    }
}

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Parsed, E> {
            Ok(Parsed::of(value))
        }
    )*};
}

impl<'de> Visitor<'de> for Reader<'_, '_> {
    type Value = Parsed;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Parsed, E> {
        Ok(Parsed::of(()))
    }

    fn visit_f64<E>(self, real: f64) -> Result<Parsed, E> {
        Ok(if real.is_finite() { Parsed::of(number(real)) } else { Parsed::NotFinite })
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Parsed, A::Error> {
        let (mut items, mut lines) = (Vec::new(), Lines::default());
        while let Some(item) = list.next_element()?.map(Node::placed).transpose()? {
            let Self::Items(sink) = &mut self else {
                items.push(item.value);
                lines.items.push(item.lines);
                continue;
            };
            if !sink(item) {
                return Err(Error::custom("stopped"));
            }
            VALUES.set(0);
        }
        Ok(Parsed::Node(Node { value: items.into(), lines }))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Parsed, A::Error> {
        let (mut fields, mut lines, mut has_merged) = (Map::new(), Lines::default(), false);
        while let Some(key) = map.next_key()?.map(Node::placed).transpose()? {
            let line = key.lines.find("").unwrap_or_default();
            let key = match key.value {
                Value::String(text) => text,
                Value::Bool(_) | Value::Number(_) => key.value.to_string(),
                _ => return Err(Error::custom("a key must be text")),
            };
            let mut field = match &mut self {
                Self::Document(sink) if key == "items" => {
                    map.next_value_seed(Reader::Items(sink))?.finite()?
                }
                _ => Node::placed(map.next_value()?)?,
            };
            if key == "<<" {
                has_merged = true;
                merge(field, &mut fields, &mut lines)
                    .ok_or_else(|| Error::custom("<< takes a map or a list of maps"))?;
            } else {
                let replaced = fields.insert(key.clone(), field.value).is_some();
                field.lines.repeated = replaced && !has_merged;
                lines.fields.push((key, field.lines.starting_at(line)));
            }
        }
        Ok(Parsed::Node(Node { value: fields.into(), lines }))
    }
}

/// For kubectl a merge replaces the keys written above it, and the first map of a list wins.
fn merge(merged: Node, fields: &mut Map<String, Value>, lines: &mut Lines) -> Option<()> {
    match merged.value {
        Value::Object(entries) => {
            fields.extend(entries);
            lines.fields.extend(merged.lines.fields);
            Some(())
        }
        Value::Array(maps) if maps.iter().all(Value::is_object) => (maps.into_iter())
            .zip(merged.lines.items)
            .rev()
            .try_for_each(|(value, own)| merge(Node { value, lines: own }, fields, lines)),
        _ => None,
    }
}
