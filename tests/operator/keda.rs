//! A floor under a KEDA ScaledObject. KEDA itself does not run.

use serde_json::{Value, json};
use testbed::{Cluster, Scaler, eventually_eq};

use crate::{
    BINARY, await_ready, custom_kind, merged, one_per_node, scaled, scaler_of, start, yaml,
};

/// The rules that KEDA's CRD and webhook have for the three counts.
const SCHEMA: &str = r#"
type: object
properties:
  status: {type: object, x-kubernetes-preserve-unknown-fields: true}
  spec:
    type: object
    x-kubernetes-preserve-unknown-fields: true
    properties:
      minReplicaCount: {type: integer, minimum: 0}
      maxReplicaCount: {type: integer, minimum: 1}
      idleReplicaCount: {type: integer, minimum: 0}
      triggers:
        type: array
        maxItems: 8
        items:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties: {type: {type: string, maxLength: 32}}
    x-kubernetes-validations:
    - rule: self.?minReplicaCount.orValue(0) <= self.?maxReplicaCount.orValue(100)
      message: the minimum is above the maximum
    - rule: self.?idleReplicaCount.orValue(-1) < self.?minReplicaCount.orValue(0)
      message: the idle count is not below the minimum
    - rule: self.?minReplicaCount.orValue(0) > 0 || self.triggers.exists(t, !(t.type in ['cpu', 'memory']))
      message: these triggers cannot wake a workload from 0
"#;

const SCALED_OBJECTS: &str = "/apis/keda.sh/v1alpha1/namespaces/default/scaledobjects";

struct ScaledObject<'a> {
    cluster: &'a Cluster,
    path: String,
}

impl<'a> ScaledObject<'a> {
    /// It scales the Deployment of its own name.
    fn create(cluster: &'a Cluster, name: &str, spec: &str) -> Self {
        let base = json!({
            "scaleTargetRef": {"name": name},
            "triggers": [{"type": "cron", "metadata": {}}],
        });
        let object = json!({
            "apiVersion": "keda.sh/v1alpha1",
            "kind": "ScaledObject",
            "metadata": {"name": name},
            "spec": merged(base, &yaml(spec)),
        });
        cluster.create(SCALED_OBJECTS, &object);
        Self { cluster, path: format!("{SCALED_OBJECTS}/{name}") }
    }

    fn edit(&self, spec: &str) {
        let path = format!("{}?fieldManager=gitops", self.path);
        self.cluster.patch(&path, &json!({"spec": yaml(spec)}));
    }

    fn floor(&self) -> Value {
        self.cluster.get(&self.path)["spec"]["minReplicaCount"].take()
    }

    #[track_caller]
    fn await_floor(&self, floor: u32) {
        eventually_eq("minReplicaCount", || self.floor(), floor);
    }
}

fn floor_under(cluster: &Cluster, name: &str) -> Scaler {
    scaler_of(cluster, name, json!({"kind": "ScaledObject", "name": name}), one_per_node())
}

#[test]
fn a_scaled_object_gets_its_floor_from_the_cluster() {
    let (cluster, _operator) = start(|cluster| cluster.resize(3));
    let early = floor_under(&cluster, "early");
    await_ready(&cluster, &early, "TargetNotFound", "no kind ScaledObject in keda.sh/v1alpha1");
    let crd = custom_kind("keda.sh/v1alpha1", "ScaledObject", "scaledobjects", yaml(SCHEMA));
    cluster.apply_crds(&crd);
    ScaledObject::create(&cluster, "early", "{}").await_floor(3);

    the_floor_stays_within_the_range(&cluster);
    a_reset_is_undone_and_a_fight_is_reported(&cluster);
    a_refusal_is_quoted(&cluster);
    a_floor_that_keda_ignores_is_reported(&cluster);
    each_conflict_gives_the_target_that_works(&cluster);
}

fn a_floor_that_keda_ignores_is_reported(cluster: &Cluster) {
    let object =
        ScaledObject::create(cluster, "paused", "{minReplicaCount: 1, idleReplicaCount: 0}");
    let scaler = floor_under(cluster, "paused");
    let annotate = |key: &str, value: Value| {
        let annotations = json!({format!("autoscaling.keda.sh/{key}"): value});
        cluster.patch(&object.path, &json!({"metadata": {"annotations": annotations}}));
    };
    for (key, on, off) in
        [("paused", "true", json!("false")), ("paused-replicas", "0", json!(null))]
    {
        annotate(key, on.into());
        await_ready(cluster, &scaler, "FloorIgnored", "has no effect while it is paused");
        annotate(key, off);
        cluster.await_condition(&scaler, "Ready", "Reconciled");
    }

    // Going idle is normal, unless someone has pinned the count.
    cluster.patch(&object.path, &yaml("status: {conditions: [{type: Active, status: 'False'}]}"));
    cluster.patch_spec(&scaler, yaml("pin: {replicas: 9}"));
    await_ready(cluster, &scaler, "FloorIgnored", "idleReplicaCount");
    cluster.patch_spec(&scaler, yaml("pin: null"));
    cluster.await_condition(&scaler, "Ready", "Reconciled");
}

