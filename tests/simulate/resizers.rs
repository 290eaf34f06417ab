//! Resizers.

use std::{f64::consts::TAU, fs};

use serde_json::{Value, json};

use crate::{Case, manifest};

/// Grows just past the headroom, and then falls just below what the new value can be left at.
const TRACE: &str = "time,nodes\n0,100\n600,125\n1200,126\n3600,99\n100000,99";

fn resizer() -> String {
    let memory = json!({"base": "35Mi", "step": "4Mi", "nodesPerStep": 1});
    let resizer = json!({
        "apiVersion": "autoscaling.proportional.dev/v1",
        "kind": "ProportionalResizer",
        "metadata": {"name": "web", "namespace": "default"},
        "spec": {
            "targetRef": {"name": "web"},
            "containers": [{"name": "server", "requests": {"memory": memory}}],
        },
    });
    resizer.to_string()
}

fn memory(amount: &str) -> Value {
    json!({"server": {"requests": {"memory": amount}}})
}

/// The resizer with more fields in its spec, and an edit of its text.
fn with(fields: Value, trace: &str, edit: impl Fn(String) -> String) -> Case {
    let mut resizer: Value = serde_json::from_str(&resizer()).unwrap();
    json_patch::merge(&mut resizer["spec"], &fields);
    Case::from_manifest(&edit(resizer.to_string()), trace)
}

fn limiting(manifest: String) -> String {
    manifest.replace("requests", "limits")
}

/// The second and the new memory limit of each change.
fn limits(result: &Value) -> Value {
    let changes = result["changes"].as_array().unwrap().iter();
    changes.map(|it| json!([it["seconds"], it["values"]["server"]["limits"]["memory"]])).collect()
}

#[test]
fn it_grows_after_half_a_minute_and_shrinks_after_a_day() {
    let result = Case::from_manifest(&resizer(), TRACE).json(&[]);
    let changes = result["changes"].as_array().unwrap();
    let changes: Vec<_> = changes.iter().map(|c| json!([c["seconds"], c["values"]])).collect();
    assert_eq!(changes, [json!([1230, memory("667Mi")]), json!([90_000, memory("531Mi")])]);

    let summary = &result["summary"];
    assert_eq!([&summary["rollouts"], &summary["secondsBelowNeeded"]], [2, 30]);
    let periods =
        [(600., 535., 435.), (2370., 667., 539.), (86_400., 667., 431.), (10_000., 531., 431.)];
    let excess: f64 =
        periods.iter().map(|(seconds, held, needed)| seconds * (held / needed - 1.)).sum();
    assert!((summary["averageExcess"].as_f64().unwrap() - excess / 100_000.).abs() < 1e-9);
    assert_eq!(
        summary["undamped"],
        json!({"resizes": 3, "rollouts": 3, "averageExcess": 0.0, "secondsBelowNeeded": 0})
    );
}

#[test]
fn usage_is_held_against_the_request_and_the_limit() {
    let mut limited: Value = serde_json::from_str(&resizer()).unwrap();
    limited["spec"]["containers"][0]["limits"] =
        json!({"memory": {"base": "800Mi"}, "cpu": {"base": 1}});
    limited["spec"]["onOOMKill"] = "Report".into();
    // The request is 535Mi until 1230 s, and then 667Mi.
    let trace = "time,nodes,memory-used,cpu-used\n0,100,535Mi,0.5\n600,100,600Mi,1500m\n\
        1200,126,600Mi,1\n2000,126,900Mi,1\n2100,126,500Mi,1\n3000,126,900Mi,1";
    let case = Case::from_manifest(&limited.to_string(), trace);
    let summary = case.json(&[])["summary"].take();
    let seconds = |key: &str| summary[format!("seconds{key}")].clone();
    assert_eq!(
        ["MemoryAboveRequest", "MemoryAboveLimit", "CpuAboveLimit"].map(seconds),
        [730, 100, 600]
    );
    assert_eq!(seconds("CpuAboveRequest"), Value::Null);
    assert_eq!(summary["undamped"]["secondsMemoryAboveRequest"], 2100);
    let text = case.succeed(&[]).stdout;
    assert!(text.contains("Memory above its limit: 1m 40s\n"), "{text}");

    case.assert_refused(&["--container", "proxy"], "no container \"proxy\", only server");
    Case::from_manifest(&resizer(), trace)
        .assert_warns(&[], "cannot show whether it would have been killed");
}

