//! What the reconciles of one kind, in one scope, share.

use std::{collections::HashMap, sync::Arc};

use kube::core::ApiResource;
use parking_lot::Mutex;
use serde_json::value::RawValue;
use tokio::{sync::Mutex as AsyncMutex, time::Instant};

use super::{object::Object, operator::Operator, state::State};
use crate::{
    cluster::{Confirmation, Leadership},
    kind::{Kind, Observed},
    observe::Stale,
    report::{History, ObjectId, Reporter, Series, Status},
    target::{Facts, Sources},
    telemetry::Table,
};

pub(super) struct Context<K: Kind> {
    pub(super) operator: Arc<Operator>,
    pub(super) resource: Arc<ApiResource>,
    pub(super) sources: Sources,
    metrics: Arc<Table<Series<K::Status, K::Counters>>>,
    /// Set while an edit of an object may have been missed.
    pub(super) stale: Mutex<Option<Stale>>,
    pub(super) confirmation: Arc<Confirmation>,
    /// By uid, so that an object that is created again under its name starts afresh.
    pub(super) states: Mutex<HashMap<String, StateHandle<K>>>,
}

/// The ways to an object's state.
pub(super) struct StateHandle<K: Kind> {
    /// Locked for a whole step, so the last save waits for a request that is under way.
    pub(super) state: Arc<AsyncMutex<State<K>>>,
    /// Also outside that lock, for the watch.
    pub(super) reporter: Arc<Reporter<K::Status>>,
}

impl<K: Kind> Clone for StateHandle<K> {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), reporter: self.reporter.clone() }
    }
}

impl<K: Kind> Context<K> {
    pub(super) fn new(
        operator: Arc<Operator>,
        scope: Option<String>,
        metrics: Arc<Table<Series<K::Status, K::Counters>>>,
    ) -> Self {
        let resource = ApiResource::erase::<K::Resource>(&());
        Self {
            sources: Sources::new(
                scope,
                operator.sizes.clone(),
                operator.workloads.clone(),
                operator.pods.clone(),
                operator.pod_rules.clone(),
            ),
            stale: Mutex::new(Some(Stale::listing(&resource.plural))),
            confirmation: Arc::default(),
            states: Mutex::default(),
            resource: Arc::new(resource),
            operator,
            metrics,
        }
    }

    /// Takes an object over from the last leader, which left the status `listed`.
    pub(super) fn take_over(
        &self,
        id: Arc<ObjectId>,
        listed: &RawValue,
        leadership: Leadership,
    ) -> StateHandle<K> {
        let (operator, status) = (self.operator.clone(), Arc::new(K::Status::from_raw(listed)));
        if status.history().is_some_and(<K::Status as Status>::History::is_lost) {
            let [scaler, resizer] = id.log_fields();
            tracing::warn!(
                scaler,
                resizer,
                "status.history is damaged or too new; windows start again"
            );
        }
        let reporter = Arc::new(Reporter::new(
            operator.outbox.clone(),
            leadership.clone(),
            self.resource.clone(),
            id.clone(),
            (status.clone(), listed),
        ));
        let series = Series { status: status.clone(), counters: K::Counters::default() };
        let series = self.metrics.insert(&id.namespace, &id.name, series);
        let machine = K::new(status, operator.timings.clone());
        let state = State::new(operator, leadership, id, machine, reporter.clone(), series);
        StateHandle { state: Arc::new(AsyncMutex::new(state)), reporter }
    }

    pub(super) fn state_of(&self, object: &Object<K>) -> Option<Arc<AsyncMutex<State<K>>>> {
        self.states.lock().get(&object.id.uid).map(|handle| handle.state.clone())
    }

    /// Whether the spec and all else that a cut rests on were current a moment ago. If not, this has
    /// their watches compared with etcd, and the outcome triggers the object.
    pub(super) fn require_current_view(&self, object: &Object<K>, now: Instant) -> bool {
        let Ok((_, feeds)) = &*object.subscribed else { return false };
        let mut confirmations = feeds.confirmations();
        confirmations.extend(self.stale.lock().is_none().then(|| self.confirmation.clone()));
        Confirmation::require_all(&confirmations, now, &object.trigger)
    }

    pub(super) fn observe<'a>(&self, object: &'a Object<K>) -> Observed<'a, K::Spec> {
        let (spec, mut facts) = match &*object.subscribed {
            Ok((spec, feeds)) => (Ok(&**spec), feeds.read()),
            Err(invalid) => (Err(invalid), Facts::default()),
        };
        facts.stale.extend(self.stale.lock().clone());
        facts.guard = object.guard;
        Observed { generation: object.generation, spec, facts, is_last: false }
    }
}
