//! What one namespace's worst objects cost an operator that also serves the cluster's DNS.

use anyhow::Result;
use serde_json::{Map, Value, json};
use testbed::{Workload, eventually_eq};

use super::start;
use crate::bench::figures::{Figure, Who};
use crate::bench::kernel::{self, CpuTime};
use crate::bench::ours::Ours;
use crate::bench::requests::milliseconds;
use crate::bench::shapes::scaler::{self, PROBE};
use crate::bench::tenant::Tenant;
use crate::bench::{Bench, fleet, progress};

const SCALERS: &str = "/apis/autoscaling.proportional.dev/v1/namespaces/NS/proportionalscalers";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/NS/deployments";
const HPAS: &str = "/apis/autoscaling/v2/namespaces/NS/horizontalpodautoscalers";
const NODES: &str = "/api/v1/nodes";
const CONFIG_MAPS: &str = "/api/v1/namespaces/NS/configmaps";

/// A collection, how many objects to create in it, and each one by its number.
type Objects = (&'static str, usize, fn(usize) -> Value);

/// The first is harmless, and is what the others are held against.
const LOADS: [(Who, &[Objects]); 5] = [
    (Who::BesidePlain, &[(SCALERS, 150, |number| scaler_with(json!({}), number))]),
    (
        Who::BesideSpecs,
        &[(SCALERS, 1, huge_tolerance), (SCALERS, 5, huge_selector), (SCALERS, 5, huge_values)],
    ),
    (
        Who::BesideWorkloads,
        &[(DEPLOYMENTS, 100, huge_deployment), (HPAS, 5, huge_hpa), (NODES, 5, huge_metadata)],
    ),
    (Who::BesideCounted, &[(CONFIG_MAPS, 1, huge_metadata), (SCALERS, 25, four_inputs)]),
    (Who::BesideSchedules, &[(SCALERS, 150, rare_schedules)]),
];

pub(in crate::bench) fn measure(bench: &mut Bench<'_>) -> Result<()> {
    let dns = Tenant::new(bench.cluster, 1, &scaler::spec(PROBE));
    for (who, load) in LOADS {
        progress(&format!("a tenant's objects: {who:?}"));
        let mut created = Vec::new();
        for &(collection, count, object) in load {
            let collection = collection.replace("NS", &dns.namespace);
            for mut object in (0..count).map(object) {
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
        bench.repeat("beside them", |bench| run(bench, who, &dns))?;
        created.iter().for_each(|path| bench.cluster.delete(path));
    }
    dns.remove();
    Ok(())
}

fn run(bench: &mut Bench<'_>, who: Who, dns: &Tenant<'_>) -> Result<()> {
    let (target, size) =
        (Workload::deployment(&dns.namespace, "service-0"), bench.fleet.node_count());
    fleet::scale(bench.cluster, &target, 1);
    let mut log = bench.cluster.audit_tail();
    let ours = Ours::serve(bench, dns);
    let scaled = milliseconds(ours.spawned, start::first_write(&mut log, who, &ours));
    bench.figures.record(who, Figure::StartToScale, scaled);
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
    let spent = CpuTime::of(&ours)?.since(&before).as_secs_f64() * 1000.0;
    bench.figures.record(who, Figure::NewNodeCpu, spent / nodes as f64);
    bench.figures.record(who, Figure::PeakMemory, kernel::peak_mebibytes(&ours)?);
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

fn rare_schedules(number: usize) -> Value {
    let schedule = |n| json!({"name": format!("leap-{n}"), "start": "0 0 29 2 +1", "duration": "1h", "minReplicas": 2});
    scaler_with(json!({"schedules": (0..32).map(schedule).collect::<Value>()}), number)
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
