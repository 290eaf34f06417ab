//! A local Kubernetes control plane for tests, the demo and the benchmark.
//!
//! A [`Cluster`] is a real etcd and kube-apiserver on loopback ports. By default nodes are plain objects and workloads
//! get no pods. [`Cluster::with_pods`] adds the real controller manager and scheduler, and a stand-in for the kubelets:
//! pods then come and go, though no container runs. Whatever a cluster starts ends with its owner, however the owner ends.
//!
//! ```no_run
//! use serde_json::json;
//! use testbed::Cluster;
//!
//! let binary = "target/debug/proportional-scaler";
//! let cluster = Cluster::start();
//! cluster.install_crd(binary);
//! let _operator = cluster.operator(binary).start();
//!
//! let web = cluster.create_deployment("default", "web", 1);
//! cluster.create_scaler("default", "web", json!({"scaleTargetRef": web.reference(), "linear": {"nodesPerReplica": 2}}));
//! cluster.resize(10);
//! cluster.await_replicas(&web, 5);
//! ```
//!
//! Helpers panic when they fail, at the caller's line and with the server's own words. Those named `try_*` do not.

mod audit;
mod client;
mod cluster;
mod control_plane;
mod credentials;
mod guard;
mod hanging_webhook;
mod http;
mod http_proxy;
mod kubeconfig;
mod kubelets;
mod operator;
mod pod_runtime;
mod port;
mod process;
mod programs;
mod prometheus;
mod proxy;
mod real_node;
mod sandbox;
mod second_server;
mod wait;
mod wall_clock;
mod webhook;

pub use audit::{AuditEntry, AuditTail, ScaleWrite};
pub use client::{Client, Condition, Kind, Node, Permission, Pod, PodState, Scaler, Workload};
pub use cluster::{Cluster, ClusterBuilder};
pub use hanging_webhook::HangingWebhook;
pub use http::Response;
pub use http_proxy::{Handling, HttpProxy, Request};
pub use operator::{Operator, OperatorBuilder};
pub use process::{Output, Process, Signal, run, succeed};
pub use programs::{Kubernetes, Tool, conda_program, skip};
pub use prometheus::Prometheus;
pub use proxy::Proxy;
pub use real_node::RealNode;
pub use second_server::SecondServer;
pub use wait::{PATIENCE, eventually, eventually_eq, throughout, throughout_eq, within};
pub use wall_clock::WallClock;
pub use webhook::{Verdict, Webhook};

/// Turns an error into a panic at the line of the test that caused it.
#[track_caller]
fn must<T>(result: Result<T, impl Into<anyhow::Error>>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{:#}", error.into()),
    }
}