fn the_floor_stays_within_the_range(cluster: &Cluster) {
    let workload = cluster.create_deployment("default", "ranged", 7);
    let object = ScaledObject::create(cluster, "ranged", "maxReplicaCount: 2");
    let scaler = floor_under(cluster, "ranged");
    let await_limit = |floor, reason, why| {
        object.await_floor(floor);
        cluster.await_status(&scaler, json!({"currentReplicas": floor}));
        let limited = cluster.await_condition(&scaler, "ScalingLimited", reason);
        assert!(limited.message.contains(why), "{limited:?}");
    };
    await_limit(2, "Maximum", "cut to 2 by the ScaledObject's maxReplicaCount");
    object.edit("maxReplicaCount: null");
    object.await_floor(3);
    cluster.patch_spec(&scaler, yaml("minReplicas: 500"));
    await_limit(100, "Maximum", "cut to 100 by the ScaledObject's maxReplicaCount");

    object.edit("idleReplicaCount: 0");
    cluster.patch_spec(&scaler, yaml("{minReplicas: null, maxReplicas: 0}"));
    await_limit(1, "Minimum", "raised to 1 by the ScaledObject's idleReplicaCount");
    object.edit("idleReplicaCount: null");
    object.await_floor(0);
    cluster.patch_spec(&scaler, yaml("maxReplicas: null"));
    object.await_floor(3);
    assert_eq!(cluster.replicas(&workload), 7);

    object.edit("maxReplicaCount: 4");
    cluster.patch_spec(&scaler, yaml("minReplicas: 9"));
    let manifest = cluster.get(&scaler.path()).to_string();
    let mut plan = cluster.command(BINARY);
    let plan = testbed::succeed(plan.args(["plan", "-f", "-", "--live", "-o", "json"]), &manifest);
    assert_eq!(yaml(&plan)[0]["replicas"], 4);
}

fn a_reset_is_undone_and_a_fight_is_reported(cluster: &Cluster) {
    let object = ScaledObject::create(cluster, "synced", "minReplicaCount: 1");
    let scaler = floor_under(cluster, "synced");
    for reset in ["minReplicaCount: 1", "minReplicaCount: null", "minReplicaCount: 0"] {
        object.await_floor(3);
        object.edit(reset);
    }
    await_ready(cluster, &scaler, "Contested", r#""gitops" keeps overwriting"#);
    object.await_floor(3);

    let target = json!({"kind": "ScaledObject", "name": "synced"});
    let younger = scaler_of(cluster, "synced-too", target, one_per_node());
    await_ready(cluster, &younger, "Conflict", "the older ProportionalScaler synced ");
}

fn a_refusal_is_quoted(cluster: &Cluster) {
    let spec = "{minReplicaCount: 1, triggers: [{type: cpu, metadata: {}}]}";
    let object = ScaledObject::create(cluster, "busy", spec);
    let scaler = floor_under(cluster, "busy");
    object.await_floor(3);
    cluster.patch_spec(&scaler, yaml("maxReplicas: 0"));
    await_ready(cluster, &scaler, "ScaleFailed", "these triggers cannot wake a workload from 0");
    assert_eq!(object.floor(), 3);

    cluster.patch_spec(&scaler, yaml("maxReplicas: 1"));
    cluster.await_condition(&scaler, "Ready", "Reconciled");
    object.await_floor(1);
}

fn each_conflict_gives_the_target_that_works(cluster: &Cluster) {
    let object = ScaledObject::create(cluster, "worker", "{}");
    let (worker, scaler) = scaled(cluster, "worker", 3, one_per_node());
    let hpa = cluster.create_hpa("keda-hpa-worker", &worker, 3, 100);
    let mut owner =
        yaml("{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: worker, controller: true}");
    owner["uid"] = cluster.get(&object.path)["metadata"]["uid"].take();
    cluster.patch(&hpa, &json!({"metadata": {"ownerReferences": [owner]}}));

    for (mistake, floor) in [
        ("{kind: Deployment, name: worker}", 4),
        ("{kind: HorizontalPodAutoscaler, name: keda-hpa-worker}", 5),
    ] {
        cluster.patch_spec(&scaler, json!({"scaleTargetRef": yaml(mistake)}));
        let conflict = await_ready(cluster, &scaler, "Conflict", "ScaledObject");
        cluster.resize(floor as usize);
        let (_, advice) = conflict.message.split_once("leave out apiVersion and use ").unwrap();
        cluster.patch_spec(&scaler, yaml(advice));
        cluster.await_condition(&scaler, "Ready", "Reconciled");
        object.await_floor(floor);
    }
    assert_eq!(cluster.replicas(&worker), 3);
    assert_eq!(cluster.get(&hpa)["spec"]["minReplicas"], 3);
}
