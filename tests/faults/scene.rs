//! One test's own namespace, nodes and operators, in a cluster that it may share.

use std::{
    ops::Deref,
    sync::LazyLock,
    time::{Duration, Instant},
};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use testbed::{
    AuditEntry, Cluster, Node, Operator, OperatorBuilder, Permission, ScaleWrite, Scaler, Workload,
    eventually, eventually_eq, throughout_eq,
};

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_proportional-scaler");
const QUICK_RETRIES: &str = "backoff=1s,watch-backoff=1s";

static SHARED: LazyLock<Cluster> = LazyLock::new(|| {
    let cluster = Cluster::builder().audit().start();
    cluster.install_crd(BINARY);
    cluster
});

/// It dereferences to its cluster.
pub(crate) struct Scene<'a> {
    cluster: &'a Cluster,
    pub(crate) namespace: &'static str,
}

/// A Deployment and its scaler, which has the same name.
pub(crate) struct App {
    pub(crate) target: Workload,
    pub(crate) scaler: Scaler,
}

/// A service account with Roles in the scene's namespace, and the right to read nodes.
pub(crate) struct Account {
    pub(crate) user: String,
    pub(crate) token: String,
    permissions: Vec<Permission>,
}

impl<'a> Scene<'a> {
    pub(crate) fn new(namespace: &'static str, nodes: usize) -> Self {
        Self::within(&SHARED, namespace, nodes)
    }

    pub(crate) fn within(cluster: &'a Cluster, namespace: &'static str, nodes: usize) -> Self {
        cluster.create_namespace(namespace);
        let scene = Self { cluster, namespace };
        scene.set_nodes(nodes);
        scene
    }

    /// A node that counts for this scene's scalers alone.
    pub(crate) fn node(&self, name: &str) -> Node {
        Node::new(format!("{}-{name}", self.namespace)).label("pool", self.namespace)
    }

    /// Returns an instant before the first change.
    pub(crate) fn set_nodes(&self, count: usize) -> Timestamp {
        let before = Timestamp::now();
        self.resize_pool(&self.node("node"), count);
        before
    }

    pub(crate) fn app(&self, name: &str, replicas: u32, spec: Value) -> App {
        let target = self.create_deployment(self.namespace, name, replicas);
        App { scaler: self.scaler(name, &target, spec), target }
    }

    /// One replica for each node, unless `spec` has a formula.
    pub(crate) fn scaler(&self, name: &str, target: &Workload, spec: Value) -> Scaler {
        self.scaler_of(name, target.reference(), spec)
    }

    /// [`scaler`](Self::scaler) for a target of any kind.
    pub(crate) fn scaler_of(&self, name: &str, reference: Value, mut spec: Value) -> Scaler {
        spec["scaleTargetRef"] = reference;
        spec["nodes"] = json!({"selector": {"matchLabels": {"pool": self.namespace}}});
        if spec["linear"].is_null() {
            spec["linear"] = json!({"nodesPerReplica": 1});
        }
        self.create_scaler(self.namespace, name, spec)
    }

    pub(crate) fn account(&self, name: &str) -> Account {
        let accounts = format!("/api/v1/namespaces/{}/serviceaccounts", self.namespace);
        self.create(&accounts, &json!({"metadata": {"name": name}}));
        let issued = self.create(&format!("{accounts}/{name}/token"), &json!({"spec": {}}));
        let token = issued["status"]["token"].as_str().expect("a token").into();
        let user = format!("system:serviceaccount:{}:{name}", self.namespace);
        let permissions = Permission::of_operator(&user, Some(self.namespace));
        self.grant(&permissions);
        Account { user, token, permissions }
    }

