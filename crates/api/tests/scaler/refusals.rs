//! Faults that the schema cannot see. Those in selectors and tolerations are the ones that
//! Kubernetes' `NewRequirement` and `ValidateTolerations` refuse.

use serde_json::{Value, json};

#[track_caller]
fn assert_refused(fields: Value, field: &str, problem: &str) {
    let Err(fault) = crate::parse(fields.clone()) else { panic!("accepted {fields}") };
    assert_eq!(fault.field, field, "{fields}");
    assert!(fault.problem.contains(problem), "{fields}: {}", fault.problem);
}

/// A good schedule, and a second one with `changes`.
fn schedules(changes: &[(&str, &str)]) -> Value {
    let good = json!({ "name": "peak", "start": "0 9 * * *", "duration": "1h", "minReplicas": 6 });
    let mut changed = good.clone();
    changes.iter().for_each(|&(field, value)| changed[field] = value.into());
    json!({ "schedules": [good, changed] })
}

fn counting(input: Value) -> Value {
    json!({ "inputs": [input], "linear": { "inputsPerReplica": { "pods": 4 } } })
}

fn expression(key: &str, operator: &str, values: &[&str]) -> Value {
    json!({ "matchExpressions": [{ "key": key, "operator": operator, "values": values }] })
}

#[test]
fn a_bad_start_time_zone_or_duration() {
    let starts = [
        "0 9 * *",
        "0 0 9 * * *",
        "60 9 * * *",
        "0 24 * * *",
        "0 9 * * 8",
        "*/0 * * * *",
        "@reboot",
        "CRON_TZ=UTC 0 9 * * *",
        "2027-02-30T20:00:00Z",
        "毎日 9 時 * *",
    ];
    for (field, values, problem) in [
        ("start", &starts[..], "is neither a five-field cron line, such as \"0 9 * * 1-5\", nor"),
        ("start", &["0 0 30 2 *", "0 0 31 4,6 *"], "never fires; check its day and month"),
        ("start", &["2027-03-01T20:00:00", "2027-03-01 20:00"], "needs its offset from UTC"),
        ("start", &[" "], "is not a cron line or an instant"),
        (
            "timeZone",
            &["Tokyo", "JST", "+09:00", "Local", "Etc/Unknown"],
            "is not an IANA time zone, such as Asia/Tokyo",
        ),
        (
            "duration",
            &["90", "9:30", "1mo", "1M", "soon"],
            "is not a duration, such as 9h30m or 2d",
        ),
        ("duration", &["0s", "-1h", "744h1s", "32d"], "must be above 0 and at most 31 days (744h)"),
    ] {
        for value in values {
            let path = format!("spec.schedules[1].{field}");
            assert_refused(schedules(&[(field, value)]), &path, problem);
        }
    }
}

#[test]
fn an_instant_whose_offset_is_not_its_time_zones() {
    assert_refused(
        schedules(&[("start", "2027-07-01T20:00:00+01:00"), ("timeZone", "Europe/Berlin")]),
        "spec.schedules[1].timeZone",
        "Europe/Berlin is at +02 at that instant, which is not the offset in start",
    );
}

#[test]
fn a_bad_selector() {
    let long = "a".repeat(64);
    let (key, value) = ("is not a valid key: an optional", "is not a valid value: letters");
    for (selector, field, problem) in [
        (json!({ "matchLabels": { "a b": "c" } }), "matchLabels.a b", key),
        (json!({ "matchLabels": { "a": "b,c" } }), "matchLabels.a", value),
        (json!({ "matchLabels": { "a": "b\n" } }), "matchLabels.a", value),
        (json!({ "matchLabels": { "a": "é" } }), "matchLabels.a", value),
        (json!({ "matchLabels": { "a": long } }), "matchLabels.a", "at most 63 characters"),
        (expression("", "Exists", &[]), "matchExpressions[0].key", key),
        (expression("/a", "Exists", &[]), "matchExpressions[0].key", key),
        (expression("a/b/c", "Exists", &[]), "matchExpressions[0].key", key),
        (expression("Example.com/a", "Exists", &[]), "matchExpressions[0].key", key),
        (expression(&long, "Exists", &[]), "matchExpressions[0].key", key),
        (expression("a", "In", &["b", "-c"]), "matchExpressions[0].values[1]", value),
        (expression("a", "In", &[]), "matchExpressions[0].values", "need at least one value"),
        (expression("a", "NotIn", &[]), "matchExpressions[0].values", "need at least one value"),
        (expression("a", "Exists", &["b"]), "matchExpressions[0].values", "take no values"),
        (expression("a", "DoesNotExist", &[""]), "matchExpressions[0].values", "take no values"),
        (expression("a", "in", &["b"]), "matchExpressions[0].operator", "must be In, NotIn,"),
        (expression("a", "Gt", &["1"]), "matchExpressions[0].operator", "must be In, NotIn,"),
    ] {
        for parent in ["nodes", "placementLimit"] {
            let path = format!("spec.{parent}.selector.{field}");
            assert_refused(json!({ parent: { "selector": selector } }), &path, problem);
        }
        let input = json!({ "name": "pods", "kind": "Pod", "selector": selector });
        assert_refused(counting(input), &format!("spec.inputs[0].selector.{field}"), problem);
    }
}

