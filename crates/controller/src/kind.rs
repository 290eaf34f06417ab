//! What the reconcile loop asks of a kind of resource: pure rules, and the I/O around them.

use std::{collections::HashMap, sync::Arc};

use kube::{Client, Resource};
use proportional_scaler_api::InvalidSpec;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::Instant;

use crate::{
    clock::{Now, WakeAt},
    cluster::{Priority, one_line},
    config::Timings,
    report::{Draft, Notice, Noun, ObjectId, Ready, Report, Series, Status},
    target::{Facts, Feeds, Sources},
    telemetry::Table,
    trigger::Trigger,
};

/// One object's state machine. It is given what was observed and the time, and does no I/O, so its
/// tests run on a virtual clock.
pub(crate) trait Machine: Send + Sized + 'static {
    type Spec: Send + Sync;
    type Status: Status;
    type Request: Send;
    type Reply: Send;
    /// Something to announce, such as a change that we have made to the target.
    type Change;

    /// `stored` is the status that the last leader left.
    fn new(stored: Arc<Self::Status>, timings: Arc<Timings>) -> Self;

    fn step(
        &mut self,
        observed: &Observed<'_, Self::Spec>,
        now: Now,
    ) -> Step<Self::Request, Self::Status>;

    /// Whether the request lowers a count or a value.
    fn is_cut(request: &Self::Request) -> bool;

    /// Takes the reply to the last step's request, and returns the change that it confirms.
    fn handle(&mut self, reply: Self::Reply, spec: &Self::Spec, now: Now) -> Option<Self::Change>;

    /// What the last step has found to announce, with no request of ours behind it.
    fn take_findings(&mut self) -> Vec<Self::Change> {
        Vec::new()
    }
}

/// How the state machine of one kind meets the cluster.
pub(crate) trait Kind: Machine {
    type Resource: Resource<DynamicType = ()>;
    /// What one object's requests remember between them.
    type Endpoint: Default + Send;
    type Counters: Clone + Default + Send;

    const NOUN: Noun;
    /// Whether the operator is complete without this kind's CRD and permissions.
    const IS_OPTIONAL: bool;

    fn metrics() -> Arc<Table<Series<Self::Status, Self::Counters>>>;

    /// Called for each generation, and on a standby too, which keeps its watches warm.
    fn subscribe(
        spec: &RawValue,
        id: &Arc<ObjectId>,
        sources: &Sources,
        trigger: &Trigger,
    ) -> Result<(Arc<Self::Spec>, Feeds), Invalid>;

    fn send(
        endpoint: &mut Self::Endpoint,
        client: &Client,
        id: &ObjectId,
        spec: &Self::Spec,
        request: Self::Request,
    ) -> impl Future<Output = Self::Reply> + Send;

    /// Logs and counts a change, and returns its event.
    fn announce(
        change: Self::Change,
        id: &ObjectId,
        spec: &Self::Spec,
        counters: &mut Self::Counters,
    ) -> Option<Notice>;
}

/// All that bears on one object, read at one instant.
pub(crate) struct Observed<'a, S> {
    pub(crate) generation: i64,
    pub(crate) spec: Result<&'a S, &'a Invalid>,
    pub(crate) facts: Facts,
    /// The operator is shutting down: save the status, as no request will be made.
    pub(crate) is_last: bool,
}

/// An invalid spec. It lays no claim to its target, so it affects no other object.
#[derive(Debug)]
pub(crate) struct Invalid {
    error: InvalidSpec,
    /// For `kubectl get`, as far as it can be told.
    target: Option<String>,
}

/// What a state machine wants done.
pub(crate) struct Step<R, S> {
    /// Made only if a slot is free. Otherwise the object waits for one, and steps again.
    pub(crate) request: Option<(R, Priority)>,
    /// `None` while the last status is the best there is.
    pub(crate) report: Option<Report<S>>,
    /// Events other than those of a change to the target or of `Ready`.
    pub(crate) notices: Vec<Notice>,
    pub(crate) wake_at: Option<Instant>,
}

impl Invalid {
    /// `target` is the field of `spec` that names the target.
    pub(crate) fn new(error: InvalidSpec, spec: &RawValue, target: &str) -> Self {
        #[derive(Deserialize)]
        struct Named {
            kind: String,
            name: String,
        }
        let fields: HashMap<&str, &RawValue> = serde_json::from_str(spec.get()).unwrap_or_default();
        let named = fields.get(target).and_then(|it| serde_json::from_str(it.get()).ok());
        let target = named.map(|Named { kind, name }| one_line(&format!("{kind}/{name}")));
        Self { error, target }
    }

    pub(crate) fn draft<S: Status>(&self) -> Draft<S> {
        Draft::new(self.target.clone(), Ready::invalid(&self.error))
    }
}

impl<R, S> Step<R, S> {
    /// `urgent` goes before the first of the `scheduled` requests that is due.
    pub(crate) fn new<const N: usize>(
        urgent: Option<R>,
        scheduled: [(R, Option<(Instant, Priority)>); N],
        report: Option<Report<S>>,
        mut wake_at: WakeAt,
    ) -> Self {
        let mut request = urgent.map(|request| (request, Priority::Target));
        for (candidate, due) in scheduled {
            let Some((at, priority)) = due else { continue };
            wake_at.by(Some(at));
            request = request.or(wake_at.has_passed(at).then_some((candidate, priority)));
        }
        Self { request, report, notices: Vec::new(), wake_at: wake_at.earliest() }
    }
}
