//! What one namespace's worst objects cost an operator that also serves the cluster's DNS.

use anyhow::Result;
use serde_json::{Map, Value, json};
use testbed::{Workload, eventually_eq};

use super::start;
use crate::bench::figures::Row;
use crate::bench::kernel::{self, CpuTime};
use crate::bench::shapes::scaler::{self, PROBE};
use crate::bench::tenant::Tenant;
use crate::bench::{Bench, progress};

const SCALERS: &str = "/apis/autoscaling.proportional.dev/v1/namespaces/NS/proportionalscalers";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/NS/deployments";
const HPAS: &str = "/apis/autoscaling/v2/namespaces/NS/horizontalpodautoscalers";
const NODES: &str = "/api/v1/nodes";
const CONFIG_MAPS: &str = "/api/v1/namespaces/NS/configmaps";

/// A collection, how many objects to create in it beside 1,000 scalers, and each one by its number.
type Objects = (&'static str, usize, fn(usize) -> Value);

/// They are harmless, and are what the others are held against.
const PLAIN: &str = "plain scalers";
const LOADS: [(&str, &[Objects]); 5] = [
    (PLAIN, &[(SCALERS, 150, |number| scaler_with(json!({}), number))]),
    (
        "scalers of over 1 MB",
        &[(SCALERS, 1, huge_tolerance), (SCALERS, 5, huge_selector), (SCALERS, 5, huge_values)],
    ),
    (
        "Deployments, HPAs and nodes of 1.4 MB",
        &[(DEPLOYMENTS, 100, huge_deployment), (HPAS, 5, huge_hpa), (NODES, 5, huge_metadata)],
    ),
    (
        "inputs that count an object of 1.4 MB",
        &[(CONFIG_MAPS, 1, huge_metadata), (SCALERS, 25, four_inputs)],
    ),
    (
        "scalers with 32 rare schedules",
        &[(SCALERS, 150, |number| scaler_with(scaler::with_rare_schedules(), number))],
    ),
];

pub(in crate::bench) fn measure(bench: &mut Bench<'_>) -> Result<()> {
    let dns = Tenant::new(bench.cluster, 1, &scaler::spec(PROBE));
    for (subject, load) in LOADS {
        progress(&format!("a tenant's objects: {subject}"));
        let mut created = Vec::new();
        for &(collection, count, object) in load {
            let collection = collection.replace("NS", &dns.namespace);
            for mut object in (0..(count * bench.options.scalers).div_ceil(1000)).map(object) {
                let name = format!("z-{}", created.len());
                object["metadata"]["name"] = name.as_str().into();
                // The schema may refuse it, which costs the operator nothing.
                match bench.cluster.try_request("POST", &collection, &object)? {
                    reply if reply.code == 201 => created.push(format!("{collection}/{name}")),
                    reply if reply.body.contains("must have at most") => {}
                    reply => anyhow::bail!("POST {collection}: {:.300}", reply.body),
                }
            }
        }
        bench.repeat("beside them", |bench| run(bench, subject, &dns))?;
        created.iter().for_each(|path| bench.cluster.delete(path));
    }
    dns.remove();
    Ok(())
}

fn run(bench: &mut Bench<'_>, subject: &str, dns: &Tenant<'_>) -> Result<()> {
    let (target, size) = (dns.target(), bench.fleet.node_count());
    let (ours, started) = start::for_tenant(bench, dns);
    let is_stale = |line: &str| line.contains("_watch_healthy{") && line.ends_with(" 0");
    eventually_eq("a stale watch", || ours.metrics().lines().any(is_stale), false);
    ours.await_quiet(bench.cluster);

    let (before, nodes) = (CpuTime::of(&ours)?, bench.options.samples / 10);
    // Earlier measures may have left GPUs, which count too.
    let replicas = bench.cluster.replicas(&target);
    for added in 1..=nodes {
        bench.fleet.join(1);
        bench.cluster.await_replicas(&target, replicas + added as u32);
    }
    for (label, unit, value) in [
        ("Beside a tenant: start to the first scale", "ms", started),
        ("Beside a tenant: CPU for one new node", "ms", before.milliseconds_for_each(nodes)?),
        ("Beside a tenant: peak memory", "MiB", kernel::peak_mebibytes(&ours)?),
    ] {
        bench.figures.record(Row(label, unit, PLAIN), subject, value);
    }
    bench.fleet.shrink_to(size);
    ours.stop()
}

/// A scaler whose target does not exist, so that the only writes are to DNS.
fn scaler_with(mut spec: Value, number: usize) -> Value {
    spec["scaleTargetRef"] = json!({"name": format!("missing-{number}")});
    spec["linear"]["nodesPerReplica"] = 1.into();
    json!({"apiVersion": "autoscaling.proportional.dev/v1", "kind": "ProportionalScaler", "spec": spec})
}

fn huge_tolerance(number: usize) -> Value {
    scaler_with(
        json!({"behavior": {"scaleUp": {"tolerance": vec![json!({"a": 1}); 185_000]}}}),
        number,
    )
}

fn many_expressions() -> Value {
    let expression = |n| json!({"key": format!("k{n}"), "operator": "DoesNotExist"});
    json!({"matchExpressions": (0..28_000).map(expression).collect::<Value>()})
}

fn huge_selector(number: usize) -> Value {
    scaler_with(json!({"nodes": {"selector": many_expressions()}}), number)
}

/// Each part is within the schema's bounds.
fn huge_values(number: usize) -> Value {
    let expression = json!({"key": "a", "operator": "NotIn", "values": vec!["a"; 1000]});
    scaler_with(json!({"nodes": {"selector": {"matchExpressions": vec![expression; 256]}}}), number)
}

/// Each input has a selector of its own, and all of them match any object.
fn four_inputs(number: usize) -> Value {
    let names = ["a", "b", "c", "d"];
    let inputs = names.map(|name| {
        let unused = json!({"key": format!("{name}{number}"), "operator": "DoesNotExist"});
        json!({"name": name, "kind": "ConfigMap", "selector": {"matchExpressions": [unused]}})
    });
    let terms: Value = names.into_iter().map(|name| (name, 1)).collect();
    scaler_with(json!({"inputs": inputs, "linear": {"inputsPerReplica": terms}}), number)
}

fn huge_metadata(_: usize) -> Value {
    let labels: Map<_, _> =
        (0..15_000).map(|n| (format!("label-{n}"), "x".repeat(60).into())).collect();
    json!({"metadata": {"labels": labels}})
}

fn huge_deployment(_: usize) -> Value {
    let mut deployment = Workload::deployment("", "huge").json(1);
    deployment["metadata"] = json!({});
    deployment["spec"]["template"]["spec"]["containers"][0]["args"] =
        json!(["x".repeat(1_400_000)]);
    deployment
}

fn huge_hpa(_: usize) -> Value {
    let metric = json!({"name": "load", "selector": many_expressions()});
    let external = json!({"metric": metric, "target": {"type": "Value", "value": "1"}});
    let metrics = [json!({"type": "External", "external": external})];
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "missing"});
    json!({"spec": {"scaleTargetRef": target, "maxReplicas": 1, "metrics": metrics}})
}
