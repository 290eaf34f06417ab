//! The examples under soak, and workloads like those that they were written for.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use testbed::{Cluster, Kind, Workload, eventually};

const EXAMPLES_DIR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

/// A minute of an example's timers passes in a second, and none takes longer than this.
pub(super) const LONGEST_TIMER: Duration = Duration::from_secs(10);
/// What every rolling update may take away.
pub(super) const MAX_UNAVAILABLE: u32 = 1;

/// Each has a namespace of its own, named after its first example.
pub(super) struct App {
    examples: &'static [&'static str],
    kind: Kind,
    name: &'static str,
    shape: fn(&mut Value),
    /// The scaler's formula, written out again so that the operator is not its own judge.
    pub(super) formula: fn(Size) -> u32,
    /// The nodes that its placement limit leaves empty, if it has one.
    pub(super) spare_nodes: Option<u32>,
    pub(super) ceiling: Option<Ceiling>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub(super) nodes: u32,
    pub(super) cores: u32,
    pub(super) zones: u32,
}

/// An amount that admits a resized pod in a small cluster, and not in a large one.
pub(super) struct Ceiling {
    pub(super) field: &'static str,
    pub(super) resource: &'static str,
    pub(super) amount: u32,
    pub(super) unit: &'static str,
}

const PLAIN: App = App {
    examples: &[],
    kind: Kind::Deployment,
    name: "coredns",
    shape: |_| {},
    formula: |_| 0,
    spare_nodes: None,
    ceiling: None,
};

pub(super) static APPS: [App; 8] = [
    App {
        examples: &["coredns", "coredns-memory"],
        shape: |spec| {
            request(spec, json!({"requests": {"memory": "70Mi"}, "limits": {"memory": "170Mi"}}))
        },
        formula: |size| dns(size).max(2),
        ..PLAIN
    },
    App {
        examples: &["coredns-churning"],
        shape: one_on_each_node,
        formula: |size| dns(size).max(2),
        spare_nodes: Some(0),
        ..PLAIN
    },
    App { examples: &["coredns-zones"], formula: |size| dns(size).max(2 * size.zones), ..PLAIN },
    App {
        examples: &["typha"],
        name: "calico-typha",
        shape: one_on_each_node,
        formula: |size| size.nodes.min(3),
        spare_nodes: Some(1),
        ..PLAIN
    },
    App {
        examples: &["ladder"],
        name: "ingress",
        formula: |size| match size.cores {
            ..64 => size.nodes.min(2),
            64..512 => 3,
            512..1024 => 5,
            1024.. => 7,
        },
        ..PLAIN
    },
    App {
        examples: &["metrics-server"],
        name: "metrics-server",
        shape: |spec| request(spec, json!({"requests": {"cpu": "100m", "memory": "200Mi"}})),
        formula: |size| size.nodes.min(2),
        ceiling: Some(Ceiling { field: "requests", resource: "memory", amount: 300, unit: "Mi" }),
        ..PLAIN
    },
    App {
        examples: &["kube-state-metrics"],
        name: "kube-state-metrics",
        shape: |spec| {
            spec["strategy"] = json!({"type": "Recreate"});
            let requests = json!({"cpu": "100m", "memory": "250Mi"});
            request(spec, json!({"requests": requests, "limits": {"memory": "500Mi"}}));
        },
        ceiling: Some(Ceiling { field: "limits", resource: "memory", amount: 600, unit: "Mi" }),
        ..PLAIN
    },
    App {
        examples: &["calico-node"],
        kind: Kind::DaemonSet,
        name: "calico-node",
        shape: |spec| request(spec, json!({"requests": {"cpu": "100m"}})),
        ceiling: Some(Ceiling { field: "requests", resource: "cpu", amount: 200, unit: "m" }),
        ..PLAIN
    },
];

