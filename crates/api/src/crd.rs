//! The CustomResourceDefinitions, generated from the types of each spec and status.

use kube::CustomResourceExt;
use serde_json::{Value, json};

pub(crate) fn generate<K: CustomResourceExt>() -> Value {
    let mut crd = json!(K::crd());
    let root = root_schema(&mut crd);
    // Until the operator writes a status, `observedGeneration` must be behind the generation, so that
    // `helm --wait` and Flux keep waiting.
    root["properties"]["status"]["default"] = json!({ "observedGeneration": -1 });
    tidy(root);
    // The chart's policy against older CRDs compares this number. An annotation would not do, as it
    // outlives the schema when another field manager applies a CRD that lacks it.
    root["title"] = json!(format!("{} with {} fields", K::api_resource().kind, count_fields(root)));
    crd
}

pub(crate) fn spec_schema<K: CustomResourceExt>() -> Value {
    root_schema(&mut json!(K::crd()))["properties"]["spec"].take()
}

fn root_schema(crd: &mut Value) -> &mut Value {
    &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
}

/// At any depth. No release removes a field, so of two schemas the one with more is the newer.
fn count_fields(schema: &Value) -> usize {
    let fields = schema["properties"].as_object().into_iter().flat_map(|fields| fields.values());
    let elements = ["items", "additionalProperties"].into_iter().filter_map(|key| schema.get(key));
    fields.map(|field| 1 + count_fields(field)).chain(elements.map(count_fields)).sum()
}

fn tidy(schema: &mut Value) {
    let Value::Object(schema) = schema else { return };
    // Without `nullable`, the API server treats a null as unset, which is what a Helm template means.
    schema.remove("nullable");
    // `kubectl explain` wraps lines itself.
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace('\n', " ");
    }
    for (keyword, child) in schema {
        match (keyword.as_str(), child) {
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(tidy),
            ("items" | "additionalProperties", child) => tidy(child),
            _ => {}
        }
    }
}
