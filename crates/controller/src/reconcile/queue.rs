//! From triggers to the stream of objects that kube-runtime is to reconcile.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use futures::{Stream, StreamExt, channel::mpsc};
use kube::runtime::reflector::{Lookup, ObjectRef};

use crate::{report::ObjectId, trigger::Trigger};

pub(super) struct Queue(mpsc::UnboundedSender<Arc<Entry>>);

struct Entry {
    id: Arc<ObjectId>,
    /// However often its trigger fires, an object is in the queue once.
    is_queued: AtomicBool,
}

pub(super) fn new<O: Lookup<DynamicType = ()>>() -> (Queue, impl Stream<Item = ObjectRef<O>>) {
    let (sender, entries) = mpsc::unbounded::<Arc<Entry>>();
    let references = entries.map(|entry| {
        entry.is_queued.store(false, Relaxed);
        ObjectRef::new(&entry.id.name).within(&entry.id.namespace)
    });
    (Queue(sender), references)
}

impl Queue {
    pub(super) fn trigger(&self, id: Arc<ObjectId>) -> Trigger {
        let (queue, entry) = (self.0.clone(), Arc::new(Entry { id, is_queued: false.into() }));
        Trigger::new(move || {
            if !entry.is_queued.swap(true, Relaxed) {
                // If nobody receives, the operator is ending.
                _ = queue.unbounded_send(entry.clone());
            }
        })
    }
}