impl App {
    pub(super) fn namespace(&self) -> &'static str {
        self.examples[0]
    }

    pub(super) fn workload(&self) -> Workload {
        Workload::new(self.kind, self.namespace(), self.name)
    }

    pub(super) fn install(&self, cluster: &Cluster) -> Result<()> {
        cluster.create_namespace(self.namespace());
        cluster.create_workload_with(&self.workload(), 1, |spec| {
            spec["template"]["spec"]["containers"][0]["name"] = self.name.into();
            if self.kind == Kind::Deployment {
                // A rollout must last long enough for a cut to land in it.
                spec["minReadySeconds"] = 1.into();
                spec["strategy"] = json!({"rollingUpdate": {"maxUnavailable": MAX_UNAVAILABLE}});
            }
            (self.shape)(spec);
        });
        if self.kind == Kind::Deployment {
            cluster.create_disruption_budget(&self.workload(), 1);
        }
        for object in self.objects()? {
            cluster.create(&self.collection(&object), &object);
        }
        Ok(())
    }

    /// A resizer that Kubernetes has refused waits an hour to try again, and a new one does not.
    pub(super) fn renew_resizer(&self, cluster: &Cluster) -> Result<()> {
        for resizer in self.objects()?.iter().filter(|object| is_resizer(object)) {
            cluster.delete(&format!("{}/{}", self.collection(resizer), self.name));
            cluster.create(&self.collection(resizer), resizer);
        }
        Ok(())
    }

    pub(super) fn await_first_decision(&self, cluster: &Cluster) {
        let objects = || {
            let kinds = ["proportionalscalers", "proportionalresizers"];
            kinds.map(|plural| cluster.list(&self.path(plural))).concat()
        };
        let has_decided = |object: &Value| object["status"]["nodes"].is_number();
        eventually("a first decision", objects, |objects| objects.iter().all(has_decided));
        cluster.await_rollout(&self.workload());
    }

    /// The examples as they are shipped, but for their namespace and their timers.
    fn objects(&self) -> Result<Vec<Value>> {
        let mut objects = Vec::<Value>::new();
        for example in self.examples {
            let path = Path::new(EXAMPLES_DIR).join(example).with_extension("yaml");
            let text =
                fs::read_to_string(&path).with_context(|| format!("reading {}", path.display()))?;
            objects.extend(serde_saphyr::from_multiple(&text)?);
        }
        for object in &mut objects {
            object["metadata"]["namespace"] = self.namespace().into();
            shorten_timers(object);
        }
        Ok(objects)
    }

    fn collection(&self, object: &Value) -> String {
        self.path(if is_resizer(object) { "proportionalresizers" } else { "proportionalscalers" })
    }

    fn path(&self, plural: &str) -> String {
        format!("/apis/autoscaling.proportional.dev/v1/namespaces/{}/{plural}", self.namespace())
    }
}

fn is_resizer(object: &Value) -> bool {
    object["kind"] == "ProportionalResizer"
}

fn shorten_timers(object: &mut Value) {
    let shorten = |seconds: &mut Value, default: u64| {
        *seconds =
            seconds.as_u64().unwrap_or(default).div_ceil(60).min(LONGEST_TIMER.as_secs()).into();
    };
    if is_resizer(object) {
        shorten(&mut object["spec"]["growAfterSeconds"], 30);
        shorten(&mut object["spec"]["shrinkAfterSeconds"], 86_400);
    } else {
        let down = &mut object["spec"]["behavior"]["scaleDown"];
        shorten(&mut down["stabilizationWindowSeconds"], 300);
        let policies = down.get_mut("policies").and_then(Value::as_array_mut);
        policies.into_iter().flatten().for_each(|policy| shorten(&mut policy["periodSeconds"], 0));
    }
}

fn dns(size: Size) -> u32 {
    size.cores.div_ceil(256).max(size.nodes.div_ceil(16))
}

fn request(spec: &mut Value, resources: Value) {
    spec["template"]["spec"]["containers"][0]["resources"] = resources;
}

fn one_on_each_node(spec: &mut Value) {
    let term = json!({"labelSelector": spec["selector"], "topologyKey": "kubernetes.io/hostname"});
    spec["template"]["spec"]["affinity"]["podAntiAffinity"] =
        json!({"requiredDuringSchedulingIgnoredDuringExecution": [term]});
}
