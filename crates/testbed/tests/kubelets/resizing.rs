//! What a kubelet does with a resize. The stand-in runs these cases in `make test`, and a real one in `make test-node`.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use testbed::{Client, Pod, Workload, within};

/// A node of one core and a few GiB.
pub(crate) trait Host: Sync {
    const PATIENCE: Duration;

    fn client(&self) -> &Client;
    /// Creates a workload of one pod with this spec, and supplies what the pod needs to run here.
    fn deploy(&self, workload: &Workload, pod: Value);
    fn set_memory_use(&self, workload: &Workload, container: &str, mebibytes: u32);
}

pub(crate) fn check<H: Host>(host: &H) {
    let cases = [
        a_container_and_a_sidecar_go_up_and_down,
        growth_waits_for_room_or_is_infeasible,
        a_limit_does_not_go_below_use,
        a_resize_policy_restarts_the_container,
        a_crash_loop_outlives_a_resize_but_not_its_pod,
    ];
    thread::scope(|scope| {
        for case in cases {
            scope.spawn(move || case(host));
        }
    });
}

fn a_container_and_a_sidecar_go_up_and_down<H: Host>(host: &H) {
    let spec = json!({
        "initContainers": [{"name": "sidecar", "restartPolicy": "Always", "resources": memory(20, 40)}],
        "containers": [{"name": "main", "resources": memory(20, 40)}],
    });
    let pod = Subject::deploy(host, "up-and-down", spec);
    let since =
        pod.awaits("main", running(20, 40)).condition("Ready")["lastTransitionTime"].clone();
    // Only the request has to fit the node.
    for (container, request, limit) in [("main", 30, 90_000), ("sidecar", 30, 60), ("main", 10, 30)]
    {
        pod.resize(container, &memory(request, limit));
        let resized = pod.awaits(container, running(request, limit));
        assert_eq!(resized.condition("Ready")["lastTransitionTime"], since);
    }
}

fn growth_waits_for_room_or_is_infeasible<H: Host>(host: &H) {
    let cpu = |amount| json!({"requests": {"cpu": amount}});
    let spec = |amount| json!({"containers": [{"name": "main", "resources": cpu(amount)}]});
    let has =
        |amount| json!({"resources": cpu(amount), "allocated": {"cpu": amount}, "ready": true});
    let neighbour = Subject::deploy(host, "neighbour", spec("600m"));
    let pod = Subject::deploy(host, "crowded", spec("100m"));
    neighbour.awaits("main", has("600m"));
    pod.awaits("main", has("100m"));

    let pending = |amount, reason, generation| {
        pod.resize("main", &cpu(amount));
        let seen =
            pod.awaits("main", with(has("100m"), "PodResizePending", json!([reason, generation])));
        seen.condition("PodResizePending")["lastTransitionTime"].clone()
    };
    // The times have whole seconds.
    let tick = || thread::sleep(Duration::from_secs(1));
    let infeasible_since = pending("2", "Infeasible", 2);
    tick();
    let deferred_since = pending("500m", "Deferred", 3);
    assert_ne!(deferred_since, infeasible_since);
    tick();
    assert_eq!(pending("700m", "Deferred", 4), deferred_since);

    neighbour.resize("main", &cpu("100m"));
    pod.awaits("main", has("700m"));
}

fn a_limit_does_not_go_below_use<H: Host>(host: &H) {
    let spec = json!({"containers": [{"name": "main", "resources": memory(20, 100)}]});
    let pod = Subject::deploy(host, "in-use", spec);
    pod.awaits("main", running(20, 100));
    pod.uses(50);
    let refused = |generation| {
        pod.resize("main", &memory(10, 30));
        let state = with(running(20, 100), "allocated", json!({"memory": "10Mi"}));
        let seen =
            pod.awaits("main", with(state, "PodResizeInProgress", json!(["Error", generation])));
        let message = &seen.condition("PodResizeInProgress")["message"];
        assert!(message.to_string().contains("cannot decrease memory limits"), "{message}");
    };
    refused(2);
    pod.resize("main", &memory(20, 100));
    pod.awaits("main", running(20, 100));
    refused(4);
    pod.uses(1);
    pod.awaits("main", running(10, 30));
}

