//! A resizer beside its target, with a pool of nodes of its own to count.

use serde_json::{Value, json};
use testbed::{Cluster, Node, Workload, eventually, eventually_eq};

use crate::yaml;

/// With this headroom, `n` nodes need `100 + 10n` Mi, get `100 + 20n` and may keep `100 + 40n`.
const SPEC: &str = "
    containers:
    - {name: main, requests: {memory: {base: 100Mi, step: 10Mi, nodesPerStep: 1}}}
    headroom: 1
    growAfterSeconds: 0";

pub(crate) fn collection(namespace: &str) -> String {
    format!("/apis/autoscaling.proportional.dev/v1/namespaces/{namespace}/proportionalresizers")
}

pub(crate) fn manifest(name: &str, spec: Value) -> Value {
    json!({
        "apiVersion": "autoscaling.proportional.dev/v1",
        "kind": "ProportionalResizer",
        "metadata": {"name": name},
        "spec": spec,
    })
}

/// Sets the number of nodes that the resizers of `target` count. They take no pods.
pub(crate) fn set_nodes(cluster: &Cluster, target: &Workload, nodes: usize) {
    let node = Node::new(&target.name).label("pool", &target.name);
    cluster.resize_pool(&node.taint("counted", "", "NoSchedule"), nodes);
}

pub(crate) struct Resizer<'a> {
    cluster: &'a Cluster,
    target: &'a Workload,
    name: String,
}

impl<'a> Resizer<'a> {
    /// Named after its target, and created once it has `nodes` to count.
    pub(crate) fn create(
        cluster: &'a Cluster,
        target: &'a Workload,
        nodes: usize,
        fields: &str,
    ) -> Self {
        set_nodes(cluster, target, nodes);
        // It starts suspended, so as not to decide while its watch has only some of the nodes.
        let resizer = Self::create_as(&target.name, cluster, target, "suspend: true");
        resizer.await_status(json!({"nodes": nodes}));
        let mut fields = yaml(fields);
        fields["suspend"] = false.into();
        resizer.edit(&fields.to_string());
        resizer
    }

    /// `fields` replace those of [`SPEC`].
    pub(crate) fn create_as(
        name: &str,
        cluster: &'a Cluster,
        target: &'a Workload,
        fields: &str,
    ) -> Self {
        let mut spec = yaml(SPEC);
        spec["targetRef"] = target.reference();
        spec["nodes"] = json!({"selector": {"matchLabels": {"pool": target.name}}});
        spec.as_object_mut().unwrap().append(yaml(fields).as_object_mut().unwrap());
        let path = format!("{}?fieldValidation=Strict", collection(&target.namespace));
        cluster.create(&path, &manifest(name, spec));
        Self { cluster, target, name: name.into() }
    }

    pub(crate) fn path(&self) -> String {
        format!("{}/{}", collection(&self.target.namespace), self.name)
    }

    /// Merges `fields` into the spec.
    pub(crate) fn edit(&self, fields: &str) {
        let path = format!("{}?fieldValidation=Strict", self.path());
        self.cluster.patch(&path, &json!({"spec": yaml(fields)}));
    }

    /// Sets the number of nodes, and waits until the status shows it.
    #[track_caller]
    pub(crate) fn set_nodes(&self, nodes: usize) -> Value {
        set_nodes(self.cluster, self.target, nodes);
        self.await_status(json!({"nodes": nodes}))
    }

    /// The spec of the target's pod template.
    pub(crate) fn pod_spec(&self) -> Value {
        self.cluster.get(&self.target.path())["spec"]["template"]["spec"].take()
    }

    /// The memory request of the first container.
    pub(crate) fn memory(&self) -> Value {
        self.pod_spec()["containers"][0]["resources"]["requests"]["memory"].take()
    }

    #[track_caller]
    pub(crate) fn await_memory(&self, memory: &str) {
        eventually_eq(&format!("the memory of {}", self.target.name), || self.memory(), memory);
    }

    /// Waits until the status has every field of `expected`, and returns all of it.
    #[track_caller]
    pub(crate) fn await_status(&self, expected: Value) -> Value {
        let fields = expected.as_object().unwrap();
        self.await_that(&expected.to_string(), |status| {
            fields.iter().all(|(name, value)| status[name] == *value)
        })
    }

    /// Waits for a condition with this reason, whose message contains `text`.
    #[track_caller]
    pub(crate) fn await_condition(&self, kind: &str, reason: &str, text: &str) -> Value {
        self.await_that(&format!("{kind}, {reason}: {text}"), |status| {
            status["conditions"].as_array().into_iter().flatten().any(|condition| {
                (condition["type"] == kind && condition["reason"] == reason)
                    && condition["message"].as_str().unwrap().contains(text)
            })
        })
    }

    /// Waits until the explanation contains `text`, and returns the status.
    #[track_caller]
    pub(crate) fn await_explanation(&self, text: &str) -> Value {
        self.await_that(text, |status| status["explanation"].to_string().contains(text))
    }

    pub(crate) fn ready_reason(&self) -> Value {
        self.cluster.get(&self.path())["status"]["conditions"][0]["reason"].take()
    }

    /// The messages of its events of one type and reason.
    pub(crate) fn events(&self, kind: &str, reason: &str) -> Vec<String> {
        let selector = format!("involvedObject.name={},type={kind},reason={reason}", self.name);
        let namespace = &self.target.namespace;
        let path = format!("/api/v1/namespaces/{namespace}/events?fieldSelector={selector}");
        let events = self.cluster.list(&path);
        events.iter().map(|event| event["message"].as_str().unwrap().to_owned()).collect()
    }

    /// Waits for an event whose message contains `text`.
    #[track_caller]
    pub(crate) fn await_event(&self, kind: &str, reason: &str, text: &str) {
        let has_text = |messages: &Vec<String>| messages.iter().any(|it| it.contains(text));
        eventually(&format!("the event {reason}: {text}"), || self.events(kind, reason), has_text);
    }

    /// Only a status that describes the current spec is offered to `accept`.
    #[track_caller]
    fn await_that(&self, what: &str, accept: impl Fn(&Value) -> bool) -> Value {
        let observe = || {
            let mut object = self.cluster.get(&self.path());
            (object["metadata"]["generation"].take(), object["status"].take())
        };
        let what = format!("the status of {} to have {what}", self.name);
        let is_wanted = |(generation, status): &(Value, Value)| {
            status["observedGeneration"] == *generation && accept(status)
        };
        eventually(&what, observe, is_wanted).1
    }
}