    /// An operator for this namespace. `timings` adds to quick retries.
    pub(crate) fn operator(&self, timings: &str) -> OperatorBuilder<'a> {
        let timings = format!("{QUICK_RETRIES},{timings}");
        let args = ["--namespace", self.namespace, "--timings", timings.trim_end_matches(',')];
        self.cluster.operator(BINARY).args(&args)
    }

    pub(crate) fn operator_as(&self, account: &Account, timings: &str) -> OperatorBuilder<'a> {
        self.operator(timings).token(&account.token)
    }

    /// Waits until the status, and so the saved history, reports these counts.
    #[track_caller]
    pub(crate) fn await_counts(&self, app: &App, current: u32, recommended: u32) {
        let counts = json!({"currentReplicas": current, "recommendedReplicas": recommended});
        self.await_status(&app.scaler, counts);
    }

    /// Starts a scale-down window by shrinking the scene from `from` nodes to `to`, and calls
    /// `interrupt` while it runs. Returns when it will have ended. If a loaded machine let it end
    /// first, this calls `resume` and starts again with a longer one.
    #[track_caller]
    pub(crate) fn interrupt_a_window(
        &self,
        app: &App,
        [from, to]: [u32; 2],
        interrupt: impl Fn(),
        resume: impl Fn(),
    ) -> Instant {
        for seconds in [2, 8, 32] {
            let length = Duration::from_secs(seconds);
            self.set_nodes(from as usize);
            self.patch_spec(&app.scaler, window(seconds.cast_signed()));
            self.await_counts(app, from, from);
            let before = Instant::now();
            self.set_nodes(to as usize);
            self.await_status(&app.scaler, json!({"recommendedReplicas": to}));
            interrupt();
            if before.elapsed() < length {
                return Instant::now() + length;
            }
            resume();
        }
        panic!("each window ended before it could be interrupted");
    }

    /// Waits until `app` has `replicas`, and asserts that no write since `since` has cut it.
    #[track_caller]
    pub(crate) fn await_rise_without_a_cut(&self, app: &App, since: Timestamp, replicas: u32) {
        let writes = self.await_writes_where(app, |writes| writes.iter().any(|w| w.to == replicas));
        assert!(writes.iter().all(|w| w.at < since || w.to > w.from), "{writes:#?}");
    }

    /// Waits for a reason of `Ready`, whose message has to contain `text`.
    #[track_caller]
    pub(crate) fn await_reason(&self, scaler: &Scaler, reason: &str, text: &str) {
        let message = self.await_condition(scaler, "Ready", reason).message;
        assert!(message.contains(text), "{reason}: {message:?} lacks {text:?}");
    }

    /// Waits until a cut from `replicas` is held, and the explanation names the watch of `resource`.
    #[track_caller]
    pub(crate) fn await_stale_hold(&self, app: &App, replicas: u32, resource: &str) {
        let is_held = |status: &Value| {
            let mut conditions = status["conditions"].as_array().into_iter().flatten();
            let explanation = status["explanation"].as_str().unwrap_or_default().to_lowercase();
            conditions.any(|c| c["type"] == "ScalingLimited" && c["reason"] == "ScaleDownLimit")
                && status["currentReplicas"] == replicas
                && status["desiredReplicas"] == replicas
                && explanation.contains(&format!("watch of {resource}"))
        };
        let observe = || {
            assert_eq!(self.replicas(&app.target), replicas, "with {resource} stale");
            self.status(&app.scaler)
        };
        eventually(&format!("a hold for {resource}"), observe, is_held);
    }

    #[track_caller]
    pub(crate) fn assert_stays(&self, app: &App, replicas: u32, seconds: u64) {
        let period = Duration::from_secs(seconds);
        throughout_eq(period, &app.target.name, || self.replicas(&app.target), replicas);
    }

    /// The operators' requests in this namespace.
    pub(crate) fn requests(&self) -> Vec<AuditEntry> {
        self.audit_log_where(|entry| {
            entry.namespace == self.namespace
                && entry.user_agent.starts_with("proportional-scaler/")
        })
    }

    /// Waits until the operators have set exactly these counts, in this order.
    #[track_caller]
    pub(crate) fn await_writes(&self, app: &App, counts: &[u32]) -> Vec<ScaleWrite> {
        self.await_replicas(&app.target, *counts.last().expect("at least one count"));
        let writes = self.await_writes_where(app, |writes| writes.len() >= counts.len());
        assert_eq!(writes.iter().map(|write| write.to).collect::<Vec<_>>(), counts, "{writes:#?}");
        writes
    }

    /// The audit log may lag a moment behind a reply.
    #[track_caller]
    pub(crate) fn await_writes_where(
        &self,
        app: &App,
        accept: impl Fn(&[ScaleWrite]) -> bool,
    ) -> Vec<ScaleWrite> {
        let writes = || -> Vec<_> {
            let requests = self.requests().into_iter();
            requests.filter(|r| r.name == app.target.name).filter_map(|r| r.scale_write()).collect()
        };
        eventually("the writes in the audit log", writes, |writes| accept(writes))
    }

    /// A scaler's events with this reason, each as `TYPE: MESSAGE`.
    pub(crate) fn events(&self, scaler: &Scaler, reason: &str) -> Vec<String> {
        let (namespace, name) = (self.namespace, &scaler.name);
        let selector = format!("fieldSelector=involvedObject.name%3D{name},reason%3D{reason}");
        let events = self.get(&format!("/api/v1/namespaces/{namespace}/events?{selector}"));
        let describe = |event: &Value| {
            ["type", "message"].map(|field| event[field].as_str().unwrap_or_default()).join(": ")
        };
        events["items"].as_array().into_iter().flatten().map(describe).collect()
    }

    pub(crate) fn event_count(&self, scaler: &Scaler, reason: &str) -> usize {
        self.events(scaler, reason).len()
    }

    /// Waits for an event that contains `text`, and returns all that have its reason.
    #[track_caller]
    pub(crate) fn await_event(&self, scaler: &Scaler, reason: &str, text: &str) -> Vec<String> {
        let has_text = |events: &Vec<String>| events.iter().any(|event| event.contains(text));
        eventually(&format!("{reason}: {text}"), || self.events(scaler, reason), has_text)
    }
}

