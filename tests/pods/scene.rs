//! One test's own namespace, node pool and operator, in a cluster that all share.

use std::{ops::Deref, sync::OnceLock};

use serde_json::{Value, json};
use testbed::{
    Cluster, Kind, Node, Operator, Pod, PodState, Scaler, Signal, Workload, eventually,
    eventually_eq,
};

const BINARY: &str = env!("CARGO_BIN_EXE_proportional-scaler");

/// It dereferences to its cluster.
pub(crate) struct Scene {
    pub(crate) cluster: &'static Cluster,
    pub(crate) namespace: &'static str,
    flags: Vec<&'static str>,
    pub(crate) operator: Operator,
}

impl Scene {
    /// `None` after a skip.
    pub(crate) fn new(namespace: &'static str) -> Option<Self> {
        Self::with_flags(namespace, &[])
    }

    pub(crate) fn with_flags(namespace: &'static str, flags: &[&'static str]) -> Option<Self> {
        static SHARED: OnceLock<Cluster> = OnceLock::new();
        let builder = Cluster::with_pods_or_skip()?;
        let cluster = SHARED.get_or_init(|| {
            let cluster = builder
                .node_leases()
                .api_server_flag("--feature-gates=HPAScaleToZero=true")
                .start();
            cluster.install_crd(BINARY);
            cluster
        });
        cluster.create_namespace(namespace);
        let flags = [&["--namespace", namespace], flags].concat();
        let operator = cluster.operator(BINARY).args(&flags).start();
        Some(Self { cluster, namespace, flags, operator })
    }

    /// Stops the operator as a kubelet would, and starts another.
    pub(crate) fn restart_operator(&mut self) {
        self.operator.signal(Signal::TERM);
        self.operator.await_exit();
        self.operator = self.cluster.operator(BINARY).args(&self.flags).start();
    }

    /// Gives a group of the pool this many nodes, and returns their names.
    pub(crate) fn set_nodes(&self, group: &str, count: usize) -> Vec<String> {
        let prefix = format!("{}-{group}", self.namespace);
        self.resize_pool(&Node::new(&prefix).label("pool", self.namespace), count);
        (0..count).map(|number| format!("{prefix}-{number}")).collect()
    }

    /// A label selector for the pool.
    pub(crate) fn pool(&self) -> Value {
        json!({"matchLabels": {"pool": self.namespace}})
    }

    /// A Deployment of one pod in the pool, after `edit` has changed its spec.
    pub(crate) fn deploy(&self, name: &str, edit: impl FnOnce(&mut Value)) -> Workload {
        self.deploy_as(Kind::Deployment, name, edit)
    }

    /// [`deploy`](Self::deploy) for any kind.
    pub(crate) fn deploy_as(
        &self,
        kind: Kind,
        name: &str,
        edit: impl FnOnce(&mut Value),
    ) -> Workload {
        let workload = Workload::new(kind, self.namespace, name);
        self.create_workload_with(&workload, 1, |spec| {
            spec["template"]["spec"]["nodeSelector"] = self.pool()["matchLabels"].take();
            edit(spec);
        });
        workload
    }

    /// A scaler of the target's name, with [`spec`](Self::spec).
    pub(crate) fn scale(&self, target: &Workload, fields: Value) -> Scaler {
        self.create_scaler(self.namespace, &target.name, self.spec(target, fields))
    }

    /// One replica for each node of the pool, with no window, unless `fields` says otherwise.
    pub(crate) fn spec(&self, target: &Workload, mut fields: Value) -> Value {
        for (name, default) in [
            ("scaleTargetRef", target.reference()),
            ("nodes", json!({"selector": self.pool()})),
            ("linear", json!({"nodesPerReplica": 1})),
            ("behavior", json!({"scaleDown": {"stabilizationWindowSeconds": 0}})),
        ] {
            if fields[name].is_null() {
                fields[name] = default;
            }
        }
        fields
    }

    /// The fields of a scaler that always wants more pods than the pool can take.
    pub(crate) fn at_placement_limit(&self) -> Value {
        json!({
            "linear": {"nodesPerReplica": 1, "base": 20, "includeUnschedulableNodes": true},
            "placementLimit": {"selector": self.pool()},
        })
    }

    /// Waits until `Ready` has this reason for the current spec, and a message that contains `text`.
    #[track_caller]
    pub(crate) fn await_ready(&self, scaler: &Scaler, reason: &str, text: &str) {
        self.await_condition(scaler, "Ready", reason);
        let ready = || self.condition(scaler, "Ready");
        eventually(&format!("{reason}: {text}"), ready, |ready| {
            ready.as_ref().is_some_and(|it| it.reason == reason && it.message.contains(text))
        });
    }

    /// Waits until the explanation contains `text`.
    #[track_caller]
    pub(crate) fn await_explanation(&self, scaler: &Scaler, text: &str) {
        eventually(text, || self.status(scaler)["explanation"].to_string(), |it| it.contains(text));
    }

    /// Starts a rollout whose pods stay unready until [`finish_rollout`](Self::finish_rollout).
    pub(crate) fn start_slow_rollout(&self, target: &Workload) {
        let metadata =
            json!({"labels": {"version": "next"}, "annotations": PodState::Unready.annotations()});
        self.patch(&target.path(), &json!({"spec": {"template": {"metadata": metadata}}}));
        eventually(
            "a pod of the next template",
            || self.pods(target),
            |pods| pods.iter().any(is_updated),
        );
    }

    #[track_caller]
    pub(crate) fn finish_rollout(&self, target: &Workload) {
        let ready = json!({"metadata": {"annotations": PodState::Ready.annotations()}});
        let make_ready = || {
            let pods = self.pods(target);
            for pod in pods.iter().filter(|pod| !pod.is_ready()) {
                // The pod may have gone since it was listed.
                self.try_request("PATCH", &pod.path(), &ready).expect("an answer");
            }
            pods
        };
        eventually("only ready pods of the next template", make_ready, |pods| {
            pods.len() == self.replicas(target) as usize
                && pods.iter().all(|pod| pod.is_ready() && is_updated(pod))
        });
    }

    /// Waits until the status and the metric both give this many available replicas.
    #[track_caller]
    pub(crate) fn await_available(&self, scaler: &Scaler, available: u32) {
        self.await_status(scaler, json!({"availableReplicas": available}));
        let metric =
            || self.operator.metric("proportional_scaler_available_replicas", &scaler.labels());
        eventually_eq("the metric", metric, Some(f64::from(available)));
    }

    /// The reason and the message of each Warning event of a scaler.
    pub(crate) fn warnings(&self, scaler: &Scaler) -> Vec<(String, String)> {
        let Scaler { namespace, name } = scaler;
        let selector = format!(
            "involvedObject.kind%3DProportionalScaler,involvedObject.name%3D{name},type%3DWarning"
        );
        let events =
            self.list(&format!("/api/v1/namespaces/{namespace}/events?fieldSelector={selector}"));
        let text = |field: &Value| field.as_str().unwrap_or_default().to_owned();
        events.iter().map(|event| (text(&event["reason"]), text(&event["message"]))).collect()
    }

    /// Waits for a Warning event with this reason, whose message contains `text`.
    #[track_caller]
    pub(crate) fn await_warning(&self, scaler: &Scaler, reason: &str, text: &str) {
        eventually(
            &format!("a Warning {reason} that says {text:?}"),
            || self.warnings(scaler),
            |warnings| {
                warnings.iter().any(|warning| warning.0 == reason && warning.1.contains(text))
            },
        );
    }
}

impl Deref for Scene {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        self.cluster
    }
}

/// Edits a workload's spec so that no two of its pods share a node.
pub(crate) fn one_on_each_node(spec: &mut Value) {
    let term = json!({"labelSelector": spec["selector"], "topologyKey": "kubernetes.io/hostname"});
    spec["template"]["spec"]["affinity"] =
        json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
}

pub(crate) fn names<'a>(pods: impl IntoIterator<Item = &'a Pod>) -> Vec<&'a str> {
    pods.into_iter().map(Pod::name).collect()
}

fn is_updated(pod: &Pod) -> bool {
    pod.0["metadata"]["labels"]["version"] == "next"
}
