//! What an entry of `spec.inputs` asks the API server for.

use proportional_scaler_api::Input;
use serde_json::{Value, json};

fn parse(mut input: Value) -> Input {
    input["name"] = "things".into();
    let linear = json!({ "inputsPerReplica": { "things": 0.5 } });
    crate::parse(json!({ "inputs": [input], "linear": linear })).unwrap().inputs.remove(0)
}

#[test]
fn by_default_an_input_counts_all_of_a_core_kind_in_its_own_namespace() {
    let input = parse(json!({ "kind": "Service" }));
    assert_eq!((input.gvk.api_version(), input.all_namespaces), ("v1".into(), false));
    assert_eq!((&*input.selector.to_string(), input.field_selector()), ("", None));
}

#[test]
fn only_real_pods_are_selected_by_phase() {
    let by_phase = |api_version| parse(json!({ "apiVersion": api_version, "kind": "Pod" }));
    let unfinished = "status.phase!=Succeeded,status.phase!=Failed";
    assert_eq!(by_phase("v1").field_selector(), Some(unfinished));
    assert_eq!(by_phase("example.com/v1").field_selector(), None);
}

#[test]
fn equal_selectors_have_equal_text_so_that_they_share_a_watch() {
    let text =
        |selector| parse(json!({ "kind": "Pod", "selector": selector })).selector.to_string();
    let expression = |key, operator, values: &[&str]| json!({ "key": key, "operator": operator, "values": values });
    let (app, tier) = (expression("app", "In", &["web"]), expression("tier", "NotIn", &["b", "a"]));
    for selector in [
        json!({ "matchLabels": { "app": "web" }, "matchExpressions": [tier] }),
        json!({ "matchExpressions": [tier, app, app] }),
    ] {
        assert_eq!(text(selector), "app=web,tier notin (a,b)");
    }
    let presence = [expression("a", "Exists", &[]), expression("b", "DoesNotExist", &[])];
    assert_eq!(text(json!({ "matchExpressions": presence })), "a,!b");
    assert_eq!(text(json!({})), "");
}
