//! A node as a cloud's kubelet reports it. The API server adds `managedFields`.

use std::ops::RangeInclusive;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::hex;

/// The size of a node's JSON, as served.
pub(crate) const BYTES: RangeInclusive<usize> = 11_500..=12_500;
pub(crate) const POOLS: usize = 20;
pub(crate) const POOL_LABEL: &str = "cloud.example.com/node-pool";
pub(crate) const GPU: &str = "example.com/gpu";
/// The one node with GPUs. It is in no numbered pool, so every filter counts it.
pub(crate) const GPU_NODE: usize = 0;

const IMAGES: usize = 34;
pub(super) const BOOTED: Timestamp = Timestamp::constant(1_750_000_000, 0);

/// Type, status, reason and message.
const CONDITIONS: [[&str; 4]; 5] = [
    ["NetworkUnavailable", "False", "RouteCreated", "the node has a route to its pods"],
    [
        "MemoryPressure",
        "False",
        "KubeletHasSufficientMemory",
        "kubelet has sufficient memory available",
    ],
    ["DiskPressure", "False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure"],
    ["PIDPressure", "False", "KubeletHasSufficientPID", "kubelet has sufficient PID available"],
    ["Ready", "True", "KubeletReady", "kubelet is posting ready status"],
];

pub(crate) fn name(id: usize) -> String {
    format!("worker-{id:06}.region-1.compute.internal")
}

pub(crate) fn pool(id: usize) -> Option<usize> {
    (id != GPU_NODE).then_some(id % POOLS)
}

pub(crate) fn pool_name(pool: Option<usize>) -> String {
    pool.map_or("gpu".into(), |pool| format!("pool-{pool}"))
}

pub(crate) fn json(id: usize) -> Value {
    let (name, zone) = (name(id), format!("region-1{}", ["a", "b", "c"][id % 3]));
    let address = format!("10.{}.{}.{}", id >> 16 & 255, id >> 8 & 255, id & 255);
    let instance = format!("i-{}", hex(id, 17));
    let resources = |cpu, memory| json!({"cpu": cpu, "memory": memory, "ephemeral-storage": "95491281146", "hugepages-1Gi": "0", "hugepages-2Mi": "0", "pods": "110"});
    let conditions = CONDITIONS.map(|[kind, status, reason, message]| {
        json!({"type": kind, "status": status, "reason": reason, "message": message, "lastHeartbeatTime": BOOTED, "lastTransitionTime": BOOTED})
    });
    json!({
        "metadata": {
            "name": name,
            "labels": {
                "beta.kubernetes.io/arch": "amd64",
                "beta.kubernetes.io/instance-type": "standard-4",
                "beta.kubernetes.io/os": "linux",
                "cloud.example.com/boot-disk": "balanced",
                "cloud.example.com/capacity-type": "on-demand",
                "cloud.example.com/container-runtime": "containerd",
                "cloud.example.com/image": "node-image-2025-06",
                "cloud.example.com/machine-family": "standard",
                POOL_LABEL: pool_name(pool(id)),
                "failure-domain.beta.kubernetes.io/region": "region-1",
                "failure-domain.beta.kubernetes.io/zone": zone,
                "kubernetes.io/arch": "amd64",
                "kubernetes.io/hostname": name,
                "kubernetes.io/os": "linux",
                "node.kubernetes.io/instance-type": "standard-4",
                "topology.disk.example.com/zone": zone,
                "topology.kubernetes.io/region": "region-1",
                "topology.kubernetes.io/zone": zone,
            },
            "annotations": {
                "alpha.kubernetes.io/provided-node-ip": address,
                "csi.volume.kubernetes.io/nodeid": json!({"disk.example.com": instance}).to_string(),
                "node.alpha.kubernetes.io/ttl": "0",
                "volumes.kubernetes.io/controller-managed-attach-detach": "true",
            },
        },
        "spec": {"providerID": format!("cloud:///{zone}/{instance}")},
        "status": {
            "capacity": resources("4", "16393220Ki"),
            "allocatable": resources("3920m", "13591556Ki"),
            "conditions": conditions,
            "addresses": [
                {"type": "InternalIP", "address": address},
                {"type": "InternalDNS", "address": name},
                {"type": "Hostname", "address": name},
            ],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
            "nodeInfo": {
                "machineID": hex(id, 32), "systemUUID": hex(!id, 36), "bootID": hex(id << 20, 36),
                "kernelVersion": "6.6.87", "osImage": "Container Linux 2025.06", "operatingSystem": "linux",
                "architecture": "amd64", "containerRuntimeVersion": "containerd://2.0.4", "kubeletVersion": "v1.34.3",
            },
            "images": (0..IMAGES).map(|index| image(id % 50 + index)).collect::<Value>(),
        },
    })
}

/// A JSON Patch of the times alone. They are stored in whole seconds, so each beat has a second of its own.
pub(crate) fn heartbeat(beat: u32) -> Value {
    let time = BOOTED + SignedDuration::from_secs(beat.into());
    let path = |index| format!("/status/conditions/{index}/lastHeartbeatTime");
    (0..CONDITIONS.len())
        .map(|index| json!({"op": "replace", "path": path(index), "value": time}))
        .collect()
}

fn image(number: usize) -> Value {
    let repository = format!("registry.example.com/platform/production/service-{number}");
    let names =
        [format!("{repository}@sha256:{}", hex(number, 64)), format!("{repository}:v1.{number}.0")];
    json!({"names": names, "sizeBytes": 20_000_000 + number * 3_141_592})
}
