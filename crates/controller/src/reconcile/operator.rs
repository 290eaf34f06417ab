//! What the loops of all kinds share.

use std::sync::Arc;

use kube::Client;
use tokio::sync::watch::Receiver;

use crate::{
    cluster::{Leadership, Slots, Watcher},
    config::Timings,
    observe::{PodRules, PodWatches, Sizes, Workloads},
    report::Outbox,
    telemetry::Metrics,
};

pub(crate) struct Operator {
    pub(crate) client: Client,
    pub(crate) timings: Arc<Timings>,
    pub(crate) has_admission_policies: bool,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) watcher: Watcher,
    pub(crate) sizes: Sizes,
    pub(crate) workloads: Workloads,
    pub(crate) pods: PodWatches,
    pub(crate) pod_rules: PodRules,
    pub(crate) slots: Slots,
    pub(crate) outbox: Arc<Outbox>,
    /// `None` on a standby.
    pub(crate) leadership: Receiver<Option<Leadership>>,
}