#[test]
fn a_resize_in_place_is_no_rollout_unless_a_running_pod_cannot_make_it() {
    for (resource, rollouts) in [("memory", [false, false]), ("ephemeral-storage", [true, false])] {
        let case = with(json!({"updateMode": "InPlaceOrRollout"}), TRACE, |manifest| {
            manifest.replace("memory", resource)
        });
        let result = case.json(&[]);
        assert_eq!([0, 1].map(|index| &result["changes"][index]["rollout"]), rollouts);
        let summary = &result["summary"];
        assert_eq!([&summary["resizes"], &summary["rollouts"]], [2, u8::from(rollouts[0])]);
        let text = case.succeed(&[]).stdout;
        assert!(text.contains("667Mi -> 531Mi, in place\n"), "{text}");
    }
}

/// The limit starts at 535Mi.
#[test]
fn an_oom_kill_raises_the_limit_until_the_container_runs() {
    let trace = "time,nodes,memory-used\n0,100,500Mi\n600,100,900Mi\n200000,100,900Mi";
    let replay = |fields| {
        let result = with(fields, trace, limiting).json(&[]);
        let figures = ["oomKills", "secondsMemoryAboveLimit"].map(|key| &result["summary"][key]);
        json!([limits(&result), figures])
    };
    let raised = json!([[[600, "803Mi"], [610, "1205Mi"]], [2, 10]]);
    assert_eq!(replay(json!({})), raised);
    assert_eq!(replay(json!({"updateMode": "InPlaceOrRollout"})), raised);
    assert_eq!(replay(json!({"onOOMKill": "Report"})), json!([[], [1, 199_400]]));

    let greedy = with(json!({}), &trace.replace("900Mi", "9Gi"), limiting).json(&[]);
    // That is four times the 535Mi.
    assert_eq!(
        limits(&greedy),
        json!([[600, "803Mi"], [610, "1205Mi"], [620, "1808Mi"], [630, "2140Mi"]])
    );
    assert_eq!(greedy["summary"]["oomKills"], 5);
}

#[test]
fn a_shrink_below_the_usage_kills_only_by_a_rollout() {
    let trace =
        "time,nodes,memory-used\n0,100,500Mi\n600,20,500Mi\n90000,20,100Mi\n200000,20,100Mi";
    let replay = |mode| with(json!({"updateMode": mode}), trace, limiting).json(&[]);
    let in_place = replay("InPlaceOrRollout");
    assert_eq!(
        limits(&in_place),
        json!([[87_000, "135Mi"], [87_000, "535Mi"], [173_400, "135Mi"]])
    );
    assert_eq!(in_place["summary"]["oomKills"], 0);
    assert_eq!(replay("Rollout")["summary"]["oomKills"], 4);
}

#[test]
fn a_pin_holds_the_values_until_it_ends() {
    let mut pinned: Value = serde_json::from_str(&resizer()).unwrap();
    pinned["spec"]["pin"] = json!({"containers": memory("2Gi"), "until": "1970-01-01T01:00:00Z"});
    let case = Case::from_manifest(&pinned.to_string(), TRACE);
    let changes = case.json(&[])["changes"].take();
    assert_eq!([&changes[0]["seconds"], &changes[0]["values"]], [&json!(90_000), &memory("531Mi")]);
    case.assert_warns(
        &[],
        "spec.pin sets the values from the first row until 1970-01-01T01:00:00Z",
    );
}

