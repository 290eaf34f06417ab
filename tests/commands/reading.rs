//! How files are read, and where their faults are said to be.

use std::fs::{self, File};

use serde_json::json;

use crate::{assert_contains, assert_refused, column, fixture, plan_json, scaler, succeed};

const PLAN: &str = "plan -f - --nodes 4";

#[test]
fn documents_lists_and_json_hold_the_same_scalers() {
    let yaml = scaler("linear: {nodesPerReplica: 2}");
    let object: serde_json::Value = serde_saphyr::from_str(&yaml).unwrap();
    let other = json!({"apiVersion": "v1", "kind": "Service"});
    for form in [
        format!("---\n# nothing\n---\n{other}\n---\n{yaml}---\n"),
        format!("\u{feff}{}", yaml.replace('\n', "\r\n")),
        format!("{other}\n{object:#}").replace("  ", "\t"),
        json!({"kind": "List", "items": [other, {"kind": "List", "items": [object]}]}).to_string(),
    ] {
        assert_eq!(column(&plan_json("-f - --nodes 4", &form), "replicas"), json!([2]), "{form}");
    }

    let file = tempfile::NamedTempFile::new().unwrap();
    let utf16 =
        format!("\u{feff}{yaml}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    fs::write(&file, utf16).unwrap();
    assert_eq!(plan_json(&format!("-f {} --nodes 4", file.path().display()), "")[0]["replicas"], 2);
}

#[test]
fn a_directory_is_read_as_kubectl_reads_it() {
    let dir = tempfile::tempdir().unwrap();
    let args = format!("-f {} --nodes 4", dir.path().display());
    assert_refused(&format!("plan {args}"), "", "has no .yaml, .yml or .json file");

    let write = |file: &str, text: &str| fs::write(dir.path().join(file), text).unwrap();
    write("service.json", r#"{"apiVersion": "v1", "kind": "Service"}"#);
    write("empty.yaml", "");
    assert_refused(&format!("plan {args}"), "", "holds no ProportionalScaler");

    fs::create_dir(dir.path().join("below.yaml")).unwrap();
    for (file, name) in
        [("2.yaml", "b"), ("1.yml", "a"), ("3.yaml.orig", "c"), ("below.yaml/4.yaml", "d")]
    {
        write(file, &scaler("linear: {nodesPerReplica: 2}").replace("web", name));
    }
    assert_eq!(column(&plan_json(&args, ""), "name"), json!(["a", "b"]));

    write("2.yaml", &scaler("linear: {mni: 2}"));
    assert_refused(&format!("plan {args}"), "", "2.yaml:6: spec.linear.mni");
}

#[test]
fn a_fault_is_given_with_its_line_and_field() {
    let good = scaler("linear: {nodesPerReplica: 2}");
    for (text, message) in [
        (
            scaler("linear:\n  nodesPerReplica: 1\n  mni: 2"),
            "input:8: spec.linear.mni: unknown field",
        ),
        (
            scaler("ladder:\n  nodesToReplicas:\n  - [1, 1]\n  - [2]"),
            "input:9: spec.ladder.nodesToReplicas[1]: a rung is a pair",
        ),
        (
            scaler("linear:\n  resourcesPerReplica:\n    a.io/gpu: 1\n    a.io/gpu.shared: lots"),
            "input:9: spec.linear.resourcesPerReplica.a.io/gpu.shared: ",
        ),
        (scaler("nodes: {selector: {matchLabels: {gpu: yes}}}"), "a string; put it in quotes"),
        (format!("{good}---\n{good}linear: {{}}"), "input:14: linear: unknown field"),
        (format!("{good}---\n{}", good.replace("Scaler", "scaler")), "input:9: kind: must be"),
        (good.replace("/v1", "/v1beta1"), "input:1: apiVersion: must be"),
        (
            good.replace("{name: web}", "{name: {{ .Name }}}"),
            "input:3: `metadata: {name: {{ .Name }}}` is an unrendered",
        ),
        (scaler("linear: [\n\"x"), "not valid YAML"),
        (format!("```yaml\n{good}```"), "input:1: this is a Markdown fence"),
        (good.replacen(": ", ":\u{a0}", 1), "input:1: this line has a no-break space"),
        (good.replace('2', "'2'"), "expected a number; remove the quotes"),
        ("apiVersion: v1\nkind: Service".into(), "holds no ProportionalScaler"),
    ] {
        assert_refused(PLAN, &text, message);
    }
    assert_refused("plan -f absent.yaml", "", "cannot read absent.yaml");
}

#[test]
fn a_hash_that_looks_like_an_infinite_number_is_text() {
    let good = scaler("linear: {nodesPerReplica: 2}");
    let named = good.replacen("{name: web}", "{labels: {7e777: &hash 12e4567}, name: *hash}", 1);
    let text = format!("# é\n{good}---\n# é\n{named}");
    assert_eq!(column(&plan_json("-f - --nodes 4", &text), "name"), json!(["web", "12e4567"]));
    assert_refused(
        PLAN,
        &good.replace('2', ".inf"),
        "input:6: not valid YAML or JSON: a number must",
    );
}

#[test]
fn a_repeated_key_gets_a_warning() {
    let output =
        succeed(PLAN, &scaler("linear: {nodesPerReplica: 2}\nlinear: {nodesPerReplica: 1}"));
    assert_contains(&output.stderr, "input:7: linear is given twice");
}

#[test]
fn a_files_text_cannot_steer_the_terminal() {
    let text = scaler("linear: {nodesPerReplica: 2}") + "\"\\e[2J\": 1";
    assert_refused(PLAN, &text, "\u{fffd}[2J: unknown field");
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling = |i: usize| format!("k{i}: &a{i} [*a{0}, *a{0}]\n", i - 1);
    let bomb =
        format!("k0: &a0 {}\n", "x".repeat(1000)) + &(1..60).map(doubling).collect::<String>();
    let tower = (1..200).map(|i| format!("k{i}: &a{i} [*a{}]\n", i - 1)).collect::<String>();
    assert_refused(PLAN, &bomb, "aliases expand to more than 32 MiB");
    assert_refused(PLAN, &format!("k0: &a0 x\n{tower}"), "nested deeper than 100 levels");
    assert_refused(
        PLAN,
        &("[".repeat(101) + "1" + &"]".repeat(101)),
        "nested deeper than 100 levels",
    );
    assert_refused(PLAN, "a: &a [*a]", "an alias must follow");

    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().display();
    for (mib, args) in [
        (64, format!("plan -f {path}")),
        (64, format!("import -f {path}")),
        (512, format!("plan -f examples/ladder.yaml --nodes-file {path}")),
    ] {
        File::create(&file).unwrap().set_len((mib << 20) + 1).unwrap();
        assert_refused(&args, "", &format!("larger than the limit of {mib} MiB"));
    }
}

#[test]
fn a_merge_conflict_is_named() {
    let conflict = fixture("conflict-markers.yaml");
    let message = "this line marks a merge conflict";
    assert_refused("import -f -", &conflict, &format!("input:2: {message}"));
    assert_refused(
        "import -f -",
        &conflict.replace("<<<<<<< ours\n", ""),
        &format!("input:3: {message}"),
    );
    let valid_yaml = "a: [\n<<<<<<< ours\n  1,\n=======\n  2\n>>>>>>> theirs\n  ]";
    assert_refused(PLAN, valid_yaml, &format!("input:2: {message}"));
}

#[test]
fn aliases_share_one_limit_in_a_file() {
    let document = format!(
        "---\napiVersion: v1\nkind: Other\na: &a {}\nb: [{}]\n",
        "x".repeat(100_000),
        "*a,".repeat(200)
    );
    assert_refused(PLAN, &document, "holds no ProportionalScaler");
    assert_refused(PLAN, &document.repeat(2), "aliases expand to more than 32 MiB");
}
