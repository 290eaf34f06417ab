//! A real kubelet: it acts as the stand-in does, and the operator's image sizes its containers under the chart.
//! This is slow, so only `make test-node` runs it.

#![cfg(target_os = "linux")]
#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod operator;
#[path = "../../crates/testbed/tests/kubelets/resizing.rs"]
mod resizing;

use std::env;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use testbed::{Client, Cluster, RealNode, Tool, Workload};

/// One test, because the node takes a minute to boot.
#[test]
#[ignore = "slow: make test-node"]
fn a_real_kubelet_agrees_with_the_stand_in_and_obeys_the_operator() {
    let Some(helm) = Tool::Helm.or_skip() else { return };
    let debug_build = env!("CARGO_BIN_EXE_proportional-scaler");
    let binary = env::var_os("OPERATOR_BINARY").unwrap_or(debug_build.into());
    let node = RealNode::start(Cluster::builder().admission_policies(), Path::new(&binary));
    // This comes first, as a busy kubelet may not get to a crashing pod's resize until the pod runs again.
    resizing::check(&node);
    operator::check(&node, &helm);
}

impl resizing::Host for RealNode {
    const PATIENCE: Duration = Self::PATIENCE;

    fn client(&self) -> &Client {
        self
    }

    fn deploy(&self, workload: &Workload, pod: Value) {
        self.deploy(workload, pod);
    }

    fn set_memory_use(&self, workload: &Workload, container: &str, mebibytes: u32) {
        self.set_memory_use(workload, container, mebibytes);
    }
}
