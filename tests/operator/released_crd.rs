//! This operator under the CRD of the first release, which prunes newer fields and bounds few.

use std::{process::Command, time::Duration};

use serde_json::json;
use testbed::{Cluster, eventually_eq, throughout};

use crate::{BINARY, await_ready, merged, one_per_node, scaled, yaml};

const RELEASED_CHART: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../tests/install/fixtures/proportional-scaler-0.1.0.tgz"
);
const CRD_IN_CHART: &str = "proportional-scaler/crds/proportionalscalers.yaml";

fn three_nodes_and_the_released_crd() -> Cluster {
    let cluster = Cluster::start();
    let mut tar = Command::new("tar");
    cluster.apply_crds(&testbed::succeed(tar.args(["-xzOf", RELEASED_CHART, CRD_IN_CHART]), ""));
    cluster.resize(3);
    cluster
}

#[test]
fn a_pruned_status_is_not_written_again_and_again() {
    let cluster = three_nodes_and_the_released_crd();
    let timings = "--timings=reread=50ms,watch-backoff=100ms";
    let operator = cluster.operator(BINARY).args(&[timings]).start();
    let (web, scaler) = scaled(&cluster, "web", 1, one_per_node());
    cluster.await_replicas(&web, 3);

    let pods =
        "status: {observedGeneration: 2, replicas: 3, readyReplicas: 3, availableReplicas: 3}";
    cluster.patch(&format!("{}/status", web.path()), &yaml(pods));
    let available = || operator.metric("proportional_scaler_available_replicas", &[]);
    eventually_eq("the available replicas", available, Some(3.0));
    cluster.set_ready("node-0", false);
    let status = cluster.await_status(&scaler, json!({"nodes": 2, "desiredReplicas": 3}));
    assert!(status["availableReplicas"].is_null(), "{status}");
    assert!(status["history"]["notReady"].is_array(), "{status}");
    cluster.await_condition(&scaler, "Ready", "Reconciled");

    let patches =
        || operator.metric_sum("proportional_scaler_api_requests_total", &[("verb", "patch")]);
    // One write may still be under way, and a slow watch may cause one more. A loop makes dozens.
    let allowed = patches() + 2.0;
    throughout(Duration::from_secs(2), "no more writes", patches, |&writes| writes <= allowed);
    let logs = operator.logs();
    assert!(!logs.contains("WARN") && !logs.contains("ERROR"), "{logs}");
}

#[test]
fn a_huge_spec_from_before_the_upgrade_is_reported_and_can_be_mended() {
    let cluster = three_nodes_and_the_released_crd();
    let expressions = vec![json!({"key": "a", "operator": "DoesNotExist"}); 2000];
    let huge = [
        ("maps", json!({"behavior": {"scaleUp": {"tolerance": vec![json!({"a": 1}); 9000]}}})),
        ("selector", json!({"nodes": {"selector": {"matchExpressions": expressions}}})),
    ]
    .map(|(name, spec)| scaled(&cluster, name, 1, merged(one_per_node(), &spec)));
    cluster.install_crd(BINARY);
    let _operator = cluster.operator(BINARY).start();

    for (target, scaler) in huge {
        await_ready(&cluster, &scaler, "InvalidSpec", "the limit is 64 KiB");
        cluster.patch_spec(&scaler, json!({"behavior": null, "nodes": null}));
        cluster.await_replicas(&target, 3);
    }
}
