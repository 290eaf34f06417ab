//! From triggers to the stream of objects that kube-runtime is to reconcile.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use futures::{Stream, StreamExt, channel::mpsc, stream};
use kube::runtime::reflector::{Lookup, ObjectRef};
use tokio::time::sleep;

use crate::{report::ObjectId, trigger::Trigger};

/// kube-runtime takes all that it is offered, at a kilobyte each, and its tables never shrink. So a long
/// queue is offered in batches, each after a pause in which the one before is reconciled.
const BATCH: usize = 48;
const PAUSE: Duration = Duration::from_millis(1);

pub(super) struct Queue(mpsc::UnboundedSender<Arc<Entry>>);

struct Entry {
    id: Arc<ObjectId>,
    /// However often its trigger fires, an object is in the queue once.
    is_queued: AtomicBool,
}

pub(super) fn new<O: Lookup<DynamicType = ()>>() -> (Queue, impl Stream<Item = ObjectRef<O>>) {
    let (sender, entries) = mpsc::unbounded::<Arc<Entry>>();
    let batches = entries.ready_chunks(BATCH).then(|batch| async {
        if batch.len() == BATCH {
            sleep(PAUSE).await;
        }
        stream::iter(batch)
    });
    let references = batches.flatten().map(|entry| {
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
