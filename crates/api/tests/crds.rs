//! What holds for every field of both CRDs.

use proportional_scaler_api::{resizer, scaler};
use serde_json::Value;

fn undescribed(path: &str, schema: &Value) -> Vec<String> {
    let schema = schema.get("items").unwrap_or(schema);
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties
        .flat_map(|(name, field)| {
            let path = format!("{path}.{name}");
            let mut found = undescribed(&path, field);
            found.extend(field["description"].is_null().then_some(path));
            found
        })
        .collect()
}

#[test]
fn every_field_has_a_description() {
    for crd in [scaler::crd(), resizer::crd()] {
        let root = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        assert!(root["properties"]["spec"]["properties"]["nodes"].is_object());
        assert_eq!(undescribed("", root), [""; 0]);
    }
}

/// The lists, maps and strings that may be of any size.
fn unbounded(path: &str, schema: &Value) -> Vec<String> {
    let limits: &[&str] = match schema["type"].as_str() {
        _ if schema["enum"].is_array() || schema["properties"].is_object() => &[],
        Some("array") => &["maxItems"],
        Some("object") => &["maxProperties"],
        Some("string") => &["maxLength"],
        Some(_) => &[],
        None if schema["x-kubernetes-int-or-string"] == true => &["maxLength"],
        None => &["maxItems", "maxProperties", "maxLength"],
    };
    let named = schema["properties"].as_object().into_iter().flatten();
    let unnamed = ["items", "additionalProperties"].into_iter().filter_map(|key| schema.get(key));
    let children = named.map(|(name, child)| (&**name, child)).chain(unnamed.map(|it| ("*", it)));
    let own = limits.iter().any(|&limit| schema[limit].is_null()).then(|| path.to_owned());
    children
        .flat_map(|(name, child)| unbounded(&format!("{path}.{name}"), child))
        .chain(own)
        .collect()
}

/// The history has to stay open, so the operator bounds it as it reads.
#[test]
fn every_list_map_and_string_is_bounded() {
    for crd in [scaler::crd(), resizer::crd()] {
        let root = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        assert_eq!(unbounded("", root), [".status.history"]);
    }
}
