//! Feeds the store and the triggers from our own watch, and gives each object its state while we lead.

use std::{collections::HashMap, mem, sync::Arc};

use http::StatusCode;
use kube::runtime::{
    reflector::{ObjectRef, Store, store::Writer},
    watcher::Event as StoreEvent,
};

use super::{
    context::{Context, StateHandle},
    object::{Object, RawObject},
    queue::Queue,
};
use crate::{
    cluster::{Event, Leadership, Query},
    kind::Kind,
    observe::Stale,
    target::Guard,
    telemetry::Requirement,
};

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
        match event {
            Event::ListStarted => self.start_list(),
            Event::Listed(raw) => {
                let (object, state) = self.take_in(&raw);
                self.staged.extend(state.map(|state| (raw.metadata.uid, state)));
                self.writer.apply_watcher_event(&StoreEvent::InitApply(object));
            }
            Event::ListDone => {
                self.finish_list();
                self.listed.as_ref().inspect(|listed| listed.meet());
            }
            Event::Added(raw) | Event::Modified(raw) => {
                let (object, state) = self.take_in(&raw);
                // Most events are the echo of our own status write.
                let is_news = (self.stored(&raw))
                    .is_none_or(|it| !it.is_generation_of(&raw) || it.guard != object.guard);
                self.context.states.lock().extend(state.map(|state| (raw.metadata.uid, state)));
                if is_news {
                    object.trigger.fire();
                    self.writer.apply_watcher_event(&StoreEvent::Apply(object));
                }
            }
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

    /// The object for the store, and its state if we lead.
    fn take_in(&self, raw: &RawObject) -> (Object<K>, Option<StateHandle<K>>) {
        let sources = &self.context.sources;
        let mut object = match self.stored(raw) {
            Some(stored) if stored.is_generation_of(raw) => (*stored).clone(),
            _ => {
                let id = Arc::new(raw.id(K::NOUN));
                Object::new(raw, id.clone(), self.queue.trigger(id), sources)
            }
        };
        if self.context.operator.has_admission_policies {
            object.guard = Guard::installed(raw.guarded());
        }
        let known = self.context.states.lock().get(&object.id.uid).cloned();
        let state = known.inspect(|state| state.reporter.note_watched(&raw.status)).or_else(|| {
            Some(self.context.take_over(object.id.clone(), &raw.status, self.leadership.clone()?))
        });
        (object, state)
    }

    fn stored(&self, raw: &RawObject) -> Option<Arc<Object<K>>> {
        self.store.get(&ObjectRef::new(&raw.metadata.name).within(&raw.metadata.namespace))
    }

    fn trigger_all(&self) {
        self.store.state().iter().for_each(|object| object.trigger.fire());
    }
}
