//! The commands beside a real API server.

use serde_json::{Value, json};
use testbed::{Cluster, Node, Output, Tool};

use crate::{BINARY, assert_contains, fixture, parse_json, plan_json, repository, run, scaler};

fn run_live(cluster: &Cluster, args: &str, stdin: &str) -> Output {
    testbed::run(cluster.command(BINARY).current_dir(repository()).args(args.split(' ')), stdin)
}

/// Each case with whether it is accepted. They are faults around the spec, and YAML's corners.
fn envelopes() -> Vec<(String, bool)> {
    let good = scaler("linear: {nodesPerReplica: 2}");
    let metadata = |fields: &str| good.replacen("{name: web}", &format!("{{{fields}}}"), 1);
    let named = |fields: &str| metadata(&format!("name: web, {fields}"));
    let label = |value: &str| named(&format!("labels: {{a: {value}}}"));
    let linear = |fields: &str| scaler(&format!("linear: {{nodesPerReplica: 2, {fields}}}"));
    let owner = "apiVersion: v1, kind: Pod, name: a, controller: true";
    let accepted = [
        named("namespace: default, creationTimestamp: null, labels: null, finalizers: [a.b/c]"),
        named("namespace: '', labels: {a.b/c: '', 1: x, on: x}, annotations: {A.B/c: any text}"),
        named(&format!("ownerReferences: [{{{owner}, uid: u}}]")),
        named("annotations: {a: null}"),
        metadata("name: a.b-c"),
        label("null"),
        label("2027-01-01"),
        label("1.2.3"),
        label("!!str 5"),
        label("yEs"),
        label("0x"),
        label("12e4567"),
        label("inf"),
        label("!!str on"),
        label("'0X1F'"),
        good.replacen(" {name: web}", "\n  name: web\n  annotations:\n    a: |-\n      on", 1),
        linear("preventSinglePointFailure: on, scaleToZero: N, min: 1e1, max: 1_000"),
        linear("min: null"),
        good.clone() + "status: {nodes: 3, history: {any: 1}, resources: {cpu: '1'}}",
    ];
    let refused = [
        metadata(""),
        metadata("name: Web"),
        metadata("name: 7"),
        metadata("generateName: web-"),
        metadata(&format!("name: {}", "a".repeat(254))),
        named("namespace: a.b"),
        named("label: {}"),
        named("Namespace: default"),
        named("labels: {'a b': c}"),
        named("labels: [a]"),
        named("annotations: {a: 1}"),
        named("annotations: {a/b/c: d}"),
        named(&format!("annotations: {{a: {}}}", "x".repeat(256 << 10))),
        named("finalizers: ['a b']"),
        named("generateName: Web_"),
        named("creationTimestamp: yesterday"),
        named(&format!("ownerReferences: [{{{owner}}}]")),
        named(&format!("ownerReferences: [{{{owner}, uid: u, extra: 1}}]")),
        named(&format!("ownerReferences: [{{{owner}, uid: u}}, {{{owner}, uid: v}}]")),
        label("y"),
        label("1.30"),
        label("1e3"),
        label("0x1F"),
        label("'-a'"),
        label(&"a".repeat(64)),
        linear("min: '2'"),
        linear("max: .inf"),
        linear("scaleToZero: 'true'"),
        linear("<<: 3"),
        linear("min: *nowhere"),
        good.replace("kind: P", "kind: p"),
        good.replace("/v1", "/v2"),
        good.replace("spec:", "Spec:"),
        good.replace("\n  linear", "\n\tlinear"),
        good.clone() + "extra: 1",
        good.clone() + "status: {extra: 1}",
        good.clone() + "status: {conditions: [{extra: 1}]}",
        good.clone() + "---\nname: no-kind",
    ];
    accepted.map(|text| (text, true)).into_iter().chain(refused.map(|text| (text, false))).collect()
}

#[test]
fn plan_reads_a_file_as_kubectl_and_the_api_server_do() {
    let cluster = Cluster::start();
    cluster.install_crd(BINARY);
    let try_apply = |text: &str| {
        cluster.try_kubectl(&["apply", "--dry-run=server", "-o", "json", "-f", "-"], text)
    };

    let mut disagreements = String::new();
    for (text, accepted) in envelopes() {
        let (server, plan) = (try_apply(&text), run("plan -f - --nodes 1", &text));
        if [server.success, plan.success] != [accepted; 2] {
            disagreements +=
                &format!("{text:.400}\nserver: {:.400}\nplan: {}\n", server.stderr, plan.stderr);
        }
    }
    assert!(disagreements.is_empty(), "{disagreements}");

    for (fields, min) in [
        ("min: 010", 8),
        ("min: 09", 9),
        ("min: 0b11", 3),
        ("min: 0X1F", 31),
        ("min: 1__0", 10),
        ("min: 2, min: 3", 3),
        ("<<: {min: 2}, min: 3", 3),
        ("min: 3, <<: {min: 2}", 2),
        ("<<: [{min: 4}, {min: 5}]", 4),
        ("max: &most 6, min: *most", 6),
    ] {
        let text = scaler(&format!("linear: {{nodesPerReplica: 2, {fields}}}"));
        let stored = try_apply(&text).stdout;
        assert_eq!(parse_json(&stored)["spec"]["linear"]["min"], min, "{fields}");
        for form in [text, stored] {
            assert_eq!(plan_json("-f - --nodes 1", &form)[0]["replicas"], min, "{form}");
        }
    }
}