#[test]
fn a_bad_input() {
    for (field, value, problem) in [
        ("name", "My Pods", "is not an input's name, of lower-case letters"),
        ("name", "zones", "are reserved; choose another name"),
        ("kind", "Pod?watch=true", "is not a kind"),
        ("kind", "../secrets", "is not a kind"),
        ("apiVersion", "apps/v1/..", "is not an apiVersion"),
        ("apiVersion", "v1#", "is not an apiVersion"),
    ] {
        let mut input = json!({ "name": "pods", "kind": "Pod" });
        input[field] = value.into();
        assert_refused(counting(input), &format!("spec.inputs[0].{field}"), problem);
    }
}

#[test]
fn inputs_and_terms_that_do_not_name_each_other() {
    let pods = json!({ "name": "pods", "kind": "Pod" });
    let no_input = "names no input; add one of this name to spec.inputs";
    for (fields, field, problem) in [
        (json!({ "inputs": [pods] }), "inputs[0]", "no term uses the input pods"),
        (json!({ "inputs": [pods, pods] }), "inputs[1].name", "two inputs are named pods"),
        (
            counting(json!({ "name": "pod", "kind": "Pod" })),
            "linear.inputsPerReplica.pods",
            no_input,
        ),
        (
            json!({ "ladder": { "inputsToReplicas": { "pods": [[0, 1]] } } }),
            "ladder.inputsToReplicas.pods",
            no_input,
        ),
        (
            json!({ "inputs": [pods], "ladder": { "inputsToReplicas": { "pods": [] } } }),
            "ladder.inputsToReplicas.pods",
            "needs at least one rung",
        ),
    ] {
        assert_refused(fields, &format!("spec.{field}"), problem);
    }
}

#[test]
fn a_bad_zone_label_or_end_of_a_pin() {
    let zones = json!({ "zones": { "label": "the zone", "even": true } });
    assert_refused(zones, "spec.zones.label", "is not a valid key");
    for until in ["2027-03-01T05:00:00", "2027-03-01", "2h", ""] {
        let pin = json!({ "pin": { "replicas": 20, "until": until } });
        assert_refused(pin, "spec.pin.until", "is not a time with its offset from UTC, such as");
    }
}

#[test]
fn a_bad_toleration() {
    for (toleration, field, problem) in [
        (json!({}), "operator", "must be Exists when key is empty"),
        (json!({ "operator": "Equal", "value": "a" }), "operator", "must be Exists when key is"),
        (json!({ "key": "a", "operator": "Exists", "value": "b" }), "value", "must be empty for"),
        (json!({ "key": "a=b" }), "key", "is not a valid key"),
        (json!({ "key": "a", "value": "b:NoSchedule" }), "value", "is not a valid value"),
        (json!({ "key": "a", "tolerationSeconds": 0 }), "effect", "must be NoExecute when"),
    ] {
        let path = format!("spec.placementLimit.tolerations[0].{field}");
        assert_refused(
            json!({ "placementLimit": { "tolerations": [toleration] } }),
            &path,
            problem,
        );
    }
}

#[test]
fn a_bad_taint_or_resource_name() {
    assert_refused(
        json!({ "nodes": { "excludeTaints": [{ "key": "dedicated=ci" }] } }),
        "spec.nodes.excludeTaints[0].key",
        "\"dedicated=ci\" is not a valid key",
    );
    assert_refused(
        json!({ "linear": { "resourcesPerReplica": { "nvidia gpu": 8 } } }),
        "spec.linear.resourcesPerReplica.nvidia gpu",
        "\"nvidia gpu\" is not a valid key",
    );
}

#[test]
fn a_key_whose_prefix_is_too_long() {
    let excluding = |length| {
        let key = format!("{}/a", "a".repeat(length));
        json!({ "nodes": { "excludeTaints": [{ "key": key }] } })
    };
    crate::parse(excluding(253)).unwrap();
    let problem = "the part before '/' must be at most 253 characters";
    assert_refused(excluding(254), "spec.nodes.excludeTaints[0].key", problem);
}

#[test]
fn a_slip_in_a_standard_resource() {
    for (resources, error) in [
        (json!({ "Memory": "8Gi" }), "Memory: nodes call this memory"),
        (json!({ "CPU": 4 }), "CPU: nodes call this cpu"),
        (json!({ "memory": "512m" }), "memory: is less than a byte"),
    ] {
        let spec = json!({ "scaleTargetRef": { "name": "a" }, "linear": { "resourcesPerReplica": resources } });
        let found = proportional_scaler_api::scaler::Spec::parse(spec).unwrap_err().to_string();
        assert!(found.starts_with(&format!("spec.linear.resourcesPerReplica.{error}")), "{found}");
    }
}

#[test]
fn a_duration_in_capitals_is_no_fault() {
    let parse = |duration| {
        let schedule =
            json!({ "name": "a", "start": "0 9 * * *", "duration": duration, "minReplicas": 1 });
        let spec = json!({ "scaleTargetRef": { "name": "a" }, "linear": { "nodesPerReplica": 1 }, "schedules": [schedule] });
        proportional_scaler_api::scaler::Spec::parse(spec).unwrap()
    };
    assert_eq!([parse("9H30M"), parse("PT9H30M")], [parse("9h30m"), parse("570m")]);
}
