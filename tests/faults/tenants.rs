//! Whatever one namespace's editor creates, the cluster's DNS is served. `make bench` measures what
//! such objects cost.

use serde_json::{Value, json};
use testbed::{Operator, Scaler, Verdict, eventually, throughout};

use crate::scene::{Scene, log_lines, window};

/// The scenes of the cluster's DNS, with two nodes, and of a tenant.
fn neighbours(dns: &'static str, tenant: &'static str) -> [Scene<'static>; 2] {
    [Scene::new(dns, 2), Scene::new(tenant, 0)]
}

fn serve_both(dns: &Scene, tenant: &Scene, args: &[&str]) -> Operator {
    dns.operator("").args(&["--namespace", tenant.namespace]).args(args).start()
}

fn suspended(tenant: &Scene, name: &str, mut spec: Value) -> Scaler {
    spec["suspend"] = true.into();
    tenant.scaler_of(name, json!({"name": name}), spec)
}

#[test]
fn input_watches_are_shared_evenly_and_a_restart_changes_nothing() {
    // The tenant's objects are the older, and are listed first.
    let [dns, tenant] = neighbours("inputs-z-dns", "inputs-tenant");
    let counting = |selectors: &[String]| {
        let input = |name: &String| json!({"name": name, "kind": "ConfigMap", "selector": {"matchLabels": {name: "yes"}}});
        let terms: Value = selectors.iter().map(|name| (name, 1)).collect();
        let inputs: Vec<_> = selectors.iter().map(input).collect();
        json!({"inputs": inputs, "linear": {"inputsPerReplica": terms}})
    };
    let greedy: Vec<_> = (10..60)
        .map(|n| {
            let selectors = ["a", "b", "c", "d"].map(|letter| format!("{letter}{n}"));
            suspended(&tenant, &format!("greedy-{n}"), counting(&selectors))
        })
        .collect();
    let mut operator = serve_both(&dns, &tenant, &[]);
    tenant.await_reason(&greedy[49], "WatchUnavailable", "100 distinct inputs");

    let app = dns.app("dns", 1, counting(&["zone".into()]));
    let maps = format!("/api/v1/namespaces/{}/configmaps", dns.namespace);
    let add_zone = || {
        dns.create(&maps, &json!({"metadata": {"generateName": "a", "labels": {"zone": "yes"}}}));
    };
    add_zone();
    for zones in [2, 3] {
        add_zone();
        dns.await_counts(&app, zones, zones);
        // 24 of the tenant's scalers have 96 places, and DNS has taken one from the next.
        tenant.await_reason(&greedy[24], "WatchUnavailable", "for the input d34");
        tenant
            .await_status(&greedy[23], json!({"inputs": {"a33": 0, "b33": 0, "c33": 0, "d33": 0}}));
        drop(operator);
        operator = serve_both(&dns, &tenant, &[]);
    }
}

#[test]
fn rare_schedules_cost_neither_a_rise_nor_the_lease() {
    let [dns, tenant] = neighbours("schedules-z-dns", "schedules-tenant");
    let schedule = |n| json!({"name": format!("leap-{n}"), "start": "0 0 29 2 +1", "duration": "1h", "minReplicas": 2});
    let schedules: Vec<_> = (0..32).map(schedule).collect();
    for n in 0..150 {
        // They count every node, so that each of the DNS's wakes them all.
        let name = format!("leap-{n}");
        let spec = json!({"scaleTargetRef": {"name": name}, "linear": {"nodesPerReplica": 1}, "schedules": schedules});
        tenant.create_scaler(tenant.namespace, &name, spec);
    }
    let app = dns.app("dns", 1, window(0));
    let election = ["--leader-elect", "--leader-election-namespace", dns.namespace];
    let operator = serve_both(&dns, &tenant, &election);
    for nodes in 2..=6 {
        dns.set_nodes(nodes as usize);
        dns.await_replicas(&app.target, nodes);
        assert_eq!(operator.get("/healthz").code, 200);
    }
    assert_eq!(log_lines(&operator, "lost the Lease"), 0);
}

#[test]
fn a_huge_spec_is_refused_with_its_limit() {
    let [dns, tenant] = neighbours("huge-z-dns", "huge-tenant");
    let app = dns.app("dns", 1, window(0));
    let _operator = serve_both(&dns, &tenant, &[]);

    let huge = tenant.app("huge", 1, window(0));
    let selecting =
        |expressions: Vec<Value>| json!({"nodes": {"selector": {"matchExpressions": expressions}}});
    for spec in [
        json!({"behavior": {"scaleUp": {"tolerance": vec![json!({"a": 1}); 20_000]}}}),
        selecting(vec![json!({"key": "a", "operator": "Exists"}); 28_000]),
    ] {
        let reply =
            tenant.try_request("PATCH", &huge.scaler.path(), &json!({"spec": spec})).unwrap();
        assert_eq!((reply.code, reply.body.contains("must have at most")), (422, true));
    }

    // Each part is within the schema's bounds.
    let values: Vec<_> = (0..2_000).map(|n| format!("{n:060}")).collect();
    let expression = json!({"key": "a", "operator": "NotIn", "values": values});
    tenant.patch_spec(&huge.scaler, selecting(vec![expression]));
    tenant.await_reason(&huge.scaler, "InvalidSpec", "64 KiB");
    dns.await_counts(&app, 2, 2);
}

#[test]
fn one_namespaces_hanging_writes_are_bounded_and_leave_room_for_another() {
    /// Its half of the allowance for slow requests, and the slots.
    const MOST: usize = 32 + 16;
    let [dns, tenant] = neighbours("hanging-z-dns", "hanging-tenant");
    tenant.set_nodes(2);
    let webhook = tenant.webhook(tenant.namespace);
    webhook.judge(|_| Verdict::Hang);
    for n in 0..MOST + 16 {
        tenant.app(&format!("stuck-{n}"), 1, window(0));
    }
    let _operator = serve_both(&dns, &tenant, &[]);
    let under_way = || webhook.requests().len();
    eventually("the allowance to fill", under_way, |&writes| writes >= 32);
    let period = std::time::Duration::from_secs(3);
    throughout(period, "a bound on the writes under way", under_way, |&writes| writes <= MOST);
    dns.await_counts(&dns.app("dns", 1, window(0)), 2, 2);
}
