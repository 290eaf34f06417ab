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