fn a_resize_policy_restarts_the_container<H: Host>(host: &H) {
    let policy = json!([{"resourceName": "memory", "restartPolicy": "RestartContainer"}]);
    let spec = json!({"containers": [{"name": "main", "resources": memory(20, 40), "resizePolicy": policy}]});
    let pod = Subject::deploy(host, "restarting", spec);
    pod.awaits("main", running(20, 40));
    pod.resize("main", &memory(20, 60));
    pod.awaits("main", with(running(20, 60), "restarts", json!(1)));
}

fn a_crash_loop_outlives_a_resize_but_not_its_pod<H: Host>(host: &H) {
    let spec = json!({"containers": [{"name": "main", "resources": memory(20, 40)}]});
    let pod = Subject::deploy(host, "crashing", spec);
    pod.awaits("main", running(20, 40));
    pod.uses(70);
    let restarts = |pod: &Pod| pod.container_status("main")["restartCount"].as_u64();
    let backs_off = |limit, after: Option<u64>| {
        let expected = json!({"resources": memory(20, limit), "allocated": {"memory": "20Mi"}, "down": "OOMKilled"});
        pod.awaits_where("main", &expected, |pod| restarts(pod) > after)
    };
    // By then the pauses are long enough for the resize to fall into one.
    let before = backs_off(40, Some(1));
    pod.resize("main", &memory(20, 100));
    let doomed = backs_off(100, restarts(&before));

    let template = json!([{"op": "replace", "path": "/spec/template/spec/containers/0/resources", "value": memory(20, 100)}]);
    host.client().patch(&pod.workload.path(), &template);
    assert_ne!(pod.awaits("main", running(20, 100)).uid(), doomed.uid());
}

fn memory(request: u32, limit: u32) -> Value {
    json!({"requests": {"memory": format!("{request}Mi")}, "limits": {"memory": format!("{limit}Mi")}})
}

fn running(request: u32, limit: u32) -> Value {
    let resources = memory(request, limit);
    json!({"allocated": resources["requests"], "resources": resources, "ready": true})
}

fn with(mut state: Value, key: &str, value: Value) -> Value {
    state[key] = value;
    state
}

/// What a pod's status says of a container. Whatever is absent, false or 0 is left out,
/// and so is the ever-rising count of a crash loop.
fn summary(pod: &Pod, container: &str) -> Value {
    let status = pod.container_status(container);
    let backs_off = status["state"]["waiting"]["reason"] == "CrashLoopBackOff";
    let mut summary = json!({
        "resources": status["resources"],
        "allocated": status["allocatedResources"],
        "restarts": (!backs_off).then_some(&status["restartCount"]),
        "down": backs_off.then_some(&status["lastState"]["terminated"]["reason"]),
        "ready": pod.is_ready(),
        "behind": pod.0["status"]["observedGeneration"] != pod.0["metadata"]["generation"],
    });
    for kind in ["PodResizePending", "PodResizeInProgress"] {
        let condition = pod.condition(kind);
        if condition["status"] == "True" {
            summary[kind] = json!([condition["reason"], condition["observedGeneration"]]);
        }
    }
    summary.as_object_mut().unwrap().retain(|_, it| !it.is_null() && *it != false && *it != 0);
    summary
}

/// The pod of one case.
struct Subject<'a, H> {
    host: &'a H,
    workload: Workload,
}

impl<'a, H: Host> Subject<'a, H> {
    fn deploy(host: &'a H, name: &str, spec: Value) -> Self {
        let workload = Workload::deployment("default", name);
        host.deploy(&workload, spec);
        Self { host, workload }
    }

    fn resize(&self, container: &str, resources: &Value) {
        let client = self.host.client();
        client.resize_pod(&client.pods(&self.workload)[0], container, resources);
    }

    fn uses(&self, mebibytes: u32) {
        self.host.set_memory_use(&self.workload, "main", mebibytes);
    }

    #[track_caller]
    fn awaits(&self, container: &str, expected: Value) -> Pod {
        self.awaits_where(container, &expected, |_| true)
    }

    #[track_caller]
    fn awaits_where(&self, container: &str, expected: &Value, also: impl Fn(&Pod) -> bool) -> Pod {
        let observe = || {
            let pods = self.host.client().pods(&self.workload).into_iter();
            pods.map(|pod| (summary(&pod, container), pod)).collect::<Vec<_>>()
        };
        let what = format!("{} to show {expected}", self.workload.name);
        within(
            H::PATIENCE,
            &what,
            observe,
            |pods| matches!(&pods[..], [(seen, pod)] if seen == expected && also(pod)),
        )
        .remove(0)
        .1
    }
}