impl Deref for Scene<'_> {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        self.cluster
    }
}

impl Account {
    /// Its permissions on a resource, for these verbs.
    pub(crate) fn may(&self, verbs: &[&str], resource: &str) -> Vec<Permission> {
        let wanted = |p: &&Permission| p.resource == resource && verbs.contains(&p.verb);
        self.permissions.iter().filter(wanted).cloned().collect()
    }
}

/// A spec with this scale-down window.
pub(crate) fn window(seconds: i64) -> Value {
    json!({"behavior": {"scaleDown": {"stabilizationWindowSeconds": seconds}}})
}

/// A spec with no window, which moves by `pods` in each period.
pub(crate) fn paced(pods: u32, period_seconds: i64) -> Value {
    let policies = json!([{"type": "Pods", "value": pods, "periodSeconds": period_seconds}]);
    let rules = json!({"stabilizationWindowSeconds": 0, "policies": policies});
    json!({"behavior": {"scaleUp": rules, "scaleDown": rules}})
}

#[track_caller]
pub(crate) fn assert_apart(earlier: Timestamp, later: Timestamp, seconds: i64) {
    let gap = later.duration_since(earlier);
    assert!(gap >= SignedDuration::from_secs(seconds), "only {gap:#} passed, not {seconds}s");
}

/// The hour-long window of `status` ends no sooner than an hour after `needed`.
#[track_caller]
pub(crate) fn assert_full_hour_after(needed: Timestamp, status: &Value) {
    let ends = status["nextChangeTime"].as_str().and_then(|time| time.parse().ok());
    // The status may give whole seconds.
    assert_apart(needed, ends.unwrap_or_else(|| panic!("no window in {status:#}")), 3599);
}

#[track_caller]
pub(crate) fn await_watch_health(operator: &Operator, resource: &str, healthy: bool) {
    let health = || operator.metric("proportional_scaler_watch_healthy", &[("resource", resource)]);
    eventually_eq(&format!("the health of {resource}"), health, Some(f64::from(healthy)));
}

pub(crate) fn log_lines(operator: &Operator, text: &str) -> usize {
    operator.logs().lines().filter(|line| line.contains(text)).count()
}
