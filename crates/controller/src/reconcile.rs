//! The one reconcile loop, which kube-runtime runs for each kind.

mod context;
mod object;
mod operator;
mod queue;
mod reflector;
mod state;

use std::{
    convert::Infallible,
    ops::ControlFlow::{self, Break, Continue},
    sync::Arc,
};

use futures::{
    StreamExt,
    future::{OptionFuture, join_all},
};
use kube::{
    Resource,
    runtime::{
        controller::{self, Action, applier},
        reflector::{ObjectRef, Store, store},
    },
};
use tokio::{sync::watch::Receiver, task::coop::consume_budget, time::timeout};

pub(crate) use self::operator::Operator;
use self::{context::Context, object::Object, reflector::Reflector};
use crate::{
    clock::Now,
    cluster::Slots,
    kind::{Kind, Observed},
    tasks::Spawner,
    telemetry::{Probes, Requirement},
};

/// kube-runtime would start a thousand reconciles at once, and keep the memory. This leaves room beside
/// those that await a reply, so that no decision waits for one.
const CONCURRENCY: u16 = Slots::MOST_IN_FLIGHT as u16 + 32;

/// Starts a loop for each scope. Each holds `stop` until it has been told to stop, and has done so.
pub(crate) fn start<K: Kind>(
    operator: &Arc<Operator>,
    scopes: &[Option<String>],
    probes: &Probes,
    spawner: &Spawner,
    stop: &Receiver<()>,
) {
    let metrics = K::metrics();
    operator.metrics.add_table(metrics.clone());
    // One scope is enough, as another's namespace may have been deleted.
    let listed = (!K::IS_OPTIONAL)
        .then(|| probes.require(format!("{} are not listed yet", K::Resource::plural(&()))));
    for scope in scopes {
        let context = Arc::new(Context::<K>::new(operator.clone(), scope.clone(), metrics.clone()));
        // An optional kind lets the first lists of nodes and scalers go ahead. Resizers cost the API server
        // as much as ten times as many scalers do, and can decide nothing without the nodes.
        let turn =
            K::IS_OPTIONAL.then(|| timeout(operator.timings.watch_grace, probes.attempted()));
        spawner.spawn(run(context, OptionFuture::from(turn), listed.clone(), stop.clone()));
    }
}

async fn run<K: Kind>(
    context: Arc<Context<K>>,
    turn: impl Future,
    listed: Option<Requirement>,
    mut stop: Receiver<()>,
) {
    let ((store, writer), (queue, triggers)) = (store(), queue::new());
    let reconciles = applier(
        |object, context| Box::pin(reconcile(object, context, store.clone())),
        // The error policy, for a reconcile that has no errors.
        |_, never, _| match *never {},
        context.clone(),
        store.clone(),
        triggers.map(Ok::<_, Infallible>),
        controller::Config::default().concurrency(CONCURRENCY),
    );
    let mut reflector = Reflector::new(context.clone(), writer, queue, listed);
    let reflect_then_save = async {
        tokio::select! {
            () = async { turn.await; reflector.run().await } => {}
            _ = stop.changed() => {}
        }
        join_all(store.state().iter().map(|object| save(object, &context))).await;
    };
    tokio::select! {
        // The only error left is that an object was deleted while it was queued. Most reconciles await
        // nothing, so they are made to give way to the watches.
        () = reconciles.for_each(|_| consume_budget()) => {}
        () = reflect_then_save => {}
    }
}

/// A failure is no error here: the state machine reports it, and says when to try again.
async fn reconcile<K: Kind>(
    mut object: Arc<Object<K>>,
    context: Arc<Context<K>>,
    store: Store<Object<K>>,
) -> Result<Action, Infallible> {
    loop {
        if let Break(action) = step(&object, &context).await {
            return Ok(action);
        }
        // The reply is something new to decide on. A requeue would wait for the next tick of a timer, which
        // takes half as long as the request did.
        match store.get(&ObjectRef::from_obj(&*object)) {
            Some(latest) => object = latest,
            None => return Ok(Action::await_change()),
        }
    }
}

/// Decides, and goes on if it has made a request.
async fn step<K: Kind>(object: &Object<K>, context: &Context<K>) -> ControlFlow<Action> {
    // A standby has no state.
    let Some(state) = context.state_of(object) else { return Break(Action::await_change()) };
    let mut state = state.lock().await;
    let now = Now::read();
    if let Err(wait) = state.wake(now.instant) {
        return Break(wait);
    }

    let request = state.step(&context.observe(object), now);
    let (Some((request, priority)), Some(spec)) = (request, object.spec()) else {
        return Break(state.rest());
    };

    // Neither wait is awaited. Its end triggers another reconcile, which decides again what to send.
    if K::is_cut(&request) && !context.require_current_view(object, now.instant) {
        return Break(state.rest());
    }
    let Some(slot) = state.queue_for_slot(priority, &object.trigger) else {
        return Break(state.next_timer());
    };

    state.send(request, slot, spec).await;
    Continue(())
}

/// An object's last step, for the next leader to start from.
async fn save<K: Kind>(object: &Object<K>, context: &Context<K>) {
    let Some(state) = context.state_of(object) else { return };
    let mut state = state.lock().await;
    state.finish(&Observed { is_last: true, ..context.observe(object) });
}
