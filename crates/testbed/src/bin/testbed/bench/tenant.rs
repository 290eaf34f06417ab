//! A namespace with scalers and an operator of its own, to compare with another such pair.

use serde_json::Value;
use testbed::{Cluster, Scaler, Workload};

use super::fleet;

pub(super) struct Tenant<'a> {
    cluster: &'a Cluster,
    pub(super) namespace: String,
    pub(super) operator_flags: &'static [&'static str],
    pub(super) names: Vec<String>,
}

impl<'a> Tenant<'a> {
    /// Each scaler gets a Deployment of its name, with one replica.
    pub(super) fn new(cluster: &'a Cluster, scalers: usize, spec: &Value) -> Self {
        let namespace = format!("tenant-{}", fastrand::u32(..));
        fleet::create_namespace_for_pods(cluster, &namespace);
        let names: Vec<_> = (0..scalers).map(|id| format!("service-{id}")).collect();
        let client: &testbed::Client = cluster;
        fleet::in_parallel(&names, |name| {
            let mut spec = spec.clone();
            spec["scaleTargetRef"]["name"] = name.as_str().into();
            fleet::create_deployment(client, &namespace, name);
            client.create_scaler(&namespace, name, spec);
        });
        Self { cluster, namespace, operator_flags: &[], names }
    }

    /// That of the first scaler.
    pub(super) fn target(&self) -> Workload {
        Workload::deployment(&self.namespace, &self.names[0])
    }

    pub(super) fn await_served(&self) {
        for name in &self.names {
            self.cluster.await_condition(
                &Scaler::new(&self.namespace, name),
                "Ready",
                "Reconciled",
            );
        }
    }

    /// So that no operator for all namespaces finds them.
    pub(super) fn remove(self) {
        let client: &testbed::Client = self.cluster;
        fleet::in_parallel(&self.names, |name| {
            client.delete(&Scaler::new(&self.namespace, name).path());
            client.delete(&Workload::deployment(&self.namespace, name).path());
        });
    }
}