#[test]
fn a_month_of_daily_swings_is_one_rollout() {
    let rows = (0..30 * 24 * 60).step_by(10).map(|minute| {
        let rise = (TAU * f64::from(minute) / 1440.0).sin();
        format!("{},{}\n", minute * 60, (100.0 + 40.0 * rise).round())
    });
    let trace = format!("time,nodes\n{}", rows.collect::<String>());
    let summary = Case::from_manifest(&resizer(), trace).json(&[])["summary"].take();
    assert_eq!(summary["rollouts"], 1);
    assert!(summary["undamped"]["rollouts"].as_u64().unwrap() > 3000);
}

#[test]
fn the_text_and_the_picture_show_each_value_beside_the_undamped_one() {
    let case = Case::from_manifest(&resizer(), TRACE);
    let text = case.succeed(&["--svg", "chart"]).stdout;
    let lines: Vec<_> =
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for expected in [
        "default/web: 27h 46m 40s of history; starts at memory 535Mi",
        "0:20:30 memory 535Mi -> 667Mi",
        "memory (Mi)",
        "memory (Mi), undamped",
        "THIS SPEC NO HEADROOM OR TIMERS",
        "Rollouts 2 3",
    ] {
        assert!(lines.iter().any(|line| line == expected), "no {expected:?} in\n{text}");
    }
    let svg = fs::read_to_string(case.0.path().join("chart")).unwrap();
    for caption in ["memory (Mi) with this spec: 2 rollouts", "No headroom or timers: 3 rollouts"] {
        assert!(svg.contains(caption), "{svg}");
    }
    case.assert_warns(&["--replicas", "2"], "--replicas has no effect");
}

#[test]
fn headroom_and_the_shrink_timer_can_be_swept() {
    let case = Case::from_manifest(&resizer(), TRACE);
    let sweep = case.json(&["--sweep", "headroom=0.25,50%", "--sweep", "shrinkAfter=1d,2d"]);
    let rows = sweep["sweep"].as_array().unwrap();
    let rollouts: Vec<_> = rows.iter().map(|row| row["summary"]["rollouts"].clone()).collect();
    assert_eq!(rollouts, [2, 1, 0, 0]);
    assert_eq!(rows[1]["settings"], json!({"headroom": 0.25, "shrinkAfter": 172_800}));

    for (sweep, expected) in [
        ("window=5m", "a resizer has only the settings headroom and shrinkAfter"),
        ("headroom=25", "must be from 0 to 4"),
        ("shrinkAfter=8d", "must be from 0 to 7d"),
    ] {
        case.assert_refused(&["--sweep", sweep], expected);
    }
}

#[test]
fn a_sweep_that_would_take_too_long_is_refused_at_once() {
    let value = json!({"step": "1Mi", "nodesPerStep": 1});
    let values = json!({"cpu": value, "memory": value, "ephemeral-storage": value});
    let container = |n| json!({"name": format!("c{n}"), "requests": values, "limits": values});
    let mut large: Value = serde_json::from_str(&resizer()).unwrap();
    large["spec"]["containers"] = (0..8).map(container).collect();
    let rows: String = (0..=20_000).map(|row| format!("{row},{}\n", 1 + row % 2)).collect();
    let sweep = format!("headroom={}", ["0"; 105].join(","));
    Case::from_manifest(&large.to_string(), format!("time,nodes\n{rows}")).assert_refused(
        &["--sweep", &sweep],
        "changes 20000 times in this trace, so --sweep can try at most 104",
    );
}

#[test]
fn a_scaler_and_a_resizer_of_one_name_are_told_apart_by_kind() {
    let both = format!("{}\n{}", manifest("web", json!({})), resizer());
    let case = Case::from_manifest(&both, TRACE);
    for args in [&[][..], &["--name", "web"]] {
        case.assert_refused(args, "choose one of scaler:default/web, resizer:default/web");
    }
    assert_eq!(case.json(&["--name", "resizer:web"])["summary"]["rollouts"], 2);
    assert_eq!(case.steps(&["--name", "scaler:default/web"])[0], (600, 125));
}
