//! The text, the picture and the pipe.

use std::{fs, path::Path, process::Stdio};

use serde_json::json;

use crate::Case;

/// Enough changes for the output to be printed in several pieces.
fn flapping() -> Case {
    let rows: String = (0..20_000).map(|row| format!("{},{}\n", row * 600, 1 + row % 2)).collect();
    Case::new(json!({}), format!("time,nodes\n{rows}"))
}

#[test]
fn the_text_has_the_changes_the_chart_and_the_summary() {
    let case = Case::new(json!({}), "time,nodes\n0,10\n1800,4\n3600,4");
    let text = case.succeed(&[]).stdout;
    let lines: Vec<_> =
        text.lines().map(|l| l.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for expected in [
        "default/web: 1h of history; replicas start at 10",
        "0:35:00 10 -> 4 DesiredWithinRange 4 nodes / 1 per replica = 4",
        "Scale operations 1 1",
        "Replica-hours 7.50 7.00",
    ] {
        assert!(lines.iter().any(|line| line == expected), "no {expected:?} in\n{text}");
    }
    // Nodes, replicas and undamped replicas stay at 10 for 30, 35 and 30 of the 60 minutes.
    let plateaus = lines.iter().filter(|l| l.starts_with("10 ┤")).map(|l| l.matches('⠉').count());
    assert_eq!(plateaus.collect::<Vec<_>>(), [36, 42, 36], "{text}");
    assert!(!text.contains('\u{1b}'));
}

#[test]
fn a_brief_spike_in_a_long_trace_is_drawn() {
    let case = Case::new(json!({}), "time,nodes\n0,1\n5000000,9\n5000001,1\n9000000,1");
    let text = case.succeed(&[]).stdout;
    assert_eq!(text.lines().filter(|line| line.contains("9 ┤ ")).count(), 3, "{text}");
}

#[test]
fn a_trace_of_one_row_is_drawn() {
    let case = Case::new(json!({}), "time,nodes\n0,3");
    assert_eq!(case.steps(&["--replicas", "1", "--svg", "chart"]), [(0, 3)]);
    assert!(case.succeed(&[]).stdout.contains("3 ┤⣀"));
}

#[test]
fn a_long_list_of_changes_is_whole() {
    let steps = flapping().steps(&[]);
    assert_eq!((steps.len(), steps.last()), (19_999, Some(&(19_999 * 600, 2))));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let case = flapping();
    let mut child =
        case.command(&[]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn nothing_is_printed_if_the_picture_cannot_be_saved() {
    flapping().assert_refused(&["--svg", "missing/chart"], "cannot write missing/chart");
}

#[test]
fn the_picture_in_the_docs_is_what_its_command_draws() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let read = |path| fs::read_to_string(root.join(path)).unwrap();
    let trace = read("examples/traces/synthetic-churn.csv");
    let case = Case::from_manifest(&read("examples/damped.yaml"), trace);
    case.succeed(&["--svg", "chart"]);
    let drawn = fs::read_to_string(case.0.path().join("chart")).unwrap();
    assert!(
        drawn == read("docs/images/simulate.svg"),
        "redraw it with the command in docs/guides/simulate.md"
    );
}

#[test]
fn the_charts_mark_the_time_below_the_recommendation() {
    let spec = json!({"behavior": {"scaleUp": {"stabilizationWindowSeconds": 590}}});
    // Only the rise waits: it is short in the 12 columns from the middle on.
    let case = Case::new(spec, "time,nodes\n0,4\n600,2\n1800,9\n3600,9");
    let text = case.succeed(&["--svg", "chart"]).stdout;
    let caption = "Time below the recommendation: 9m 50s";
    let marks = format!("{caption}\n       │{}{}\n", " ".repeat(36), "▪".repeat(12));
    assert!(text.contains(&marks), "{text}");
    let svg = fs::read_to_string(case.0.path().join("chart")).unwrap();
    assert!(svg.contains(caption) && svg.contains(r#"<rect x="439" y="482" width="129""#), "{svg}");

    let prompt = Case::new(json!({}), "time,nodes\n0,2\n1800,9\n3600,9");
    assert!(!prompt.succeed(&[]).stdout.contains('▪'));
}