#[test]
fn live_counts_every_page_of_nodes_and_only_reads() {
    let cluster = Cluster::builder().admin("reader").user("stranger").audit().start();
    cluster.resize_pool(&Node::new("small").cores("500m"), 260);
    let api = cluster.create_deployment("default", "api", 1);
    cluster.create_hpa("api", &api, 1, 20);
    let as_user = |user, args: &str| {
        let mut command = cluster.command(BINARY);
        command.env("KUBECONFIG", cluster.kubeconfig_for(cluster.token(user), None));
        testbed::run(command.current_dir(repository()).args(args.split(' ')), "")
    };

    let live = as_user("reader", "plan -f examples/hpa-floor.yaml --live -o json");
    let answer: Value = parse_json(&live.stdout)[0].take();
    assert_eq!([&answer["nodes"], &answer["cores"], &answer["replicas"]], [260, 130, 20]);
    let nodes = cluster.kubectl(&["get", "nodes", "-o", "yaml"]);
    assert_eq!(plan_json("-f examples/hpa-floor.yaml --nodes-file -", &nodes)[0]["replicas"], 33);

    assert_contains(&as_user("reader", "import --live").stderr, "found no cluster-proportional");
    let log = cluster.audit_log();
    let verbs: Vec<_> =
        log.iter().filter(|entry| entry.user == "reader").map(|e| &*e.verb).collect();
    assert!(
        verbs.contains(&"list") && verbs.iter().all(|verb| ["get", "list"].contains(verb)),
        "{verbs:?}"
    );

    let refused = as_user("stranger", "plan -f examples/ladder.yaml --live");
    assert_contains(&refused.stderr, "cannot list the cluster's nodes: nodes is forbidden");
    assert_contains(&as_user("reader", "import --live -n a/../b").stderr, "is not the name of");
}

/// No pod runs on the testbed, so the test plays CPA's part: it sets the count that CPA would.
#[test]
fn the_migration_guides_steps_work() {
    let guide = std::fs::read_to_string(repository().join("docs/guides/migration.md")).unwrap();
    let cluster = Cluster::start();
    let step = |line: &str| {
        assert_contains(&guide, line);
        let bin = std::path::Path::new(BINARY).parent().unwrap();
        let path = std::env::join_paths([bin, cluster.programs()]).unwrap();
        let mut shell = cluster.command("/bin/sh");
        let output = testbed::run(
            shell.env("PATH", path).current_dir(cluster.dir()).args(["-ec", line]),
            "",
        );
        assert!(output.success, "{line}: {}", output.stderr);
        output
    };
    cluster.install_crd(BINARY);
    cluster.resize(6);
    let dns = cluster.create_deployment("kube-system", "coredns", 3);
    cluster.apply(include_str!("fixtures/dns-autoscaler.yaml"));
    let _operator = cluster.operator(BINARY).start();
    let scaler = testbed::Scaler::new("kube-system", "coredns");

    let imported = step("proportional-scaler import --live --suspend > scalers.yaml");
    assert_contains(
        &step("proportional-scaler plan -f scalers.yaml --live").stdout,
        ": 3 replicas",
    );
    step("kubectl apply -f scalers.yaml");
    cluster.await_status(&scaler, json!({"desiredReplicas": 3, "currentReplicas": 3}));
    assert_contains(&step("kubectl get pscaler -A").stdout, "Suspended");
    cluster.resize(8);
    cluster.await_status(&scaler, json!({"desiredReplicas": 4, "currentReplicas": 3}));
    cluster.set_replicas(&dns, 4, "cluster-proportional-autoscaler");

    let stop = "kubectl -n kube-system scale deployment/dns-autoscaler --replicas=0";
    assert_contains(&imported.stderr, stop);
    step(
        r#"kubectl -n kube-system patch pscaler coredns --type=merge --field-manager=migration -p '{"spec":{"suspend":false}}'"#,
    );
    step(stop);
    cluster.resize(10);
    cluster.await_replicas(&dns, 5);
    cluster.resize(2);
    cluster.await_status(&scaler, json!({"recommendedReplicas": 2, "desiredReplicas": 5}));

    step("kubectl -n kube-system scale deployment/dns-autoscaler --replicas=1");
    step("kubectl delete -f scalers.yaml");
    assert_eq!(cluster.replicas(&dns), 5);
    assert_contains(
        &run_live(&cluster, "import --live -n default", "").stderr,
        "autoscaler in namespace default",
    );
}

