//! Feeds the store and the triggers from our own watch, and gives each object its state while we lead.

use std::{collections::HashMap, mem, sync::Arc, time::Duration};

use http::StatusCode;
use kube::runtime::{
    reflector::{ObjectRef, Store, store::Writer},
    watcher::Event as StoreEvent,
};
use tokio::time::timeout;

use super::{
    context::{Context, StateHandle},
    object::{Object, RawObject},
    queue::Queue,
};
use crate::{
    cluster::{Event, Leadership, Query},
    kind::Kind,
    observe::Stale,
    report::ObjectId,
    target::Guard,
    telemetry::Requirement,
};

/// A free Lease is won within this time. A list that began before would cost the API server as much as
/// the one that has to follow it.
const FIRST_ELECTION: Duration = Duration::from_millis(100);

pub(super) struct Reflector<K: Kind> {
    context: Arc<Context<K>>,
    writer: Writer<Object<K>>,
    store: Store<Object<K>>,
    queue: Queue,
    listed: Option<Requirement>,
    leadership: Option<Leadership>,
    /// The states of the list under way. Until it is done, an object could not know of every other
    /// claim on its target.
    staged: HashMap<String, StateHandle<K>>,
}

impl<K: Kind> Reflector<K> {
    pub(super) fn new(
        context: Arc<Context<K>>,
        writer: Writer<Object<K>>,
        queue: Queue,
        listed: Option<Requirement>,
    ) -> Self {
        let (store, staged) = (writer.as_reader(), HashMap::new());
        Self { context, writer, store, queue, listed, leadership: None, staged }
    }

    /// Each term starts from a fresh list, and so from the history that the last leader saved. Never
    /// returns.
    pub(super) async fn run(&mut self) {
        let (operator, scope) = (self.context.operator.clone(), self.context.sources.scope.clone());
        let query = Query::new((*self.context.resource).clone(), scope);
        let mut terms = operator.leadership.clone();
        _ = timeout(FIRST_ELECTION, terms.wait_for(Option::is_some)).await;
        loop {
            self.leadership = terms.borrow_and_update().clone();
            self.context.states.lock().clear();
            let watch = operator.watcher.watch(query.clone(), K::IS_OPTIONAL);
            let watch = watch.granting(self.context.confirmation.clone());
            tokio::select! {
                () = watch.run(|event| self.handle(event)) => {}
                Ok(()) = terms.changed() => {}
            }
        }
    }

    fn handle(&mut self, event: Event<RawObject>) {
        match (&event, &self.listed) {
            (Event::ListDone, Some(listed)) => listed.meet(),
            (Event::Failed(_), Some(listed)) => listed.note_failure(),
            _ => {}
        }
        match event {
            Event::ListStarted => self.start_list(),
            Event::Listed(raw) => {
                let object = self.object(&raw, self.stored(&raw).as_deref());
                self.staged.extend(self.state(&object.id, &raw).map(|it| (raw.metadata.uid, it)));
                self.writer.apply_watcher_event(&StoreEvent::InitApply(object));
            }
            Event::ListDone => self.finish_list(),
            Event::Added(raw) | Event::Modified(raw) => self.apply(raw),
            Event::Deleted(raw) => {
                self.context.states.lock().remove(&raw.metadata.uid);
                if let Some(object) = self.stored(&raw) {
                    self.writer.apply_watcher_event(&StoreEvent::Delete((*object).clone()));
                }
            }
            // The CRD is gone, and its objects with it. No list will succeed to tell us so.
            Event::Failed(failure) if failure.is(StatusCode::NOT_FOUND) => {
                self.start_list();
                self.finish_list();
            }
            Event::Failed(failure) => {
                let stale = Stale::failed(&self.context.resource, &failure);
                if stale.supersede(&mut self.context.stale.lock()) {
                    self.trigger_all();
                }
            }
            Event::CaughtUp => {
                if self.context.stale.lock().take().is_some() {
                    self.trigger_all();
                }
            }
        }
    }

    fn start_list(&mut self) {
        self.staged.clear();
        self.writer.apply_watcher_event(&StoreEvent::Init);
    }

    fn finish_list(&mut self) {
        self.writer.apply_watcher_event(&StoreEvent::InitDone);
        *self.context.states.lock() = mem::take(&mut self.staged);
        self.trigger_all();
    }

    fn apply(&mut self, raw: RawObject) {
        let stored = self.stored(&raw);
        // Most events are the echo of our own status write.
        if let Some(stored) = &stored
            && stored.is_generation_of(&raw)
            && stored.guard == self.guard(&raw)
        {
            self.show_status(&raw);
            return;
        }
        let object = self.object(&raw, stored.as_deref());
        let state = self.state(&object.id, &raw);
        self.context.states.lock().extend(state.map(|state| (raw.metadata.uid, state)));
        object.trigger.fire();
        self.writer.apply_watcher_event(&StoreEvent::Apply(object));
    }

    /// The spec is parsed only once in each generation.
    fn object(&self, raw: &RawObject, stored: Option<&Object<K>>) -> Object<K> {
        let mut object =
            stored.filter(|it| it.is_generation_of(raw)).cloned().unwrap_or_else(|| {
                let id = Arc::new(raw.id(K::NOUN));
                Object::new(raw, id.clone(), self.queue.trigger(id), &self.context.sources)
            });
        object.guard = self.guard(raw);
        object
    }

    fn guard(&self, raw: &RawObject) -> Guard {
        let is_installed = self.context.operator.has_admission_policies;
        if is_installed { Guard::installed(raw.guarded()) } else { Guard::default() }
    }

    /// The state of an object, if we lead.
    fn state(&self, id: &Arc<ObjectId>, raw: &RawObject) -> Option<StateHandle<K>> {
        self.show_status(raw).or_else(|| {
            Some(self.context.take_over(id.clone(), &raw.status, self.leadership.clone()?))
        })
    }

    /// Shows an object's stored status to its state, if it has one.
    fn show_status(&self, raw: &RawObject) -> Option<StateHandle<K>> {
        let known = self.context.states.lock().get(&raw.metadata.uid).cloned();
        known.inspect(|state| state.reporter.note_watched(&raw.status))
    }

    fn stored(&self, raw: &RawObject) -> Option<Arc<Object<K>>> {
        self.store.get(&ObjectRef::new(&raw.metadata.name).within(&raw.metadata.namespace))
    }

    fn trigger_all(&self) {
        self.store.state().iter().for_each(|object| object.trigger.fire());
    }
}
