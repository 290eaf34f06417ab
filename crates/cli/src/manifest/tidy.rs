//! A scaler or a resizer as YAML that people will go on to edit.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
use serde_saphyr::{FlowMap, FlowSeq};

use super::{envelope, node::number};

/// The keys that the manual puts first, in its order. The others follow by the alphabet.
const LEADING_KEYS: [&str; 21] = [
    "apiVersion",
    "kind",
    "metadata",
    "name",
    "scaleTargetRef",
    "targetRef",
    "suspend",
    "updateMode",
    "nodes",
    "inputs",
    "selector",
    "matchLabels",
    "requests",
    "base",
    "step",
    "coresPerReplica",
    "nodesPerReplica",
    "coresPerStep",
    "nodesPerStep",
    "inputsPerStep",
    "min",
];
/// A resizer's formulas, which take one line each.
const FORMULAS: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];

/// Leaves out what is unset, or is the schema's default.
pub(crate) fn to_yaml(resource: &impl Serialize) -> anyhow::Result<String> {
    let mut value = serde_json::to_value(resource)?;
    let schema = envelope::schema_of(value["kind"].as_str().unwrap_or_default());
    prune(&mut value, schema);
    let options =
        serde_saphyr::ser_options! { prefer_block_scalars: false, compact_list_indent: false };
    Ok(serde_saphyr::to_string_with_options(&Tidy::Block(&value), options)?)
}

fn prune(value: &mut Value, schema: &Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| prune(item, &schema["items"])),
        Value::Object(fields) => fields.retain(|key, field| {
            let schema = &schema["properties"][key];
            prune(field, schema);
            let default = &schema["default"];
            let is_default =
                field == default || field.as_f64().is_some_and(|n| default.as_f64() == Some(n));
            // A reader should not have to know which kind of target is the default.
            !field.is_null() && (!is_default || key == "kind")
        }),
        Value::Number(real) if real.is_f64() => *value = real.as_f64().map(number).into(),
        _ => {}
    }
}

enum Tidy<'a> {
    Block(&'a Value),
    OneLine(&'a Value),
}

impl Serialize for Tidy<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::OneLine(map) => FlowMap(Self::Block(map)).serialize(serializer),
            Self::Block(Value::Object(fields)) => {
                serializer.collect_map(in_order(fields).map(|(key, value)| {
                    let is_formula = FORMULAS.contains(&key) && value.is_object();
                    (key, if is_formula { Self::OneLine(value) } else { Self::Block(value) })
                }))
            }
            Self::Block(Value::Array(items))
                if items.iter().any(|item| item.is_object() || item.is_array()) =>
            {
                serializer.collect_seq(items.iter().map(Self::Block))
            }
            Self::Block(Value::Array(scalars)) => FlowSeq(scalars).serialize(serializer),
            Self::Block(scalar) => scalar.serialize(serializer),
        }
    }
}

fn in_order(fields: &Map<String, Value>) -> impl Iterator<Item = (&str, &Value)> {
    let mut fields: Vec<_> = fields.iter().map(|(key, value)| (key.as_str(), value)).collect();
    fields.sort_by_key(|(key, _)| {
        LEADING_KEYS.iter().position(|first| first == key).unwrap_or(usize::MAX)
    });
    fields.into_iter()
}