#[test]
fn import_live_tells_what_the_cluster_lacks_or_already_has() {
    let cluster = Cluster::start();
    let add_cpa = |namespace, args: &[&str]| {
        let mut cpa = testbed::Workload::deployment(namespace, "cpa").json(1);
        cpa["spec"]["template"]["spec"]["containers"][0]["args"] = json!(args);
        cluster.create(&format!("/apis/apps/v1/namespaces/{namespace}/deployments"), &cpa);
    };
    let defaults = r#"--default-params={"linear":{"nodesPerReplica":4}}"#;
    add_cpa("default", &["--target=deployment/web", "--configmap=sizes", defaults]);
    let first = run_live(&cluster, "import --live", "");
    assert_contains(&first.stderr, "ConfigMap default/sizes is not in the cluster");
    assert_contains(&first.stderr, "its target Deployment/web does not exist");
    assert!(!first.stderr.contains("not checked") && !first.stderr.contains("already exists"));

    cluster.install_crd(BINARY);
    cluster.apply(&first.stdout);
    cluster.create_deployment("default", "web", 1);
    add_cpa("kube-system", &["--target=deployment/web", "--configmap=absent"]);
    let in_part = run_live(&cluster, "import --live", "");
    assert_contains(&in_part.stderr, "ConfigMap kube-system/absent is missing from the cluster");
    assert_eq!((in_part.success, in_part.stdout), (false, first.stdout));
    let again = run_live(&cluster, "import --live -n default", "").stderr;
    assert_contains(&again, "a scaler called web already exists");
    assert!(!again.contains("does not exist"), "{again}");

    for (namespace, name) in
        [("spare", "swapped-configmaps.yaml"), ("edge", "helm-owned-coredns.yaml")]
    {
        cluster.kubectl(&["create", "namespace", namespace]);
        cluster.apply(&fixture(name));
    }
    let swapped = run_live(&cluster, "import --live -n spare", "").stderr;
    assert_contains(&swapped, "ConfigMap spare/filler-quiet: it holds parameters but no target");
    assert_contains(&swapped, "CronJob spare/go-quiet: it names ConfigMap filler-now");
    assert!(!swapped.contains("ConfigMap spare/filler-now:"), "{swapped}");
    let by_helm = run_live(&cluster, "import --live -n edge", "").stderr;
    assert_contains(&by_helm, "set hpa.enabled to true");
}

/// The fixture sets `replicas` as the CoreDNS chart does: only while both its autoscalers are off.
#[test]
fn the_advice_for_the_coredns_chart_keeps_its_replicas() {
    let Some(helm) = Tool::Helm.or_skip() else { return };
    let cluster = Cluster::start();
    cluster.install_crd(BINARY);
    let _operator = cluster.operator(BINARY).start();

    // Helm 4 applies on the server, and Helm 3 on the client.
    for (release, mode) in
        [("a-coredns", "--server-side=true"), ("b-coredns", "--server-side=false")]
    {
        let upgrade = |values: &str| {
            let mut command = cluster.command(&helm);
            command.args(["upgrade", "--install", release, mode, "--values=-"]);
            testbed::succeed(
                command.arg(repository().join("tests/commands/fixtures/dns-chart")),
                values,
            );
        };
        let with_cpa = "autoscaler: {enabled: true, nodesPerReplica: 1}";
        let dns = testbed::Workload::deployment("default", release);
        let generation = || cluster.get(&dns.path())["metadata"]["generation"].take();
        cluster.resize(3);
        upgrade(with_cpa);
        cluster.set_replicas(&dns, 3, "cluster-proportional-autoscaler");

        let imported = run(&format!("import -f - -n default --release {release}"), with_cpa);
        let (before, after) = imported.stderr.split_once("READY is True").unwrap();
        assert_contains(before, "apply these scalers");
        assert_contains(after, "leave autoscaler.enabled true, and set hpa.enabled to true");
        assert_contains(after, "`guarded: true`, there is nothing to change");
        cluster.apply(&imported.stdout);
        cluster
            .await_status(&testbed::Scaler::new("default", release), json!({"currentReplicas": 3}));
        let untouched = generation();
        let without_cpa = "{autoscaler: {enabled: true}, hpa: {enabled: true}}";
        upgrade(without_cpa);
        assert_eq!((cluster.replicas(&dns), generation()), (3, untouched), "{mode}");

        // Once the scaler has written, neither an upgrade nor the way back conflicts with it.
        cluster.resize(5);
        cluster.await_replicas(&dns, 5);
        let untouched = generation();
        for values in [without_cpa, with_cpa] {
            upgrade(values);
            assert_eq!((cluster.replicas(&dns), generation()), (5, untouched.clone()), "{mode}");
        }
    }
}
